package history

import (
	"math"
	"math/bits"
)

// A MaxTree finds, in logarithmic time, the last of some values that reaches a bound.
// Each node holds the larger of its two children, and the values are the leaves.
type MaxTree []int64

// NewMaxTree returns the tree over n values.
func NewMaxTree(n int, value func(int) int64) MaxTree {
	leaves := 1 << bits.Len(uint(n))
	t := make(MaxTree, 2*leaves)
	for i := range leaves {
		t[leaves+i] = math.MinInt64
		if i < n {
			t[leaves+i] = value(i)
		}
	}
	for i := leaves - 1; i > 0; i-- {
		t[i] = max(t[2*i], t[2*i+1])
	}
	return t
}

// Last returns the highest index up to i whose value is at least bound, or -1.
func (t MaxTree) Last(i int, bound int64) int {
	if i < 0 {
		return -1
	}
	leaves := len(t) / 2
	node := leaves + i
	for t[node] < bound {
		node >>= bits.TrailingZeros(uint(node)) // climb while it is a left child
		if node == 1 {
			return -1
		}
		node--
	}
	for node < leaves {
		node = 2*node + 1
		if t[node] < bound {
			node--
		}
	}
	return node - leaves
}
