package synth

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// threeJobs begins on a Wednesday at 09:00.
func threeJobs() *trace.Trace {
	ann, bob := &sim.Owner{Queue: "train", User: "ann"}, &sim.Owner{Queue: "serve", User: "bob"}
	return &trace.Trace{Origin: time.Date(2026, 3, 4, 9, 0, 0, 0, time.UTC), Jobs: []sim.Job{
		{ID: "a", Submit: 10 * units.Minute, Duration: -1, Owner: ann},
		{ID: "b", Submit: 20 * units.Minute, Duration: units.Minute, Limit: units.Day, Owner: bob},
		{ID: "c", Submit: 30 * units.Minute, Duration: units.Minute, Owner: ann, Details: &sim.Details{
			After: []string{"a", "b"}, Eligible: 31 * units.Minute, Cancel: sim.At(35 * units.Minute),
			Recorded: sim.Recorded{Start: sim.At(32 * units.Minute)},
		}},
	}}
}

func TestWorkloadShapes(t *testing.T) {
	second := delayOf("1s")
	for name, c := range map[string]struct {
		workload    Workload
		want, after string
	}{
		"window":         {Workload{From: "20m", To: "2026-03-04 09:31"}, "b@20m c@30m", "b"},
		"to is left out": {Workload{To: "2026-03-04T10:30:00+01:00"}, "a@10m b@20m", ""},
		"queue":          {Workload{Queues: []string{"train"}}, "a@10m c@30m", "a"},
		"user":           {Workload{Users: []string{"bob"}}, "b@20m", ""},
		"load":           {Workload{Load: new(2.0)}, "a@10m b@15m c@20m", "a b"},
		"repeat":         {Workload{Repeat: &Repetition{Times: 2}}, "a@10m b@20m c@30m a~2@40m b~2@50m c~2@1h", "a~2 b~2"},
		"overlap":        {Workload{Repeat: &Repetition{Times: 2, Every: new(units.Minute)}}, "a@10m a~2@11m b@20m b~2@21m c@30m c~2@31m", "a~2 b~2"},
		"load on generated gaps": {
			Workload{Load: new(2.0), Generate: []Generator{{Name: "g", Count: new(2), At: *delayOf("11m"), Every: delayOf("2m"), Duration: second}}},
			"a@10m g-1@11m g-2@12m b@15m c@20m", "a b",
		},
		"the day follows the origin": {
			Workload{To: "11m", Generate: []Generator{{Name: "g", Count: new(1), Every: second, Daily: []float64{0, 1}, Duration: second}}},
			"a@10m g@3h", "",
		},
	} {
		trace := threeJobs()
		jobs, err := c.workload.Jobs(trace, 0, 0)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		last := jobs[len(jobs)-1]
		d := last.More()
		if got, after := arrivalsOf(jobs), strings.Join(d.After, " "); got != c.want || after != c.after {
			t.Errorf("%s: got %s, the last after %q; want %s and %q", name, got, after, c.want, c.after)
		}
		if d.Cancel.Known && (d.Eligible != last.Submit+units.Minute || d.Recorded.Start.At != last.Submit+2*units.Minute || d.Cancel.At != last.Submit+5*units.Minute) {
			t.Errorf("%s: the times of %+v did not move with its submit at %s", name, d, last.Submit)
		}
		if diff := cmp.Diff(threeJobs(), trace); diff != "" {
			t.Errorf("%s changed the trace: %s", name, diff)
		}
	}
}

func TestWorkloadSharesAnUnchangedTrace(t *testing.T) {
	trace := threeJobs()
	trace.Jobs[0].Duration = 0
	w := Workload{From: "0s", Load: new(1.0), Repeat: &Repetition{Times: 1}, Assume: Assumptions{Duration: delayOf("1m")}}
	if jobs, err := w.Jobs(trace, 0, 0); err != nil || &jobs[0] != &trace.Jobs[0] {
		t.Errorf("the jobs were copied (error %v)", err)
	}
}

func TestWorkloadAssumesOnlyWhatIsMissing(t *testing.T) {
	w := Workload{Assume: Assumptions{Duration: delayOf("40m"), Limit: delayOf("1h")}}
	jobs, err := w.Jobs(threeJobs(), 0, 0)
	if got := fmt.Sprint(jobs[0].Duration, jobs[0].Limit, jobs[1].Duration, jobs[1].Limit); err != nil || got != "40m 1h 1m 1d" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWorkloadRefuses(t *testing.T) {
	for want, w := range map[string]Workload{
		`no queue "trian"; did you mean "train"?`: {Queues: []string{"trian"}},
		"run from 2026-03-04T09:10:00Z to":        {From: "1h"},
		"to: \"noon\" is neither":                 {To: "noon"},
		"load: it multiplies":                     {Load: new(0.0)},
		"limit of 10,000,000":                     {Repeat: &Repetition{Times: 5_000_000}},
		"span only 20 min":                        {Resample: &Resampling{Weeks: 1}},
		`already has a job "b"`:                   {Generate: []Generator{{Name: "b", Count: new(1), Duration: delayOf("1s")}}},
	} {
		if _, err := w.Jobs(threeJobs(), 0, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestResamplingKeepsRhythmAndMix(t *testing.T) {
	trace := &trace.Trace{Jobs: mustGenerate(t, 28*units.Day, Generator{
		Name: "j", Every: delayOf("exp(10m)"), Daily: []float64{1, 3}, Weekly: []float64{2, 2, 2, 2, 2, 1, 1}, Duration: delayOf("exp(1h)"),
		Requests: map[string]string{"gpu": "choice(1:70, 8:30)"}, User: "choice(a, b, c, d)",
	})}
	w := Workload{Resample: &Resampling{Weeks: 40}}
	made, err := w.Jobs(trace, 0, sim.NewStream(1, 0))
	if err != nil {
		t.Fatal(err)
	}
	if len(idsOf(made)) != len(made) {
		t.Error("ids repeat")
	}
	weekly := func(jobs []sim.Job, weeks float64) (sums [4]float64) {
		for _, j := range jobs {
			sums[0] += 1 / weeks
			sums[1] += float64(j.Submit%units.Day/(12*units.Hour)) / weeks
			sums[2] += float64(j.Submit%oneWeek/(5*units.Day)) / weeks
			sums[3] += float64(j.Shape.GPUs()) * j.Duration.Seconds() / weeks
		}
		return sums
	}
	got, want := weekly(made, 40), weekly(trace.Jobs, 4)
	for i, name := range []string{"jobs", "afternoon jobs", "weekend jobs", "GPU time"} {
		if math.Abs(got[i]/want[i]-1) > 0.03 {
			t.Errorf("%s a week: got %.0f, want %.0f within 3%%", name, got[i], want[i])
		}
	}
	if other, _ := w.Jobs(trace, 0, sim.NewStream(1, 1)); arrivalsOf(other) == arrivalsOf(made) {
		t.Error("two replications drew the same weeks")
	}
}

func FuzzTraceParseTime(f *testing.F) {
	for _, seed := range []string{"36h", "2026-03-02", "9999-12-31T23:59:59-12:00", "0000-01-01 00:00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := threeJobs().ParseTime(text); err == nil && max(at, -at) >= units.Never {
			t.Errorf("%q gave %d", text, at)
		}
	})
}
