package replay

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// minFitJobs leaves two jobs to each half, and so one gap.
	minFitJobs = 4
	// maxFitJobs bounds the starts that a trial is judged on. Overheads show in far fewer,
	// and later starts mostly add the model's other errors.
	maxFitJobs = 300
	// Each setting must lower the error by this share plus these seconds (the rounding of
	// most exports). A smaller gain may be noise.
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
	// Under a lock, start-up and timers interact, so every pair is tried below. Otherwise start-up is chosen first.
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
		if s.Configured(path) {
			return trials
		}
		for _, t := range slices.Clone(trials) {
			for _, n := range seconds {
				trials = append(trials, append(slices.Clip(t), timeSetting(path, n*units.Second)))
			}
		}
		return trials
	}
	var all [][]trial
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
	if len(all) == 0 {
		return [][]trial{{nil}}
	}
	return all
}
