package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Nodes that all differ make a pool each. New sets of pools split the groups while jobs run.
func TestUnlikeNodesAgreeWithAScanOfThemAll(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pools := make([]nodes.Config, 70)
	for i := range pools {
		pools[i] = pool(fmt.Sprint("n", i), 1, 8)
		pools[i].Resources[units.CPU] = 16 - units.Quantity(i)/10
	}
	c := newCluster(t, nodes.Setup{}, pools...)
	var running [][]Claim
	for step := range 3000 {
		if n := c.nodes[r.IntN(len(pools))]; step%10 == 0 {
			c.SetOpen(n, !n.open || r.IntN(2) == 0)
		}
		if at := r.IntN(120); at < len(running) {
			c.Give(running[at])
			running = slices.Delete(running, at, at+1)
			continue
		}
		request, stride := Request{Shape: shape(1+r.IntN(3), float64(1+r.IntN(5)), float64(r.IntN(12)))}, 1+r.IntN(1+step/300)
		free, total := make([][2]int64, len(pools)), [2]float64{}
		for id := 0; id < len(pools); id += stride {
			request.Pools = append(request.Pools, pools[id].Name)
			if n := c.nodes[id]; n.open {
				free[id], total = [2]int64(n.free), [2]float64{total[0] + float64(n.free[0]), total[1] + float64(n.free[1])}
			}
		}
		d := c.Demand(request)
		need := &d.Needs[0]
		if got := [2]float64{c.current(need.poolSet).free(0), c.current(need.poolSet).free(1)}; got != total {
			t.Fatalf("step %d: %v is free, want %v", step, got, total)
		}
		want := naivePlace(free, "first-fit", need.Pods, [2]int64(need.Amounts), false)
		claims, _ := c.Place(d, PlacementNamed("first-fit"), &Filter{}, nil)
		if got := nodeIDs(claims); !slices.Equal(got, want) {
			t.Fatalf("step %d: placed on %v, want %v", step, got, want)
		}
		running = append(running, claims)
	}
}
