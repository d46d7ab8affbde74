package quota

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/sim"
)

// NodesOf returns where the pods of an admitted task are now, as in "n1:2+n2:1".
func (g *Gate) NodesOf(t *sim.Task) string { return g.tasks.At(t).w.placement.String() }

// CheckShortcuts does the full work for every waiter that a shortcut would spare it, and compares.
func (g *Gate) CheckShortcuts() error {
	for _, q := range g.queues {
		for _, cell := range q.cells {
			if got, want := q.room.current()[cell], max(0, q.node.Free(cell)); got != want {
				return fmt.Errorf("the room of %s has %d of cell %d, and the books %d", q.Name, got, cell, want)
			}
		}
	}
	for _, w := range g.workloads {
		if w.state != queued || len(w.resume) > 0 {
			continue
		}
		for _, c := range w.kind.claims {
			short := c.Amount - w.queue.room.current()[c.Cell]
			if short > 0 && !w.queue.mayFindVictims(c, short, w.Priority) && len(g.victims(w, []ledger.Claim{c}, []int{c.Cell}, nil)) > 0 {
				return fmt.Errorf("job %s has victims for %v that were ruled out", w.task.ID, c)
			}
		}
		if !w.queue.failures.predict(w.kind, w.Priority) {
			continue
		}
		h := &head{workload: w}
		if g.assign(h); h.viable() || len(h.stops) > 0 || h.status != w.kind.failure.status {
			return fmt.Errorf("job %s does not fail as predicted: %+v", w.task.ID, h)
		}
	}
	return nil
}
