package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// SplitGPU names the card that holds the fraction of a granted task's first pod,
// if it has one. An undivided pool has no cards, so there the task gets the first
// that has room, or else the one least used.
func (g *Gate) SplitGPU(t *sim.Task) (node, share int, ok bool) {
	e := *g.entries.At(t)
	if e == nil || e.state != granted && e.state != leaving {
		return 0, 0, false
	}
	claim := &e.claims[0]
	fraction := claim.Need.Amounts[0] % units.OneGPU
	if fraction == 0 || !g.cluster.Undivided() {
		return claim.Node.ID, claim.Share, fraction > 0
	}
	if e.card == 0 {
		card := slices.IndexFunc(g.cards, func(used int64) bool { return used+fraction <= units.OneGPU })
		if card < 0 && len(g.cards) < int(max(1, g.cluster.GPUs()/units.OneGPU)) {
			card, g.cards = len(g.cards), append(g.cards, 0)
		} else if card < 0 {
			card = slices.Index(g.cards, slices.Min(g.cards))
		}
		g.cards[card] += fraction
		e.card = card + 1
	}
	return claim.Node.ID, e.card - 1, true
}
