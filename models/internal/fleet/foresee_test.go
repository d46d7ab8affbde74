package fleet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
)

func TestForesightAgreesWithPlace(t *testing.T) {
	const count = 70 // more than one word
	shortened := 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		c := newCluster(t, nodes.Setup{}, pool("n", count, 4))
		rule := PlacementNamed([]string{"slurm", "slurm", "first-fit"}[r.IntN(3)])
		d := c.Demand(Request{Shape: shape(1+r.IntN(4), 1, 0), PodPerNode: true})
		var f Filter
		var roomy, deciding, chosen Set
		for id := range count {
			if r.IntN(2) == 0 {
				roomy.Add(id)
			} else {
				f.Avoid.Add(id)
			}
		}
		place := func() []int {
			claims, _ := c.Place(d, rule, &f, nil)
			c.Give(claims)
			return nodeIDs(claims)
		}
		want := place()
		if !c.ChooseAmong(d, rule, roomy, &chosen) || !slices.Equal(slices.Collect(chosen.All), want) {
			t.Errorf("seed %d: ChooseAmong gives %v, and Place %v", seed, slices.Collect(chosen.All), want)
		}
		if !c.Deciding(d, rule, &f, &deciding) {
			shortened++
		}
		for id := range roomy.All {
			if !deciding.Has(id) && r.IntN(2) == 0 {
				f.Avoid.Add(id)
			}
		}
		if got := place(); !slices.Equal(got, want) {
			t.Errorf("seed %d: without some nodes that do not decide, Place gives %v in place of %v", seed, got, want)
		}
	}
	if shortened < 100 {
		t.Errorf("Deciding left nodes out only %d times, which proves little", shortened)
	}
}
