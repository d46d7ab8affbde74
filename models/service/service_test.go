package service_test

import (
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/service"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	second = units.Second
	minute = units.Minute
	hour   = units.Hour
)

type figures = map[string]float64

type failer interface {
	Helper()
	Fatal(args ...any)
}

func ptr[T any](v T) *T { return &v }

func delay(t failer, text string) *units.Delay {
	t.Helper()
	d, err := units.ParseDelay(text)
	if err != nil {
		t.Fatal(err)
	}
	return &d
}

func model(change func(*service.Config)) []service.Config {
	c := service.Config{Name: "llm"}
	c.Defaults()
	change(&c)
	return []service.Config{c}
}

func run(t failer, cfg sim.Config) (*sim.Result, figures) {
	t.Helper()
	r, err := sim.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	got := figures{}
	for _, f := range r.Figures {
		got[f.Key] = f.Value
	}
	return r, got
}

func expect(t *testing.T, got, want figures) {
	t.Helper()
	for key, value := range want {
		if got[key] != value {
			t.Errorf("%s is %v, want %v", key, got[key], value)
		}
	}
}

func TestLifeOfAService(t *testing.T) {
	every := func(c *service.Config) { c.Requests, c.Load = ptr(units.Fixed(20*minute)), units.Fixed(minute) }
	cases := map[string]struct {
		config  func(*service.Config)
		windows []service.Window
		want    figures
	}{
		"one request keeps it up for the idle time": {
			config: func(*service.Config) {}, want: figures{"up_s": 3600, "cold_starts": 1, "requests": 1, "delayed_requests": 0}},
		"the reaper acts on its ticks, and stopping takes time": {
			config: func(c *service.Config) { c.At, c.Tick, c.Shutdown = ptr(minute), 15*minute, 4*second }, want: figures{"up_s": 74*60 + 4}},
		"requests wait for the load": {
			config: func(c *service.Config) {
				c.Times, c.Load = []sim.Time{0, 20 * second, minute, 5 * hour}, units.Fixed(minute)
			},
			want: figures{"cold_starts": 2, "requests": 4, "delayed_requests": 3, "mean_delay_s": 160.0 / 3, "max_delay_s": 60}},
		"a request at the last moment keeps it up": {
			config: func(c *service.Config) { c.Requests = ptr(units.Fixed(hour)) }, want: figures{"up_s": 36000, "cold_starts": 1}},
		"it goes when the traffic has ended": {
			config: func(c *service.Config) { every(c); c.Until = ptr(2 * hour) }, want: figures{"up_s": 160 * 60, "requests": 6}},
		"a request while it stops wakes it again": {
			config: func(c *service.Config) { c.Times, c.Shutdown = []sim.Time{0, hour + 10*second}, minute },
			want:   figures{"cold_starts": 2, "max_delay_s": 50}},
		"scaled to zero it takes no requests": {
			config: func(c *service.Config) { every(c); c.Replicas = 0 }, want: figures{"cold_starts": 0, "dropped_requests": 30, "delayed_requests": 0}},
		"a window holds from its next tick until it closes": {
			config: every, windows: []service.Window{{At: 62 * minute, Duration: hour, Tick: 5 * minute}},
			want: figures{"up_s": 36000 - 57*60, "cold_starts": 2, "delayed_requests": 4, "max_delay_s": 43 * 60}},
		"a request as a window starts does not wake it": {
			config: func(c *service.Config) { c.At = ptr(hour) }, windows: []service.Window{{At: hour, Duration: hour}},
			want: figures{"cold_starts": 1, "max_delay_s": 3600}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			_, got := run(t, sim.Config{Until: 10 * hour, Gates: []sim.Gate{service.New(model(c.config), c.windows)}})
			expect(t, got, c.want)
		})
	}
}

func job(submit sim.Time, queue string) sim.Job {
	return sim.Job{ID: queue, Submit: submit, Duration: minute, Owner: &sim.Owner{Queue: queue}, Shape: &sim.Shape{}}
}

func TestWindowHoldsOtherQueues(t *testing.T) {
	jobs := []sim.Job{job(59*minute, "early"), job(hour, "other"), job(70*minute, "cancelled"), job(80*minute, "train"), job(90*minute, "late")}
	jobs[2].Details = &sim.Details{Cancel: sim.At(75 * minute)}
	gate := service.New(nil, []service.Window{{Name: "big", At: hour, Duration: 30 * minute, Queue: "train"}})
	r, _ := run(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{gate}, Watch: []int{1}})
	for i, want := range []sim.Time{0, 30 * minute, 5 * minute, 0, 0} {
		if got := r.Records[i].Wait; got != want || want > 0 && r.Waits(i)[0].Cause != sim.CauseWindow {
			t.Errorf("%s waited %s for %v, want %s for the window", jobs[i].ID, got, r.Waits(i), want)
		}
	}
	if detail := r.Stories[0].Spans[0].Detail; !strings.Contains(detail, "window big is reserved for queue train") {
		t.Errorf("the wait is explained as %q", detail)
	}
}

// A doorman lets only services in, and evicts those that it has by a given time.
type doorman struct {
	port    *sim.Port
	evictAt sim.Time
}

func (d *doorman) Open(p *sim.Port)      { d.port = p }
func (d *doorman) Leave(*sim.Task, bool) {}
func (d *doorman) Pass()                 {}

func (d *doorman) Enter(t *sim.Task) {
	if !t.Background() {
		return
	}
	d.port.Grant(t)
	if d.port.Now() < d.evictAt {
		d.port.Set(&sim.Timer{Fire: func() { d.port.Evict(t, sim.Eviction{}) }}, d.evictAt)
	}
}

func TestAfterAnEviction(t *testing.T) {
	for evicted, want := range map[string]figures{
		"sleep":   {"evictions": 1, "cold_starts": 2, "up_s": 70*60 + 1, "delayed_requests": 2},
		"requeue": {"evictions": 1, "cold_starts": 2, "up_s": 90 * 60, "delayed_requests": 1},
	} {
		configs := model(func(c *service.Config) { c.Times, c.Evicted = []sim.Time{0, 30 * minute}, evicted })
		configs[0].Load = units.Fixed(second)
		_, got := run(t, sim.Config{Until: 10 * hour, Gates: []sim.Gate{service.New(configs, nil), &doorman{evictAt: 10 * minute}}})
		expect(t, got, want)
	}
}

func TestDenseTrafficRunsToTheHorizon(t *testing.T) {
	for gap, perSecond := range map[string]float64{"100ms": 10, "exp(100ms)": 10, "1ms": 1000, "exp(10s)": 0.1} {
		configs := model(func(c *service.Config) { c.Requests = delay(t, gap) })
		r, got := run(t, sim.Config{Jobs: []sim.Job{job(0, "kept out")}, Gates: []sim.Gate{service.New(configs, nil), &doorman{}}})
		if want := perSecond * sim.Horizon.Seconds(); r.Stop != sim.StopHorizon || got["cold_starts"] != 1 || math.Abs(got["requests"]/want-1) > 0.02 {
			t.Errorf("%s: stopped as %s with %v, want the horizon and %v requests", gap, r.Stop, got, want)
		}
	}
}

// Under Poisson traffic a request finds it asleep with probability exp(-idle/gap).
func TestColdStartsFollowTheClosedForm(t *testing.T) {
	configs := model(func(c *service.Config) { c.Requests = delay(t, "exp(30m)") })
	_, got := run(t, sim.Config{Until: 2 * units.Year, Gates: []sim.Gate{service.New(configs, nil)}})
	cold, up := got["cold_starts"]/got["requests"], got["up_s"]/(2*units.Year).Seconds()
	if want := math.Exp(-2); math.Abs(cold-want) > 0.01 || math.Abs(up-(1-want)) > 0.01 {
		t.Errorf("%.3f of requests are cold and it is up %.3f of the time, want %.3f and %.3f", cold, up, want, 1-want)
	}
}

// Even traffic is counted in bulk and slept through; listed times are taken one by one.
func TestEvenTrafficAgreesWithTheSameTimesListed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := func(least, most int) sim.Time { return sim.Time(rapid.IntRange(least, most).Draw(t, "s")) * second }
		at, gap, length := seconds(0, 50), seconds(1, 40), seconds(1, 900)
		listed := model(func(c *service.Config) {
			c.Idle, c.Tick, c.Load, c.Shutdown = units.Timeout(seconds(0, 60)), seconds(0, 30), units.Fixed(seconds(0, 60)), seconds(0, 10)
		})
		even := []service.Config{listed[0]}
		even[0].At, even[0].Requests, even[0].Until = &at, ptr(units.Fixed(gap)), ptr(at+length)
		for next := at; next < at+length; next += gap {
			listed[0].Times = append(listed[0].Times, next)
		}
		windows, until := []service.Window{{At: seconds(0, 500), Duration: seconds(1, 200), Tick: seconds(0, 60)}}, seconds(1, 1500)
		_, want := run(t, sim.Config{Until: until, Gates: []sim.Gate{service.New(listed, windows)}})
		_, got := run(t, sim.Config{Until: until, Gates: []sim.Gate{service.New(even, windows)}})
		for key := range want {
			if got[key] != want[key] {
				t.Fatalf("even traffic gives %v, and the list %v", got, want)
			}
		}
	})
}

func TestReplicas(t *testing.T) {
	always := func(c *service.Config) { c.Idle, c.Load = units.Timeout(units.Never), units.Fixed(6*minute) }
	cycle := map[service.TimeOfDay]int{service.TimeOfDay(8 * hour): 5, service.TimeOfDay(20 * hour): 1}
	for name, c := range map[string]struct {
		config, atNoon func(*service.Config)
		evictAt        sim.Time
		want           figures
	}{
		"they start and are reaped together": {
			config: func(c *service.Config) { c.Replicas = 3 }, want: figures{"cold_starts": 3, "up_s": 3600, "replica_hours": 3}},
		"a daily cycle needs no request": {
			config: func(c *service.Config) { c.Daily, c.Load = cycle, units.Fixed(6*minute) },
			want:   figures{"cold_starts": 5, "replica_hours": 72, "missing_hours": 0.5, "requests": 0}},
		"requests wait through a night with none": {
			config: func(c *service.Config) {
				c.Daily, c.Times = map[service.TimeOfDay]int{0: 0, service.TimeOfDay(8 * hour): 2}, []sim.Time{6 * hour, 9 * hour}
			},
			want: figures{"replica_hours": 32, "delay_max_s": 7200, "delay_p50_s": 0, "delay_mean_s": 3600}},
		"an event adds some at once": {
			config: always, atNoon: func(c *service.Config) { c.Replicas = 3 }, want: figures{"cold_starts": 3, "replica_hours": 48}},
		"a new size replaces one at a time, so no request waits": {
			config: func(c *service.Config) {
				always(c)
				c.Replicas, c.At, c.Times = 3, ptr(sim.Time(0)), []sim.Time{12*hour + minute}
			},
			atNoon: func(c *service.Config) { c.Pods = 2 }, want: figures{"cold_starts": 6, "delayed_requests": 1, "missing_hours": 0.6}},
		"a new size restarts the only one": {
			config: always, atNoon: func(c *service.Config) { c.Resources = map[string]units.Quantity{units.GPU: 2} },
			want: figures{"cold_starts": 2, "up_s": 86400}},
		"another change restarts none": {
			config: always, atNoon: func(c *service.Config) { c.Resources = map[string]units.Quantity{units.GPU: 1} }, want: figures{"cold_starts": 1}},
		"evicted ones sleep until a request": {
			config:  func(c *service.Config) { always(c); c.Replicas, c.Times = 2, []sim.Time{0, 4 * hour} },
			evictAt: hour, want: figures{"evictions": 2, "cold_starts": 4, "replica_hours": 42}},
		"those of a cycle return at once": {
			config: func(c *service.Config) { c.Daily = cycle }, evictAt: hour, want: figures{"evictions": 1, "replica_hours": 72}},
	} {
		t.Run(name, func(t *testing.T) {
			gate := service.New(model(c.config), nil)
			cfg := sim.Config{Until: units.Day, Gates: []sim.Gate{gate, &doorman{evictAt: c.evictAt}}}
			if c.atNoon != nil {
				next := model(func(config *service.Config) { c.config(config); c.atNoon(config) })
				cfg.Changes = []sim.Change{{At: 12 * hour, Apply: func() { gate.Update(next) }}}
			}
			_, got := run(t, cfg)
			expect(t, got, c.want)
		})
	}
}

func TestPercentilesOfTheDelay(t *testing.T) {
	// Of 100 requests a second apart, the first ten wait 10 s, 9 s and so on.
	configs := model(func(c *service.Config) {
		c.Requests, c.Until, c.Load = ptr(units.Fixed(second)), ptr(100*second), units.Fixed(10*second)
	})
	_, got := run(t, sim.Config{Until: hour, Gates: []sim.Gate{service.New(configs, nil)}})
	expect(t, got, figures{"delay_mean_s": 0.55, "delay_p50_s": 0, "delay_p95_s": 5, "delay_p99_s": 9, "delay_max_s": 10})

	configs[0].Replicas = 0
	_, got = run(t, sim.Config{Until: hour, Gates: []sim.Gate{service.New(configs, nil)}})
	expect(t, got, figures{"dropped_requests": 100, "delay_max_s": 3600, "max_delay_s": 0})

	// More waits than are kept one by one are spread evenly over the week.
	configs = model(func(c *service.Config) { c.Requests, c.Load = delay(t, "exp(3s)"), units.Fixed(7*units.Day) })
	_, got = run(t, sim.Config{Until: 7 * units.Day, Gates: []sim.Gate{service.New(configs, nil)}})
	if want := 0.95 * (7 * units.Day).Seconds(); math.Abs(got["delay_p95_s"]/want-1) > 0.005 {
		t.Errorf("p95 is %v, want about %v", got["delay_p95_s"], want)
	}
}
