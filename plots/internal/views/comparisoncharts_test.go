package views

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

func TestOnlyAnEndlessWaitGoesOffScale(t *testing.T) {
	drains, never := compare.Run{Summary: &metrics.Summary{Drain: new(1.0)}}, compare.Run{Summary: &metrics.Summary{}}
	for name, c := range map[string]struct {
		first, second compare.Run
		length, want  float64
		note          string
	}{
		"endless and long":  {drains, never, 1024, 12, " (off scale)"},
		"endless and short": {drains, never, 30, 30, ""},
		"long but drained":  {drains, drains, 1024, 1024, ""},
		"one drains":        {never, never, 1024, 1024, ""},
	} {
		rows := []chart.Row{{Bars: []chart.Bar{{From: -4}}}, {Bars: []chart.Bar{{To: c.length}}}, {Bars: []chart.Bar{{To: 1}}}}
		cutEndlessWaits(rows, []compare.Run{c.first, c.second, drains})
		if got := rows[1]; got.Bars[0].To != c.want || got.Note != c.note {
			t.Errorf("%s: got %v and %q, want %v and %q", name, got.Bars[0].To, got.Note, c.want, c.note)
		}
	}
}
