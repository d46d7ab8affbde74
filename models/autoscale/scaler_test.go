package autoscale

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	second = units.Second
	minute = units.Minute
	never  = units.Never
)

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func fixed(t sim.Time) *units.Delay { return new(units.Fixed(t)) }

func timeout(t sim.Time) *units.Timeout { return new(units.Timeout(t)) }

func outageUntil(t sim.Time) Supply {
	return Supply{Cloud: Cloud{Steps: map[units.Time]Limit{0: 0, t: 100}}}
}

var nobody = &sim.Owner{}

func job(submit, duration sim.Time, gpus float64, pods int) sim.Job {
	requests := []sim.Request{{Resource: units.GPU, Amount: int64(gpus * 1000)}}
	return sim.Job{Submit: submit, Duration: duration, Owner: nobody, Shape: &sim.Shape{PodSet: sim.PodSet{Pods: pods, Requests: requests}}}
}

func times(n int, j sim.Job) []sim.Job { return slices.Repeat([]sim.Job{j}, n) }

// A testPool is fixed at count nodes if it has no autoscaler.
type testPool struct {
	gpus, count int
	autoscale   *Config
}

// A counted scaler knows how many passes it has made.
type counted struct {
	*Scaler
	passes int
	after  func()
}

func (c *counted) Pass() {
	c.Scaler.Pass()
	if c.passes++; c.after != nil {
		c.after()
	}
}

func build(t failer, jobs []sim.Job, scheduler batch.Config, pools ...testPool) (sim.Config, *counted) {
	t.Helper()
	var state nodes.State
	configs, most := map[string]*Config{}, map[string]int{}
	for i, p := range pools {
		name := fmt.Sprint("p", i)
		state.Pools = append(state.Pools, nodes.Config{Name: name, Count: &p.count, Resources: map[string]units.Quantity{units.GPU: units.Quantity(p.gpus)}})
		if c := p.autoscale; c != nil {
			c.Defaults()
			if err := c.Check(); err != nil {
				t.Fatalf("%v", err)
			}
			configs[name], most[name] = c, c.Most()
		}
	}
	for i := range jobs {
		jobs[i].ID = fmt.Sprint(i)
	}
	scaler := &counted{Scaler: New(configs)}
	gate := batch.New(batch.Setup{Configs: []*batch.Config{&scheduler}, Scaler: scaler, Cluster: nodes.Setup{States: []nodes.State{state}, Scaled: most}})
	return sim.Config{Jobs: jobs, Gates: []sim.Gate{gate}}, scaler
}

func mustRun(t failer, cfg sim.Config) *sim.Result {
	t.Helper()
	r, err := sim.Run(cfg)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return r
}

func waits(r *sim.Result, unit sim.Time) (all []sim.Time) {
	for i, record := range r.Records {
		if record.Start == never {
			all = append(all, never)
		} else {
			all = append(all, (record.Start-r.Jobs[i].Submit)/unit)
		}
	}
	return all
}

func byCause(r *sim.Result, unit sim.Time) map[string]sim.Time {
	sums := map[string]sim.Time{}
	for i := range r.Jobs {
		for _, share := range r.Waits(i) {
			sums[share.Cause.String()] += share.Time
		}
	}
	for cause := range sums {
		sums[cause] /= unit
	}
	return sums
}

func figure(r *sim.Result, key string) (sum float64) {
	for _, f := range r.Figures {
		if f.Key == key {
			sum += f.Value
		}
	}
	return sum
}

// runs expands pairs of a count and a value.
func runs(pairs ...sim.Time) (all []sim.Time) {
	for pair := range slices.Chunk(pairs, 2) {
		all = append(all, slices.Repeat(pair[1:], int(pair[0]))...)
	}
	return all
}

// A story has its times in unit. What it leaves out is not checked.
type story struct {
	jobs      []sim.Job
	pools     []testPool
	scheduler batch.Config
	unit      sim.Time
	waits     []sim.Time
	causes    map[string]sim.Time
	end       sim.Time
	figures   map[string]float64
}

func scaled(gpus int, c Config) []testPool { return []testPool{{gpus: gpus, autoscale: &c}} }

func tell(t *testing.T, stories map[string]story) {
	for name, s := range stories {
		t.Run(name, func(t *testing.T) {
			cfg, _ := build(t, slices.Clone(s.jobs), s.scheduler, s.pools...)
			r := mustRun(t, cfg)
			if diff := cmp.Diff(s.waits, waits(r, s.unit)); diff != "" {
				t.Errorf("waits (-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(s.causes, byCause(r, s.unit)); s.causes != nil && diff != "" {
				t.Errorf("causes (-want +got):\n%s", diff)
			}
			if s.end != 0 && r.End != s.end*s.unit {
				t.Errorf("ends at %s, want %s", r.End, s.end*s.unit)
			}
			for key, want := range s.figures {
				if got := figure(r, key); got != want {
					t.Errorf("%s is %v, want %v", key, got, want)
				}
			}
		})
	}
}

type causes = map[string]sim.Time

func TestThreeCausesOfOneAlert(t *testing.T) {
	jobs, boot, peak := times(29, job(0, 25*minute, 1, 1)), fixed(12*minute), map[string]float64{"peak_queue": 29}
	tell(t, map[string]story{
		"a small maximum": {
			jobs: jobs, pools: scaled(1, Config{Boot: boot, Max: new(Limit(10))}),
			unit: minute, waits: runs(10, 12, 10, 37, 9, 62), causes: causes{"boot": 120, "maximum": 928}, end: 87, figures: peak,
		},
		"a cautious scaler": {
			jobs: jobs, pools: scaled(1, Config{Boot: boot, Ephemeral: new(true), Scan: new(10 * minute), Batch: new(Limit(5))}),
			unit: minute, waits: runs(5, 12, 5, 22, 5, 32, 5, 42, 5, 52, 4, 62), causes: causes{"boot": 348, "threshold": 700}, end: 87, figures: peak,
		},
		"an outage": {
			jobs: jobs, pools: scaled(1, Config{Boot: boot, Supply: outageUntil(48 * minute), Backoff: Backoff{First: new(5 * minute)}}),
			unit: minute, waits: runs(29, 62), causes: causes{"boot": 348, "cloud": 29 * 48, "backoff": 29 * 2}, end: 87, figures: peak,
		},
		"a small maximum of single-use machines": {
			jobs: jobs, pools: scaled(1, Config{Boot: boot, Max: new(Limit(10)), Ephemeral: new(true)}),
			unit: minute, waits: runs(10, 12, 10, 49, 9, 86), end: 111, figures: map[string]float64{"launches": 29, "idle_hours": 0},
		},
		"a fixed pool is ready at once": {
			jobs: jobs, pools: scaled(1, Config{Boot: boot, Min: 10, Max: new(Limit(10))}),
			unit: minute, waits: runs(10, 0, 10, 25, 9, 50), figures: map[string]float64{"launches": 0, "machine_hours": 12.5, "peak_queue": 19},
		},
	})
}

func TestPresets(t *testing.T) {
	boot, a, b := fixed(600*second), job(0, 900*second, 1, 1), job(1100*second, 900*second, 1, 1)
	tell(t, map[string]story{
		"cluster-autoscaler packs, keeps a node warm and scales down": {
			jobs: append(times(3, job(5*second, 1200*second, 4, 1)),
				job(300*second, 1200*second, 4, 1), job(2400*second, 300*second, 8, 1), job(3305*second, 300*second, 1, 1)),
			pools: scaled(8, Config{Preset: "cluster-autoscaler", Boot: boot}),
			unit:  second, waits: []sim.Time{635, 635, 635, 340, 0, 635}, end: 4240,
			figures: map[string]float64{"launches": 3, "machine_hours": (2400 + 3260 + 900) / 3600.0},
		},
		"pytorch gives one job's machine to another": {
			jobs: []sim.Job{a, b}, pools: scaled(1, Config{Preset: "pytorch", Boot: boot, Supply: outageUntil(1000 * second)}),
			unit: second, waits: []sim.Time{1700, 1360}, end: 3360, causes: causes{"cloud": 1000, "backoff": 100 + 760, "boot": 1200},
		},
		"pytorch's sweep makes up for a lost request": {
			jobs: []sim.Job{a}, pools: scaled(1, Config{Preset: "pytorch", Boot: boot, Loss: 1}),
			unit: second, waits: []sim.Time{2400}, causes: causes{"threshold": 1800, "boot": 600},
		},
		"without the sweep the job never starts": {
			jobs: []sim.Job{a}, pools: scaled(1, Config{Preset: "pytorch", Boot: boot, Loss: 1, Sweep: timeout(never)}),
			unit: second, waits: []sim.Time{never},
		},
		"pytorch replaces the warm machine that a job takes": {
			jobs: []sim.Job{a, b}, pools: []testPool{{gpus: 1, count: 1, autoscale: &Config{Preset: "pytorch", Boot: boot}}},
			unit: second, waits: []sim.Time{0, 0}, figures: map[string]float64{"launches": 2},
		},
		"arc keeps spare runners on top of demand": {
			jobs: []sim.Job{b, b, b}, pools: scaled(1, Config{Preset: "arc", Boot: boot, Spare: 2}),
			unit: second, waits: []sim.Time{0, 0, 600}, figures: map[string]float64{"launches": 5},
		},
		"arc fails a job after a day": {
			jobs: []sim.Job{a}, pools: scaled(1, Config{Preset: "arc", Boot: boot, Supply: outageUntil(2 * units.Day)}),
			unit: units.Hour, waits: []sim.Time{never}, causes: causes{"cloud": 24}, end: 24,
		},
		"karpenter keeps an empty node for 15 s": {
			jobs:  []sim.Job{a, job(1515*second, second, 1, 1), job(1532*second, second, 1, 1)},
			pools: scaled(1, Config{Preset: "karpenter", Boot: boot}),
			unit:  second, waits: []sim.Time{601, 0, 601},
		},
		"the minimum is ready at second 0, whatever the maximum": {
			jobs: times(3, a), pools: scaled(1, Config{Preset: "arc", Boot: boot, Min: 2, Max: new(Limit(16))}),
			unit: second, waits: []sim.Time{0, 0, 600},
		},
	})
}

func TestBackoffBouncesBetweenDeadSources(t *testing.T) {
	with := func(first sim.Time, silent bool) []testPool {
		dead := Supply{Cloud: Cloud{Limit: new(Limit(0))}, Silent: silent}
		return scaled(1, Config{
			Boot: fixed(10 * minute), BootTimeout: timeout(15 * minute),
			Backoff: Backoff{First: &first, Factor: new(2.0), Cap: timeout(30 * minute)},
			Sources: []Source{{"a", dead}, {"b", dead}, {Name: "c"}},
		})
	}
	jobs := []sim.Job{job(0, 30*minute, 1, 1)}
	tell(t, map[string]story{
		"a short backoff returns to the first": {
			jobs: jobs, pools: with(5*minute, true), unit: minute, waits: []sim.Time{100},
			causes: causes{"cloud": 90, "boot": 10}, figures: map[string]float64{"boot_timeouts": 6, "machine_hours": 40 / 60.0},
		},
		"a long backoff reaches the third": {jobs: jobs, pools: with(20*minute, true), unit: minute, waits: []sim.Time{40}},
		"sources that refuse cost no time": {jobs: jobs, pools: with(5*minute, false), unit: minute, waits: []sim.Time{10}},
	})
}

func TestJobShapesAndSeveralPools(t *testing.T) {
	boot, one := fixed(10*minute), job(0, 30*minute, 1, 1)
	tell(t, map[string]story{
		"a gang keeps its first machines until the last is ready": {
			jobs:  []sim.Job{job(0, 30*minute, 8, 3)},
			pools: scaled(8, Config{Boot: boot, MaxBooting: new(Limit(1)), Idle: timeout(0)}),
			unit:  minute, waits: []sim.Time{30}, causes: causes{"threshold": 20, "boot": 10}, figures: map[string]float64{"launches": 3},
		},
		"a gang counts the fixed nodes that are free": {
			jobs:  []sim.Job{job(0, 30*minute, 8, 3)},
			pools: []testPool{{gpus: 8, count: 2}, {gpus: 8, autoscale: &Config{Boot: boot}}},
			unit:  minute, waits: []sim.Time{10}, causes: causes{"boot": 10}, figures: map[string]float64{"launches": 1},
		},
		"pods that must be apart get a machine each": {
			jobs: []sim.Job{job(0, 30*minute, 1, 3)}, scheduler: batch.Config{PodPerNode: new(true)}, pools: scaled(8, Config{Boot: boot}),
			unit: minute, waits: []sim.Time{10}, figures: map[string]float64{"launches": 3},
		},
		"fractions do not straddle GPUs": {
			jobs: times(3, job(0, 30*minute, 0.6, 1)), pools: scaled(2, Config{Boot: boot}),
			unit: minute, waits: runs(3, 10), figures: map[string]float64{"launches": 2},
		},
		"a single-use machine takes one job, however large it is": {
			jobs: times(2, one), pools: scaled(8, Config{Boot: boot, Ephemeral: new(true)}),
			unit: minute, waits: runs(2, 10), figures: map[string]float64{"launches": 2},
		},
		"jobs spill from a fixed pool to each scaled one in turn": {
			jobs: times(4, one),
			pools: []testPool{
				{gpus: 1, count: 1}, {gpus: 1, autoscale: &Config{Boot: boot, Max: new(Limit(2))}}, {gpus: 1, autoscale: &Config{Boot: fixed(15 * minute)}},
			},
			unit: minute, waits: []sim.Time{0, 10, 10, 15}, figures: map[string]float64{"launches": 3},
		},
		"a job that no scaled pool can hold launches nothing": {
			jobs: times(2, job(0, 30*minute, 8, 1)), pools: []testPool{{gpus: 8, count: 1}, {gpus: 1, autoscale: &Config{}}},
			unit: minute, waits: []sim.Time{0, 30}, causes: causes{"capacity": 30}, figures: map[string]float64{"launches": 0},
		},
		"a job larger than the cloud allows is rejected": {
			jobs: []sim.Job{job(0, minute, 1, 3), one}, pools: scaled(1, Config{Supply: Supply{Cloud: Cloud{Limit: new(Limit(2))}}}),
			unit: minute, waits: []sim.Time{never, 0}, end: 30,
		},
		"a job behind a blocked head launches nothing": {
			jobs: []sim.Job{job(0, 30*minute, 8, 1), one}, scheduler: batch.Config{Backfill: "none"},
			pools: []testPool{{gpus: 1, count: 1}, {gpus: 8, autoscale: &Config{Boot: boot}}},
			unit:  minute, waits: runs(2, 10), causes: causes{"boot": 10, "order": 10}, figures: map[string]float64{"launches": 1},
		},
		"set-up holds the machine before the work": {
			jobs: times(2, one), pools: scaled(1, Config{Max: new(Limit(1)), Setup: units.Fixed(5 * minute)}),
			unit: minute, waits: []sim.Time{5, 40}, causes: causes{"container": 10, "maximum": 35},
		},
	})
}

func TestQuietTimeCostsNoPasses(t *testing.T) {
	for preset := range presets {
		jobs := []sim.Job{job(0, units.Hour, 1, 1), job(units.Year, units.Year, 1, 1), job(units.Year, minute, 1, 1)}
		cfg, scaler := build(t, jobs, batch.Config{}, scaled(1, Config{Preset: preset, Boot: fixed(minute), Max: new(Limit(1)), Patience: timeout(never)})...)
		if r := mustRun(t, cfg); r.Stop != sim.StopDrained || scaler.passes > 20 {
			t.Errorf("%s: stopped as %s after %d passes; want it drained in 20", preset, r.Stop, scaler.passes)
		}
	}
}

func BenchmarkBurst(b *testing.B) {
	boot, err := units.ParseDelay("uniform(10m, 15m)")
	if err != nil {
		b.Fatal(err)
	}
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			sizes := []sim.Job{job(0, units.Hour, 5, 1), job(0, units.Hour, 2, 1), job(0, units.Hour, 8, 2), job(0, units.Hour, 5, 1)}
			jobs := slices.Repeat(sizes, n/len(sizes))
			for b.Loop() {
				cfg, _ := build(b, jobs, batch.Config{}, scaled(8, Config{Preset: "karpenter", Boot: &boot})...)
				mustRun(b, cfg)
			}
		})
	}
}

func BenchmarkWideJob(b *testing.B) {
	boot, err := units.ParseDelay("uniform(10m, 15m)")
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		cfg, _ := build(b, []sim.Job{job(0, units.Hour, 1, 20_000)}, batch.Config{}, scaled(1, Config{Boot: &boot})...)
		mustRun(b, cfg)
	}
}

func TestNothingIsLaunchedForJobsThatALimitHolds(t *testing.T) {
	jobs := times(20, job(0, 10*minute, 1, 1))
	for i := range jobs {
		jobs[i].Owner = &sim.Owner{Account: "lab", User: fmt.Sprint(i)}
	}
	scheduler := batch.Config{Accounts: []batch.Account{{Name: "lab", Limit: &batch.Limit{Jobs: new(2)}}}}
	cfg, _ := build(t, jobs, scheduler, testPool{gpus: 1, autoscale: &Config{Boot: fixed(minute)}})
	r := mustRun(t, cfg)
	if launches, boot := figure(r, "launches"), byCause(r, minute)["boot"]; launches != 2 || boot != 2 || r.End != 101*minute {
		t.Errorf("%v launches, %d minutes of waiting for boots, and an end at %s", launches, boot, r.End)
	}
}
