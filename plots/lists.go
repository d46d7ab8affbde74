package plots

import "slices"

// mapped returns what f makes of each item.
func mapped[T, U any](items []T, f func(T) U) []U {
	out := make([]U, len(items))
	for i, item := range items {
		out[i] = f(item)
	}
	return out
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

// evenly picks at most n of the indexes from one up to another, both ends among them.
func evenly(from, to, n int) (picked []int) {
	n = min(n, to-from)
	for i := range n {
		picked = append(picked, from+i*(to-from-1)/max(1, n-1))
	}
	return picked
}

// thinned keeps at most n items, the first and the last among them.
func thinned[T any](items []T, n int) []T {
	return mapped(evenly(0, len(items), n), func(i int) T { return items[i] })
}
