package volcano

import (
	"iter"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
)

// actions holds those that a configuration may list.
var actions = map[string]func(*cycle){
	"enqueue":  (*cycle).enqueue,
	"allocate": (*cycle).allocate,
	"preempt":  (*cycle).preempt,
	"reclaim":  (*cycle).reclaim,
	// It places only pods that request nothing, which allocate does here.
	"backfill": func(*cycle) {},
}

// A cycle runs the actions, and gathers what they decide.
type cycle struct {
	statement
	config  *Config
	policy  *policy
	waiting *waiting
	// number counts the cycles.
	number uint64

	// What it has decided, besides the statement's evictions.
	enqueued, bound []*job
	nominations     []nomination
	// holding is whether a job keeps room for a part of its pods, or for pipelined ones.
	holding bool

	// future is the most GPUs that a node with leaving pods will have free, as of a version.
	future struct {
		version uint64
		gpus    int64
	}

	// The rest is scratch space.
	surplus    surplus
	searches   uint64
	choices    []choice
	candidates []*pod
	queueHeap  []*queue
}

// A choice is a node with its score for a pod.
type choice struct {
	*node
	score float64
}

func (c *cycle) run() {
	for _, p := range c.policy.all {
		if p.begin != nil {
			p.begin()
		}
	}
	for _, name := range c.config.Actions {
		c.version++
		actions[name](c)
	}
}

// reset clears what the last cycle decided.
func (c *cycle) reset() {
	for _, j := range c.voted {
		j.queue.expect(j.total, -1)
	}
	c.voted, c.enqueued, c.bound, c.nominations, c.holding = c.voted[:0], c.enqueued[:0], c.bound[:0], c.nominations[:0], false
}

// hopeful caches a test of whether a kind is worth trying, until a pod moves.
func (c *cycle) hopeful(test func(*kind) bool) func(*kind) bool {
	return func(k *kind) bool {
		if k.version != c.version {
			k.version, k.hopeful = c.version, tryEveryJob || test(k)
		}
		return k.hopeful
	}
}

// inOrder yields the queues in order, while any kind of a phase is hopeful. A queue whose
// walk has not ended is sorted in again.
func (c *cycle) inOrder(queues []*queue, hopeful func(*kind) bool, p phase) iter.Seq[*queue] {
	before := func(a, b *queue) bool { return c.policy.compareQueues(a, b) < 0 }
	anyHope := func(k *kind) bool { return k.phase == p && hopeful(k) }
	return func(yield func(*queue) bool) {
		c.queueHeap = append(c.queueHeap[:0], queues...)
		heap := c.queueHeap
		container.Heapify(heap, before)
		for len(heap) > 0 {
			version := c.version
			if !yield(heap[0]) || version != c.version && !slices.ContainsFunc(c.waiting.active, anyHope) {
				return
			}
			if heap[0].walk.ended() {
				heap = container.SwapOut(heap, 0)
			}
			container.Sink(heap, 0, before)
		}
	}
}

// filter keeps a family off the nodes that are reserved for others now. Volcano knows no run times.
func (cl *cluster) filter(f *family, cycle uint64) *fleet.Filter {
	if f.filteredIn != cycle && cl.fleet.HasReservations() {
		now := cl.port.Now()
		f.filteredIn, f.filter.Avoid = cycle, cl.fleet.Barred(f.access, now, now, f.filter.Avoid[:0])
	}
	return &f.filter
}

// usable stands for the predicates plugin.
func (c *cycle) usable(p *pod, n *node) bool {
	return p.set.need.Accepts(n.Node) && !c.filter(p.job.family, c.number).Avoid.Has(n.ID)
}

// settle keeps or undoes the steps of an attempt, as the plugins vote. It reports whether it kept any.
func (c *cycle) settle(j *job, from int) bool {
	if len(c.steps) > from && c.policy.keeps(j) {
		c.holding = true
		return true
	}
	c.undo(from)
	return false
}

// noteSearch records that a node search has run for this pod and for those before it.
func (c *cycle) noteSearch(j *job, pod int) {
	if j.row.searchedIn != c.number {
		j.row.searchedIn, j.row.searched = c.number, 0
	}
	j.row.searched = max(j.row.searched, pod+1)
}

// mayHoldPart reports whether the jobs of a kind may keep room for only some of their pods.
func (c *cycle) mayHoldPart(k *kind) bool { return k.overdue || !c.policy.wholeGangs }
