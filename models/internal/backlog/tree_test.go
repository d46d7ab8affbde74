package backlog

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func TestTreeKeepsEqualItemsInOrderOfArrival(t *testing.T) {
	var set Tree
	first, second := &Item{}, &Item{}
	set.Insert(first)
	set.Insert(second)
	if set.First != first || set.last != second {
		t.Fatal("the ends of the tree are wrong")
	}
	set.Remove(first)
	if set.First != second || set.last != second {
		t.Error("the ends of the tree are wrong after a removal")
	}
}

func TestTreeAgreesWithASortedSlice(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var set Tree
	var sorted []*Item
	for i := range 5000 {
		if len(sorted) > 0 && r.IntN(100) < len(sorted) {
			at := pick(r, 0, len(sorted)-1, r.IntN(len(sorted)))
			set.Remove(sorted[at])
			sorted = slices.Delete(sorted, at, at+1)
		} else {
			x := &Item{Key: pick(r, int64(i), r.Int64N(50)), Index: i, Size: Size{sim.Time(r.IntN(40)), [2]int64{r.Int64N(9), r.Int64N(9)}}}
			set.Insert(x)
			at, _ := slices.BinarySearchFunc(sorted, x, func(a, b *Item) int { return cmp.Or(cmp.Compare(a.Key, b.Key), a.Index-b.Index) })
			sorted = slices.Insert(sorted, at, x)
		}
		x, most := set.First, sim.Time(r.IntN(20))
		for at, want := range sorted {
			var short *Item
			if i := slices.IndexFunc(sorted[at:], func(x *Item) bool { return x.Length <= most }); i >= 0 {
				short = sorted[at+i]
			}
			var small *Item
			fits := func(e *Size) bool { return e.Length <= most && e.Amounts[0] < 5 && e.Amounts[1] < 5 }
			if i := slices.IndexFunc(sorted[at:], func(x *Item) bool { return fits(&x.Size) }); i >= 0 {
				small = sorted[at+i]
			}
			if x != want || set.NextWithin(x, most) != short || x.Find(fits) != small || set.last != sorted[len(sorted)-1] {
				t.Fatalf("step %d: the tree differs at place %d", i, at)
			}
			x = x.Next()
		}
	}
}
