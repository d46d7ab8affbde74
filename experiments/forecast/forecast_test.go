package forecast

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func forecastOf(t *testing.T, csv, set string, opts Options) (*Result, error) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "queue.csv")
	if err := os.WriteFile(file, []byte(csv), 0o600); err != nil {
		t.Fatal(err)
	}
	in, err := scenario.Read(file)
	if err == nil {
		opts.Settings, err = scenario.ParseSettings(set)
	}
	if err != nil {
		t.Fatal(err)
	}
	return Run(in, opts)
}

// startsOf lists the waiting jobs as "id@seconds", to the nearest second.
func startsOf(r *Result) string {
	var all []string
	for _, j := range r.Forecast.Jobs {
		if j.Start.Median == nil {
			all = append(all, j.ID+"@never")
		} else if j.State != Running {
			all = append(all, fmt.Sprintf("%s@%.0f", j.ID, *j.Start.Median))
		}
	}
	return strings.Join(all, " ")
}

func TestStarts(t *testing.T) {
	const header = "id,submit,start,end,outcome,limit,gpu,priority,after,flavor\n"
	const oneBehind = "r,0,40,,running,100,1,,,\np,50,,,pending,100,1,,,\n"
	for name, c := range map[string]struct {
		rows, set string
		opts      Options
		want      string
	}{
		"from the latest stamp":           {oneBehind, "gpus=1", Options{}, "p@90"},
		"from a given time":               {oneBehind, "gpus=1", Options{Now: "130"}, "p@10"},
		"an assumption beats the limit":   {oneBehind, "gpus=1, workload.assume.duration=30s", Options{}, "p@20"},
		"unless it has been outrun":       {oneBehind, "gpus=1, workload.assume.duration=5s", Options{}, "p@90"},
		"start-up is not paid again":      {oneBehind, "gpus=1, startup.process=20s", Options{}, "p@110"},
		"one more job":                    {oneBehind, "gpus=1", Options{Add: []string{"gpu=1,duration=5s,priority=1", "id=big,gpu=2,limit=1h"}}, "added-1@90 p@95 big@never"},
		"a priority does not displace":    {"p,0,,,pending,100,1,9,,\nr,0,50,,running,100,1,,,\n", "gpus=1", Options{}, "p@100"},
		"nor does it under a quota":       {"p,0,,,pending,100,1,9,,\nr,0,50,,running,100,1,,,\n", "quota.queues.default.nominal.gpu=1", Options{}, "p@101"},
		"the queue keeps its order":       {"r,0,0,,running,100,1,,,\nlate,20,,,pending,10,1,,,\nearly,10,,,pending,10,1,,,\n", "gpus=1", Options{}, "early@80 late@90"},
		"only live dependencies bind":     {"done,0,0,5,succeeded,,1,,,\nr,0,0,,running,100,1,,,\np,10,,,pending,10,1,,r done,\n", "gpus=4", Options{}, "p@90"},
		"going back hides what came next": {"a,0,0,60,succeeded,100,1,,,\nb,10,60,70,succeeded,100,1,,,\nc,30,70,80,succeeded,100,1,9,,\n", "gpus=1", Options{Now: "20"}, "b@80"},
		"recent arrivals come again":      {"r,0,0,,running,100,1,,,\nhigh,20,,,pending,10,1,9,,\np,30,,,pending,10,1,,,\n", "gpus=1", Options{Arrivals: 20 * units.Second}, "high@70 p@90"},
		"jobs go to the queue for their size": {
			oneBehind, "nodes={a: {gpus: 1}, b: {gpus: 8}}, scheduler.queues={small: {nodes: a}, large: {nodes: b}}, " +
				"scheduler.default_queue=large, workload.queue_by_size.small=1", Options{}, "p@90",
		},
		"running jobs are repacked": {
			"a,0,0,,running,100,1,,,\nb,0,1,,running,100,1,,,\nc,0,2,,running,100,3,,,\nd,0,3,,running,100,3,,,\np,10,,,pending,10,1,,,\n",
			"nodes.n={count: 2, gpu: 4}", Options{}, "p@90",
		},
		"running jobs keep their flavor": {
			"r,0,0,,running,100,1,,,large\np,10,,,pending,10,4,,,\n", "quota.queues.default.nominal={small: {gpu: 1}, large: {gpu: 4}}", Options{}, "p@91",
		},
		"machines have booted already": {
			"r,0,900,,running,1000,1,,,\np,1000,,,pending,10,1,,,\n", "nodes.c={gpu: 1, autoscale: {boot: 10m, max: 1}}", Options{}, "p@900",
		},
	} {
		r, err := forecastOf(t, header+c.rows, c.set, c.opts)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := startsOf(r); got != c.want {
			t.Errorf("%s: got %s, want %s; notes %q", name, got, c.want, r.Forecast.Notes)
		}
	}
}

func TestClockStartsAtTheOldestJob(t *testing.T) {
	r, err := forecastOf(t, `id,submit,start,end,outcome,limit
old,2026-03-02T08:00:00Z,2026-03-02T08:00:00Z,,running,3h
done,2026-03-02T09:00:00Z,2026-03-02T09:00:00Z,2026-03-02T10:00:00Z,succeeded,
p,2026-03-02T09:30:00Z,,,pending,1h
`, "gpus=1", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(r.Forecast.NowSeconds, " ", r.Forecast.Jobs[0].Start.At), "7200 2026-03-02 11:00:00 +0000 UTC"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The oldest job moves second 0 a day back, and the snapshot is at 02:00.
func TestDatesHoldWhenTheClockMoves(t *testing.T) {
	const queue = `id,submit,start,end,outcome,limit
old,2026-03-01T00:00:00Z,2026-03-01T00:00:00Z,,running,30h
done,2026-03-02T00:00:00Z,2026-03-02T00:00:00Z,2026-03-02T01:00:00Z,succeeded,
p,2026-03-02T02:00:00Z,,,pending,1h
`
	for _, c := range []struct {
		set  string
		add  []string
		want string
	}{
		{"gpus=1, events.more={at: 2026-03-02T05:00:00Z, set: {gpus: 2}}", nil, "p@10800"},
		{"gpus=1, events.more={at: 27h, set: {gpus: 2}}", nil, "p@3600"}, // from the oldest job's submit
		{"gpus=1, until=28h", nil, "p@never"},
		{"gpus=2, outages.o={at: 2026-03-02T01:30:00Z, duration: 2h}", nil, "p@5400"},
		{"gpus=2, windows.w={at: 2026-03-02T01:30:00Z, duration: 2h, queue: other}", nil, "p@5400"},
		{"nodes.c={gpu: 1, autoscale: {boot: 0s, backoff: 1s, cloud: {0s: 1, 2026-03-02T07:00:00Z: 2}}}", nil, "p@14400"},
		{"gpus=1, until=2026-03-02T10:00:00Z", nil, "p@14400"},
		{"gpus=1, until=2026-03-02T03:00:00Z", nil, "p@never"},
		{"gpus=3", []string{"duration=1h,at=2026-03-02T05:00:00Z"}, "p@0 added@10800"},
		{"gpus=3", []string{"duration=1h,at=3h"}, "p@0 added@10800"},
	} {
		r, err := forecastOf(t, queue, c.set, Options{Add: c.add})
		if err != nil {
			t.Errorf("%s: %v", c.set, err)
		} else if got := startsOf(r); got != c.want {
			t.Errorf("%s %q: got %s, want %s", c.set, c.add, got, c.want)
		}
	}
}

func TestMoreDemandIsRefused(t *testing.T) {
	_, err := forecastOf(t, "id,submit,outcome,limit\np,0,pending,100\n", "gpus=1, workload.demand=2", Options{})
	if err == nil || !strings.Contains(err.Error(), "workload.demand") {
		t.Errorf("got the error %v", err)
	}
}

func TestTooSmallAClusterIsNamed(t *testing.T) {
	r, err := forecastOf(t, "id,submit,start,outcome,limit\na,0,0,running,100\nb,0,10,running,100\n", "gpus=1", Options{})
	if err != nil || !strings.Contains(r.Forecast.Notes[0], "no room for 1 of the running jobs (b)") {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestRunTimesAreGivenTheTimeAlreadyRun(t *testing.T) {
	shape, ann, bob := &sim.Shape{}, &sim.Owner{User: "ann", Queue: "q"}, &sim.Owner{User: "bob", Queue: "other"}
	var finished []sim.Job
	for i := range sim.Time(10) {
		finished = append(finished,
			sim.Job{Duration: (i + 1) * units.Minute, Limit: 20 * units.Minute, Shape: shape, Owner: ann},
			sim.Job{Duration: units.Day, Shape: shape, Owner: bob})
	}
	exp, err := units.ParseDelay("exp(1h)")
	if err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		owner          *sim.Owner
		limit, elapsed sim.Time
		assumed        *units.Delay
		basis          Basis
		medianMinutes  float64
	}{
		"her own jobs":                {ann, 20 * units.Minute, 0, &exp, FromHistory, 6},
		"only the longer ones":        {ann, 20 * units.Minute, 4 * units.Minute, nil, FromHistory, 8},
		"the same share of the limit": {ann, 40 * units.Minute, 0, nil, FromHistory, 12},
		"past them all":               {ann, 20 * units.Minute, 15 * units.Minute, nil, FromLimit, 20},
		"an exponential forgets":      {&sim.Owner{}, 0, 5 * units.Hour, &exp, FromAssumed, 300 + 60*math.Ln2},
		"a stranger":                  {&sim.Owner{}, 0, units.Hour, nil, FromAnyJobs, 1440},
		"longer than any so far":      {bob, 0, 2 * units.Day, nil, FromOverrun, 4 * 1440},
	} {
		e, ok := newRunTimes(finished, c.assumed).estimate(&sim.Job{Duration: -1, Limit: c.limit, Shape: shape, Owner: c.owner}, c.elapsed)
		if got := e.at(0.5).Seconds() / 60; !ok || e.basis != c.basis || math.Abs(got-c.medianMinutes) > 0.01 {
			t.Errorf("%s: got %.2f min from %q, want %.2f from %q", name, got, e.basis, c.medianMinutes, c.basis)
		}
	}
}

func TestRangeFollowsTheRunTimes(t *testing.T) {
	r, err := forecastOf(t, "id,submit,start,outcome\nr,0,0,running\np,0,,pending\n", "gpus=1, replications=400, workload.assume.duration='uniform(0s, 100s)'", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if s := r.Forecast.Jobs[0].Start; math.Abs(*s.Low-10)+math.Abs(*s.Median-50)+math.Abs(*s.High-90) > 12 {
		t.Errorf("got %v, %v and %v; want about 10, 50 and 90", *s.Low, *s.Median, *s.High)
	}
}

func FuzzAdditions(f *testing.F) {
	for _, seed := range []string{"gpu=8,duration=2h,queue=q", "id=a.b,example.com/x=1", "duration=uniform(1s,2s)", "count=2", "="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, list string) {
		if all, err := parseAdditions([]string{list}); err == nil && (all[0].id == "" || !json.Valid([]byte(all[0].setting.Value))) {
			t.Errorf("%q gave %+v", list, all)
		}
	})
}

func TestLongQueuesGetFewerReplications(t *testing.T) {
	for jobs, want := range map[int]int{0: 50, 20_000: 50, 40_000: 25, 100_000: 10, 1_000_000: 10} {
		if got := defaultReplications(jobs); got != want {
			t.Errorf("%d jobs get %d replications, want %d", jobs, got, want)
		}
	}
}
