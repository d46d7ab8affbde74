package volcano

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

type phase uint8

const (
	parked   phase = iota // its queue takes no jobs
	pending               // it has no pods
	entering              // Inqueue; the next cycle sees its pods
	inqueue               // in a row, with pods
	bound
	evicted // its pods are leaving
	gone
)

// requests reports whether a job's pods count in its queue's request.
func (p phase) requests() bool { return p == inqueue || p == bound }

// A job is one PodGroup. A restart makes a new one.
type job struct {
	backlog.Job
	*request
	queue *queue
	row   *row
	phase phase
	standing
	// index is that of the task, which the kernel reuses.
	index int
	// age is its creation time in whole seconds, and deadline that of the sla plugin.
	age, deadline sim.Time
	overdue       bool
	// misfit says why no state of the cluster can start it.
	misfit string

	// pods is nil until an action needs them. waiting counts those with no room, and
	// nominated those with a nomination.
	pods               []pod
	waiting, nominated int
	// allocated counts its running, placed and pipelined pods.
	allocated vector
	// lost counts the pods that this cycle has evicted.
	lost int
	// podsCreated is the second in which its pods were made.
	podsCreated sim.Time
	// listedIn is the queue that has it among its offers.
	listedIn *queue
	// runningAt and liveAt are its places in its queue's running jobs and among all jobs.
	runningAt, liveAt int
}

// standing is what a job's class and annotations say of it.
type standing struct {
	priority int32
	// critical is for conformance; protected is volcano.sh/preemptable: "false".
	critical, protected, neverPreempts bool
	unknownClass                       bool
}

type podState uint8

const (
	podWaiting   podState = iota
	podPlaced             // on idle room, for this cycle
	podPipelined          // promised room that is being vacated, for this cycle
	podBound              // in this cycle
	podRunning
	podLeaving
)

type pod struct {
	job *job
	set *podSet
	// index counts within the set.
	index int
	state podState
	node  *node
	claim fleet.Claim
	// nomination is the node on which it was last pipelined with an eviction.
	nomination *node
	// scored is whether nodeorder counts it on its node.
	scored bool
	// votes counts the plugins of a tier that have chosen it as a victim.
	votes int
}

func (j *job) makePods() {
	if j.pods != nil {
		return
	}
	j.pods, j.allocated = make([]pod, 0, j.podCount), make(vector, len(j.total))
	for i := range j.sets {
		for index := range j.sets[i].pods {
			j.pods = append(j.pods, pod{job: j, set: &j.sets[i], index: index})
		}
	}
}

// systemCritical is the least value of Kubernetes' two system classes.
const systemCritical = 2_000_000_000

// classes finds a job's PriorityClass.
type classes struct {
	byName  map[string]*PriorityClass
	byValue map[int32]*PriorityClass
	global  *PriorityClass
}

func newClasses(list []PriorityClass) classes {
	c := classes{byName: map[string]*PriorityClass{}, byValue: map[int32]*PriorityClass{}}
	for i := range list {
		class := &list[i]
		c.byName[class.Name], c.byValue[class.Value] = class, cmp.Or(c.byValue[class.Value], class)
		if class.Default {
			c.global = class
		}
	}
	return c
}

// standingOf takes a job with a priority and no known class to have the class of that value.
func (c *classes) standingOf(t *sim.Task) standing {
	s := standing{priority: t.Priority, protected: t.More().Protected}
	class := c.byName[t.Owner.PriorityClass]
	if class == nil && t.Priority != 0 {
		class = c.byValue[t.Priority]
	} else if class == nil {
		class, s.unknownClass = c.global, t.Owner.PriorityClass != ""
	}
	if class != nil {
		s.priority, s.neverPreempts = class.Value, class.NeverPreempts
	}
	s.critical = t.Owner.Namespace == "kube-system" || s.priority >= systemCritical ||
		t.Owner.PriorityClass == "system-cluster-critical" || t.Owner.PriorityClass == "system-node-critical"
	return s
}

// ages numbers the jobs by age and then by namespace/name, which is how Volcano
// settles what its plugins leave open (Session.JobOrderFn).
type ages struct {
	// latest lists the jobs of the last second, among which a later cycle's may have to go.
	latest []*job
}

// number sets the Index of new jobs. Those that had one keep their order.
func (a *ages) number(fresh []*job) {
	const bitsPerSecond = 24
	jobs := append(slices.DeleteFunc(a.latest, func(j *job) bool { return j.phase == gone }), fresh...)
	slices.SortStableFunc(jobs, func(x, y *job) int {
		if x.age != y.age {
			return cmp.Compare(x.age, y.age)
		}
		return cmp.Or(strings.Compare(x.Task.Owner.Namespace, y.Task.Owner.Namespace), strings.Compare(x.Task.ID, y.Task.ID))
	})
	first := 0
	for i, j := range jobs {
		if j.age != jobs[first].age {
			first = i
		}
		j.Index = int(j.age/units.Second)<<bitsPerSecond + i - first
	}
	a.latest = slices.Delete(jobs, 0, first)
}
