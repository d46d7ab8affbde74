package replay

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// minFitJobs leaves two jobs to each half, and so one gap.
	minFitJobs = 4
	// maxFitJobs bounds the starts that each trial is judged on. Overheads show in far
	// fewer, and later ones mostly add the errors of the rest of the model.
	maxFitJobs = 300
	// Each setting must lower the error by this share and these seconds, which is
	// the rounding of most exports, or it may only be fitting noise.
	settingShare, settingSeconds = 0.1, 0.5
)

// A Fit tells which overheads were estimated on the first half of the jobs.
type Fit struct {
	// Set is empty if no other value did clearly better than the defaults.
	Set map[string]string `json:"set"`
	// Jobs is the number of jobs that the trials were judged on.
	Jobs int `json:"jobs"`
	// Unfitted is the second half's error without Set.
	Unfitted GroupError `json:"unfitted_error"`
}

// A trial is a set of values to try together.
type trial []scenario.Setting

func timeSetting(path string, t sim.Time) scenario.Setting {
	return scenario.Setting{Path: path, Value: t.String()}
}

// fit adds the overheads that explain the first half best to the resolver's settings.
func (p *resolver) fit() (*Fit, error) {
	s, err := p.resolve()
	if err != nil {
		return nil, err
	}
	sample, err := newSample(asRecorded(s))
	if err != nil {
		return nil, err
	}
	unfitted, err := compare(asRecorded(s), run.Options{Context: p.ctx, NoFindings: true}, secondHalf)
	if err != nil {
		return nil, err
	}
	measured, startups := sample.startupTrials(s)
	best := measured
	var timers trial
	// Start-up lengthens a lock's hand-off in steps, so there each is tried with each timer.
	if len(startups) > 1 && !s.Given("lock") {
		i, err := p.best(words.Each(startups, func(t trial) trial { return slices.Concat(measured, t) }), sample)
		if err != nil {
			return nil, err
		}
		startups = startups[i : i+1]
	}
	for _, choices := range timerTrials(s, sample) {
		var trials []trial
		for _, choice := range choices {
			for _, startup := range startups {
				trials = append(trials, slices.Concat(measured, timers, choice, startup))
			}
		}
		i, err := p.best(trials, sample)
		if err != nil {
			return nil, err
		}
		best, timers = trials[i], slices.Concat(timers, choices[i/len(startups)])
	}
	p.settings = slices.Concat(p.settings, best)
	return &Fit{Set: settingsMap(best), Jobs: len(sample.starts), Unfitted: unfitted.Error.GroupError}, nil
}

// best returns the trial with the least error, after a penalty for each setting.
func (p *resolver) best(trials []trial, sample *sample) (int, error) {
	scores := make([]float64, len(trials))
	err := run.Each(len(trials), false, func(i int) error {
		s, err := p.resolve(trials[i]...)
		if err != nil {
			return err
		}
		seconds, err := sample.errorUnder(p.ctx, s)
		scores[i] = seconds + float64(float64(len(trials[i]))*(settingSeconds+float64(settingShare*seconds)))
		return err
	})
	return slices.Index(scores, slices.Min(scores)), err
}

// timerTrials lists, for each model in use, the values to try for its timers.
// Each list starts with leaving them alone.
func timerTrials(s *scenario.Scenario, sample *sample) [][]trial {
	grid := func(trials []trial, path string, seconds ...sim.Time) []trial {
		for _, t := range slices.Clone(trials) {
			for i := 0; i < len(seconds) && !s.Configured(path); i++ {
				trials = append(trials, append(slices.Clip(t), timeSetting(path, seconds[i]*units.Second)))
			}
		}
		return trials
	}
	all := [][]trial{{nil}}
	if s.Given("lock") && !s.Given("lock.handoff") {
		trials := grid(grid([]trial{nil}, "lock.requeue", 1, 2, 3, 5, 15, 20, 30, 60), "lock.notify", 2, 3, 5, 10)
		if len(s.Trace().Locks) == 0 && !s.Given("lock.requeue") && !s.Given("lock.notify") {
			// The jobs need not have come from Argo at all.
			for _, delay := range sample.plainHandoffs() {
				trials = append(trials, trial{timeSetting("lock.handoff", delay)})
			}
		}
		all = append(all, trials)
	}
	if s.Given("quota") {
		all = append(all, grid([]trial{nil}, "quota.requeue", 0, 2, 3, 5, 10))
	}
	if s.Given("scheduler.slurm") || s.Value("scheduler.backfill") == "slurm" {
		all = append(all, grid([]trial{nil}, "scheduler.uptime", 5, 10, 15, 20, 25, 30, 35, 40, 45, 50, 55))
	}
	return all[min(1, len(all)-1):]
}

// A sample is the first half of a trace, with the jobs that came while it waited.
type sample struct {
	// end is the number of jobs to simulate, and judged marks those that count.
	end    int
	judged []bool
	// until, if not 0, ends a trial once it has had twice the time of the record.
	until sim.Time
	// members lists the first half's jobs, and starts the first of their recorded starts.
	members []int
	starts  []sim.Time
	jobs    []sim.Job
	records []sim.Record
}

func newSample(s *scenario.Scenario) (*sample, error) {
	jobs, err := s.Jobs(0)
	if err != nil {
		return nil, err
	}
	m := &sample{jobs: jobs, records: recordedRecords(jobs), judged: make([]bool, len(jobs))}
	recorded := 0
	for i := range jobs {
		m.judged[i] = hasRecord(&jobs[i]) && jobs[i].Submit >= s.Warmup && (s.Until == 0 || jobs[i].Submit <= s.Until)
		if m.judged[i] {
			recorded++
		}
	}
	if recorded < minFitJobs {
		return nil, fmt.Errorf("--fit needs %d recorded jobs or more to split in two, and there are %d", minFitJobs, recorded)
	}
	m.members = bySubmit(jobs, m.records, m.judged)[:recorded/2]
	m.starts = sortedStarts(jobs, m.records, m.members)[:min(len(m.members), maxFitJobs)]
	last := m.starts[len(m.starts)-1]
	if len(m.starts) < len(m.members) {
		m.until = last + (last - jobs[0].Submit) + units.Minute
	}
	m.end = sort.Search(len(jobs), func(i int) bool { return jobs[i].Submit > last+units.Second })
	if slices.ContainsFunc(jobs[:m.end], func(j sim.Job) bool { return len(j.More().After) > 0 }) {
		m.end = len(jobs) // a job may be after one that came later
	}
	return m, nil
}

// bySubmit lists the counted jobs by submit. Within one second, which is all that
// many exports tell, they go by their start on this side of the comparison.
func bySubmit(jobs []sim.Job, records []sim.Record, counted []bool) []int {
	var order []int
	for i := range records {
		if counted[i] {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(jobs[a].Submit/units.Second, jobs[b].Submit/units.Second),
			cmp.Compare(jobs[a].Submit+records[a].Wait, jobs[b].Submit+records[b].Wait))
	})
	return order
}

func secondHalf(jobs []sim.Job, records []sim.Record, counted []bool) {
	order := bySubmit(jobs, records, counted)
	for _, i := range order[:len(order)/2] {
		counted[i] = false
	}
}

// sortedStarts returns, in order, when some jobs stopped waiting.
func sortedStarts(jobs []sim.Job, records []sim.Record, members []int) []sim.Time {
	starts := make([]sim.Time, len(members))
	for k, i := range members {
		starts[k] = jobs[i].Submit + records[i].Wait
	}
	slices.Sort(starts)
	return starts
}

// errorUnder returns the mean distance in seconds from the k-th recorded start to
// the k-th predicted one, which two jobs that merely swap places do not disturb.
func (m *sample) errorUnder(ctx context.Context, s *scenario.Scenario) (float64, error) {
	jobs := m.jobs[:m.end]
	cfg, err := s.Config(jobs, 0)
	if err != nil {
		return 0, err
	}
	cfg.Until = cmp.Or(m.until, cfg.Until)
	r, err := sim.RunContext(ctx, cfg)
	if err != nil {
		return 0, err
	}
	sum, records := 0.0, predictedRecords(r)
	members := bySubmit(jobs, records, m.judged)
	for k, start := range sortedStarts(jobs, records, members[:min(len(members), len(m.members))])[:len(m.starts)] {
		sum += math.Abs((start - m.starts[k]).Seconds())
	}
	return sum / float64(len(m.starts)), nil
}
