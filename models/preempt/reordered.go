package preempt

import "slices"

// A NodeRoom is a Room whose Fits also chooses nodes for the waiting job.
type NodeRoom[T any] interface {
	Room[T]
	// Shared returns how many of the nodes last chosen a holder is on.
	Shared(holder T) int
}

// Reordered chooses victims as Slurm's select/cons_tres does. It removes
// candidates in order until the waiting job fits. Then, up to rounds times, it
// searches again with the last one removed first, followed by the others that
// were removed, those on most chosen nodes first. The victims are the removed
// jobs on the chosen nodes. It leaves room as it found it, and reuses the memory
// of candidates.
func Reordered[T any](candidates []T, room NodeRoom[T], rounds int) []T {
	for round := 0; ; round++ {
		count, fits := 0, false
		for ; !fits && count < len(candidates); count++ {
			room.Remove(candidates[count])
			fits = room.Fits()
		}
		removed := candidates[:count]
		for _, holder := range removed {
			room.Restore(holder)
		}
		if !fits {
			return nil
		}
		if round >= min(rounds, len(candidates)-1) {
			return slices.DeleteFunc(removed, func(holder T) bool { return room.Shared(holder) == 0 })
		}
		last := removed[count-1]
		copy(removed[1:], removed)
		removed[0] = last
		slices.SortStableFunc(removed[1:], func(a, b T) int { return room.Shared(b) - room.Shared(a) })
	}
}
