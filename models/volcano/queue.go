package volcano

import (
	"cmp"
	"math"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
)

// A queue is a configured one in the course of a run.
type queue struct {
	*Queue
	// index is its place in the files, which stands for its age.
	index int
	// missing marks one that jobs name and no file defines.
	missing bool
	// parent is nil for the root, and for all unless the hierarchy is on.
	parent   *queue
	children []*queue
	depth    int

	capability, guarantee vector
	// limit is what it may hold, and deserved what it is due. Its plugin sets them.
	limit, deserved vector
	// allocated counts running, placed and pipelined pods, and inqueue the Inqueue jobs.
	// Both include the children's.
	allocated, inqueue vector
	// request counts the running and the waiting pods, as of the start of the cycle.
	request vector
	// held is scratch space for choosing victims.
	held vector
	// groups counts its PodGroups.
	groups int
	// share is of deserved, or NaN when it must be worked out again.
	share float64
	// capped is the highest queue, from this one upwards, that has a capability.
	capped *queue
	// changed is set by touch, until the causes of waiting have been named again.
	changed bool

	running runningJobs
	// hosts is for preempt, and borrowers lists the pods that reclaim may take.
	hosts     hosts
	borrowers []*pod
	// rows lists those with jobs.
	rows   []*row
	walk   walk
	offers offers
}

// queues holds those of one configuration.
type queues struct {
	resources resources
	all       []*queue
	byName    map[string]*queue
	// version changes when a queue's request does, or a queue gains its first job or loses its last.
	version uint64
}

// newQueues makes the configured queues, and Volcano's own two.
func newQueues(c *Config, r resources) *queues {
	qs := &queues{resources: r, byName: map[string]*queue{}, version: 1}
	for i := range c.Queues {
		qs.add(&c.Queues[i])
	}
	qs.add(&Queue{Name: defaultQueue, Weight: 1, Reclaimable: true})
	qs.add(&Queue{Name: rootQueue, Weight: 1})
	if c.hierarchical() {
		qs.link()
	}
	for _, q := range qs.all {
		for up := q; up != nil; up = up.parent {
			q.depth++
			if len(up.Capability) > 0 {
				q.capped = up
			}
		}
	}
	return qs
}

// add does nothing if there is a queue of that name.
func (qs *queues) add(c *Queue) {
	if qs.byName[c.Name] != nil {
		return
	}
	r := qs.resources
	q := &queue{
		Queue: c, index: len(qs.all), share: math.NaN(),
		capability: r.vector(c.Capability, unlimited), guarantee: r.vector(c.Guarantee, 0),
		limit: r.vector(nil, unlimited), deserved: r.zero(), allocated: r.zero(), inqueue: r.zero(), request: r.zero(), held: r.zero(),
	}
	q.offers.total = r.zero()
	qs.all, qs.byName[c.Name] = append(qs.all, q), q
}

func (qs *queues) link() {
	for _, q := range qs.all {
		if q.Name != rootQueue {
			q.parent = qs.byName[cmp.Or(q.Parent, rootQueue)]
			q.parent.children = append(q.parent.children, q)
		}
	}
}

// named returns a job's queue, which may be a missing one.
func (qs *queues) named(name string) *queue {
	name = cmp.Or(name[strings.IndexByte(name, '/')+1:], defaultQueue) // a LocalQueue's namespace means nothing here
	if qs.byName[name] == nil {
		qs.add(&Queue{Name: name, Weight: 1})
		qs.byName[name].missing = true
	}
	return qs.byName[name]
}

// setLimits lets each queue hold total less its siblings' guarantees, up to its capability.
func setLimits(siblings []*queue, total vector) {
	guaranteed := make(vector, len(total))
	for _, q := range siblings {
		guaranteed.add(q.guarantee, 1)
	}
	for _, q := range siblings {
		for i := range total {
			q.limit[i] = min(q.capability[i], max(total[i]-guaranteed[i], 0)+q.guarantee[i])
		}
		setLimits(q.children, q.limit)
	}
}

// allocate counts pods in, or with a negative number out.
func (q *queue) allocate(r vector, pods float64) {
	q.share = math.NaN() // that of an ancestor is worked out once a cycle
	for ; q != nil; q = q.parent {
		q.allocated.add(r, pods)
	}
}

// touch marks the causes of its jobs as stale, and those of all jobs under the same capability.
func (q *queue) touch() { cmp.Or(q.capped, q).changed = true }

// expect counts a job's total among the Inqueue ones, or with -1 takes it out.
func (q *queue) expect(total vector, sign float64) {
	for ; q != nil; q = q.parent {
		q.inqueue.add(total, sign)
	}
}

// refuser returns the queue, from q upwards, whose limit has no room for another Inqueue job.
func (q *queue) refuser(total vector) *queue {
	for q != nil && total.fits(q.limit, q.allocated, q.inqueue) {
		q = q.parent
	}
	return q
}

// atLimit returns the queue, from q upwards, whose limit has no room for more pods.
func (q *queue) atLimit(r vector) *queue {
	for q != nil && r.fits(q.limit, q.allocated, nil) {
		q = q.parent
	}
	return q
}

// atCapability returns the queue, from q upwards, whose capability has no room for a job.
func (q *queue) atCapability(total vector) *queue {
	for q != nil && total.fits(q.capability, q.allocated, nil) {
		q = q.parent
	}
	return q
}

// fork climbs from two queues until they are siblings, or the same.
func fork(a, b *queue) (_, _ *queue) {
	for a.depth > b.depth {
		a = a.parent
	}
	for b.depth > a.depth {
		b = b.parent
	}
	for a.parent != b.parent {
		a, b = a.parent, b.parent
	}
	return a, b
}

// descendsFrom is true for q itself too.
func (q *queue) descendsFrom(ancestor *queue) bool {
	for q != nil && q != ancestor {
		q = q.parent
	}
	return q != nil
}

// runningJobs lists a queue's jobs that are bound and not leaving.
type runningJobs struct {
	jobs []*job
	// lowest is their least priority, and atLowest how many have it; 0 if that must be counted again.
	lowest   int32
	atLowest int
}

func (r *runningJobs) add(j *job) {
	j.runningAt, r.jobs = len(r.jobs), append(r.jobs, j)
	if r.atLowest > 0 {
		r.count(j)
	}
}

func (r *runningJobs) count(j *job) {
	if r.atLowest == 0 || j.priority < r.lowest {
		r.lowest, r.atLowest = j.priority, 0
	}
	if j.priority == r.lowest {
		r.atLowest++
	}
}

func (r *runningJobs) remove(j *job) {
	r.jobs[len(r.jobs)-1].runningAt = j.runningAt
	r.jobs = container.SwapOut(r.jobs, j.runningAt)
	if r.atLowest > 0 && j.priority == r.lowest {
		r.atLowest--
	}
}

func (r *runningJobs) anyBelow(priority int32) bool {
	if r.atLowest == 0 {
		for _, j := range r.jobs {
			r.count(j)
		}
	}
	return r.atLowest > 0 && r.lowest < priority
}
