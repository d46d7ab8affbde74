package quota

import "github.com/gpuqsim/gpuqsim/sim"

// NodesOf returns where the pods of an admitted task are now, as in "n1:2+n2:1".
func (g *Gate) NodesOf(t *sim.Task) string { return g.tasks.At(t).w.placement.String() }

// Plain turns g into its own twin, which assigns flavors to every head in every cycle, makes every
// search for victims, holds the whole tournament of fair sharing and looks at every cause again.
func (g *Gate) Plain() *Gate {
	g.plain = true
	return g
}
