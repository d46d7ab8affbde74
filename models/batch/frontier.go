package batch

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A frontier remembers where the jobs of one class found room in a plan. While a
// plan only fills up, no job finds room earlier than a shorter one did, so its
// search can begin there.
type frontier struct {
	// plan numbers the plan that the marks are about.
	plan  uint64
	marks []mark
}

type mark struct{ length, start sim.Time }

// earliest returns a time before which a job of some length has no room.
func (f *frontier) earliest(plan uint64, length sim.Time) (start sim.Time) {
	if f.plan != plan {
		f.plan, f.marks = plan, f.marks[:0]
	}
	for _, m := range f.marks {
		if m.length <= length {
			start = max(start, m.start)
		}
	}
	return start
}

// note records that a job found its first room at start, later than earliest said.
func (f *frontier) note(length, start sim.Time) {
	f.marks = slices.DeleteFunc(f.marks, func(m mark) bool { return m.length >= length && m.start <= start })
	f.marks = append(f.marks, mark{length, start})
}
