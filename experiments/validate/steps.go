package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	localProbeTime, clusterProbeTime = 20 * units.Second, 90 * units.Second
	// localLevels are always probed, so that one calibration serves several limits.
	localLevels = 4
	// patience is added to the time that a batch should take before it is given up.
	patience = 10 * time.Minute
)

// launchable gives a job its name and its command.
func (p *Plan) launchable(job *sim.Job, a amount) launch.Job {
	p.named++
	return launch.Job{Job: job, Name: fmt.Sprintf("%s-%05d", p.Name, p.named), Command: p.options.command(a)}
}

// uncalibrated returns the jobs with the least work.
func (p *Plan) uncalibrated() []launch.Job {
	jobs := make([]launch.Job, len(p.jobs))
	for i := range p.jobs {
		a := p.options.firstAmount()
		a.hold = p.jobs[i].Details.Hold
		jobs[i] = p.launchable(&p.jobs[i], a)
	}
	return jobs
}

// Script returns what would be submitted. Without a prediction, each job has one product.
func (p *Plan) Script(prediction *Prediction) (string, error) {
	if prediction == nil {
		return p.launcher.Script(p.uncalibrated())
	}
	return p.launcher.Script(prediction.jobs)
}

// Survey names the place where the jobs would run, and changes nothing there.
func (p *Plan) Survey() (place string, warnings []string, err error) {
	site, err := p.launcher.Survey(p.uncalibrated())
	if site.Others > 0 {
		site.Warnings = append(site.Warnings, fmt.Sprintf("the queue is not idle: the prediction knows nothing of its other jobs (%d now)", site.Others))
	}
	return site.Name, site.Warnings, err
}

// ProbeTime is about how long Calibrate takes.
func (p *Plan) ProbeTime() sim.Time {
	if p.options.OnCluster() {
		return cmp.Or(p.options.ProbeTime, clusterProbeTime)
	}
	return cmp.Or(p.options.ProbeTime, localProbeTime)
}

// ProbesAtOnce is the most probes that Calibrate submits together.
func (p *Plan) ProbesAtOnce() int {
	if p.options.OnCluster() {
		return max(1, p.peak)
	}
	return max(localLevels, p.peak)
}

// probe returns a job that asks for what the smallest one does.
func (p *Plan) probe() sim.Job {
	size := func(j sim.Job) int64 { return cmp.Or(j.Shape.GPUs(), units.MaxAmount) }
	like := slices.MinFunc(p.jobs, func(a, b sim.Job) int { return cmp.Compare(size(a), size(b)) })
	probe := sim.Job{ID: "probe", Duration: units.Second, Priority: like.Priority, Shape: like.Shape, Owner: like.Owner}
	if like.Limit > 0 {
		probe.Limit = max(like.Limit, p.ProbeTime()) // a partition may insist on one
	}
	return probe
}

// Calibrate runs probe jobs, alone and together. A cluster's probes obey its limits.
func (p *Plan) Calibrate(ctx context.Context) (*Calibration, error) {
	launcher, probe, budget := p.launcher, p.probe(), launch.Duration(p.ProbeTime())
	if !p.options.OnCluster() {
		launcher = &launch.Local{Slots: maxProcesses}
	}
	together := func(ctx context.Context, a amount, count int) ([]measurement, error) {
		jobs := make([]launch.Job, count)
		for i := range jobs {
			jobs[i] = p.launchable(&probe, a)
		}
		ctx, cancel := withPatience(ctx, budget, "a probe")
		defer cancel()
		batch, err := launch.Run(ctx, launcher, jobs)
		if err != nil {
			return nil, err
		}
		probes := make([]measurement, count)
		for i, seen := range batch.Seen {
			probes[i] = measure(seen, false)
			switch m := &probes[i]; {
			case m.Outcome != sim.Succeeded:
				return nil, m.failure("a probe")
			case m.start.IsZero() || m.end.IsZero() || !m.reported && p.options.JobCommand == "":
				return nil, fmt.Errorf("a probe's times cannot be read: %w", m.failure("it"))
			}
		}
		return probes, nil
	}
	return (&prober{options: &p.options, together: together, levels: levelsUpTo(p.ProbesAtOnce()), budget: budget}).calibrate(ctx)
}

// withPatience gives up on a batch that takes far too long, unless the caller has a deadline of its own.
func withPatience(ctx context.Context, expected time.Duration, what string) (context.Context, context.CancelFunc) {
	if _, set := ctx.Deadline(); set {
		return context.WithCancel(ctx)
	}
	wait := (min(expected, 365*24*time.Hour)*3 + patience).Round(time.Second)
	return context.WithTimeoutCause(ctx, wait, fmt.Errorf("%s has not ended after %s; give a --timeout to wait longer", what, wait))
}
