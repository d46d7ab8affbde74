package replay

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Options says how to replay.
type Options struct {
	// Settings override the files.
	Settings []scenario.Setting
	// Fit estimates the overheads that were not given.
	Fit bool
	// Log keeps the first replication's events.
	Log bool
}

// Run replays the recorded jobs of the inputs. It also returns the scenario with
// all that was inferred and fitted.
func Run(in *scenario.Inputs, opts Options) (*Comparison, *scenario.Scenario, error) {
	s, err := in.Resolve(opts.Settings...)
	if err != nil {
		return nil, nil, err
	}
	if w := s.Workload(); w.Reshapes() {
		return nil, nil, errors.New("workload.load, repeat and resample make jobs that were never recorded; leave them out, or use gpuqsim run")
	}
	if !slices.ContainsFunc(s.Trace().Jobs, func(j sim.Job) bool { return hasRecord(&j) }) {
		return nil, nil, errNothingRecorded
	}
	inferred, notes := inferCluster(s)
	p := &player{in, slices.Concat(opts.Settings, inferred)}
	var fit *Fit
	narrow := everyJob
	if opts.Fit {
		if fit, err = p.fit(); err != nil {
			return nil, nil, err
		}
		narrow = secondHalf
	}
	if s, err = p.resolve(); err != nil {
		return nil, nil, err
	}
	c, err := compare(asRecorded(s), run.Options{Log: opts.Log}, narrow)
	if err != nil {
		return nil, nil, err
	}
	c.Inferred, c.Fit, c.Notes = settingsMap(inferred), fit, slices.Concat(notes, caveats(s, c))
	return c, s, nil
}

// A player resolves the inputs under the settings that have been gathered so far.
type player struct {
	inputs   *scenario.Inputs
	settings []scenario.Setting
}

func (p *player) resolve(more ...scenario.Setting) (*scenario.Scenario, error) {
	return p.inputs.Resolve(slices.Concat(p.settings, more)...)
}

func settingsMap(settings []scenario.Setting) map[string]string {
	m := map[string]string{}
	for _, s := range settings {
		m[s.Path] = s.Value
	}
	return m
}

// asRecorded gives s the load that the cluster really had: the jobs that were
// still running count too, and start-up is not spent twice.
func asRecorded(s *scenario.Scenario) *scenario.Scenario {
	trace := *s.Trace()
	running := stillRunning(s)
	container, process := meanDelay(s, "startup.container"), meanDelay(s, "startup.process")
	if len(running) == 0 && container+process == 0 {
		return s
	}
	trace.Jobs = slices.Concat(running, trace.Jobs)
	sim.SortJobs(trace.Jobs)
	for i := range trace.Jobs {
		j := &trace.Jobs[i]
		if from, hides := hiddenStartup(j); hides && j.Duration > 0 {
			if j.Duration -= process; from == sim.CauseContainer {
				j.Duration -= container
			}
			j.Duration = max(j.Duration, 0)
		}
	}
	return s.WithJobs(&trace, s.Workload())
}

func meanDelay(s *scenario.Scenario, path string) sim.Time {
	d, _ := units.ParseDelay(s.Value(path)) // an absent one is no delay
	return d.Mean()
}

// stillRunning returns the jobs that were running at the export, as if they ended then.
func stillRunning(s *scenario.Scenario) []sim.Job {
	var jobs []sim.Job
	for _, j := range s.Trace().Unfinished {
		if h := j.More().Recorded; h.Outcome == sim.Running && h.Start.Known {
			details := *j.Details
			details.After = nil
			j.Submit, j.Duration, j.Details = max(j.Submit, 0), max(0, s.Trace().Latest-max(h.Start.At, 0)), &details
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// caveats says what the comparison leaves out, and what in the record may explain an error.
func caveats(s *scenario.Scenario, c *Comparison) (notes []string) {
	jobs := c.Outcome.First.Jobs
	unrecorded, cancelled, repeated, joined := 0, 0, 0, 0
	for i := range jobs {
		switch d := jobs[i].More(); {
		case !hasRecord(&jobs[i]):
			unrecorded++
		case d.Recorded.Outcome == sim.Cancelled && s.Given("lock") && (!d.Cancel.Known || len(s.Trace().Locks) > 0):
			cancelled++
		}
		if r := &c.Outcome.First.Records[i]; r.FirstStart != r.Start {
			repeated++
		} else if h := &jobs[i].More().Recorded; h.Preemptions == 0 && h.Start.Known && firstStart(h).At < h.Start.At && r.Attempts == 1 {
			joined++
		}
	}
	note := func(count int, text string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf(text, jobCount(count)))
		}
	}
	for _, f := range c.Predicted.Findings {
		if f.Kind == "never_fits" || f.Kind == "preemption_loop" {
			notes = append(notes, f.Message)
		}
	}
	note(unrecorded, "Simulated but not compared, for want of a recorded end: %s.")
	note(len(s.Trace().Unfinished)-len(stillRunning(s)), "Left out, as still waiting at the export: %s. If one blocked others, the waits come out too short.")
	note(cancelled, "Cancelled at a time that the export does not give: %s. The lock may pass on at another time than it did.")
	note(repeated, "Started more than once: %s. On both sides their waits run to the last start.")
	note(joined, "Requeued for a reason that the export does not give: %s. The model runs the attempts end to end, without the pause between them.")
	return append(notes, mismatches(s, c)...)
}

// mismatches tells of what was recorded but could not happen under the configuration.
func mismatches(s *scenario.Scenario, c *Comparison) (notes []string) {
	if limit, err := strconv.Atoi(s.Value("lock.limit")); err == nil && c.PeakRunning.Recorded > limit && !s.Given("events") {
		notes = append(notes, fmt.Sprintf("%d jobs ran at once, but lock.limit is %d. If the limit changed meanwhile, give the change under events.", c.PeakRunning.Recorded, limit))
	}
	if s.Given("gpus") && !s.Given("scheduler.backfill") && !s.Given("quota") {
		predicted := overtakers(c.Jobs, func(p *Pair) sim.Time { return p.Predicted.Start })
		if recorded := overtakers(c.Jobs, func(p *Pair) sim.Time { return p.Recorded.Start }); recorded > 2*predicted {
			notes = append(notes, fmt.Sprintf("In the record, %s started ahead of an earlier one. Try --set scheduler.backfill=easy.", jobCount(recorded)))
		}
	}
	return notes
}

func jobCount(n int) string {
	if n == 1 {
		return "1 job"
	}
	return units.HumanNumber(float64(n)) + " jobs"
}
