package infer

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
)

// given is what the user's files say. Inference only fills in what they leave open.
type given struct {
	inputs   *scenario.Inputs
	set      []scenario.Setting
	scenario *scenario.Scenario
	jobs     []sim.Job
	runs     []history.Run
	notes    []string

	// sizeUnknown means that no file says how much the cluster can run.
	sizeUnknown bool
	// hasScheduler is false under a lock or a quota alone. machinesCanChange is also
	// false where an autoscaler or events already decide the capacity.
	hasScheduler, machinesCanChange bool
	machines                        nodes.Setup
	// nodeSize is the number of GPUs in a node that the jobs suggest, or 0.
	nodeSize int64
	// explained holds, by Run.Index, the cause of each wait that the configuration accounts for.
	explained map[int]sim.Cause

	progress func(int)
	done     int
}

func newGiven(in *scenario.Inputs, opts Options) (*given, error) {
	g := &given{inputs: in, set: opts.Settings, progress: opts.Progress}
	s, err := in.Resolve(opts.Settings...)
	if err != nil {
		return nil, err
	}
	if g.jobs, err = replay.Jobs(s); err != nil {
		return nil, err
	}
	if limit, note := replay.SemaphoreLimit(s); limit != nil {
		g.set, g.notes = slices.Concat(g.set, limit), note
		if s, err = in.Resolve(g.set...); err != nil {
			return nil, err
		}
	}
	g.scenario, g.runs = s, history.Runs(g.jobs)
	if g.machines, err = s.Machines(); err != nil {
		return nil, err
	}
	hasMachines := s.Given("nodes") || s.Configured("gpus")
	g.sizeUnknown = !hasMachines && !s.Given("lock") && !s.Given("quota")
	g.hasScheduler = g.sizeUnknown || hasMachines
	g.machinesCanChange = g.hasScheduler && len(g.machines.Scaled) == 0
	if !g.machinesCanChange {
		g.notes = append(g.notes, "Outages and capacity over time are inferred only for fixed nodes or GPUs. Here the waits in an outage may be called held.")
	}
	if s.Trust != nil {
		g.notes = append(g.notes, "The scenario was itself fitted to a log. If that is this one, the backtest looks better than it should.")
	}
	if g.sizeUnknown {
		g.nodeSize = nodeSizeOf(g.runs)
		return g, g.readCalendar()
	}
	return g, g.markExplained()
}

func (g *given) step() { g.reach(g.done + 1) }

func (g *given) reach(done int) {
	g.done = done
	if g.progress != nil {
		g.progress(done)
	}
}

// markExplained replays the given configuration. Its limits, quotas, reservations and nodes
// keep jobs waiting beside free GPUs, and such waits must not be taken for holds.
func (g *given) markExplained() error {
	r, err := simulate(g.scenario, g.jobs)
	if err != nil {
		return err
	}
	// These causes need no marking: counting free GPUs finds them, if any job may use any GPU.
	visible := []sim.Cause{sim.CauseDependency, sim.CauseOrder, sim.CauseDispatch}
	if g.hasScheduler && len(g.machines.States[0].Pools) <= 1 && len(g.machines.States) == 1 {
		visible = append(visible, sim.CauseCapacity)
	}
	g.explained = map[int]sim.Cause{}
	for i := range g.runs {
		run := &g.runs[i]
		var total, longest sim.Time
		var main sim.Cause
		for _, share := range r.Waits(run.Index) {
			if slices.Contains(visible, share.Cause) {
				continue
			}
			total += share.Time
			if share.Time > longest {
				longest, main = share.Time, share.Cause
			}
		}
		if total > 0 && 3*total >= run.Start-run.Ready {
			run.Explained = true
			g.explained[run.Index] = main
		}
	}
	return nil
}

// splits lists the ways in which the runs may be divided among pools.
func (g *given) splits(runs []history.Run) [][]*pool {
	switch {
	case g.sizeUnknown:
		return splitsOf(runs)
	case g.machinesCanChange:
		return [][]*pool{g.ownPools(runs)}
	}
	return [][]*pool{{newPool(runs)}}
}
