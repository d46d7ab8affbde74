package batch

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A line is the scheduler for the plainest case, which a capacity search runs
// hundreds of times: first come, first served on one undivided pool. It gives
// what a Gate gives, at a third of the cost.
type line struct {
	port        *sim.Port
	total, free int64
	// waiting[head:] is the queue.
	waiting []waiter
	head    int
	// placed has the tasks that hold GPUs, each at its seat, and nil at the vacant ones.
	placed []*sim.Task
	seats  sim.Table[int]
	vacant []int
	// sizes has every size that has waited, and active those that wait now.
	sizes  map[int64]*size
	active []*size
}

type waiter struct {
	task *sim.Task
	size *size
}

// A size is the waiting jobs that need the same number of GPUs.
type size struct {
	gpus  int64
	jobs  int
	clock sim.Clock
}

// NewLine returns a faster gate than New's if setup and jobs allow one, and
// otherwise nil. It must be the only gate of a run with no retries.
func NewLine(setup Setup, jobs []sim.Job) sim.Gate {
	if len(setup.Cluster.States) != 1 || setup.Cluster.States[0].GPUs == 0 || setup.Scaler != nil || setup.Preemption != "" {
		return nil
	}
	var config Config
	if len(setup.Configs) > 0 {
		config = *setup.Configs[0]
	}
	fifo := config.Order == "fifo"
	if fifo || config.Order == "priority" {
		config.Order = ""
	}
	if config.Backfill == "none" {
		config.Backfill = ""
	}
	if !reflect.ValueOf(config).IsZero() {
		return nil
	}
	for i := range jobs {
		d := jobs[i].More()
		if !fifo && jobs[i].Priority != jobs[0].Priority || d.Cancel.Known || d.Eligible > 0 || len(d.After) > 0 {
			return nil
		}
	}
	total := int64(setup.Cluster.States[0].GPUs) * units.OneGPU
	return &line{total: total, free: total, sizes: map[int64]*size{}}
}

func (l *line) Open(p *sim.Port) {
	l.port = p
	p.SetCapacity(sim.BasisGPUs, l.total)
}

func (l *line) Enter(t *sim.Task) {
	switch gpus := t.GPUs(); {
	case len(l.active) == 0 && gpus <= l.free:
		l.start(t)
	case gpus > l.total:
		l.port.NeverFits(t, fmt.Sprintf("needs %s and the cluster has %s", units.HumanAmount(units.GPU, gpus), gpuCount(l.total)))
		l.port.End(t, sim.Rejected)
	default:
		l.enqueue(t)
	}
}

func gpuCount(amount int64) string {
	return units.HumanNumber(float64(units.QuantityOf(units.GPU, amount)))
}

func (l *line) start(t *sim.Task) {
	if len(l.vacant) == 0 {
		l.vacant, l.placed = append(l.vacant, len(l.placed)), append(l.placed, nil)
	}
	seat := l.vacant[len(l.vacant)-1]
	l.vacant = l.vacant[:len(l.vacant)-1]
	l.placed[seat], *l.seats.At(t) = t, seat
	l.free -= t.GPUs()
	l.port.Grant(t)
}

func (l *line) enqueue(t *sim.Task) {
	z := l.sizes[t.GPUs()]
	if z == nil {
		z = &size{gpus: t.GPUs()}
		l.sizes[z.gpus] = z
	}
	if z.jobs++; z.jobs == 1 {
		l.active = append(l.active, z)
		l.charge(z)
	}
	if queue := l.waiting[l.head:]; 2*l.head > len(l.waiting) {
		l.waiting, l.head = l.waiting[:copy(l.waiting, queue)], 0
	} else if len(l.waiting) == cap(l.waiting) {
		l.waiting, l.head = append(make([]waiter, 0, 3*len(queue)), queue...), 0 // append alone would copy a backlog many more times
	}
	l.waiting = append(l.waiting, waiter{t, z})
	l.port.Join(t, &z.clock)
}

func (l *line) dequeue(z *size) {
	if z.jobs--; z.jobs == 0 {
		l.active = swapOut(l.active, slices.Index(l.active, z))
	}
}

func (l *line) charge(z *size) {
	cause := sim.CauseOrder
	if z.gpus > l.free {
		cause = sim.CauseCapacity
	}
	l.port.Charge(&z.clock, cause)
}

func (l *line) Leave(t *sim.Task, granted bool) {
	if granted {
		seat := *l.seats.At(t)
		l.placed[seat], l.vacant = nil, append(l.vacant, seat)
		l.free += t.GPUs()
	} else if t.GPUs() <= l.total { // a larger one was rejected, and never queued
		at := l.head + slices.IndexFunc(l.waiting[l.head:], func(w waiter) bool { return w.task == t })
		l.dequeue(l.waiting[at].size)
		l.waiting = slices.Delete(l.waiting, at, at+1)
	}
	if len(l.active) > 0 {
		l.port.RequestPass()
	}
}

func (l *line) Pass() {
	for ; l.head < len(l.waiting) && l.waiting[l.head].size.gpus <= l.free; l.head++ {
		l.dequeue(l.waiting[l.head].size)
		l.start(l.waiting[l.head].task)
	}
	for _, z := range l.active {
		l.charge(z)
	}
}

func (l *line) Explain(t *sim.Task) sim.Blocker {
	need, head := units.HumanAmount(units.GPU, t.GPUs()), l.waiting[l.head].task
	if t.GPUs() == 0 {
		need = "no GPU"
	}
	if t.GPUs() <= l.free {
		return sim.Blocker{Detail: behindHead(need, units.HumanAmount(units.GPU, head.GPUs())), Holders: []*sim.Task{head}}
	}
	holders := slices.DeleteFunc(slices.Clone(l.placed), func(t *sim.Task) bool { return t == nil })
	slices.SortFunc(holders, func(a, b *sim.Task) int {
		return cmp.Or(cmp.Compare(b.GPUs(), a.GPUs()), a.Index()-b.Index())
	})
	return sim.Blocker{Detail: fmt.Sprintf("needed %s, %s free", need, gpuCount(l.free)), Holders: holders}
}
