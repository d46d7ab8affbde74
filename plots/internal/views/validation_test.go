package views

import (
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestTextTimelineDrawsWaitsAndRunsToScale(t *testing.T) {
	const s = units.Second
	rows := textTimeline([]replay.Pair{{
		Job:       &sim.Job{ID: "a", Submit: 10 * s},
		Recorded:  replay.Life{Start: 20 * s, End: 100 * s, Outcome: sim.Succeeded},
		Predicted: replay.Life{Start: units.Never, End: 30 * s, Outcome: sim.Cancelled},
	}}).Table.Rows
	want := [][]string{
		{"a", "measured", "|     -----" + strings.Repeat("=", 40), "20 s", "100 s", ""},
		{"", "predicted", "|     ----------", "never", "30 s", "cancelled"},
	}
	if !slices.EqualFunc(rows, want, slices.Equal) {
		t.Errorf("got  %q\nwant %q", rows, want)
	}
}
