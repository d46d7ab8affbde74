package validate

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// noisySpread is the probes' spread above which a 10% tolerance is met only by luck.
const noisySpread = 0.15

// A Prediction is the simulated run of exactly the jobs that will be submitted.
type Prediction struct {
	*run.Outcome
	Calibration *Calibration

	set  []scenario.Setting
	jobs []launch.Job
}

// settings returns the calibration as scenario settings, by path.
func (p *Prediction) settings() map[string]string {
	settings := map[string]string{}
	for _, s := range p.set {
		settings[s.Path] = s.Value
	}
	return settings
}

// Write writes the prediction as JSON: its summary, its settings, and each job's times.
func (p *Prediction) Write(w io.Writer) error {
	type job struct {
		ID       string   `json:"id"`
		Duration float64  `json:"duration_s"`
		Start    *float64 `json:"start_s"`
		End      float64  `json:"end_s"`
		Outcome  string   `json:"outcome"`
	}
	jobs := make([]job, len(p.jobs))
	for i, r := range p.First.Records {
		jobs[i] = job{ID: p.jobs[i].ID, Duration: p.jobs[i].Duration.Seconds(), End: r.End.Seconds(), Outcome: r.Outcome.String()}
		if r.Start != units.Never {
			jobs[i].Start = new(r.Start.Seconds())
		}
	}
	return writeJSON(w, map[string]any{"version": metrics.Version, "predicted": p.Summary, "set": p.settings(), "jobs": jobs})
}

// Predict turns each job's duration into an amount of work, and simulates.
func (p *Plan) Predict(c *Calibration) (*Prediction, error) {
	if err := c.suits(&p.options); err != nil {
		return nil, err
	}
	prediction, jobs := &Prediction{Calibration: c}, slices.Clone(p.jobs)
	var warnings []string
	for i := range jobs {
		job, hold := &jobs[i], jobs[i].Details.Hold
		a, busy := c.amountFor(job.Duration - hold)
		if off := busy + hold - job.Duration; len(warnings) == 0 && max(off, -off) > job.Duration/5 {
			warnings = append(warnings, p.misfit(job, busy+hold))
		}
		a.hold, job.Duration = hold, busy+hold
		prediction.jobs = append(prediction.jobs, p.launchable(job, a))
	}
	var err error
	if prediction.set, err = p.calibrated(c); err != nil {
		return nil, err
	}
	if prediction.Outcome, err = p.simulate(jobs, prediction.set...); err != nil {
		return nil, err
	}
	if peak, probed := peakOf(prediction.First), c.Levels[len(c.Levels)-1].Jobs; peak > probed {
		warnings = append(warnings, fmt.Sprintf("%d jobs will run at once, but at most %d probes did; their speed is a guess", peak, probed))
	}
	if c.Spread > noisySpread {
		warnings = append(warnings, fmt.Sprintf("equal probes differed by %.0f%% in time, so expect a rough prediction; try a longer --probe-time, or a quieter moment", 100*c.Spread))
	}
	prediction.Warnings = slices.Concat(prediction.Warnings, c.Notes, warnings)
	return prediction, nil
}

func (p *Plan) misfit(job *sim.Job, takes sim.Time) string {
	reason := "no number of products comes nearer; try a smaller --size"
	if !p.options.takes("repeat") {
		reason = "the command has no {repeat} to set its work with"
	}
	return fmt.Sprintf("job %q will take %s in place of %s, and is predicted so: %s", job.ID, takes.Human(), job.Duration.Human(), reason)
}

// calibrated returns the settings that stand for what the probes measured.
func (p *Plan) calibrated(c *Calibration) ([]scenario.Setting, error) {
	// Part of a probe's wait on an idle queue is in the model already.
	lone, err := p.simulate([]sim.Job{p.probe()})
	if err != nil {
		return nil, err
	}
	container := max(0, c.Launch-lone.First.Records[0].Wait.Seconds())
	process, handoff := c.levelFor(p.peak).Startup, c.Exit

	var points []string
	for _, level := range c.Levels[1:] {
		points = append(points, fmt.Sprintf("%d: %.3f", level.Jobs, level.Throughput))
	}
	// On a cluster, jobs beyond the top level get more GPUs. On one machine they do not.
	if top := c.Levels[len(c.Levels)-1]; p.options.OnCluster() && top.Jobs < p.Jobs {
		points = append(points, fmt.Sprintf("%d: %.3f", p.Jobs, top.Throughput*float64(p.Jobs)/float64(top.Jobs)))
	}
	delay := func(path string, seconds float64) scenario.Setting {
		toMilliseconds := units.FromSeconds(seconds/1000) * 1000
		return scenario.Setting{Path: path, Value: toMilliseconds.String()}
	}
	var settings []scenario.Setting
	if !p.options.OnCluster() && lone.Scenario.Given("lock") {
		settings = append(settings, delay("lock.handoff", handoff))
	} else if !p.options.OnCluster() {
		container += handoff // a pool has no hand-off, but the next job waits for the exit all the same
	}
	return append(settings, delay("startup.container", container), delay("startup.process", process),
		scenario.Setting{Path: "sharing", Value: "{cards: 1, throughput: {" + strings.Join(points, ", ") + "}}"}), nil
}
