package infer

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// given is what the user's files say. Inference only fills in what they leave open.
type given struct {
	inputs   *scenario.Inputs
	set      []scenario.Setting
	scenario *scenario.Scenario
	jobs     []sim.Job
	runs     []history.Run
	notes    []string

	// open means that nothing says how much the cluster can run.
	open bool
	// hasScheduler is false under a lock or a quota alone. machinesCanChange is also
	// false where an autoscaler or events already decide the capacity.
	hasScheduler, machinesCanChange bool
	machines                        nodes.Setup
	// nodeSize is the number of GPUs in a node that the jobs suggest, or 0.
	nodeSize int64
	// explained has the cause of each wait that the configuration accounts for, by Index.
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
	g.open = !hasMachines && !s.Given("lock") && !s.Given("quota")
	g.hasScheduler = g.open || hasMachines
	g.machinesCanChange = g.hasScheduler && len(g.machines.Scaled) == 0
	if !g.machinesCanChange {
		g.notes = append(g.notes, "Outages and capacity over time are inferred only for fixed nodes or GPUs. Here the waits in an outage may be called held.")
	}
	if s.Trust != nil {
		g.notes = append(g.notes, "The scenario was itself fitted to a log. If that is this one, the backtest looks better than it should.")
	}
	if g.open {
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

// markExplained replays the configuration as it is. Its limits, quotas, reservations and
// nodes keep jobs waiting beside free GPUs, and such a wait must not be taken for a hold.
func (g *given) markExplained() error {
	r, err := simulate(g.scenario, g.jobs)
	if err != nil {
		return err
	}
	// A count of free GPUs shows these causes by itself, where all jobs may use all GPUs.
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
			run.Explained, g.explained[run.Index] = true, main
		}
	}
	return nil
}

// splits lists the ways in which the runs may be divided among pools.
func (g *given) splits(runs []history.Run) [][]*pool {
	switch {
	case g.open:
		return splitsOf(runs)
	case g.machinesCanChange:
		return [][]*pool{g.ownPools(runs)}
	}
	return [][]*pool{{newPool(runs)}}
}

// ownPools joins the scenario's pools wherever a job could have used either.
func (g *given) ownPools(runs []history.Run) (pools []*pool) {
	state := g.machines.States[0]
	if len(state.Pools) == 0 {
		p := newPool(runs)
		g.setCapacity(p, int64(state.GPUs)*units.OneGPU)
		return []*pool{p}
	}
	group := make([]int, len(state.Pools)) // the first pool that each is joined to
	for i := range group {
		group[i] = i
	}
	first := map[route]int{}
	for i := range runs {
		if _, seen := first[routeOf(&runs[i])]; !seen {
			usable := g.usablePools(runs[i].Job)
			first[routeOf(&runs[i])] = usable[0]
			join(group, usable)
		}
	}
	members := make([][]history.Run, len(group))
	for i := range runs {
		n := group[first[routeOf(&runs[i])]]
		members[n] = append(members[n], runs[i])
	}
	for n, own := range members {
		if len(own) > 0 {
			pools = append(pools, g.joinedPool(own, group, n))
		}
	}
	return pools
}

func join(group, members []int) {
	for _, member := range members {
		from, to := group[member], group[members[0]]
		for i := range group {
			if group[i] == from {
				group[i] = to
			}
		}
	}
}

func (g *given) joinedPool(runs []history.Run, group []int, n int) *pool {
	p := newPool(runs)
	var gpus int64
	for i, own := range g.machines.States[0].Pools {
		if group[i] == n {
			p.names, gpus = append(p.names, own.Name), gpus+gpusOf(&own)
		}
	}
	if len(p.names) == len(group) {
		p.names = nil
	}
	g.setCapacity(p, gpus)
	return p
}

// setCapacity keeps the level of use where the scenario states no GPUs, or changes them in events.
func (g *given) setCapacity(p *pool, gpus int64) {
	if gpus > 0 && len(g.machines.States) == 1 {
		p.capacity = gpus
	}
}

func gpusOf(p *nodes.Config) int64 {
	if p.GPUs != nil {
		return int64(*p.GPUs) * units.OneGPU
	}
	return gpusOfNode(p) * int64(p.Size()-max(p.Drained, p.Failed))
}

func gpusOfNode(p *nodes.Config) int64 {
	each, _ := p.Resources[units.GPU].Amount(units.GPU) // the scenario has checked it
	return each
}

// usablePools returns the pools with GPUs that a job's queue and GPU type allow, or else all.
func (g *given) usablePools(j *sim.Job) []int {
	pools, allowed := g.machines.States[0].Pools, g.scenario.PoolsOfQueue(j.Owner.Queue)
	usable := make([]int, len(pools))
	for i := range usable {
		usable[i] = i
	}
	wanted := strings.Split(strings.ToLower(j.Shape.GPUType), "|")
	for _, rulesOut := range []func(*nodes.Config) bool{
		func(p *nodes.Config) bool { return gpusOf(p) == 0 },
		func(p *nodes.Config) bool { return !slices.Contains(allowed, p.Name) },
		func(p *nodes.Config) bool {
			return !slices.ContainsFunc(strings.Split(strings.ToLower(p.GPUType+"|"+p.Name), "|"), func(t string) bool { return t != "" && slices.Contains(wanted, t) })
		},
	} {
		if left := slices.DeleteFunc(slices.Clone(usable), func(i int) bool { return rulesOut(&pools[i]) }); len(left) > 0 {
			usable = left
		}
	}
	return usable
}

// policies lists the candidates that keep to what was given.
func (g *given) policies() (list []policy) {
	s := g.scenario
	if !g.hasScheduler || s.Given("quota") || s.Given("volcano") {
		return []policy{{}}
	}
	for _, p := range policies(g.runs) {
		if s.Configured("scheduler.order") || s.Configured("scheduler.slurm") {
			p.order = ""
		}
		if s.Configured("scheduler.backfill") {
			p.backfill = ""
		}
		if !slices.Contains(list, p) {
			list = append(list, p)
		}
	}
	return list
}
