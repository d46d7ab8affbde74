package sim_test

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// oneEach is a gate of one's own: each user may have one job under way at a time.
type oneEach struct {
	port    *sim.Port
	busy    map[string]bool
	waiting []*sim.Task
}

func (g *oneEach) Open(p *sim.Port) { g.port, g.busy = p, map[string]bool{} }

func (g *oneEach) Enter(t *sim.Task) {
	g.waiting = append(g.waiting, t)
	g.port.Hold(t, sim.CauseLimit)
	g.port.RequestPass()
}

func (g *oneEach) Leave(t *sim.Task, granted bool) {
	if granted {
		g.busy[t.Owner.User] = false
		g.port.RequestPass()
		return
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(other *sim.Task) bool { return other == t })
}

func (g *oneEach) Pass() {
	g.waiting = slices.DeleteFunc(g.waiting, func(t *sim.Task) bool {
		if g.busy[t.Owner.User] {
			return false
		}
		g.busy[t.Owner.User] = true
		g.port.Grant(t)
		return true
	})
}

func ExampleGate() {
	shape := &sim.Shape{PodSet: sim.PodSet{Pods: 1}}
	vision, speech := &sim.Owner{User: "vision"}, &sim.Owner{User: "speech"}
	result, err := sim.Run(sim.Config{
		Jobs: []sim.Job{
			{ID: "train", Duration: units.Hour, Shape: shape, Owner: vision},
			{ID: "tune", Duration: units.Hour, Shape: shape, Owner: vision},
			{ID: "eval", Duration: units.Hour, Shape: shape, Owner: speech},
		},
		Gates: []sim.Gate{&oneEach{}},
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	for i, record := range result.Records {
		fmt.Println(result.Jobs[i].ID, "starts at", record.Start, result.Waits(i))
	}
	// Output:
	// train starts at 0s []
	// tune starts at 1h [{limit 1h}]
	// eval starts at 0s []
}
