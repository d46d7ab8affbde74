package sim

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestTheAgendaFiresTheEarliestTimer(t *testing.T) {
	type setting struct {
		timer     int
		at        Time
		eventRank eventRank
	}
	rapid.Check(t, func(t *rapid.T) {
		a, fired := newAgenda(), -1
		timers := make([]Timer, 12)
		for i := range timers {
			timers[i].Fire = func() { fired = i }
		}
		// settings is in the order of setting, which settles ties.
		var settings []setting
		forget := func(timer int) int {
			settings = slices.DeleteFunc(settings, func(s setting) bool { return s.timer == timer })
			return timer
		}
		anyTimer := rapid.IntRange(0, len(timers)-1)
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				s := setting{forget(anyTimer.Draw(t, "timer")), Time(rapid.IntRange(0, 40).Draw(t, "at")), rapid.SampledFrom([]eventRank{rankLife, rankCancel, rankGate}).Draw(t, "eventRank")}
				a.set(&timers[s.timer], s.at, s.eventRank)
				settings = append(settings, s)
			},
			"stop": func(t *rapid.T) { timers[forget(anyTimer.Draw(t, "timer"))].Stop() },
			"fire": func(t *rapid.T) {
				if len(settings) == 0 {
					t.Skip("no timer is set")
				}
				want := slices.MinFunc(settings, func(x, y setting) int { return cmp.Or(cmp.Compare(x.at, y.at), cmp.Compare(x.eventRank, y.eventRank)) })
				got := setting{at: a.next, eventRank: a.earliest().eventRank()}
				a.fire()
				if got.timer = forget(fired); got != want {
					t.Fatalf("fired %+v, want %+v", got, want)
				}
			},
		})
	})
}
