package shift

import (
	"slices"
	"testing"
)

func TestShiftsMatchPackageSlices(t *testing.T) {
	var list []*int
	for length := range 3 * short {
		for at := range length + 1 {
			item := new(at)
			longer := Insert(slices.Clone(list), at, item)
			if !slices.Equal(longer, slices.Insert(slices.Clone(list), at, item)) || !slices.Equal(Delete(longer, at), list) {
				t.Fatalf("inserting or deleting at %d of %d went wrong", at, length)
			}
		}
		list = append(list, new(length))
	}
}
