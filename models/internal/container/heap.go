// Package container holds the heap, the bit set and the small generic helpers that the models share.
package container

// A Key orders a heap: by Major, then Minor, then Tie, least first.
type Key struct {
	Major, Minor int64
	Tie          uint64
}

// Before reports whether k sorts ahead of other.
func (k *Key) Before(other *Key) bool {
	if k.Major != other.Major {
		return k.Major < other.Major
	}
	return k.Minor < other.Minor || k.Minor == other.Minor && k.Tie < other.Tie
}

// A Heap has its least key at index 0. The zero value is empty. It stands in for
// container/heap, which allocates on every push.
type Heap[T any] []Entry[T]

// An Entry is a value in a heap.
type Entry[T any] struct {
	Key
	Value T
	index *int
}

// Nowhere is the index of a value that has left its heap.
const Nowhere = -1

// Push adds a value. If index is not nil, the heap keeps the value's index there, for Remove.
func (h *Heap[T]) Push(value T, key Key, index *int) {
	*h = append(*h, Entry[T]{})
	h.settle(len(*h)-1, Entry[T]{key, value, index})
}

// Pop removes and returns the value with the least key.
func (h *Heap[T]) Pop() T {
	first := (*h)[0].Value
	h.Remove(0)
	return first
}

// Remove takes out the value at index i.
func (h *Heap[T]) Remove(i int) {
	if index := (*h)[i].index; index != nil {
		*index = Nowhere
	}
	last := len(*h) - 1
	moved := (*h)[last]
	*h = (*h)[:last]
	if i < last {
		h.settle(i, moved)
	}
}

// settle puts e in the hole at i, or as far above or below it as its key asks.
func (h *Heap[T]) settle(i int, e Entry[T]) {
	list := *h
	for i > 0 && e.Before(&list[(i-1)/2].Key) {
		h.put(i, &list[(i-1)/2])
		i = (i - 1) / 2
	}
	for child := 2*i + 1; child < len(list); child = 2*i + 1 {
		if child+1 < len(list) && list[child+1].Before(&list[child].Key) {
			child++
		}
		if !list[child].Before(&e.Key) {
			break
		}
		h.put(i, &list[child])
		i = child
	}
	h.put(i, &e)
}

func (h *Heap[T]) put(i int, e *Entry[T]) {
	(*h)[i] = *e
	if e.index != nil {
		*e.index = i
	}
}

// Sink restores heap order in a plain slice after the element at i has come to sort
// later. It serves orders that no fixed Key can hold.
func Sink[T any](list []T, i int, before func(a, b T) bool) {
	for child := 2*i + 1; child < len(list); i, child = child, 2*child+1 {
		if child+1 < len(list) && before(list[child+1], list[child]) {
			child++
		}
		if !before(list[child], list[i]) {
			return
		}
		list[i], list[child] = list[child], list[i]
	}
}

// Heapify puts a plain slice in heap order, for Sink.
func Heapify[T any](list []T, before func(a, b T) bool) {
	for i := len(list)/2 - 1; i >= 0; i-- {
		Sink(list, i, before)
	}
}
