package quota

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A shrunkShape is a shape with so many pods in the set that has a minimum.
type shrunkShape struct {
	shape *sim.Shape
	pods  int
}

// shrinkable returns the index of the pod set that may be admitted in part, or -1.
func shrinkable(sets []sim.PodSet) int {
	return slices.IndexFunc(sets, func(s sim.PodSet) bool { return 0 < s.MinPods && s.MinPods < s.Pods })
}

// shrunk returns the kind of k with some pods dropped.
func (g *Gate) shrunk(k *kind, drop int) *kind {
	sets := k.shape.Sets()
	set := &sets[shrinkable(sets)]
	set.Pods, set.MinPods = set.Pods-drop, 0
	key := shrunkShape{k.shape, set.Pods}
	if g.shrunkShapes[key] == nil {
		shape := *k.shape
		shape.PodSet, shape.Others = sets[0], sets[1:]
		g.shrunkShapes[key] = &shape
	}
	return g.kindOf(kindKey{k.queue, g.shrunkShapes[key], k.access, k.only})
}

// shrink gives a head that cannot have all its pods as many as it can have, if need be by evicting.
// If even its minimum fails, it keeps the assignment for all of them (Kueue's PodSetReducer).
func (g *Gate) shrink(h *head) {
	k := h.kind
	drop := sort.Search(k.spare+1, func(drop int) bool {
		if drop > 0 {
			g.assignAs(h, g.shrunk(k, drop))
		}
		return drop > 0 && h.viable()
	})
	if drop <= k.spare {
		k = g.shrunk(k, drop)
	}
	if h.asked != k {
		g.assignAs(h, k)
	}
}

// startShrunk tells the kernel that w starts with fewer pods than it asked for.
func (g *Gate) startShrunk(w *workload) {
	if g.cfg.Shrunk == slower {
		whole := w.task.Shape.Sets()
		i := shrinkable(whole)
		g.port.SetSpeed(w.task, float64(w.shape.Sets()[i].Pods)/float64(whole[i].Pods))
	}
	g.port.Shrink(w.task, w.shape)
}
