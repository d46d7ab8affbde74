package validate

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// patience is added to the time that a batch should take before it is given up.
const patience = 10 * time.Minute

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

// withPatience times out a batch that takes far too long, unless the caller has set a deadline.
func withPatience(ctx context.Context, expected time.Duration, what string) (context.Context, context.CancelFunc) {
	if _, set := ctx.Deadline(); set {
		return context.WithCancel(ctx)
	}
	wait := (min(expected, 365*24*time.Hour)*3 + patience).Round(time.Second)
	return context.WithTimeoutCause(ctx, wait, fmt.Errorf("%s has not ended after %s; give a --timeout to wait longer", what, wait))
}

func (p *Plan) newLauncher(s *scenario.Scenario) launch.Launcher {
	o := &p.options
	limit, err := strconv.Atoi(s.Value("lock.limit"))
	if err != nil {
		limit = maxJobs // "none"
	}
	kubectl := &launch.Kubectl{Run: p.Name, Context: o.Context, Namespace: o.Namespace, Image: o.Image, Queue: o.Queue}
	switch o.Via {
	case viaSlurm:
		return &launch.Slurm{Run: p.Name, Partition: o.Queue, Priorities: p.priorities(), Extra: o.SbatchArgs}
	case viaKueue:
		return kubectl
	case viaArgo:
		kubectl.Argo = &launch.Argo{
			Limit: limit, WorkflowLevel: s.Value("lock.level") == "workflow", Cancel: s.Value("lock.cancel"),
			ServiceAccount: o.ServiceAccount, UnderKueue: s.Given("quota") || o.Queue != "",
		}
		kubectl.Argo.ConfigMap, kubectl.Argo.Key, _ = strings.Cut(o.Semaphore, "/")
		return kubectl
	}
	if gpus, err := strconv.ParseInt(s.Value("gpus"), 10, 64); err == nil {
		return &launch.Local{Slots: gpus * units.OneGPU, ByGPU: true}
	}
	return &launch.Local{Slots: int64(limit)}
}
