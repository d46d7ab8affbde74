package batch

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// NewLine returns a gate that gives what New's does, or nil if the cluster changes during the run.
// Where jobs simply wait their turn for a number of GPUs, as in most searches for a cluster's
// size, it is a much faster one that has no nodes for other gates to share.
func NewLine(setup Setup, jobs []sim.Job) sim.Gate {
	if len(setup.Cluster.States) != 1 {
		return nil
	}
	var config Config
	if len(setup.Configs) > 0 {
		config = *setup.Configs[0]
	}
	if !onlyOrderCounts(setup, config) || !onlyGPUsCount(jobs) {
		return New(setup)
	}
	total := int64(setup.Cluster.States[0].GPUs) * units.OneGPU
	return &line{machines: setup.Cluster, byPriority: config.Order != "fifo", total: total, free: total, byGPUs: map[int64]*sizeClass{}}
}

// onlyOrderCounts names the settings that the line can take, so that any new one rules it out.
func onlyOrderCounts(setup Setup, config Config) bool {
	pool := nodes.State{GPUs: setup.Cluster.States[0].GPUs}
	plain := Setup{Configs: setup.Configs, Origin: setup.Origin, Cluster: nodes.Setup{States: []nodes.State{pool}, Flavors: setup.Cluster.Flavors}}
	return pool.GPUs > 0 && reflect.DeepEqual(setup, plain) &&
		reflect.DeepEqual(config, Config{Order: config.Order, Backfill: config.Backfill}) &&
		slices.Contains([]string{"", "priority", "fifo"}, config.Order) && slices.Contains([]string{"", "none"}, config.Backfill)
}

// onlyGPUsCount reports whether the jobs differ, to a Gate on an undivided pool, only in their GPUs.
// Array throttles, reservations, constraints and switches each change its result or draw a warning.
func onlyGPUsCount(jobs []sim.Job) bool {
	for i := range jobs {
		j := &jobs[i]
		if j.Shape == nil || j.Owner == nil {
			continue // the run refuses it
		}
		array := j.More().Array
		if array != nil && array.Limit > 0 || j.Owner.Reservation != "" || j.Shape.Features != "" || j.Shape.Switches > 0 {
			return false
		}
	}
	return true
}

// A line starts jobs strictly in order on one undivided pool.
type line struct {
	machines   nodes.Setup
	byPriority bool
	port       *sim.Port
	// cluster is used only to describe requests in messages. The line counts the GPUs itself.
	cluster     *fleet.Cluster
	total, free int64

	byTask  sim.Table[*lineJob]
	all     []*lineJob
	waiting container.Heap[*lineJob]
	// fresh lists the jobs that have come since the last pass, and have no class yet.
	fresh []*lineJob
	// classes lists those of byGPUs that have jobs.
	classes []*sizeClass
	byGPUs  map[int64]*sizeClass
}

// A lineJob is the line's record of a task.
type lineJob struct {
	task  *sim.Task
	class *sizeClass
	// at is its index among the waiting, or [container.Nowhere].
	at      int
	granted bool
}

// A sizeClass is the waiting jobs that need the same number of GPUs, and so have the same cause.
type sizeClass struct {
	gpus  int64
	jobs  int
	clock sim.Clock
}

func (l *line) Open(p *sim.Port) { l.port, l.cluster = p, fleet.Of(p, l.machines) }

func (l *line) Enter(t *sim.Task) {
	slot := l.byTask.At(t)
	if *slot == nil {
		*slot = &lineJob{task: t, at: container.Nowhere}
		l.all = append(l.all, *slot)
	}
	if t.GPUs() > l.total {
		l.port.NeverFits(t, l.cluster.WhyNot(fleet.Request{Shape: t.Shape}))
		l.port.End(t, sim.Rejected)
		return
	}
	j, key := *slot, container.Key{Minor: int64(t.Submit), Tie: uint64(t.Index())}
	if l.byPriority {
		key.Major = -int64(t.Priority)
	}
	l.waiting.Push(j, key, &j.at)
	l.fresh = append(l.fresh, j)
	l.port.RequestPass()
}

func (l *line) Leave(t *sim.Task, granted bool) {
	j := *l.byTask.At(t)
	if granted {
		j.granted, l.free = false, l.free+t.GPUs()
	} else if j.at != container.Nowhere {
		l.dequeue(j)
	}
	if len(l.waiting) > 0 {
		l.port.RequestPass()
	}
}

func (l *line) dequeue(j *lineJob) {
	l.waiting.Remove(j.at)
	c := j.class
	if c == nil {
		return
	}
	j.class = nil
	c.jobs--
	if c.jobs == 0 {
		l.classes = container.SwapOut(l.classes, slices.Index(l.classes, c))
	}
}

func (l *line) Pass() {
	for len(l.waiting) > 0 && l.waiting[0].Value.task.GPUs() <= l.free {
		j := l.waiting[0].Value
		l.dequeue(j)
		j.granted, l.free = true, l.free-j.task.GPUs()
		l.port.Grant(j.task)
	}
	for _, j := range l.fresh {
		if j.at != container.Nowhere && j.class == nil {
			l.classify(j)
		}
	}
	l.fresh = l.fresh[:0]
	for _, c := range l.classes {
		cause := sim.CauseOrder
		if c.gpus > l.free {
			cause = sim.CauseCapacity
		}
		l.port.Charge(&c.clock, cause)
	}
}

func (l *line) classify(j *lineJob) {
	c := l.byGPUs[j.task.GPUs()]
	if c == nil {
		c = &sizeClass{gpus: j.task.GPUs()}
		l.byGPUs[c.gpus] = c
	}
	if c.jobs == 0 {
		l.classes = append(l.classes, c)
	}
	j.class = c
	c.jobs++
	l.port.Join(j.task, &c.clock)
}

// Explain implements [sim.Explainer].
func (l *line) Explain(t *sim.Task) (b sim.Blocker) {
	need := func(t *sim.Task) string { return l.cluster.Describe(l.cluster.Demand(fleet.Request{Shape: t.Shape})) }
	if t.GPUs() <= l.free {
		head := l.waiting[0].Value.task
		return sim.Blocker{Detail: behindHead(need(t), need(head)), Holders: []*sim.Task{head}}
	}
	b.Detail = fmt.Sprintf("needed %s, %s free", need(t), units.HumanNumber(float64(units.QuantityOf(units.GPU, l.free))))
	for _, j := range l.all {
		if j.granted {
			b.Holders = append(b.Holders, j.task)
		}
	}
	placed.LargestFirst(b.Holders)
	return b
}
