package sim_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const s = units.Second

// slots is a gate with a number of places, in which a higher priority evicts a lower.
type slots struct {
	size             int
	port             *sim.Port
	waiting, holding []*sim.Task
	clock            sim.Clock
}

func (g *slots) Open(p *sim.Port) {
	g.port = p
	p.SetCapacity(sim.BasisSlots, int64(g.size)*units.OneGPU)
	p.Charge(&g.clock, sim.CauseLimit)
}

func (g *slots) Enter(t *sim.Task) {
	g.waiting = append(g.waiting, t)
	slices.SortStableFunc(g.waiting, func(a, b *sim.Task) int { return int(b.Priority - a.Priority) })
	g.port.Join(t, &g.clock)
	g.port.RequestPass()
}

func (g *slots) Leave(t *sim.Task, granted bool) {
	list := &g.waiting
	if granted {
		list = &g.holding
	}
	i := slices.Index(*list, t)
	*list = slices.Delete(*list, i, i+1) // panics unless the kernel has it right
	g.port.RequestPass()
}

func (g *slots) Pass() {
	for len(g.waiting) > 0 && len(g.holding) < g.size {
		t := g.waiting[0]
		g.waiting, g.holding = g.waiting[1:], append(g.holding, t)
		g.port.Grant(t)
	}
	if len(g.waiting) > 0 && len(g.holding) > 0 && g.holding[0].Priority < g.waiting[0].Priority {
		g.port.Evict(g.holding[0], sim.Eviction{By: g.waiting[0]})
	}
	g.port.Charge(&g.clock, sim.CauseLimit+sim.Cause(len(g.waiting)%2))
}

func (g *slots) Explain(*sim.Task) sim.Blocker {
	return sim.Blocker{Detail: "full", Holders: g.holding}
}

var (
	oneGPU = &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: units.OneGPU}}}}
	nobody = &sim.Owner{}
)

func job(id string, submit, duration sim.Time) sim.Job {
	return sim.Job{ID: id, Submit: submit, Duration: duration, Shape: oneGPU, Owner: nobody}
}

func with(j sim.Job, change func(*sim.Job)) sim.Job {
	j.Details = &sim.Details{}
	change(&j)
	return j
}

func mustRun(t *testing.T, cfg sim.Config) *sim.Result {
	t.Helper()
	r, err := sim.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// lives tells each job's fate: "a 0s-10s succeeded".
func lives(r *sim.Result) string {
	text := func(t sim.Time) string {
		if t == units.Never {
			return "never"
		}
		return t.String()
	}
	var all []string
	for i, rec := range r.Records {
		all = append(all, fmt.Sprintf("%s %s-%s %s", r.Jobs[i].ID, text(rec.Start), text(rec.End), rec.Outcome))
	}
	return strings.Join(all, ", ")
}

func TestLifeCycle(t *testing.T) {
	urgent := with(job("urgent", 25*s, 10*s), func(j *sim.Job) { j.Priority = 1 })
	for name, c := range map[string]struct {
		cfg  sim.Config
		want string
	}{
		"an end frees its place for an arrival of the same instant": {
			sim.Config{Jobs: []sim.Job{job("a", 0, 10*s), job("b", 10*s, 0), job("c", 10*s, s)}},
			"a 0s-10s succeeded, b 10s-10s succeeded, c 10s-11s succeeded"},
		"start-up holds the place": {
			sim.Config{Jobs: []sim.Job{job("a", 0, 5*s), job("b", 0, 5*s)}, Startup: sim.Startup{Container: new(units.Fixed(2 * s)), Process: units.Fixed(3 * s)}},
			"a 5s-10s succeeded, b 15s-20s succeeded"},
		"a job waits for another that is submitted later": {
			sim.Config{Jobs: []sim.Job{with(job("a", 0, s), func(j *sim.Job) { j.Details.After = []string{"b"} }), job("b", 5*s, s)}},
			"a 6s-7s succeeded, b 5s-6s succeeded"},
		"a failed attempt is retried after its backoff, up to the limit": {
			sim.Config{Retry: sim.Retry{Limit: 1, Backoff: units.Fixed(15 * s)}, Jobs: []sim.Job{
				with(job("once", 0, 5*s), func(j *sim.Job) { j.Fails = 1 }), with(job("always", 0, 5*s), func(j *sim.Job) { j.Fails = 2 })}},
			"once 20s-25s succeeded, always 25s-30s failed"},
		"a time limit counts from the start": {
			sim.Config{Jobs: []sim.Job{job("a", 0, 10*s), with(job("b", 0, 9*s), func(j *sim.Job) { j.Limit = 4 * s })}},
			"a 0s-10s succeeded, b 10s-14s failed"},
		"a cancel reaches a running and a waiting job": {
			sim.Config{Jobs: []sim.Job{
				with(job("a", 0, 10*s), func(j *sim.Job) { j.Details.Cancel = sim.At(4 * s) }),
				with(job("b", 0, 10*s), func(j *sim.Job) { j.Details.Cancel = sim.At(2 * s) }), job("c", 0, s)}},
			"a 0s-4s cancelled, b never-2s cancelled, c 4s-5s succeeded"},
		"a victim holds on for its grace and resumes from its checkpoint": {
			sim.Config{Jobs: []sim.Job{job("a", 0, 50*s), urgent}, Preemption: sim.Preemption{Grace: units.Fixed(4 * s), Checkpoint: 10 * s}},
			"a 39s-1m9s succeeded, urgent 29s-39s succeeded"},
		"a victim may finish in its grace": {
			sim.Config{Jobs: []sim.Job{job("a", 0, 27*s), urgent}, Preemption: sim.Preemption{Grace: units.Fixed(4 * s)}},
			"a 0s-27s succeeded, urgent 27s-37s succeeded"},
		"an eviction may fail the job": {
			sim.Config{Jobs: []sim.Job{job("a", 0, 50*s), urgent}, Preemption: sim.Preemption{Fail: true}},
			"a 0s-25s failed, urgent 25s-35s succeeded"},
		"until leaves jobs as they are": {
			sim.Config{Jobs: []sim.Job{job("a", 0, 50*s), job("b", 0, s), job("c", 30*s, s)}, Until: 20 * s},
			"a 0s-never running, b never-never pending, c never-never unsubmitted"},
	} {
		c.cfg.Gates = []sim.Gate{&slots{size: 1}}
		if got := lives(mustRun(t, c.cfg)); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestEvictionCostsAndStory(t *testing.T) {
	r := mustRun(t, sim.Config{
		Jobs:       []sim.Job{job("a", 0, 50*s), with(job("urgent", 25*s, 10*s), func(j *sim.Job) { j.Priority = 1 })},
		Gates:      []sim.Gate{&slots{size: 1}},
		Preemption: sim.Preemption{Checkpoint: 10 * s},
		Watch:      []int{0},
	})
	if a := r.Records[0]; a.Lost != 5*s || a.Ran != 55*s || a.Wait != 10*s || a.Preemptions != 1 || a.FirstStart != 0 {
		t.Errorf("record = %+v", a)
	}
	want := sim.Story{Blockers: []sim.Blame{{Job: 1, Time: 10 * s}}, Spans: []sim.Span{
		{From: 0, To: 25 * s, Running: true},
		{From: 25 * s, To: 35 * s, Cause: sim.CauseDispatch, Detail: "full", Holders: []int{1}},
		{From: 35 * s, To: 65 * s, Running: true},
	}}
	if !reflect.DeepEqual(r.Stories[0], want) || !slices.Equal(r.Evictions, []sim.Evicted{{At: 25 * s, Job: 0, By: 1}}) {
		t.Errorf("story = %+v, evictions = %+v", r.Stories[0], r.Evictions)
	}
}

// restless never grants for good: it ticks for ever, and evicts whatever it has granted.
type restless struct {
	slots
	tick   sim.Timer
	period sim.Time
}

func (g *restless) Open(p *sim.Port) {
	g.slots.Open(p)
	g.tick.Fire = func() {
		for _, t := range g.holding {
			p.Evict(t, sim.Eviction{})
		}
		p.Set(&g.tick, p.Now()+g.period)
	}
	p.Set(&g.tick, units.Hour)
}

func TestEveryRunEnds(t *testing.T) {
	for want, gate := range map[sim.Stop]sim.Gate{
		sim.StopDrained: &slots{size: 1},
		sim.StopStuck:   &slots{},
		sim.StopHorizon: &restless{period: units.Hour},
		sim.StopLoop:    &restless{slots: slots{size: 1}, period: units.Hour},
	} {
		r := mustRun(t, sim.Config{Jobs: []sim.Job{job("a", 0, 30*units.Day)}, Gates: []sim.Gate{gate}})
		if r.Stop != want || want == sim.StopHorizon && r.Records[0].Wait != sim.Horizon {
			t.Errorf("stopped as %s after %s, want %s", r.Stop, r.End, want)
		}
	}
}

func TestTimersCannotTickForEver(t *testing.T) {
	_, err := sim.Run(sim.Config{Jobs: []sim.Job{job("a", 0, s)}, Gates: []sim.Gate{&restless{period: s}}, Until: units.MaxTime})
	if err == nil || !strings.Contains(err.Error(), "timers have fired 20 million times") {
		t.Errorf("error %v", err)
	}
}

func TestUnusableJobsAreRefused(t *testing.T) {
	for want, jobs := range map[string][]sim.Job{
		"out of order":       {job("a", s, s), job("b", 0, s)},
		"needs a duration":   {job("a", 0, -1)},
		"not among the jobs": {with(job("a", 0, s), func(j *sim.Job) { j.Details.After = []string{"x"} })},
		"20,000 simulated":   slices.Repeat([]sim.Job{job("a", 0, units.MaxTime)}, 30),
	} {
		if _, err := sim.Run(sim.Config{Jobs: jobs, Gates: []sim.Gate{&slots{size: 1}}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want one with %q", err, want)
		}
	}
}

func randomJobs(t *rapid.T) []sim.Job {
	seconds := func(most int) sim.Time { return sim.Time(rapid.IntRange(0, most).Draw(t, "seconds")) * s }
	jobs := make([]sim.Job, rapid.IntRange(1, 25).Draw(t, "jobs"))
	for i := range jobs {
		jobs[i] = with(job(fmt.Sprint(i), seconds(60), seconds(20)), func(j *sim.Job) {
			j.Priority, j.Fails = rapid.Int32Range(0, 2).Draw(t, "priority"), rapid.Int32Range(0, 1).Draw(t, "fails")
			j.Limit = seconds(40)
			j.Details.Cancel = sim.Stamp{At: seconds(150), Known: rapid.Bool().Draw(t, "cancelled")}
			if i > 0 && rapid.Bool().Draw(t, "dependent") {
				j.Details.After = []string{fmt.Sprint(rapid.IntRange(0, i-1).Draw(t, "after"))}
			}
		})
	}
	sim.SortJobs(jobs)
	return jobs
}

// The stories are taken instant by instant, so they are a naive twin of the running clocks.
func TestEverySecondHasOneCause(t *testing.T) {
	jitter, _ := units.ParseDelay("choice(0s, 1s, 3s)")
	rapid.Check(t, func(t *rapid.T) {
		cfg := sim.Config{
			Jobs: randomJobs(t), Gates: []sim.Gate{&slots{size: 3}, &slots{size: 2}},
			Startup: sim.Startup{Container: &jitter, Process: jitter}, Retry: sim.Retry{Limit: 2, Backoff: jitter},
			Preemption: sim.Preemption{Grace: jitter, Checkpoint: 3 * s, Fail: rapid.Bool().Draw(t, "fail")},
			Until:      sim.Time(rapid.IntRange(0, 1).Draw(t, "cut")) * 70 * s,
		}
		for i := range cfg.Jobs {
			cfg.Watch = append(cfg.Watch, i)
		}
		r, err := sim.Run(cfg)
		if err != nil {
			t.Fatal(err)
		}
		for i, rec := range r.Records {
			left, wait, ran := map[sim.Cause]sim.Time{}, sim.Time(0), sim.Time(0)
			for _, share := range r.Waits(i) {
				left[share.Cause], wait = share.Time, wait+share.Time
			}
			for _, span := range r.Stories[i].Spans {
				if span.Running {
					ran += span.To - span.From
				} else if left[span.Cause] -= span.To - span.From; left[span.Cause] == 0 {
					delete(left, span.Cause)
				}
			}
			if len(left) > 0 || wait != rec.Wait || ran != rec.Ran || wait+ran != min(rec.End, r.End)-r.Jobs[i].Submit {
				t.Fatalf("job %d: record %+v, waits %v, story %+v", i, rec, r.Waits(i), r.Stories[i])
			}
		}
	})
}

func TestSortJobsIsStable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var jobs []sim.Job
		for i, submit := range rapid.SliceOf(rapid.Int64Range(0, 5)).Draw(t, "submits") {
			jobs = append(jobs, job(fmt.Sprint(i), sim.Time(submit), 0))
		}
		want := slices.Clone(jobs)
		slices.SortStableFunc(want, func(a, b sim.Job) int { return int(a.Submit - b.Submit) })
		if sim.SortJobs(jobs); !slices.Equal(jobs, want) {
			t.Fatalf("got %v, want %v", jobs, want)
		}
	})
}

// Stored scenarios must keep their results, so these numbers may never change.
func TestStreamsAreFixedAndIndependent(t *testing.T) {
	root := sim.NewStream(1, 0)
	got := fmt.Sprintf("%.6f %.6f %.6f %.6f", root.Key("a").Uniform(0), root.Key("a").Uniform(1), root.Key("b").Uniform(0), sim.NewStream(1, 1).Key("a").Uniform(0))
	if want := "0.961408 0.040880 0.229963 0.254112"; got != want {
		t.Errorf("draws are %s, want %s", got, want)
	}
}

func TestARunStopsWhenItsContextIsCancelled(t *testing.T) {
	jobs := make([]sim.Job, 1000)
	for i := range jobs {
		jobs[i] = sim.Job{ID: fmt.Sprint(i), Submit: sim.Time(i) * s, Shape: &sim.Shape{}, Owner: &sim.Owner{}}
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reached := false
	changes := []sim.Change{{At: 10 * s, Apply: cancel}, {At: 900 * s, Apply: func() { reached = true }}}
	if _, err := sim.RunContext(ctx, sim.Config{Jobs: jobs, Changes: changes}); !errors.Is(err, context.Canceled) || reached {
		t.Errorf("the run gave %v; it went on to 900s: %v", err, reached)
	}
}
