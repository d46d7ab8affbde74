package quota

import (
	"math/bits"
	"slices"
)

// A queueSet has a bit for each queue of a tree, by its number.
type queueSet []uint64

const wordBits = 64

func newQueueSet(queues int) queueSet { return make(queueSet, queues/wordBits+1) }

// A seat is one queue's bit in a queueSet.
type seat struct {
	word *uint64
	bit  uint64
}

func (s queueSet) seat(number int) seat {
	return seat{&s[number/wordBits], 1 << (number % wordBits)}
}

func (s seat) set(in bool) {
	word := *s.word &^ s.bit
	if in {
		word |= s.bit
	}
	*s.word = word
}

func (s queueSet) empty() bool {
	return !slices.ContainsFunc(s, func(word uint64) bool { return word != 0 })
}

// numbers yields the queues that are in s, in order.
func (s queueSet) numbers(yield func(int) bool) {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			if !yield(i*wordBits + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}
