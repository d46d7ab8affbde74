package sim

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestTheAgendaFiresTheEarliestTimer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a agenda
		var fired *Timer
		timers := make([]*Timer, 12)
		for i := range timers {
			timers[i] = &Timer{Fire: func() { fired = timers[i] }}
		}
		anyTimer := rapid.SampledFrom(timers)
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				r := rapid.SampledFrom([]rank{rankLife, rankGate}).Draw(t, "rank")
				a.set(anyTimer.Draw(t, "timer"), Time(rapid.IntRange(0, 5).Draw(t, "at")), r)
			},
			"stop":  func(t *rapid.T) { anyTimer.Draw(t, "timer").Stop() },
			"sweep": func(*rapid.T) { a.sweep() },
			"fire": func(t *rapid.T) {
				want := slices.MinFunc(timers, func(x, y *Timer) int {
					return cmp.Or(cmp.Compare(x.When(), y.When()), cmp.Compare(x.order, y.order))
				})
				if fired = nil; want.When() == units.Never {
					want = nil
				}
				if a.next() != nil {
					a.fire()
				}
				if fired != want {
					t.Fatalf("fired %+v, want %+v", fired, want)
				}
			},
		})
	})
}
