package preempt

import "slices"

// A Room is a gate's trial copy of what is in use, seen by one waiting job. T is
// the gate's own record of a job that holds something.
type Room[T any] interface {
	Remove(holder T)
	Restore(holder T)
	// Fits reports whether the waiting job fits as things now stand.
	Fits() bool
}

// Minimal removes candidates in order until the waiting job fits, then spares,
// last first, each one that it fits without. It returns the rest, or nothing if
// removing them all is not enough. It leaves room as it found it, and reuses the
// memory of candidates.
func Minimal[T any](candidates []T, room Room[T]) []T {
	removed, fits := 0, false
	for !fits && removed < len(candidates) {
		room.Remove(candidates[removed])
		removed++
		fits = room.Fits()
	}
	return fillBack(candidates[:removed], room, fits)
}

// fillBack is the second half of Minimal, for victims that have been removed (Kueue's fillBackWorkloads).
func fillBack[T any](victims []T, room Room[T], fits bool) []T {
	for i := len(victims) - 2; fits && i >= 0; i-- {
		room.Restore(victims[i])
		if room.Fits() {
			victims = slices.Delete(victims, i, i+1)
		} else {
			room.Remove(victims[i])
		}
	}
	for _, v := range victims {
		room.Restore(v)
	}
	if !fits {
		return nil
	}
	return victims
}
