package ledger

import (
	"testing"

	"pgregory.net/rapid"
)

// plainFree is Free as Kueue defines it.
func plainFree(n *Node) int64 {
	c := &n.Cells[0]
	if n.Parent == nil {
		return c.Total - c.Used
	}
	return c.spare() + min(plainFree(n.Parent), c.Total-c.Kept-max(0, c.Used-c.Kept)+c.BorrowingLimit)
}

func TestFreeFollowsItsDefinition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limit := rapid.SampledFrom([]int64{Unlimited, 0, 2, 5})
		nodes := []*Node{NewNode("root", 1)}
		for range 6 {
			n := NewNode("member", 1)
			n.Cells[0] = Cell{Nominal: rapid.Int64Range(0, 8).Draw(t, "nominal"), BorrowingLimit: limit.Draw(t, "borrowing"), LendingLimit: limit.Draw(t, "lending")}
			nodes[rapid.IntRange(0, len(nodes)-1).Draw(t, "parent")].Adopt(n)
			nodes = append(nodes, n)
		}
		nodes[0].Derive(nil)
		for _, n := range nodes {
			if most := n.Cells[0].Most; n.Free(0) != most {
				t.Fatalf("%d are free in an idle tree, and the most is %d", n.Free(0), most)
			}
		}
		for _, n := range nodes {
			if len(n.Children) == 0 {
				n.Use(0, rapid.Int64Range(0, 12).Draw(t, "used"))
			}
		}
		for _, n := range nodes {
			if n.Free(0) != plainFree(n) {
				t.Fatalf("Free is %d, want %d", n.Free(0), plainFree(n))
			}
		}
	})
}
