package chart

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

func TestDatedAxesHaveRoundDates(t *testing.T) {
	origin := time.Date(2026, 2, 26, 21, 10, 0, 0, time.FixedZone("CET", 3600))
	for seconds, want := range map[float64]string{
		6 * hour:  "22:00|23:00|27 Feb|01:00|02:00|03:00",
		5 * day:   "27 Feb|28 Feb|1 Mar|2 Mar|3 Mar",
		400 * day: "Apr 2026|Jul 2026|Oct 2026|Jan 2027|Apr 2027",
	} {
		ticks := Axis{Origin: origin, Max: seconds}.settle(nil, 6, false).ticks
		if got := strings.Join(words.Each(ticks, func(tick plot.Tick) string { return tick.Label }), "|"); got != want {
			t.Errorf("over %g s: got %s, want %s", seconds, got, want)
		}
	}
}

func TestValuesThatReadAlikeHaveOneColour(t *testing.T) {
	colors := (&Heat{Value: Axis{Unit: Seconds}, Values: [][]float64{{108.91 * day, 108.92 * day}}}).colors()
	if a, b := colors.shade(108.91*day), colors.shade(108.92*day); a != b {
		t.Errorf("the shades are %d and %d", a, b)
	}
	colors = (&Heat{Values: [][]float64{{100, 101}}}).colors()
	if a, b := colors.shade(100), colors.shade(101); b-a > 1 {
		t.Errorf("a difference of 1%% takes the shade from %d to %d", a, b)
	}
}

func TestShortenedLabelsKeepWhatVaries(t *testing.T) {
	label := func(gpus string) string {
		return "quota.queues.research.nominal.gpu=" + gpus + ", quota.queues.research.preemption.reclaim=any, workload.load=1.5"
	}
	got := newPen(&recorder.Canvas{}, Wide, 0, false).distinct(labelText, []string{label("8"), label("16")}, 200)
	if want := []string{"gpu=8, reclaim=any, load=1.5", "gpu=16, reclaim=any, load=1.5"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
