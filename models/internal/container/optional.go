package container

// ValueOr returns what p points to, or fallback if it is nil.
func ValueOr[T any](p *T, fallback T) T {
	if p == nil {
		return fallback
	}
	return *p
}
