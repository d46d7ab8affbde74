package container

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestHeapPopsInOrderAfterRemovals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var h Heap[int]
	indexes, keys := make([]int, 200), make([]Key, 200)
	var want []int
	for i := range keys {
		keys[i] = Key{Major: random.Int64N(3), Minor: random.Int64N(5), Tie: uint64(i)}
		h.Push(i, keys[i], &indexes[i])
	}
	for i := range keys {
		if i%3 != 0 {
			want = append(want, i)
			continue
		}
		h.Remove(indexes[i])
		if indexes[i] != Nowhere {
			t.Fatalf("a removed value has the index %d", indexes[i])
		}
	}
	slices.SortStableFunc(want, func(a, b int) int {
		return int(10*(keys[a].Major-keys[b].Major) + keys[a].Minor - keys[b].Minor)
	})
	var got []int
	for len(h) > 0 {
		got = append(got, h.Pop())
	}
	if !slices.Equal(got, want) {
		t.Errorf("popped %v, want %v", got, want)
	}
}

func TestSetAcrossWords(t *testing.T) {
	var s Set
	for _, id := range []int{200, 3, 64, 63} {
		s.Add(id)
	}
	s.Remove(3)
	s.Remove(1000)
	if got := slices.Collect(s.All); !slices.Equal(got, []int{63, 64, 200}) || s.First() != 63 || s.Has(3) || !s.Has(200) {
		t.Errorf("the set holds %v, first %d", got, s.First())
	}
}
