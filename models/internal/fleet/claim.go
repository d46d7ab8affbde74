package fleet

import "github.com/gpuqsim/gpuqsim/sim/units"

// A Claim is some equal pods of one job on one node.
type Claim struct {
	Node *Node
	Need *Need
	Pods int
	// Share numbers the split GPU that holds the pod's fraction, if it has one.
	// Such a claim is for one pod.
	Share int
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
	if n == c.whole {
		c.freeGPUs -= int64(pods) * need.Amounts[0]
		n.free[0] = c.freeGPUs
		return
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
	for i, amount := range need.Amounts {
		n.Pool.used[i] += int64(pods) * amount
	}
	c.freeGPUs -= int64(pods) * need.Amounts[0]
	c.reindex(n, cards, n.cards)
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
func (n *Node) shareFor(fraction int64) int {
	best := len(n.shares)
	for i, used := range n.shares {
		if used+fraction <= units.OneGPU && (best == len(n.shares) || used > n.shares[best]) {
			best = i
		}
	}
	return best
}

// room returns how many pods, up to most, fit on the node.
func (n *Node) room(need *Need, most int) int {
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
	if c.whole != nil {
		return
	}
	for i := range claims {
		n := claims[i].Node
		n.claims++
		if n.claims == 1 && n.open {
			c.settle(n.Pool)
			n.Pool.bill.idle--
		}
	}
}

// Vacate undoes Occupy.
func (c *Cluster) Vacate(claims []Claim) {
	if c.whole != nil {
		return
	}
	for i := range claims {
		n := claims[i].Node
		n.claims--
		if n.claims > 0 {
			continue
		}
		if n.open {
			c.settle(n.Pool)
			n.Pool.bill.idle++
		}
		c.tidy(n)
	}
}
