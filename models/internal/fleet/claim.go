package fleet

import (
	"iter"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Claim is some equal pods of one job on one node.
type Claim struct {
	Node *Node
	// Need is what each pod takes there, which may be more than the demand's asks for.
	Need *Need
	Pods int
	// Share numbers the split GPU that holds the pod's fraction, if it has one.
	// Such a claim is for one pod.
	Share int
}

// GPUsOf yields each name of each GPU type that the claim holds, with the amount.
func (c *Cluster) GPUsOf(claim *Claim) iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		p, amounts, pods := claim.Node.Pool, claim.Need.Amounts, int64(claim.Pods)
		for _, at := range p.types {
			if amounts[at] > 0 && !yield(strings.TrimPrefix(c.resources[at], typePrefix), pods*amounts[at]) {
				return
			}
		}
		for _, name := range gpuTypes(p.Config) {
			if p.types != nil || amounts[0] == 0 || !yield(name, pods*amounts[0]) {
				return
			}
		}
	}
}

// Claim takes room for some pods on a node that has it, and appends the claims.
func (c *Cluster) Claim(n *Node, need *Need, pods int, claims []Claim) []Claim {
	need = need.On(n)
	typed := n.Pool.types != nil && need.cards > 0 && !need.exclusive
	if need.fraction == 0 && !typed && pods > 0 {
		claims = append(claims, Claim{Node: n, Need: need, Pods: pods})
		c.move(&claims[len(claims)-1], 1)
		return claims
	}
	for range pods {
		claim := Claim{Node: n, Need: need, Pods: 1}
		if typed {
			claim.Need = n.chooseTypes(need)
		}
		if need.fraction > 0 {
			claim.Share = n.shareFor(need)
		}
		claims = append(claims, claim)
		c.move(&claims[len(claims)-1], 1)
	}
	return claims
}

// chooseTypes returns the need of one pod with the very GPU types that it gets on a node with several.
func (n *Node) chooseTypes(need *Need) *Need {
	chosen, left := *need, int64(need.cards)*units.OneGPU
	chosen.Amounts = slices.Clone(need.Amounts)
	for _, at := range n.typesFor(need) {
		chosen.Amounts[at] = min(left, n.free[at])
		left -= chosen.Amounts[at]
	}
	return &chosen
}

func (n *Node) typesFor(need *Need) []int {
	if need.types == nil {
		return n.Pool.types
	}
	return need.types
}

// Take takes again what Give gave back. No other claim may have been made in between.
func (c *Cluster) Take(claims []Claim) {
	for i := range claims {
		c.move(&claims[i], 1)
	}
}

// Give frees what claims hold, for good or as a trial.
func (c *Cluster) Give(claims []Claim) {
	for i := range claims {
		c.move(&claims[i], -1)
	}
}

// move takes a claim if sign is 1, and gives it back if it is -1.
func (c *Cluster) move(claim *Claim, sign int) {
	n, need, pods := claim.Node, claim.Need, sign*claim.Pods
	if pods == 0 {
		return
	}
	if c.undivided {
		c.moveUndivided(n, int64(pods)*need.Amounts[0])
		return
	}
	n.pods += pods
	if need.exclusive {
		n.exclusive += pods
	}
	cards := n.cards
	n.cards -= pods * need.cards
	if need.fraction > 0 {
		c.moveShare(n, claim.Share, int64(sign)*need.fraction)
	}
	for i, amount := range need.Amounts {
		n.free[i] -= int64(pods) * amount
	}
	if !n.open {
		return
	}
	used, groupUsed := n.Pool.used, n.Pool.group.used
	for i, amount := range need.Amounts {
		used[i] += int64(pods) * amount
		groupUsed[i] += int64(pods) * amount
	}
	c.freeGPUs -= int64(pods) * need.Amounts[0]
	c.reindex(n, cards, n.cards)
}

func (c *Cluster) moveUndivided(n *Node, gpus int64) {
	c.freeGPUs += max(0, n.free[0]-gpus) - max(0, n.free[0])
	n.free[0] -= gpus
}

func (c *Cluster) moveShare(n *Node, share int, amount int64) {
	if share == len(n.shares) {
		n.shares = append(n.shares, 0)
	}
	if n.shares[share] == 0 {
		n.cards--
		c.sharing.Add(n.ID)
	}
	n.shares[share] += amount
	if n.shares[share] == 0 {
		n.cards++
		if int64(n.cards)*units.OneGPU == n.free[0]-amount {
			c.sharing.Remove(n.ID) // no split GPU has room left
		}
	}
	if n.shares[share] > 0 && n.shares[share] < units.OneGPU {
		c.sharing.Add(n.ID)
	}
}

// shareFor returns the fullest split GPU with room for a fraction, or else a new one.
// Shards go to the first that has room.
func (n *Node) shareFor(need *Need) int {
	best, fraction := len(n.shares), need.fraction
	for i, used := range n.shares {
		if need.shards > 0 && used+fraction <= units.OneGPU && (used > 0 || n.cards > need.cards) {
			return i
		}
		if used+fraction <= units.OneGPU && (best == len(n.shares) || used > n.shares[best]) {
			best = i
		}
	}
	return best
}

// Room returns how many pods, up to most, fit on the node. It does not ask whether they may use it.
func (n *Node) Room(need *Need, most int) int {
	if n.exclusive > 0 || need.exclusive && n.pods > 0 {
		return 0
	}
	if at := need.memoryAt; need.freeMemory > 0 && n.free[at] < min(need.freeMemory, n.Pool.capacity[at]) {
		return 0
	}
	if need.types != nil && n.Pool.types != nil {
		var free int64
		for _, at := range need.types {
			free += n.free[at]
		}
		most = min(most, int(free/units.OneGPU)/need.cards)
	}
	if need.exclusive {
		most = min(most, 1)
	}
	need = need.On(n)
	most = need.Within(n.free, most)
	if need.fraction == 0 || most == 0 {
		if need.cards*most > n.cards {
			return n.cards / need.cards
		}
		return most
	}
	spare := 0
	for _, used := range n.shares {
		if used > 0 && used+need.fraction <= units.OneGPU {
			spare += int((units.OneGPU - used) / need.fraction)
		}
	}
	if spare == 0 && n.cards == 0 {
		return 0
	}
	// k pods take k*cards whole GPUs, and split one more for each perCard past the spare room.
	perCard := int(units.OneGPU / need.fraction)
	if need.cards > 0 {
		most = min(most, n.cards/need.cards)
	}
	return min(most, (n.cards*perCard+spare)/(need.cards*perCard+1))
}

// Occupy records that a job has really got the claims that Place made.
func (c *Cluster) Occupy(claims []Claim) {
	c.jobChanges++
	for i := range claims {
		n := claims[i].Node
		n.claims++
		if n.claims == 1 && n.open && !c.undivided {
			c.accrue(n.Pool)
			n.Pool.bill.idle--
		}
	}
}

// Vacate undoes Occupy.
func (c *Cluster) Vacate(claims []Claim) {
	c.jobChanges++
	for i := range claims {
		n := claims[i].Node
		n.claims--
		if n.claims > 0 && !c.undivided {
			continue
		}
		if n.open && !c.undivided {
			c.accrue(n.Pool)
			n.Pool.bill.idle++
		}
		if !n.open || n.counted.offered > n.limit && c.undivided {
			c.recount(n)
		}
	}
	notify(c.watchers.room)
}
