package metrics

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestPercentilesAgreeWithSorting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		most := rapid.SampledFrom([]int64{3, 1000, 1 << 40, math.MaxInt64 - 1}).Draw(t, "most")
		var values []sim.Time
		for _, v := range rapid.SliceOfN(rapid.Int64Range(1, most), 1, 400).Draw(t, "values") {
			values = append(values, sim.Time(v))
		}
		cut := rapid.IntRange(0, len(values)).Draw(t, "cut")
		lists := sample{values[:cut], values[cut:]}
		zeros := rapid.IntRange(0, 200).Draw(t, "zeros")
		sorted := append(make([]sim.Time, zeros), slices.Sorted(slices.Values(values))...)
		percents := []int{50, 95, 99, 100}
		for i, got := range lists.percentiles(len(sorted), percents...) {
			if want := sorted[int(math.Ceil(float64(len(sorted)*percents[i])/100))-1].Seconds(); got != want {
				t.Fatalf("p%d = %v, want %v", percents[i], got, want)
			}
		}
	})
}

func TestOvertakerCountsAgreeWithListingThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, submit := &sim.Result{}, sim.Time(0)
		var asked []int
		for i := range rapid.IntRange(1, 30).Draw(t, "jobs") {
			submit += sim.Time(rapid.IntRange(0, 3).Draw(t, "gap"))
			start := submit + sim.Time(rapid.IntRange(0, 20).Draw(t, "wait"))
			record := rapid.SampledFrom([]sim.Record{
				{FirstStart: start, End: start + 5}, {FirstStart: units.Never, End: start}, {FirstStart: units.Never, End: units.Never},
			}).Draw(t, "fate")
			r.Jobs, r.Records = append(r.Jobs, sim.Job{Submit: submit}), append(r.Records, record)
			if rapid.Bool().Draw(t, "asked") {
				asked = append(asked, i)
			}
		}
		for k, got := range countOvertakers(r, asked) {
			if want := len(Overtakers(r, asked[k])); got != want {
				t.Fatalf("job %d: %d overtakers, want %d", asked[k], got, want)
			}
		}
	})
}

// startedUp runs jobs of 10 s that wait only for a container, and summarizes them.
func startedUp(t *testing.T, rules Rules, until sim.Time, waits map[string][]sim.Time) *Summary {
	t.Helper()
	shape := &sim.Shape{PodSet: sim.PodSet{Pods: 2, Requests: []sim.Request{{Resource: units.GPU, Amount: 2000}}}}
	var jobs []sim.Job
	for _, queue := range Labels(waits) {
		owner := &sim.Owner{Queue: queue}
		for _, wait := range waits[queue] {
			jobs = append(jobs, sim.Job{
				Submit: sim.Time(len(jobs)) * units.Second, Duration: 10 * units.Second, Shape: shape, Owner: owner,
				Details: &sim.Details{Container: sim.At(wait * units.Second)},
			})
		}
	}
	r, err := sim.Run(sim.Config{Jobs: jobs, Until: until})
	if err != nil {
		t.Fatal(err)
	}
	return Summarize(r, rules)
}

func TestSummarize(t *testing.T) {
	s := startedUp(t, Rules{Warmup: units.Second, StarvedAfter: 20 * units.Second}, 0, map[string][]sim.Time{"a": {500, 0, 20}, "b": {40}})
	if s.Jobs != (Counts{Total: 3, Succeeded: 3}) || *s.Drain != 52 || *s.LastEnd != 53 || s.GPUSeconds != 120 || s.Starved != 1 {
		t.Errorf("summary = %+v, drain %v", s, *s.Drain)
	}
	if s.Wait != (Waits{Mean: 20, P50: 20, P95: 40, P99: 40, Max: 40}) || s.WaitByCause["container"] != 60 || s.ByQueue["a"].Wait.Mean != 10 || s.BySize["4"].Jobs.Total != 3 {
		t.Errorf("waits = %+v, by cause %v", s.Wait, s.WaitByCause)
	}
}

func TestQueuedLeavesOutTheTimeBeforeAJobIsEligible(t *testing.T) {
	shape, a, b := &sim.Shape{PodSet: sim.PodSet{Pods: 1}}, &sim.Owner{Queue: "a"}, &sim.Owner{Queue: "b"}
	job := func(owner *sim.Owner, eligible, container sim.Time) sim.Job {
		details := &sim.Details{Eligible: eligible * units.Second, Container: sim.At(container * units.Second)}
		return sim.Job{Duration: units.Second, Shape: shape, Owner: owner, Details: details}
	}
	r, err := sim.Run(sim.Config{Jobs: []sim.Job{job(a, 0, 10), job(a, 100, 20), job(a, 0, 30), job(b, 0, 60)}})
	if err != nil {
		t.Fatal(err)
	}
	s := Summarize(r, Rules{})
	if *s.Queued != (Waits{Mean: 30, P50: 20, P95: 60, P99: 60, Max: 60}) || s.Wait.Max != 120 || s.ByQueue["a"].Queued.Mean != 20 {
		t.Errorf("queued = %+v, wait = %+v", *s.Queued, s.Wait)
	}
}

func TestMeanHasIntervalsAndNoDrainIfOneRunHasNone(t *testing.T) {
	var runs []*Summary
	for _, wait := range []sim.Time{10, 20, 90} {
		runs = append(runs, startedUp(t, Rules{StarvedAfter: units.Hour}, units.Minute, map[string][]sim.Time{"a": {wait}}))
	}
	s, err := Mean(runs)
	if err != nil {
		t.Fatal(err)
	}
	// The waits are 10, 20 and, so far, 60: sd 26.458, and t(2) = 4.3027.
	low, high, _ := s.Interval("wait_s", "mean")
	if s.Drain != nil || s.Stop != "until" || s.Wait.Mean != 30 || math.Abs(high-95.724) > 0.001 || math.Abs(low+35.724) > 0.001 {
		t.Errorf("mean = %+v, interval %v to %v", s, low, high)
	}
}

func TestGoals(t *testing.T) {
	s := &Summary{Wait: Waits{P95: 600}, Utilization: new(0.8), ByQueue: map[string]*Group{"a b": {Starved: 2}}}
	for text, want := range map[string]bool{
		"wait.p95<=10m": true, "wait.p95 < 10m": false, "drain <= 100y": false, "starved == 0": true,
		"starved[queue=a b] = 0": false, "utilization>=75%": true, "utilization > 0.8": false,
	} {
		goal, err := ParseGoal(text)
		if err != nil {
			t.Fatal(err)
		}
		if v, err := Check([]Goal{goal}, s); err != nil || v[0].Met != want {
			t.Errorf("%s: %v, %v; want %v", text, v, err, want)
		}
	}
	for text, want := range map[string]string{
		"drain": "not a comparison", "wait<=1m": "unknown metric", "drain<=soon": "not a duration", "utilization>=80": "fraction",
		"cost[queue=a]<1": "whole cluster", "drain[team=a]<1": "not grouped by", "cost<1": "no pool has a price", "drain[queue=c]<1": `no job has queue "c"`,
	} {
		goal, err := ParseGoal(text)
		if err == nil {
			_, err = Check([]Goal{goal}, s)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want one with %q", text, err, want)
		}
	}
}

func FuzzGoal(f *testing.F) {
	f.Add("wait.p95[queue=general] <= 10m")
	f.Add("utilization>=80%")
	f.Fuzz(func(t *testing.T, text string) {
		if goal, err := ParseGoal(text); err == nil {
			if again, err := ParseGoal(goal.String()); again != goal || err != nil {
				t.Errorf("%q reads back as %v, %v", goal, again, err)
			}
		}
	})
}
