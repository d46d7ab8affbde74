// Package ledger does Kueue's quota arithmetic over a tree of cohorts and
// ClusterQueues. The quota gate keeps its books in it, and the preemption
// policies try out evictions on the same books.
//
// A cell is one resource of one flavor. Every node has the same cells, by number.
package ledger

import "slices"

// Unlimited stands for a limit that is not set. No total may be larger.
const Unlimited int64 = 1 << 61

// A Cell is one node's account of one cell.
type Cell struct {
	// Used is what a queue has admitted, or what a cohort's children use beyond
	// what they keep.
	Used int64
	// Total is the node's own quota plus what its children lend it. Kept is the
	// part that it never lends on. Most is the most that it could ever use.
	Total, Kept, Most int64

	Nominal, BorrowingLimit, LendingLimit int64
}

func (c *Cell) spare() int64 { return max(0, c.Kept-c.Used) }

// A Node is a cohort or, if it has no children, a ClusterQueue.
type Node struct {
	Name     string
	Parent   *Node
	Children []*Node
	// Index is its place among its parent's Children.
	Index  int
	Cells  []Cell
	Weight float64
	// Closed protects the holders of an inactive queue from preemption.
	Closed bool

	// Holders is in the order of [CompareHoldings].
	Holders []*Holding
	// tiers splits what they hold of each cell by priority, lowest first.
	tiers [][]tier
	// Version, at a root, changes whenever a holding in its tree does. It is never 0.
	Version int64

	height, depth int32
	borrowable    []lendable
	// share remembers the result of Share until the next Use.
	share      float64
	shareKnown bool
	// least is the least that a holder has of each cell. It is known until the next holder comes or goes.
	least      []Claim
	leastKnown bool
	ranking
}

// NewNode returns a node without quota or limits.
func NewNode(name string, cells int) *Node {
	n := &Node{Name: name, Cells: make([]Cell, cells), Weight: 1, tiers: make([][]tier, cells), Version: 1}
	for i := range n.Cells {
		n.Cells[i] = Cell{BorrowingLimit: Unlimited, LendingLimit: Unlimited}
	}
	return n
}

// Adopt makes child a member of the cohort n.
func (n *Node) Adopt(child *Node) {
	child.Parent, child.Index, child.rank = n, len(n.Children), len(n.Children)
	n.byShare = append(n.byShare, Ranked{Node: child})
	n.Children = append(n.Children, child)
}

// Derive works out everything that follows from the quotas and limits of the tree
// whose root is n. resources lists, for each resource, its cells.
func (n *Node) Derive(resources [][]int) {
	n.sumUp()
	n.handDown(resources)
}

func (n *Node) sumUp() {
	for i := range n.Cells {
		n.Cells[i].Total = n.Cells[i].Nominal
	}
	for _, child := range n.Children {
		child.depth = n.depth + 1
		child.sumUp()
		n.height = max(n.height, child.height+1)
		for i := range n.Cells {
			n.Cells[i].Total += child.Cells[i].Total - child.Cells[i].Kept
		}
	}
	for i := range n.Cells {
		c := &n.Cells[i]
		c.Kept = max(0, c.Total-c.LendingLimit)
	}
}

func (n *Node) handDown(resources [][]int) {
	for i := range n.Cells {
		c := &n.Cells[i]
		c.Most = c.Total
		if n.Parent != nil {
			c.Most = min(c.Kept+n.Parent.Cells[i].Most, c.Total+c.BorrowingLimit)
		}
	}
	if len(n.Children) == 0 {
		return
	}
	lent := n.findLendable(resources)
	for _, child := range n.Children {
		child.borrowable = lent
		child.handDown(resources)
	}
}

// Use adds amount, which may be negative, to what the queue n uses of a cell.
func (n *Node) Use(cell int, amount int64) {
	n.add(cell, amount)
	n.forgetShares()
}

func (n *Node) add(cell int, amount int64) {
	for ; n != nil && amount != 0; n = n.Parent {
		c := &n.Cells[cell]
		before := max(c.Used, c.Kept)
		c.Used += amount
		amount = max(c.Used, c.Kept) - before
	}
}

// Free returns how much more of a cell n can use now. It is negative where a
// quota has been cut below its use.
func (n *Node) Free(cell int) int64 {
	// Each step up bounds the answer by that node's borrowing limit.
	spare, bound := int64(0), 2*Unlimited
	for ; n.Parent != nil; n = n.Parent {
		c := &n.Cells[cell]
		bound = min(bound, spare+c.Total-c.Used+c.BorrowingLimit)
		spare += c.spare()
	}
	c := &n.Cells[cell]
	return min(bound, spare+c.Total-c.Used)
}

// Limited reports whether n has a borrowing or a lending limit. If not, Free gives the same for n as for its parent.
func (n *Node) Limited() bool {
	return slices.ContainsFunc(n.Cells, func(c Cell) bool { return c.BorrowingLimit != Unlimited || c.LendingLimit != Unlimited })
}

// Over reports whether n is borrowing in a cell.
func (n *Node) Over(cell int) bool { return n.Cells[cell].Used > n.Cells[cell].Total }

// OverInAny reports whether n is borrowing in one of the cells.
func (n *Node) OverInAny(cells []int) bool {
	for _, cell := range cells {
		if n.Over(cell) {
			return true
		}
	}
	return false
}

// Level returns how far up the tree the queue n must go to find amount: 0 for its
// own quota, else a cohort's height. belowRoot is whether it stops short of the root.
func (n *Node) Level(cell int, amount int64) (level int32, belowRoot bool) {
	for ; n.Parent != nil; n = n.Parent {
		c := &n.Cells[cell]
		if c.Used+amount <= c.Total {
			return n.height, true
		}
		amount -= c.spare()
	}
	return n.height, false
}

// Covers reports whether the claims of queue fit within the total of n, which is
// that queue or a cohort above it.
func (n *Node) Covers(queue *Node, claims []Claim) bool {
	for _, claim := range claims {
		amount := claim.Amount
		for below := queue; below != n; below = below.Parent {
			amount = max(0, amount-below.Cells[claim.Cell].spare())
		}
		if c := &n.Cells[claim.Cell]; c.Used+amount > c.Total {
			return false
		}
	}
	return true
}

// Nests reports whether any member of n is a cohort with members.
func (n *Node) Nests() bool { return n.height > 1 }

// Root returns the top of the tree.
func (n *Node) Root() *Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// Branches returns the children of the lowest ancestor of two different queues
// that lead to each.
func Branches(a, b *Node) (towardsA, towardsB *Node) {
	for a.Parent != b.Parent {
		if a.depth >= b.depth {
			a = a.Parent
		} else {
			b = b.Parent
		}
	}
	return a, b
}
