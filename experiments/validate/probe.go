package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/matmul"
	"github.com/gpuqsim/gpuqsim/experiments/validate/internal/launch"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	localProbeTime, clusterProbeTime = 20 * units.Second, 90 * units.Second
	// localLevels are always probed, so that one calibration serves several limits.
	localLevels = 4
	// One probe works for this part of the time that calibration may take.
	probesPerBudget = 25
)

// A prober calibrates. It can only run probes, and so never sees the scenario's own jobs.
type prober struct {
	options *Options
	// together runs so many probes at once, and returns their measurements if all succeed.
	together func(ctx context.Context, a amount, jobs int) ([]measurement, error)
	// levels lists the numbers of jobs to try at once, after one alone.
	levels []int
	// needed is the most jobs that the scenario runs at once.
	needed int
	budget time.Duration
	notes  []string
}

// levelsUpTo doubles from 2, and ends with most.
func levelsUpTo(most int) (levels []int) {
	for jobs := 2; jobs/2 < most; jobs *= 2 {
		levels = append(levels, min(jobs, most))
	}
	return levels
}

func (p *prober) calibrate(ctx context.Context) (*Calibration, error) {
	began := time.Now()
	a, least, err := p.size(ctx)
	if err != nil {
		return nil, err
	}
	if least.report.Note != "" {
		p.notes = append(p.notes, "the jobs "+least.report.Note)
	}
	batches, err := p.probeLevels(ctx, a, began.Add(p.budget))
	if err != nil {
		return nil, err
	}

	lone := slices.Concat(batches[1]...)
	c := &Calibration{
		Version: calibrationVersion, Via: p.options.Via, Job: p.options.jobName(),
		Backend: a.backend, Device: least.report.Device, Size: a.size, Reports: least.reported,
		Probes: len(lone), Notes: p.notes,
	}
	work := c.fitLone(lone, a.repeat, least.seconds(), p.options.takes("repeat"))
	for _, jobs := range p.levels {
		c.Probes += jobs * len(batches[jobs])
		if level, seen := fitLevel(c.Levels, batches[jobs], work); seen {
			c.Levels = append(c.Levels, level)
		}
	}
	if err := c.check(); err != nil {
		return nil, fmt.Errorf("the probes' times make no sense (%w); check the clocks of the nodes", err)
	}
	return c, nil
}

// probeLevels returns the batches of each level. The levels take turns, so that a drift in the
// machine's speed hits all alike. Lone probes, on which every duration rests, come between each two.
func (p *prober) probeLevels(ctx context.Context, a amount, until time.Time) (map[int][][]measurement, error) {
	batches := map[int][][]measurement{}
	for i := 0; i < max(1, 2*len(p.levels)) || time.Now().Before(until); i++ {
		jobs, level := 1, 0
		if i%2 == 1 && len(p.levels) > 0 {
			level = i / 2 % len(p.levels)
			jobs = p.levels[level]
		}
		batch, err := p.together(ctx, a, jobs)
		switch {
		case err == nil:
			batches[jobs] = append(batches[jobs], batch)
		case jobs == 1 || ctx.Err() != nil:
			return nil, err
		case jobs <= p.needed:
			return nil, fmt.Errorf("the scenario runs %d jobs at once, and %d probes cannot run together: %w", p.needed, jobs, err)
		default:
			// A card in exclusive-process mode, or one short of memory, still serves this scenario.
			p.levels = p.levels[:level]
			p.notes = append(p.notes, fmt.Sprintf("%d probes could not run together, so the calibration is for fewer: %v", jobs, err))
		}
	}
	return batches, nil
}

// size finds the back end, and an amount of work that suits a probe. least is a probe of one product.
func (p *prober) size(ctx context.Context) (a amount, least measurement, err error) {
	alone := func() (measurement, error) {
		batch, err := p.together(ctx, a, 1)
		if err != nil {
			return measurement{}, err
		}
		return batch[0], nil
	}
	a = p.options.firstAmount()
	least, err = alone()
	if took := least.report.Backend; a.backend == matmul.Auto && (took == matmul.CPU || took == matmul.CUDA) {
		a.backend = took
		if took == matmul.CUDA && p.options.Size == 0 {
			a.size = cudaSize
			least, err = alone()
		}
	}
	if err != nil || !p.options.takes("repeat") {
		return a, least, err
	}
	target := p.budget.Seconds() / probesPerBudget
	for last := least; ; {
		// Small steps keep a fixed cost, or a clock of whole seconds, from making a probe far too long.
		const mostGrowth = 32
		growth := min(target/max(last.seconds(), 1e-9), mostGrowth)
		if float64(a.repeat)*growth > matmul.MaxRepeat {
			return a, least, errors.New("the job takes no longer with a larger {repeat}; make its work grow with it, or leave {repeat} out")
		}
		// Two products are the least that tell their time from the fixed cost.
		a.repeat = max(2, int(float64(a.repeat)*growth))
		if growth < 2 {
			return a, least, nil
		}
		if last, err = alone(); err != nil {
			return a, least, err
		}
	}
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
	return (&prober{options: &p.options, together: together, levels: levelsUpTo(p.ProbesAtOnce()), needed: p.peak, budget: budget}).calibrate(ctx)
}
