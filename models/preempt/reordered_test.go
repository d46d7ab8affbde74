package preempt

import (
	"slices"
	"testing"
)

type nodeHolder struct{ node, gpus int }

// twoNodes is a room in which a job needs some GPUs on one node.
type twoNodes struct {
	free         [2]int
	need, chosen int
}

func (r *twoNodes) Remove(h nodeHolder)  { r.free[h.node] += h.gpus }
func (r *twoNodes) Restore(h nodeHolder) { r.free[h.node] -= h.gpus }

func (r *twoNodes) Fits() bool {
	r.chosen = slices.IndexFunc(r.free[:], func(free int) bool { return free >= r.need })
	return r.chosen >= 0
}

func (r *twoNodes) Shared(h nodeHolder) int {
	if h.node == r.chosen {
		return 1
	}
	return 0
}

func TestReordered(t *testing.T) {
	running := []nodeHolder{{0, 1}, {1, 1}, {0, 3}, {1, 2}}
	for name, test := range map[string]struct {
		need, rounds int
		want         []nodeHolder
	}{
		"only jobs on the chosen node go": {3, 0, []nodeHolder{{0, 1}, {0, 3}}},
		"a second search spares one":      {3, 2, []nodeHolder{{0, 3}}},
		"nobody goes in vain":             {5, 2, nil},
	} {
		room := &twoNodes{need: test.need}
		if got := Reordered(slices.Clone(running), room, test.rounds); !slices.Equal(got, test.want) || room.free != [2]int{} {
			t.Errorf("%s: victims %v, want %v; left free %v", name, got, test.want, room.free)
		}
	}
}
