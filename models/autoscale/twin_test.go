package autoscale

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/batch"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A twin is the model with no shortcuts, for one pool and jobs of one GPU: it
// takes every step at every second, and works the packing out from nothing.
type twin struct {
	rules
	slots int
	jobs  []sim.Job
	now   sim.Time

	// machines is in the order of nodes, with nil for a gap; boots in order of launch.
	machines, boots, idle []*twinMachine
	running               []twinRun
	queue                 []int
	requests              []twinRequest
	sources               []source
	lastLaunch            sim.Time

	starts                []sim.Time
	launches, mostBooting int
}

type twinMachine struct {
	source              int
	real, ready, doomed bool
	launched, at        sim.Time
	jobs, retriesLeft   int
	used                bool
}

type twinRun struct {
	end     sim.Time
	machine *twinMachine
}

type twinRequest struct {
	at          sim.Time
	retriesLeft int
}

func (w *twin) total() (n int) {
	for _, m := range w.machines {
		if m != nil && m.ready {
			n++
		}
	}
	return n + len(w.boots)
}

func (w *twin) discard(m *twinMachine) {
	if m.real {
		w.machines[slices.Index(w.machines, m)] = nil
		w.sources[m.source].held--
	}
}

func (w *twin) endJobs() {
	w.running = slices.DeleteFunc(w.running, func(r twinRun) bool {
		if r.end > w.now {
			return false
		}
		if r.machine.jobs--; w.ephemeral {
			w.discard(r.machine)
		} else if r.machine.jobs == 0 {
			r.machine.at, w.idle = w.now, append(w.idle, r.machine)
		}
		return true
	})
}

func (w *twin) endBoots() {
	w.boots = slices.DeleteFunc(w.boots, func(m *twinMachine) bool {
		s := &w.sources[m.source]
		switch {
		case m.at > w.now:
			return false
		case !m.doomed:
			m.ready, w.idle = true, append(w.idle, m)
			if m.launched > max(s.shortAt, s.failedAt) {
				s.failures = 0
			}
			return true
		case w.edge:
			w.refuse(m.retriesLeft)
		default:
			s.fail(&w.backoff, w.now)
		}
		w.discard(m)
		return true
	})
}

func (w *twin) dispatch() {
	for _, m := range w.machines {
		for m != nil && m.ready && m.jobs < w.slots && (!w.ephemeral || !m.used) && len(w.queue) > 0 {
			j := w.queue[0]
			w.queue, w.starts[j], m.used = w.queue[1:], w.now, true
			m.jobs++
			w.running = append(w.running, twinRun{w.now + w.jobs[j].Duration, m})
			w.idle = slices.DeleteFunc(w.idle, func(other *twinMachine) bool { return other == m })
		}
	}
	w.queue = slices.DeleteFunc(w.queue, func(j int) bool { return w.now-w.jobs[j].Submit >= w.patience })
}

func (w *twin) launch(retriesLeft int) bool {
	for i := range w.sources {
		s := &w.sources[i]
		if !w.edge && w.now < s.blockedUntil {
			continue
		}
		m := &twinMachine{source: i, real: s.hasMachine(w.now), launched: w.now, retriesLeft: retriesLeft}
		if m.at, m.doomed = w.now+w.bootTimeout, !m.real || w.boot.Mean() > w.bootTimeout; !m.doomed {
			m.at = w.now + w.boot.Mean()
		}
		if !m.real {
			s.shortAt = w.now
		} else if s.held++; slices.Contains(w.machines, nil) {
			w.machines[slices.Index(w.machines, nil)] = m
		} else {
			w.machines = append(w.machines, m)
		}
		if m.real || s.silent {
			w.boots, w.lastLaunch = append(w.boots, m), w.now
			w.launches, w.mostBooting = w.launches+1, max(w.mostBooting, len(w.boots))
			return true
		}
		if !w.edge {
			s.fail(&w.backoff, w.now)
		}
	}
	return false
}

func (w *twin) level() {
	each := w.slots
	if w.ephemeral {
		each = 1
	}
	covered := min(len(w.queue), len(w.boots)*each)
	need, rest := 0, w.queue[covered:]
	if len(rest) >= w.threshold && w.now-w.jobs[rest[0]].Submit >= w.delay {
		need = (len(rest) + each - 1) / each
	}
	empty := len(w.boots) - (covered+each-1)/each
	need = max(need+max(0, w.spare-len(w.idle)-empty), w.min-w.total())
	need = min(need, w.batch, w.max-w.total(), w.maxBooting-len(w.boots))
	for need > 0 && w.launch(0) {
		need--
	}
}

func (w *twin) refuse(retriesLeft int) {
	if retriesLeft > 0 {
		w.requests = append(w.requests, twinRequest{w.now + w.backoff.after(w.retries-retriesLeft+1), retriesLeft - 1})
	}
}

func (w *twin) edgeTrigger(arrivals int) {
	slices.SortFunc(w.requests, func(a, b twinRequest) int { return a.retriesLeft - b.retriesLeft })
	requests := slices.Concat(w.requests, slices.Repeat([]twinRequest{{w.now, w.retries}}, arrivals))
	if w.requests = nil; w.sweep < never && w.now%w.sweep == 0 && len(w.queue) > 0 && w.now-w.jobs[w.queue[0]].Submit >= w.sweepAge {
		requests = append(requests, make([]twinRequest, len(w.queue))...)
	}
	for _, r := range requests {
		if r.at > w.now {
			w.requests = append(w.requests, r)
		} else if len(w.idle) < max(1, w.spare) && w.total() < w.max && !w.launch(r.retriesLeft) {
			w.refuse(r.retriesLeft)
		}
	}
}

func (w *twin) run(end sim.Time) {
	for _, supply := range w.supplies {
		w.sources = append(w.sources, source{supply: supply, shortAt: -1})
	}
	for i := range w.sources {
		for s := &w.sources[i]; w.total() < w.min && s.hasMachine(0); s.held++ {
			m := &twinMachine{source: i, real: true, ready: true}
			w.machines, w.idle = append(w.machines, m), append(w.idle, m)
		}
	}
	w.starts, w.lastLaunch = slices.Repeat([]sim.Time{never}, len(w.jobs)), -units.Year
	for ; w.now <= end; w.now += second {
		w.endJobs()
		w.endBoots()
		arrivals := 0
		for j := range w.jobs {
			if w.jobs[j].Submit == w.now {
				w.queue, arrivals = append(w.queue, j), arrivals+1
			}
		}
		if w.dispatch(); w.edge {
			w.edgeTrigger(arrivals)
		} else if w.now%w.scan == 0 {
			w.level()
		}
		for w.now%w.downScan == 0 && w.now-w.lastLaunch >= w.downHold && len(w.idle) > w.spare && w.total() > w.min && w.now-w.idle[0].at >= w.idleAge {
			w.discard(w.idle[0])
			w.idle = w.idle[1:]
		}
	}
}

func seconds(t *rapid.T, least, most int) sim.Time {
	return sim.Time(rapid.IntRange(least, most).Draw(t, "seconds")) * second
}

// maybe returns nil half of the time.
func maybe[T any](t *rapid.T, v T) *T {
	if rapid.Bool().Draw(t, "given") {
		return &v
	}
	return nil
}

func drawConfig(t *rapid.T) *Config {
	count := func(least, most int) int { return rapid.IntRange(least, most).Draw(t, "count") }
	c := &Config{
		Trigger: rapid.SampledFrom([]string{"level", "edge"}).Draw(t, "trigger"),
		Scan:    new(seconds(t, 1, 20)), Delay: maybe(t, seconds(t, 0, 30)), Threshold: maybe(t, count(1, 3)),
		Batch: maybe(t, Limit(count(1, 3))), MaxBooting: maybe(t, Limit(count(1, 4))),
		Boot: fixed(seconds(t, 1, 40)), BootTimeout: timeout(seconds(t, 35, 90)),
		Min: count(0, 2), Spare: count(0, 2), Max: maybe(t, Limit(count(3, 8))), Ephemeral: maybe(t, true),
		Idle: maybe(t, units.Timeout(seconds(t, 0, 60))), DownScan: new(seconds(t, 1, 20)), DownHold: maybe(t, seconds(t, 0, 60)),
		Backoff: Backoff{First: maybe(t, seconds(t, 1, 20)), Factor: maybe(t, 2.0), Cap: maybe(t, units.Timeout(minute)), Reset: maybe(t, units.Timeout(90*second))},
		Sweep:   maybe(t, units.Timeout(seconds(t, 1, 60))), SweepAge: maybe(t, seconds(t, 0, 60)), Patience: maybe(t, units.Timeout(seconds(t, 0, 200))),
	}
	if c.Backoff.First != nil {
		c.Retries = maybe(t, count(0, 4))
	}
	for _, name := range []string{"a", "b"}[:count(1, 2)] {
		steps := map[units.Time]Limit{}
		for range count(0, 3) {
			steps[seconds(t, 0, 300)] = Limit(count(0, 4))
		}
		c.Sources = append(c.Sources, Source{name, Supply{Cloud{maybe(t, Limit(count(0, 3))), steps}, rapid.Bool().Draw(t, "silent")}})
	}
	return c
}

func drawJobs(t *rapid.T, shapes ...sim.Job) []sim.Job {
	var jobs []sim.Job
	var now sim.Time
	for range rapid.IntRange(1, 30).Draw(t, "jobs") {
		j := rapid.SampledFrom(shapes).Draw(t, "shape")
		now += seconds(t, 0, 40)
		j.Submit, j.Duration = now, seconds(t, 1, 120)
		jobs = append(jobs, j)
	}
	return jobs
}

func TestAgreesWithNaiveTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c, jobs, slots := drawConfig(t), drawJobs(t, job(0, 0, 1, 1)), rapid.IntRange(1, 3).Draw(t, "gpus")
		cfg, _ := build(t, jobs, batch.Config{}, testPool{gpus: slots, autoscale: c})
		cfg.Until = units.Hour
		r := mustRun(t, cfg)
		w := &twin{rules: c.rules(), slots: slots, jobs: jobs}
		if w.run(r.End); w.mostBooting > maxRepacked {
			t.Skip("past this size the model keeps its packing")
		}
		var starts []sim.Time
		for _, record := range r.Records {
			starts = append(starts, record.Start)
		}
		if diff := cmp.Diff(w.starts, starts); diff != "" {
			t.Fatalf("starts under %+v (-twin +model):\n%s", w.rules, diff)
		}
		if got := int(figure(r, "launches")); got != w.launches {
			t.Fatalf("%d launches, and the twin has %d, by %s under %+v", got, w.launches, r.End, w.rules)
		}
	})
}
