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
	waiting []*sim.Task
	head    int
	placed  []*sim.Task
	seats   sim.Table[seat]
	// sizes has every size that has waited, and active those that wait now.
	sizes  map[int64]*size
	active []*size
}

// A seat is the line's record of one task.
type seat struct {
	gpus int64
	// size is set while it waits; then at is its place in line.placed.
	size *size
	at   int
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
	s := l.seats.At(t)
	s.gpus = t.GPUs()
	switch {
	case s.gpus <= l.free && len(l.active) == 0:
		l.start(t, s)
	case s.gpus > l.total:
		l.port.NeverFits(t, fmt.Sprintf("needs %s and the cluster has %s", units.HumanAmount(units.GPU, s.gpus), gpuCount(l.total)))
		l.port.End(t, sim.Rejected)
	default:
		l.enqueue(t, s)
	}
}

func gpuCount(amount int64) string {
	return units.HumanNumber(float64(units.QuantityOf(units.GPU, amount)))
}

func (l *line) start(t *sim.Task, s *seat) {
	l.free -= s.gpus
	s.at, l.placed = len(l.placed), append(l.placed, t)
	l.port.Grant(t)
}

func (l *line) enqueue(t *sim.Task, s *seat) {
	if s.size = l.sizes[s.gpus]; s.size == nil {
		s.size = &size{gpus: s.gpus}
		l.sizes[s.gpus] = s.size
	}
	if s.size.jobs++; s.size.jobs == 1 {
		l.active = append(l.active, s.size)
		l.charge(s.size)
	}
	if 2*l.head > len(l.waiting) {
		l.waiting, l.head = l.waiting[:copy(l.waiting, l.waiting[l.head:])], 0
	}
	l.waiting = append(l.waiting, t)
	l.port.Join(t, &s.size.clock)
}

func (l *line) dequeue(s *seat) {
	if s.size.jobs--; s.size.jobs == 0 {
		l.active = swapOut(l.active, slices.Index(l.active, s.size))
	}
	s.size = nil
}

func (l *line) charge(z *size) {
	if z.gpus > l.free {
		l.port.Charge(&z.clock, sim.CauseCapacity)
	} else {
		l.port.Charge(&z.clock, sim.CauseOrder)
	}
}

func (l *line) Leave(t *sim.Task, granted bool) {
	if s := l.seats.At(t); granted {
		l.free += s.gpus
		l.seats.At(l.placed[len(l.placed)-1]).at = s.at
		l.placed = swapOut(l.placed, s.at)
	} else if s.size != nil {
		at := l.head + slices.Index(l.waiting[l.head:], t)
		l.waiting = slices.Delete(l.waiting, at, at+1)
		l.dequeue(s)
	}
	if len(l.active) > 0 {
		l.port.RequestPass()
	}
}

func (l *line) Pass() {
	for ; l.head < len(l.waiting); l.head++ {
		t := l.waiting[l.head]
		s := l.seats.At(t)
		if s.gpus > l.free {
			break
		}
		l.dequeue(s)
		l.start(t, s)
	}
	for _, z := range l.active {
		l.charge(z)
	}
}

func (l *line) Explain(t *sim.Task) sim.Blocker {
	need, head := units.HumanAmount(units.GPU, t.GPUs()), l.waiting[l.head]
	if t.GPUs() == 0 {
		need = "no GPU"
	}
	if t.GPUs() <= l.free {
		return sim.Blocker{Detail: behindHead(need, units.HumanAmount(units.GPU, head.GPUs())), Holders: []*sim.Task{head}}
	}
	holders := slices.SortedFunc(slices.Values(l.placed), func(a, b *sim.Task) int {
		return cmp.Or(cmp.Compare(b.GPUs(), a.GPUs()), a.Index()-b.Index())
	})
	return sim.Blocker{Detail: fmt.Sprintf("needed %s, %s free", need, gpuCount(l.free)), Holders: holders}
}
