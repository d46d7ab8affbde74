package quota

import "github.com/gpuqsim/gpuqsim/sim"

// A rank is a place in a queue: higher priority, then older, then lower UID.
type rank struct {
	priority int32
	queued   sim.Time
	uid      uint64
}

func (a *rank) before(b *rank) bool {
	if a.priority != b.priority {
		return a.priority > b.priority
	}
	return a.queued < b.queued || a.queued == b.queued && a.uid < b.uid
}

// A heap keeps its first entry at index 0, and each entry's index in *place so
// that any can be removed. It is written out because container/heap allocates.
type heap[T any] []ranked[T]

type ranked[T any] struct {
	rank
	place *int
	value T
}

const nowhere = -1

// push writes the entry in place: to build it first and copy it stalls the processor.
func (h *heap[T]) push(value T, r rank, place *int) {
	*place, *h = len(*h), append(*h, ranked[T]{})
	e := &(*h)[*place]
	if e.rank, e.place, e.value = r, place, value; *place > 0 {
		h.settle(*place, *e)
	}
}

func (h *heap[T]) remove(i int) {
	last := len(*h) - 1
	moved := (*h)[last]
	*(*h)[i].place = nowhere
	*h = (*h)[:last]
	if i < last {
		h.settle(i, moved)
	}
}

// settle puts e in the hole at i, or as far above or below it as its rank asks.
func (h heap[T]) settle(i int, e ranked[T]) {
	for i > 0 && e.before(&h[(i-1)/2].rank) {
		h.put(i, &h[(i-1)/2])
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < len(h); child = 2*i + 1 {
		if child+1 < len(h) && h[child+1].before(&h[child].rank) {
			child++
		}
		if !h[child].before(&e.rank) {
			break
		}
		h.put(i, &h[child])
		i = child
	}
	h.put(i, &e)
}

func (h heap[T]) put(i int, e *ranked[T]) {
	h[i] = *e
	*e.place = i
}
