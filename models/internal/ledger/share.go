package ledger

// lendable is a resource as the members of a cohort can borrow it, over all its flavors.
type lendable struct {
	cells []int
	most  float64
}

// negligibleWeight stands for a weight of 0. Borrowing with it gives a share above
// that of any real weight, and two such shares still compare by their ratios.
const negligibleWeight = 1e-100

// findLendable lists the resources that the members of n can borrow.
func (n *Node) findLendable(resources [][]int) (all []lendable) {
	for _, cells := range resources {
		most := 0.0
		for _, cell := range cells {
			most += float64(n.Cells[cell].Most)
		}
		if most > 0 {
			all = append(all, lendable{cells, most})
		}
	}
	return all
}

// Share returns the weighted share that fair sharing compares: the largest part
// of any resource that n is borrowing, in thousandths, over its weight.
func (n *Node) Share() float64 {
	if !n.shareKnown {
		n.share, n.shareKnown = n.shareAfter(nil, 0, Nobody), true
	}
	return n.share
}

// forgetShares follows a change in what n uses.
func (n *Node) forgetShares() {
	for ; n.Parent != nil; n = n.Parent {
		n.shareKnown = false
		if !n.stale {
			n.stale, n.Parent.staleChildren = true, append(n.Parent.staleChildren, n)
		}
	}
}

// ShareWithout returns the Share that n would have if a holder at or below it had left.
func (n *Node) ShareWithout(h *Holding) float64 {
	if h.Queue == n {
		return n.shareAfter(h.Claims, -1, Nobody)
	}
	h.Queue.Return(h.Claims)
	share := n.Share()
	h.Queue.Take(h.Claims)
	return share
}

// BestShareWithout returns an upper bound of ShareWithout, over all the holders of the queue n.
func (n *Node) BestShareWithout() float64 {
	if !n.leastKnown && len(n.Holders) > 0 {
		n.least, n.leastKnown = append(n.least[:0], n.Holders[0].Claims...), true
		for _, h := range n.Holders[1:] {
			for i := range n.least {
				n.least[i].Amount = min(n.least[i].Amount, AmountOf(h.Claims, n.least[i].Cell))
			}
		}
	}
	return n.shareAfter(n.least, -1, Nobody)
}

// ShareWith returns the Share that the queue n would have with more claims.
func (n *Node) ShareWith(claims []Claim) float64 { return n.shareAfter(claims, 1, Nobody) }

// shareAfter returns the share that n has with some claims added (1) or taken away (-1),
// and without its holders up to a priority.
func (n *Node) shareAfter(claims []Claim, sign, maxPriority int64) float64 {
	ratio := 0.0
	for _, r := range n.borrowable {
		borrowed := 0.0
		for _, cell := range r.cells {
			over := n.Cells[cell].Used - n.Cells[cell].Total + sign*AmountOf(claims, cell)
			if maxPriority != Nobody {
				over -= n.HeldUpTo(cell, maxPriority)
			}
			borrowed += float64(max(0, over))
		}
		if borrowed == 0 {
			continue
		}
		// Unlike max, these comparisons spend no time on NaNs.
		if part := borrowed * 1000 / r.most; part > ratio {
			ratio = part
		}
	}
	if n.Weight < negligibleWeight {
		return ratio / negligibleWeight
	}
	return ratio / n.Weight
}

// Outshared reports whether another member of its cohort has at least the share that
// the queue n has with one more claim, and without its holders up to a priority.
func (n *Node) Outshared(claim Claim, maxPriority int64) bool {
	least := n.shareAfter([]Claim{claim}, 1, maxPriority)
	for _, other := range n.Parent.ByShare() {
		if other.Node != n {
			return other.Share >= least
		}
	}
	return false
}

// Ranked is a node with the share that it had when it was ranked.
type Ranked struct {
	Node  *Node
	Share float64
}

// A ranking keeps the children of a cohort sorted by share. Few of them change between
// two searches for victims, so only those are moved.
type ranking struct {
	byShare       []Ranked
	staleChildren []*Node
	// rank is the node's own index in its parent's byShare, and stale is whether that needs checking.
	rank  int
	stale bool
}

// ByShare returns the children of n, highest share first. The list stays as it is until the next call.
func (n *Node) ByShare() []Ranked {
	list := n.byShare
	for _, child := range n.staleChildren {
		i, share := child.rank, child.Share()
		for ; i > 0 && list[i-1].Share < share; i-- {
			list[i], list[i-1].Node.rank = list[i-1], i
		}
		for ; i+1 < len(list) && list[i+1].Share > share; i++ {
			list[i], list[i+1].Node.rank = list[i+1], i
		}
		list[i], child.rank, child.stale = Ranked{child, share}, i, false
	}
	n.staleChildren = n.staleChildren[:0]
	return list
}
