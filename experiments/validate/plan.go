// Package validate checks a prediction against real jobs, on this machine or through
// Slurm, Kueue or Argo.
//
// The steps are [NewPlan], [Plan.Calibrate] on probe jobs, [Plan.Predict], [Plan.Run]
// and [Compare], in that order: the prediction is made before any of the scenario's
// own jobs has run.
package validate

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// maxJobs bounds the jobs of a scenario, since each is real.
	maxJobs = 1000
	// maxProcesses bounds the jobs that this machine runs at once.
	maxProcesses = 128
)

// A Plan is a scenario cut down to what one kind of queue can run for real.
type Plan struct {
	// Name is in the name of every job, and differs from that of any other plan.
	Name string
	// Jobs is the number of jobs, without the probes.
	Jobs int
	// Warnings names what was left out.
	Warnings []string

	options  Options
	inputs   *scenario.Inputs
	settings []scenario.Setting
	jobs     []sim.Job
	// peak is the most jobs that are expected to run at once.
	peak     int
	launcher launch.Launcher
	// named counts the jobs and probes that have been given a name.
	named int
}

// NewPlan works out what to run. It starts no job and touches no cluster.
func NewPlan(inputs *scenario.Inputs, settings []scenario.Setting, o Options) (*Plan, error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	s, err := inputs.Resolve(settings...)
	if err != nil {
		return nil, err
	}
	p := &Plan{Name: "gpuqsim-" + strings.ToLower(rand.Text()[:10]), options: o, inputs: inputs, settings: slices.Clone(settings)}
	if err := p.takeJobs(s); err != nil {
		return nil, err
	}
	if err := p.takeSections(s); err != nil {
		return nil, err
	}
	// Local jobs are sure to share, and so to overlap more than they would alone.
	sharing := "null"
	if !o.OnCluster() {
		sharing = "{cards: 1}"
	}
	rough, err := p.simulate(p.jobs, scenario.Setting{Path: "sharing", Value: sharing})
	if err != nil {
		return nil, err
	}
	for i, r := range rough.First.Records {
		if !r.Outcome.Ended() || r.Outcome == sim.Rejected {
			return nil, fmt.Errorf("job %q would never start, so there is no end to wait for; gpuqsim run tells why", p.jobs[i].ID)
		}
	}
	p.peak = peakOf(rough.First)
	if p.peak > maxProcesses && !o.OnCluster() {
		return nil, fmt.Errorf("%d jobs would run at once, and the limit on one machine is %d; lower lock.limit", p.peak, maxProcesses)
	}
	p.launcher = p.newLauncher(rough.Scenario)
	return p, nil
}

func (p *Plan) warn(format string, args ...any) {
	if w := fmt.Sprintf(format, args...); !slices.Contains(p.Warnings, w) {
		p.Warnings = append(p.Warnings, w)
	}
}

var oneGPU = &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: units.OneGPU}}}}

// takeJobs copies the first replication's jobs, from second 0, with only what a real job can be told.
func (p *Plan) takeJobs(s *scenario.Scenario) error {
	jobs, err := s.Jobs(0)
	if s.Until > 0 {
		jobs = slices.DeleteFunc(slices.Clone(jobs), func(j sim.Job) bool { return j.Submit > s.Until })
	}
	switch {
	case err != nil:
		return err
	case len(jobs) == 0:
		return errors.New("there are no jobs to run; add a trace or workload.generate")
	case len(jobs) > maxJobs:
		return fmt.Errorf("the scenario has %d jobs, and validate runs at most %d for real; take a part with workload.from and workload.to", len(jobs), maxJobs)
	}
	for _, j := range jobs {
		was := j.More()
		for _, column := range []struct {
			name string
			used bool
		}{
			{"fails", j.Fails > 0}, {"after", len(was.After) > 0 || was.Eligible > j.Submit}, {"locks", len(was.Locks) > 0},
			{"hold", was.Hold > 0 && !p.options.takes("hold")}, {"further pod sets", len(j.Shape.Others) > 0},
		} {
			if column.used {
				p.warn("real jobs cannot be given their %s; the run and the prediction go without", column.name)
			}
		}
		j.Submit, j.Fails, j.Details = j.Submit-jobs[0].Submit, 0, &sim.Details{Source: was.Source}
		if was.Cancel.Known {
			j.Details.Cancel = sim.At(max(j.Submit, was.Cancel.At-jobs[0].Submit))
		}
		if p.options.takes("hold") {
			j.Details.Hold = min(was.Hold, j.Duration)
		}
		if err := p.adaptRequest(&j, s); err != nil {
			return err
		}
		p.jobs = append(p.jobs, j)
	}
	p.Jobs = len(p.jobs)
	if p.options.Via == viaSlurm {
		p.adaptPriorities(s)
	}
	return nil
}

// takeSections drops the settings that the queue has nothing like.
func (p *Plan) takeSections(s *scenario.Scenario) error {
	dropped := []string{"warmup", "events", "services", "windows", "retry", "lock.named", "lock.parallelism"}
	var needs []string
	var advice string
	switch p.options.Via {
	case viaLocal:
		needs, advice = []string{"lock", "gpus"}, "give --set lock.limit=N or --gpus N"
		dropped = append(dropped, "quota", "scheduler", "nodes", "preemption")
		if s.Given("lock") {
			dropped = append(dropped, "gpus")
		}
	case viaSlurm:
		needs, advice = []string{"gpus", "nodes"}, "add the cluster's slurm.conf, or give --gpus N"
		dropped = append(dropped, "lock", "quota")
	case viaKueue:
		needs, advice = []string{"quota", "gpus"}, "add the output of kubectl get clusterqueues,localqueues,resourceflavors -o yaml, or give --gpus N"
		dropped = append(dropped, "lock")
	case viaArgo:
		needs, advice = []string{"lock"}, "give --set lock.limit=N"
		dropped = append(dropped, "lock.handoff")
	}
	if !slices.ContainsFunc(needs, s.Given) {
		return fmt.Errorf("to predict --via %s, the scenario needs %s; %s", p.options.Via, strings.Join(needs, " or "), advice)
	}
	dropped = slices.DeleteFunc(dropped, func(path string) bool { return !s.Given(path) })
	if len(dropped) > 0 {
		p.warn("--via %s does not reproduce %s; the prediction goes without", p.options.Via, strings.Join(dropped, ", "))
	}
	// The jobs are drawn already, and calibration measures start-up and sharing.
	for _, path := range append(dropped, "until", "startup", "sharing") {
		p.settings = append(p.settings, scenario.Setting{Path: path, Value: "null"})
	}
	p.settings = append(p.settings, scenario.Setting{Path: "replications", Value: "1"})
	if p.options.Via == viaLocal && s.Given("lock") {
		p.settings = append(p.settings, scenario.Setting{Path: "lock.handoff", Value: "0s"})
	}
	return nil
}

func (p *Plan) simulate(jobs []sim.Job, more ...scenario.Setting) (*run.Outcome, error) {
	s, err := p.inputs.Resolve(slices.Concat(p.settings, more)...)
	if err != nil {
		return nil, err
	}
	return run.Scenario(s, run.Options{Log: true, Jobs: func(int) ([]sim.Job, error) { return jobs, nil }})
}

// peakOf returns the most jobs that ran at once.
func peakOf(r *sim.Result) (peak int) {
	running := map[int32]bool{}
	for _, e := range r.Events {
		switch e.Kind {
		case sim.EventStart:
			running[e.Job] = true
			peak = max(peak, len(running))
		case sim.EventEvict, sim.EventFail, sim.EventEnd:
			delete(running, e.Job)
		case sim.EventSubmit, sim.EventGrant, sim.EventCancel:
		}
	}
	return peak
}
