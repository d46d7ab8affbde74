package ledger

// borrowable is a resource as one node can borrow it, over all its flavors.
type borrowable struct {
	cells []int
	most  float64
}

// negligibleWeight stands for a weight of 0. Borrowing with it gives a share above
// that of any real weight, and two such shares still compare by their ratios.
const negligibleWeight = 1e-100

func (n *Node) findBorrowable(resources [][]int) {
	if n.Parent == nil {
		return
	}
	for _, cells := range resources {
		most := 0.0
		for _, cell := range cells {
			most += float64(n.Parent.Cells[cell].Most)
		}
		if most > 0 {
			n.resources = append(n.resources, borrowable{cells, most})
		}
	}
}

// Share returns the weighted share that fair sharing compares: the largest part
// of any resource that n is borrowing, in thousandths, over its weight.
func (n *Node) Share() float64 {
	if !n.shareKnown {
		n.share, n.shareKnown = n.shareAfter(Claim{}, Nobody), true
	}
	return n.share
}

// shareAfter returns the share that n has with one more claim, and without its
// holders up to a priority.
func (n *Node) shareAfter(claim Claim, maxPriority int64) float64 {
	ratio := 0.0
	for _, r := range n.resources {
		borrowed := 0.0
		for _, cell := range r.cells {
			over := n.Cells[cell].Used - n.Cells[cell].Total
			if cell == claim.Cell {
				over += claim.Amount
			}
			if maxPriority != Nobody {
				over -= n.HeldUpTo(cell, maxPriority)
			}
			borrowed += float64(max(0, over))
		}
		if borrowed > 0 {
			ratio = max(ratio, borrowed*1000/r.most)
		}
	}
	return ratio / max(n.Weight, negligibleWeight)
}

// Outshared reports whether another member of its cohort has at least the share that
// the queue n has with one more claim, and without its holders up to a priority.
func (n *Node) Outshared(claim Claim, maxPriority int64) bool {
	least := n.shareAfter(claim, maxPriority)
	for _, other := range n.Parent.Children {
		if other != n && other.Share() >= least {
			return true
		}
	}
	return false
}
