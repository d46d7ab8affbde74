package share

import (
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
)

// With more than exactSharers busy jobs on a card, speeds change only once they are
// off by 1/exactSharers, so that an event does not touch every job.
const exactSharers = 100

// A Splitter is a scheduler that knows which card holds a task's fraction of a GPU.
type Splitter interface {
	SplitGPU(t *sim.Task) (node, share int, ok bool)
}

type card struct {
	// residents counts the tasks that have the card, busy or not.
	residents int
	busy      []*sim.Task
	speed     float64
}

// A seat is a task's place on a card.
type seat struct {
	task *sim.Task
	card *card
	// place is the task's index in card.busy, or -1.
	place int
	// ownSpeed is what earlier gates gave the task.
	ownSpeed float64
	holdDue  sim.Timer
}

type gate struct {
	port  *sim.Port
	curve curve
	seats sim.Table[seat]

	cards     []card
	scheduler Splitter
	split     map[[2]int]*card
}

// New returns the last gate of a run. It holds nobody back, and only sets speeds.
// The scheduler may be nil.
func New(cfg *Config, scheduler Splitter) sim.Gate {
	g := &gate{curve: newCurve(cfg.Throughput)}
	if cfg.Cards == 0 && scheduler != nil {
		g.scheduler, g.split = scheduler, map[[2]int]*card{}
	} else {
		g.cards = make([]card, max(1, cfg.Cards))
	}
	return g
}

func (g *gate) Open(p *sim.Port) { g.port = p }

func (g *gate) Pass() {}

func (g *gate) Enter(t *sim.Task) {
	s := g.seats.At(t)
	s.task, s.card, s.place = t, g.cardFor(t), -1
	if s.card != nil {
		s.card.residents++
	}
	g.port.Grant(t)
}

func (g *gate) cardFor(t *sim.Task) *card {
	// A served model is taken to be idle between its requests.
	if t.Background() || t.Shape.GPUs() == 0 {
		return nil
	}
	if g.scheduler != nil {
		node, share, ok := g.scheduler.SplitGPU(t)
		if !ok {
			return nil
		}
		return container.At(g.split, [2]int{node, share})
	}
	emptiest := &g.cards[0]
	for i := 1; i < len(g.cards) && emptiest.residents > 0; i++ {
		if g.cards[i].residents < emptiest.residents {
			emptiest = &g.cards[i]
		}
	}
	return emptiest
}

func (g *gate) ContainerStarted(*sim.Task) {}

func (g *gate) ProcessStarted(t *sim.Task) {
	s := g.seats.At(t)
	if s.card == nil || g.port.WorkLeft(t) <= t.More().Hold {
		return
	}
	s.place, s.ownSpeed = len(s.card.busy), t.Speed()
	s.card.busy = append(s.card.busy, t)
	if !g.divide(s.card) {
		g.pace(s)
	}
}

func (g *gate) Leave(t *sim.Task, _ bool) {
	s := g.seats.At(t)
	if s.card == nil {
		return
	}
	if s.place >= 0 {
		g.idle(s)
	}
	s.card.residents--
}

// idle takes a task out of its card's busy ones.
func (g *gate) idle(s *seat) {
	c := s.card
	g.seats.At(c.busy[len(c.busy)-1]).place = s.place
	c.busy, s.place = container.SwapOut(c.busy, s.place), -1
	s.holdDue.Stop()
	if len(c.busy) > 0 {
		g.divide(c)
	}
}

// divide gives every busy task its new part of the card, and reports whether that changed.
func (g *gate) divide(c *card) bool {
	speed := g.curve.speed(len(c.busy))
	if speed == c.speed || len(c.busy) > exactSharers && math.Abs(speed-c.speed) < speed/exactSharers {
		return false
	}
	c.speed = speed
	for _, t := range c.busy {
		g.pace(g.seats.At(t))
	}
	return true
}

func (g *gate) pace(s *seat) {
	speed, hold := s.ownSpeed*s.card.speed, s.task.More().Hold
	g.port.SetSpeed(s.task, speed)
	if hold <= 0 {
		return
	}
	if s.holdDue.Fire == nil {
		s.holdDue.Fire = func() {
			g.idle(s)
			g.port.SetSpeed(s.task, s.ownSpeed)
		}
	}
	g.port.Set(&s.holdDue, g.port.Now()+(g.port.WorkLeft(s.task)-hold).Scale(1/speed))
}
