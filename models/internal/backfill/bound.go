package backfill

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A LowerBound remembers where the jobs of one class found room in a plan. While a
// plan only fills up, no job finds room earlier than a shorter one did, so its
// search can begin there.
type LowerBound struct {
	// plan numbers the plan that the marks are about.
	plan  uint64
	marks []mark
}

type mark struct{ length, start sim.Time }

// Earliest returns a time before which a job of some length has no room.
func (b *LowerBound) Earliest(plan uint64, length sim.Time) (start sim.Time) {
	if b.plan != plan {
		b.plan, b.marks = plan, b.marks[:0]
	}
	for _, m := range b.marks {
		if m.length <= length {
			start = max(start, m.start)
		}
	}
	return start
}

// Note records that a job found its first room at start, later than Earliest said.
func (b *LowerBound) Note(length, start sim.Time) {
	b.marks = slices.DeleteFunc(b.marks, func(m mark) bool { return m.length >= length && m.start <= start })
	b.marks = append(b.marks, mark{length, start})
}
