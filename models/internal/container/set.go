package container

import "math/bits"

// A Set holds small whole numbers, such as the IDs of nodes, as one bit each. The zero value is empty.
type Set []uint64

// Grow gives the set the word for id.
func (s *Set) Grow(id int) {
	for id>>6 >= len(*s) {
		*s = append(*s, 0)
	}
}

// Add puts id in the set.
func (s *Set) Add(id int) {
	s.Grow(id)
	(*s)[id>>6] |= 1 << (id & 63)
}

// Has reports whether id is in the set.
func (s Set) Has(id int) bool { return s.Word(id>>6)>>(id&63)&1 != 0 }

// Merge adds all of other to the set.
func (s *Set) Merge(other Set) {
	for len(*s) < len(other) {
		*s = append(*s, 0)
	}
	for i, w := range other {
		(*s)[i] |= w
	}
}

// Meets reports whether the sets share a member.
func (s Set) Meets(other Set) bool { return s.MeetsBeyond(other, nil) }

// MeetsBeyond reports whether the sets share a member that is not in except.
func (s Set) MeetsBeyond(other, except Set) bool {
	for i, w := range s {
		if w&other.Word(i)&^except.Word(i) != 0 {
			return true
		}
	}
	return false
}

// HasBeyond reports whether the set holds at least count members that are not in except.
func (s Set) HasBeyond(except Set, count int) bool {
	for i, w := range s {
		count -= bits.OnesCount64(w &^ except.Word(i))
		if count <= 0 {
			return true
		}
	}
	return false
}

// Remove takes id out of the set.
func (s Set) Remove(id int) {
	if id>>6 < len(s) {
		s[id>>6] &^= 1 << (id & 63)
	}
}

// Word returns the bits of the members from 64*i on.
func (s Set) Word(i int) uint64 {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// First returns the lowest member, or -1 if the set is empty.
func (s Set) First() int {
	for i, w := range s {
		if w != 0 {
			return i<<6 + bits.TrailingZeros64(w)
		}
	}
	return -1
}

// All yields the members in rising order.
func (s Set) All(yield func(int) bool) {
	for i, w := range s {
		for ; w != 0; w &= w - 1 {
			if !yield(i<<6 + bits.TrailingZeros64(w)) {
				return
			}
		}
	}
}

// Len returns the number of members.
func (s Set) Len() (count int) {
	for _, w := range s {
		count += bits.OnesCount64(w)
	}
	return count
}

// CountIn returns the number of members that are also in other, and not in except.
func (s Set) CountIn(other, except Set) (count int) {
	for i, w := range s {
		count += bits.OnesCount64(w & other.Word(i) &^ except.Word(i))
	}
	return count
}
