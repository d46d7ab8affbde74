// Package synth makes the jobs of one replication: it filters, resamples and repeats a trace, and generates more.
package synth

import (
	"errors"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Workload says how the jobs of a run come from a trace and from generators.
// The steps apply in the order of the fields.
type Workload struct {
	// From and To keep the jobs submitted in that window; see [trace.Trace.ParseTime].
	From string `key:"from"`
	To   string `key:"to"`
	// Queues and Users, unless empty, keep only their own jobs.
	Queues []string `key:"queues"`
	Users  []string `key:"users"`

	Assume   Assumptions `key:"assume,omitzero"`
	Resample *Resampling `key:"resample"`
	Repeat   *Repetition `key:"repeat"`
	// Load multiplies the rate of all arrivals, generated ones included.
	Load *float64 `key:"load" max:"1000000"`

	Generate []Generator `key:"generate"`
	// Demand multiplies the number of jobs, generated ones included, over the same period.
	Demand *float64 `key:"demand" min:"0.001" max:"10000"`
}

// Assumptions stand in for what a trace leaves out.
type Assumptions struct {
	Duration *units.Delay `key:"duration"`
	Limit    *units.Delay `key:"limit"`
}

// Check reports the first setting that cannot be used.
func (w *Workload) Check() error {
	if w.Load != nil && !(*w.Load >= 1e-6) {
		return units.BadKey("load", "it multiplies the rate of arrivals, so it must be at least 0.000001; 1 leaves them as they are")
	}
	return nil
}

// Reshapes reports whether the trace's jobs would come at other times than they did.
func (w *Workload) Reshapes() bool {
	return w.Resample != nil || w.Repeat != nil && w.Repeat.Times != 1 || w.load() != 1 || w.Demand != nil && *w.Demand != 1
}

func (w *Workload) load() float64 {
	if w.Load == nil {
		return 1
	}
	return *w.Load
}

// Jobs returns the jobs of one replication in submit order. It never changes
// the trace, and returns the trace's own slice if nothing applies to it.
// Generators without a count stop at until.
func (w *Workload) Jobs(t *trace.Trace, until sim.Time, random sim.Stream) ([]sim.Job, error) {
	if err := w.Check(); err != nil {
		return nil, err
	}
	jobs, err := w.gather(t, until, random)
	if err != nil || w.Demand == nil {
		return jobs, err
	}
	return scaleDemand(jobs, *w.Demand)
}

func (w *Workload) gather(t *trace.Trace, until sim.Time, random sim.Stream) ([]sim.Job, error) {
	jobs, err := w.shape(t, random)
	if err != nil || len(w.Generate) == 0 {
		return jobs, err
	}
	made, err := generateAll(w.Generate, pace{until: until, load: w.load(), origin: t.Origin}, random)
	if err != nil || len(jobs) == 0 {
		return made, err
	}
	return mergeGenerated(jobs, made)
}

func (w *Workload) shape(t *trace.Trace, random sim.Stream) ([]sim.Job, error) {
	if len(t.Jobs) == 0 {
		if len(w.Generate) > 0 && (w.From+w.To != "" || len(w.Queues)+len(w.Users) > 0 || w.Resample != nil || w.Repeat != nil) {
			return nil, errors.New("from, to, queues, users, resample and repeat shape a trace, and there is none; to shape generated jobs, save them with --out first")
		}
		return nil, nil
	}
	jobs, err := w.filter(t)
	if err != nil {
		return nil, err
	}
	jobs = w.Assume.fill(jobs, random.Key("assume"))
	if w.Resample != nil {
		if jobs, err = w.Resample.apply(jobs, random.Key("resample")); err != nil {
			return nil, units.BadKey("resample", "%v", err)
		}
	}
	if w.Repeat != nil {
		if jobs, err = w.Repeat.apply(jobs); err != nil {
			return nil, units.BadKey("repeat", "%v", err)
		}
	}
	return speedUp(jobs, w.load())
}

func (a Assumptions) fill(jobs []sim.Job, random sim.Stream) []sim.Job {
	lacksDuration := func(j *sim.Job) bool { return a.Duration != nil && j.Duration < 0 }
	lacksLimit := func(j *sim.Job) bool { return a.Limit != nil && j.Limit == 0 }
	if a == (Assumptions{}) || !slices.ContainsFunc(jobs, func(j sim.Job) bool { return lacksDuration(&j) || lacksLimit(&j) }) {
		return jobs
	}
	jobs = slices.Clone(jobs)
	for i := range jobs {
		j := &jobs[i]
		if lacksDuration(j) {
			j.Duration = a.Duration.Quantile(random.Key(j.ID).Uniform(0))
		}
		if lacksLimit(j) {
			j.Limit = a.Limit.Quantile(random.Key(j.ID).Uniform(1))
		}
	}
	return jobs
}

// speedUp brings the submits closer to the first one.
func speedUp(jobs []sim.Job, load float64) ([]sim.Job, error) {
	if load == 1 || len(jobs) == 0 {
		return jobs, nil
	}
	first := jobs[0].Submit
	if first+(jobs[len(jobs)-1].Submit-first).Scale(1/load) >= units.MaxTime {
		return nil, units.BadKey("load", "it spreads the trace over more than 1000 years; raise it")
	}
	c := copier{jobs: make([]sim.Job, 0, len(jobs))}
	for i := range jobs {
		c.add(&jobs[i], first+(jobs[i].Submit-first).Scale(1/load))
	}
	return c.jobs, nil
}

func mergeGenerated(traced, made []sim.Job) ([]sim.Job, error) {
	few, many := traced, made
	if len(few) > len(many) {
		few, many = many, few
	}
	taken := idsOf(few)
	for i := range many {
		if taken[many[i].ID] {
			return nil, units.BadKey("generate", "the trace already has a job %q; rename the generator", many[i].ID)
		}
	}
	all := slices.Concat(traced, made)
	sim.SortJobs(all)
	return all, nil
}

func idsOf(jobs []sim.Job) map[string]bool {
	ids := make(map[string]bool, len(jobs))
	for i := range jobs {
		ids[jobs[i].ID] = true
	}
	return ids
}
