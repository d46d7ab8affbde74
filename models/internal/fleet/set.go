package fleet

import "math/bits"

// A Set holds nodes by their ID. The zero value is empty.
type Set []uint64

// Add puts a node in the set.
func (s *Set) Add(id int) {
	for id>>6 >= len(*s) {
		*s = append(*s, 0)
	}
	(*s)[id>>6] |= 1 << (id & 63)
}

// Has reports whether a node is in the set.
func (s Set) Has(id int) bool { return s.word(id>>6)>>(id&63)&1 != 0 }

// Merge adds all of other to the set.
func (s *Set) Merge(other Set) {
	for len(*s) < len(other) {
		*s = append(*s, 0)
	}
	for i, w := range other {
		(*s)[i] |= w
	}
}

// Meets reports whether the sets share a node.
func (s Set) Meets(other Set) bool { return s.MeetsBeyond(other, nil) }

// MeetsBeyond reports whether the sets share a node that is not in except.
func (s Set) MeetsBeyond(other, except Set) bool {
	for i, w := range s {
		if w&other.word(i)&^except.word(i) != 0 {
			return true
		}
	}
	return false
}

// HasBeyond reports whether the set holds at least count nodes that are not in except.
func (s Set) HasBeyond(except Set, count int) bool {
	for i, w := range s {
		if count -= bits.OnesCount64(w &^ except.word(i)); count <= 0 {
			return true
		}
	}
	return false
}

// Remove takes a node out of the set.
func (s Set) Remove(id int) {
	if id>>6 < len(s) {
		s[id>>6] &^= 1 << (id & 63)
	}
}

func (s Set) word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// first returns the lowest ID in the set, or -1.
func (s Set) first() int {
	for i, w := range s {
		if w != 0 {
			return i<<6 + bits.TrailingZeros64(w)
		}
	}
	return -1
}
