// Package shift inserts into and deletes from lists of pointers that are mostly
// short. For those, a loop is quicker than the calls that package slices makes.
package shift

import "slices"

const short = 16

// Insert puts item at index at.
func Insert[T any](list []*T, at int, item *T) []*T {
	if len(list)-at > short {
		return slices.Insert(list, at, item)
	}
	for i := at; i < len(list); i++ {
		list[i], item = item, list[i]
	}
	return append(list, item)
}

// Delete removes the item at index at.
func Delete[T any](list []*T, at int) []*T {
	if len(list)-at > short {
		return slices.Delete(list, at, at+1)
	}
	for i := at + 1; i < len(list); i++ {
		list[i-1] = list[i]
	}
	return list[:len(list)-1]
}
