package lock

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	second = units.Second
	minute = units.Minute
)

func config(change func(*Config)) *Config {
	c := &Config{}
	c.Defaults()
	change(c)
	return c
}

func ideal(change func(*Config)) *Config {
	c := config(change)
	c.Handoff = &units.Delay{}
	return c
}

func job(submit, duration sim.Time, locks ...string) sim.Job {
	return sim.Job{
		Submit: submit, Duration: duration, Details: &sim.Details{Locks: locks},
		Shape: &sim.Shape{PodSet: sim.PodSet{Pods: 1}}, Owner: &sim.Owner{},
	}
}

type fataler interface{ Fatal(args ...any) }

// simulate runs cfg behind a lock, whose settings become later[at] at each time.
func simulate(t fataler, c *Config, cfg sim.Config, later map[sim.Time]*Config) *sim.Result {
	gate, err := New(c, cfg.Jobs)
	if err != nil {
		t.Fatal(err)
	}
	for at, next := range later {
		apply, err := gate.Plan(next)
		if err != nil {
			t.Fatal(err)
		}
		cfg.Changes = append(cfg.Changes, sim.Change{At: at, Apply: apply})
	}
	cfg.Gates = []sim.Gate{gate}
	r, err := sim.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantStarts(t *testing.T, r *sim.Result, want string) {
	t.Helper()
	var starts []string
	for _, record := range r.Records {
		if record.Start == units.Never {
			starts = append(starts, "never")
		} else {
			starts = append(starts, record.Start.String())
		}
	}
	if got := strings.Join(starts, " "); got != want {
		t.Errorf("starts are %s, want %s", got, want)
	}
}

func TestAWaiterForOneLockBlocksAnother(t *testing.T) {
	c := ideal(func(c *Config) { c.Limit, c.Named = 3, map[string]Slots{"m": 1} })
	r := simulate(t, c, sim.Config{Watch: []int{3}, Jobs: []sim.Job{
		job(0, 30*minute, "m"), job(minute, 30*minute, "m"), job(2*minute, 30*minute, "m"), job(3*minute, 30*minute), job(4*minute, 30*minute),
	}}, nil)
	wantStarts(t, r, "0s 30m 1h 1h 1h")
	if span := r.Stories[0].Spans[0]; r.End != 90*minute || !strings.Contains(span.Detail, "waiting for another lock") {
		t.Errorf("drain %s, first span %+v", r.End, span)
	}
}

func TestParallelismInvertsPriority(t *testing.T) {
	jobs := []sim.Job{job(0, 30*minute, "m"), job(minute, 30*minute, "m"), job(2*minute, 30*minute, "m"), job(3*minute, 30*minute, "m"), job(5*minute, 10*minute)}
	jobs[4].Priority = 10
	for parallelism, want := range map[int]string{3: "0s 30m 1h 1h30m 30m", 0: "0s 30m 1h 1h30m 5m"} {
		c := ideal(func(c *Config) { c.Limit, c.Named, c.Parallelism = Unlimited, map[string]Slots{"m": 1}, parallelism })
		wantStarts(t, simulate(t, c, sim.Config{Jobs: jobs}, nil), want)
	}
}

func TestARaisedLimitWakesTheWaiters(t *testing.T) {
	jobs := []sim.Job{job(0, 30*minute), job(minute, 30*minute), job(2*minute, 30*minute)}
	raise := func(c *Config) { c.Limit = 3 }
	asIs := func(*Config) {}
	wantStarts(t, simulate(t, ideal(asIs), sim.Config{Jobs: jobs}, map[sim.Time]*Config{5 * minute: ideal(raise)}), "0s 5m 5m")
	wantStarts(t, simulate(t, config(asIs), sim.Config{Jobs: jobs}, map[sim.Time]*Config{5 * minute: config(raise)}), "0.1s 5m10.1s 5m10.1s")
}

func TestALoweredLimitStopsNobody(t *testing.T) {
	jobs := []sim.Job{job(0, 10*minute), job(0, 20*minute), job(0, minute)}
	r := simulate(t, ideal(func(c *Config) { c.Limit = 2 }), sim.Config{Jobs: jobs}, map[sim.Time]*Config{minute: ideal(func(*Config) {})})
	wantStarts(t, r, "0s 0s 20m")
}

var startup = sim.Startup{Container: new(units.Fixed(2500 * units.Millisecond)), Process: units.Fixed(3500 * units.Millisecond)}

func TestHandoffIsASawtoothForShortJobs(t *testing.T) {
	for work, want := range map[sim.Time]string{3: "2.1s", 5: "10.1s", 13: "2.1s", 35: "11.1s", 3000: "11.1s"} {
		r := simulate(t, config(func(*Config) {}), sim.Config{Startup: startup, Jobs: []sim.Job{job(0, work*second), job(5*second, second)}}, nil)
		if got := r.Gaps[0].Handoff.String(); got != want {
			t.Errorf("after %d s of work the hand-off takes %s, want %s", work, got, want)
		}
	}
}

func TestJobsOfOneSecondStartInHeapOrder(t *testing.T) {
	r := simulate(t, config(func(*Config) {}), sim.Config{Jobs: slices.Repeat([]sim.Job{job(0, 5*second)}, 8)}, nil)
	order := []int{1, 2, 3, 4, 5, 6, 7, 8}
	slices.SortFunc(order, func(a, b int) int { return int(r.Records[a-1].Start - r.Records[b-1].Start) })
	if !slices.Equal(order, []int{1, 2, 8, 7, 6, 5, 4, 3}) {
		t.Errorf("order is %v", order)
	}
}

func TestALostWakeUpEndsAtASubmissionOrTheResync(t *testing.T) {
	jobs := []sim.Job{job(0, 35*second), job(second, 5*second), job(2*second, 5*second)}
	jobs[1].Details.Cancel = sim.At(46 * second)
	wantStarts(t, simulate(t, config(func(*Config) {}), sim.Config{Startup: startup, Jobs: jobs}, nil), "6.1s never 20m28.1s")
	jobs = append(jobs, job(2*minute, 5*second))
	wantStarts(t, simulate(t, config(func(*Config) {}), sim.Config{Startup: startup, Jobs: jobs}, nil), "6.1s never 2m7.1s 2m28.2s")
}

func TestOnlyAStepLockIsGivenUpForARetry(t *testing.T) {
	jobs := []sim.Job{job(0, minute), job(second, minute)}
	jobs[0].Fails = 1
	for level, want := range map[string]string{"template": "1m30s 2m35s", "step": "2m10s 1m5s"} {
		c := config(func(c *Config) { c.Level, c.Handoff = level, new(units.Fixed(5*second)) })
		wantStarts(t, simulate(t, c, sim.Config{Jobs: jobs, Retry: sim.Retry{Limit: 1, Backoff: units.Fixed(30 * second)}}, nil), want)
	}
}

func TestALockWithNoSlotsIsAFinding(t *testing.T) {
	r := simulate(t, config(func(c *Config) { c.Limit = 0 }), sim.Config{Jobs: []sim.Job{job(0, second)}}, nil)
	if r.Stop != sim.StopStuck || len(r.Misfits) != 1 {
		t.Errorf("stopped as %s with %v", r.Stop, r.Misfits)
	}
}

func TestNoLockIsOverfilledAndEveryJobEnds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := func(most int) sim.Time { return sim.Time(rapid.IntRange(0, 2*most).Draw(t, "halves")) * second / 2 }
		c := config(func(c *Config) {
			c.Limit, c.Named = Slots(rapid.IntRange(1, 3).Draw(t, "limit")), map[string]Slots{"a": 1, "b": 2}
			c.Level = rapid.SampledFrom([]string{"template", "workflow", "step"}).Draw(t, "level")
			c.Cancel = rapid.SampledFrom([]string{"terminate", "stop", "delete"}).Draw(t, "cancel")
			c.Parallelism, c.Requeue, c.Notify = rapid.IntRange(0, 4).Draw(t, "parallelism"), seconds(10), seconds(2)
			if rapid.Bool().Draw(t, "plain") {
				c.Handoff = new(units.Fixed(seconds(3)))
			}
		})
		lockSets := [][]string{nil, {"a"}, {"b"}, {"a", "b"}}
		switch rapid.IntRange(0, 2).Draw(t, "locks") {
		case 0:
			c.Limit = Unlimited
		case 1:
			c.Named, lockSets = nil, lockSets[:1]
		}
		jobs := make([]sim.Job, rapid.IntRange(1, 20).Draw(t, "jobs"))
		for i := range jobs {
			jobs[i] = job(seconds(60), seconds(40), rapid.SampledFrom(lockSets).Draw(t, "locks")...)
			jobs[i].ID, jobs[i].Priority, jobs[i].Fails = fmt.Sprint(i), rapid.Int32Range(0, 1).Draw(t, "priority"), rapid.Int32Range(0, 2).Draw(t, "fails")
			jobs[i].Details.Cancel = sim.Stamp{At: seconds(200), Known: rapid.Bool().Draw(t, "cancelled")}
		}
		sim.SortJobs(jobs)
		r := simulate(t, c, sim.Config{
			Jobs: jobs, Log: true, Watch: []int{0, len(jobs) - 1},
			Startup: sim.Startup{Container: new(units.Fixed(seconds(12)))}, Retry: sim.Retry{Limit: 1, Backoff: units.Fixed(seconds(15))},
		}, nil)
		if r.Stop != sim.StopDrained {
			t.Fatalf("stopped as %s", r.Stop)
		}
		checkOccupancy(t, c, r)
	})
}

func checkOccupancy(t *rapid.T, c *Config, r *sim.Result) {
	running := map[int32]bool{}
	for _, e := range r.Events {
		if e.Kind == sim.EventStart || e.Kind == sim.EventFail || e.Kind == sim.EventEnd {
			running[e.Job] = e.Kind == sim.EventStart
		}
		held := map[string]int{}
		for index, is := range running {
			for _, name := range append([]string{""}, r.Jobs[index].Details.Locks...) {
				if is {
					held[name]++
				}
			}
		}
		for name, n := range held {
			if n > c.limitOf(name) {
				t.Fatalf("at %s, %d jobs run under lock %q", e.At, n, name)
			}
		}
	}
}

// BenchmarkWideLock keeps a lock so busy that Argo would visit every waiter every ten seconds.
func BenchmarkWideLock(b *testing.B) {
	for _, count := range []int{20_000, 200_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			jobs := make([]sim.Job, count)
			for i := range jobs {
				jobs[i] = job(sim.Time(i)*60*units.Millisecond, sim.Time(1+i*7919%1200)*second)
			}
			for b.Loop() {
				simulate(b, config(func(c *Config) { c.Limit = 5000 }), sim.Config{Jobs: jobs}, nil)
			}
		})
	}
}
