package volcano

import (
	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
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
	// misfit says why it can never start, or is empty.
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
