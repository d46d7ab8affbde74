package sim

import (
	"context"
	"errors"
	"fmt"
	"math/bits"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Horizon is how long a run with no Until goes on while only background work and
// the gates' timers are active: no job runs, and no arrival or change is due.
const Horizon = 7 * units.Day

const (
	maxGates = 32
	// maxClock keeps the clock, plus any delay, far from overflow.
	maxClock = 20 * units.MaxTime
	// Timers may mark this many instants in a row at which no job arrives or ends.
	maxQuietInstants = 20_000_000
	// No sound gate takes more steps than this at one instant.
	loopSteps, stepsPerJob = 10_000_000, 1000
	instantsPerCheck       = 64
)

type observer struct {
	Observer
	stage int
}

type engine struct {
	cfg        Config
	jobs       []Job
	gates      []Gate
	observers  []observer
	supervisor Supervisor
	// These are false if that part of the start-up is always 0.
	processTakesTime, delaysStart bool

	now     Time
	agenda  agenda
	actions []action
	// The clock may go up to lastInstant, and one instant may take maxSteps.
	lastInstant Time
	maxSteps    int
	// passes has a bit for each gate that asked for a pass.
	passes uint32
	// jobs[:arrived] have been submitted, and live of them have not ended.
	arrived, live int
	// nextSubmit is that of jobs[arrived], or [units.Never].
	firstSubmit, nextSubmit Time

	tasks        []*[tableChunk]Task
	free         *Task
	dependencies *dependencies

	waiting census
	meter   meter
	// lastExit is the latest end of an attempt that no start has followed yet.
	lastExit Stamp
	// lastActive is the latest time, past or planned, from which Horizon counts.
	lastActive Time
	// These count from the last progress. excusedEvictions is how many of the futile
	// ones had passed when a check for a loop last found that a change was still due.
	futileEvictions, excusedEvictions, quietInstants int
	// awaited holds what [Port.Await] was given, and extensions counts how often that has moved the horizon.
	awaited    []func() Time
	extensions int

	follower     Follower
	killsInvalid bool

	result  *Result
	misfits map[string]int
	flavors map[string]uint16
	shared  map[any]any
	watch   *watch
	err     error
	// cancelled is asked once in every instantsPerCheck instants.
	cancelled func() error
	instants  uint
}

// Run simulates cfg to its end.
func Run(cfg Config) (*Result, error) { return RunContext(context.Background(), cfg) }

// RunContext is like [Run], but gives up with the context's error once that is done.
func RunContext(ctx context.Context, cfg Config) (*Result, error) {
	e, err := newEngine(cfg)
	if err != nil {
		return nil, err
	}
	e.cancelled = ctx.Err
	for stage, g := range e.gates {
		g.Open(&Port{e: e, stage: stage})
	}
	e.act()
	e.run()
	if e.err != nil {
		return nil, e.err
	}
	e.close()
	return e.result, nil
}

func newEngine(cfg Config) (*engine, error) {
	if len(cfg.Gates) > maxGates {
		return nil, fmt.Errorf("%d gates are more than the limit of %d", len(cfg.Gates), maxGates)
	}
	e := &engine{
		cfg: cfg, jobs: cfg.Jobs, gates: cfg.Gates,
		agenda: newAgenda(), result: newResult(&cfg),
		misfits: map[string]int{}, flavors: map[string]uint16{}, shared: map[any]any{},
		processTakesTime: cfg.Startup.Process.Random() || cfg.Startup.Process.Mean() > 0,
		delaysStart:      cfg.Startup.Delay.Random() || cfg.Startup.Delay.Mean() > 0,
	}
	for stage, g := range e.gates {
		if o, ok := g.(Observer); ok {
			e.observers = append(e.observers, observer{o, stage})
		}
		if s, ok := g.(Supervisor); ok {
			if stage > 0 {
				return nil, errors.New("only the first gate may be a supervisor")
			}
			e.supervisor = s
		}
	}
	e.awaitArrival()
	if len(e.jobs) > 0 {
		e.firstSubmit = e.nextSubmit
	}
	e.lastInstant, e.maxSteps = maxClock, loopSteps+stepsPerJob*len(e.jobs)
	if cfg.Until > 0 {
		e.lastInstant = min(cfg.Until, maxClock)
	}
	e.meter.from = max(e.firstSubmit, cfg.Warmup)
	for _, c := range cfg.Changes {
		e.agenda.set(&Timer{Fire: c.Apply}, max(c.At, 0), rankChange)
		e.lastActive = max(e.lastActive, c.At)
	}
	var err error
	e.watch, err = newWatch(e, cfg.Watch)
	return e, err
}

// awaitArrival sets nextSubmit.
func (e *engine) awaitArrival() {
	e.nextSubmit = units.Never
	if e.arrived < len(e.jobs) {
		e.nextSubmit = e.jobs[e.arrived].Submit
	}
}

// check refuses a job that cannot be run. It is done on arrival, when the job has
// to be read anyway.
func (e *engine) check(j *Job) (err error) {
	switch {
	case j.Shape == nil || j.Owner == nil:
		return fmt.Errorf("job %q has no shape or no owner", j.ID)
	case j.Submit < e.now:
		return fmt.Errorf("job %q is submitted at %s, out of order", j.ID, j.Submit)
	case j.Duration < 0 || j.Duration > units.MaxTime || j.Limit < 0 || j.Limit > units.MaxTime:
		return fmt.Errorf("job %q needs a duration and a limit from 0s to 1000 years", j.ID)
	case j.Details != nil && j.Details.Depends() && e.dependencies == nil:
		e.dependencies, err = newDependencies(e.jobs)
	}
	return err
}

func (e *engine) fail(err error) {
	if e.err == nil {
		e.err = err
	}
}

func (e *engine) progressed() {
	e.futileEvictions, e.excusedEvictions, e.quietInstants, e.extensions = 0, 0, 0, 0
	e.lastActive = max(e.lastActive, e.now)
}

// run does all that happens at each instant in turn, up to the end or an error.
func (e *engine) run() {
	for steps := e.maxSteps; e.err == nil; steps-- {
		switch due := e.agenda.next <= e.now; {
		case due && (e.nextSubmit > e.now || e.agenda.earliest().eventRank() < rankCancel):
			e.agenda.fire()
		case e.nextSubmit <= e.now:
			e.arrive()
		case e.passes != 0:
			stage := bits.TrailingZeros32(e.passes)
			e.passes &^= 1 << stage
			e.gates[stage].Pass()
		default:
			next := min(e.agenda.next, e.nextSubmit)
			if e.mayEnd() && e.endsBefore(next) {
				return
			}
			e.quietInstants, steps = e.quietInstants+1, e.maxSteps
			e.moveTo(next)
			continue
		}
		if len(e.actions) > 0 {
			e.act()
		}
		if steps == 0 {
			e.fail(fmt.Errorf("the gates keep acting at %s without letting time pass", e.now))
		}
		if e.futileEvictions > loopEvictions && e.inEvictionLoop() && e.endsBefore(e.now) {
			return
		}
	}
}

// mayEnd spares most instants the work of endsBefore: while jobs still arrive, few ways of ending are open.
func (e *engine) mayEnd() bool {
	return e.nextSubmit > e.lastInstant || e.quietInstants > maxQuietInstants
}

// endsBefore ends the run if it is not to reach the instant next, and reports that.
func (e *engine) endsBefore(next Time) bool {
	until, arriving := e.cfg.Until, e.arrived < len(e.jobs)
	switch {
	case !arriving && e.live == 0 && (len(e.jobs) > 0 || until == 0):
		e.result.Stop = StopDrained
	case e.inEvictionLoop():
		e.result.Stop = StopLoop
	case until > 0 && next > until:
		e.result.Stop = StopUntil
		e.moveTo(until)
	case next == units.Never:
		e.result.Stop = StopStuck
	case until == 0 && !arriving && next > e.lastActive+Horizon && !e.jobsActive() && !e.awaits(next):
		e.result.Stop = StopHorizon
		e.moveTo(max(e.now, e.lastActive+Horizon))
	case next > maxClock:
		e.fail(errors.New("the run has passed 20,000 simulated years; check the units of the durations, or set until"))
	case e.quietInstants > maxQuietInstants:
		e.fail(fmt.Errorf("by %s, timers have fired 20 million times with no job arriving or ending; "+
			"lengthen the shortest period or backoff, or set until", e.now.Human()))
	default:
		return false
	}
	return true
}

// awaits moves the horizon on past what the gates know to be coming, and reports whether next is then within it.
func (e *engine) awaits(next Time) bool {
	// Long repairs may overlap or follow each other, so jobs that wait for one get more patience.
	const mostRepairs = 32
	patient := e.extensions == 0 || e.extensions < mostRepairs && e.waiting.jobs[CauseOutage] > 0
	for i := 0; patient && i < len(e.awaited); i++ {
		e.lastActive = max(e.lastActive, min(e.awaited[i](), maxClock))
	}
	e.extensions++
	return next <= e.lastActive+Horizon
}

// jobsActive reports whether some job will move on by its own timer.
func (e *engine) jobsActive() bool {
	return e.meter.running > 0 || e.waiting.jobs[CauseContainer]+e.waiting.jobs[CauseProcess]+e.waiting.jobs[CauseRetry] > 0
}

func (e *engine) moveTo(next Time) {
	if e.instants%instantsPerCheck == 0 {
		e.fail(e.cancelled())
	}
	e.instants++
	if e.watch != nil {
		e.watch.observe(next)
	}
	m := &e.meter
	length := next - max(e.now, m.from)
	if length > 0 && m.integrate(length, e.live) {
		if cause, found := e.waiting.mostToBlame(); found {
			m.idle[cause] += length
		}
	}
	e.now = next
}

// close records the jobs that the end of the run cut short.
func (e *engine) close() {
	r := e.result
	r.End = e.now
	for _, g := range e.gates {
		if reporter, ok := g.(Reporter); ok {
			r.Figures = append(r.Figures, reporter.Report()...)
		}
	}
	for slot := range len(e.tasks) * tableChunk {
		t := &e.tasks[slot/tableChunk][slot%tableChunk]
		if t.phase == running {
			t.ran += e.now - t.start.At
			t.outcome = Running
			if t.length > t.Duration {
				e.countCheckpoints(t)
			}
		}
		if t.phase != unused {
			e.record(t)
		}
	}
	for i := e.arrived; i < len(e.jobs); i++ {
		r.Records[i].blank()
	}
	e.meter.report(r)
	if e.watch != nil {
		r.Stories = e.watch.stories()
	}
}
