package sim_test

import (
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A skipper holds every job, and after each arrival skips ahead by seconds as far as it may.
type skipper struct {
	port    *sim.Port
	timer   sim.Timer
	reached []sim.Time
}

func (g *skipper) Open(p *sim.Port) {
	g.port, g.timer.Fire = p, p.RequestPass
	p.Set(&g.timer, 9*units.Second)
}

func (g *skipper) Enter(*sim.Task)     { g.port.RequestPass() }
func (*skipper) Leave(*sim.Task, bool) {}

func (g *skipper) Pass() {
	for next := g.port.Now() + units.Second; g.port.SkipTo(next); {
		next += units.Second
	}
	g.reached = append(g.reached, g.port.Now()/units.Second)
}

func TestSkipToStopsShortOfWhateverComesNext(t *testing.T) {
	g, shape, owner := &skipper{}, &sim.Shape{}, &sim.Owner{}
	jobs := []sim.Job{{ID: "a", Shape: shape, Owner: owner}, {ID: "b", Submit: 5 * units.Second, Shape: shape, Owner: owner}}
	r := mustRun(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{g}, Until: 20 * units.Second})
	if want := []sim.Time{4, 8, 20}; !slices.Equal(g.reached, want) || r.Records[0].Wait != 20*units.Second {
		t.Errorf("reached %d, want %d before the arrival, the timer and the end; the first job waited %s", g.reached, want, r.Records[0].Wait)
	}
}
