package container

import "slices"

// SwapOut removes an element by moving the last into its place.
func SwapOut[T any](list []T, at int) []T {
	list[at] = list[len(list)-1]
	return list[:len(list)-1]
}

// Without removes an element from a list, and keeps the order of the rest.
func Without[T comparable](list []T, element T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == element })
}

// At returns the value of a key, which it first makes if there is none.
func At[M ~map[K]*V, K comparable, V any](m M, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}

// ValueOr returns what p points to, or fallback if it is nil.
func ValueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
