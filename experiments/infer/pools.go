package infer

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A pool is some GPUs and the jobs that competed for them.
type pool struct {
	// names lists the scenario's pools that it stands for; none is the whole cluster.
	names []string
	// An inferred pool also has the queues that are bound to it, and its GPU types.
	queues  []string
	gpuType string
	// upTo, if not 0, is the most GPUs of the jobs that are sent to it by their size.
	upTo int64

	runs         []history.Run
	use          *history.Curve
	starts, ends history.Times
	hasLimits    bool

	capacity int64
	// stated holds the user's outages. eras and outages are inferred.
	stated, eras, outages []history.Outage
	// room is the capacity that outages and runs left free.
	room *history.Room
}

func newPool(runs []history.Run) *pool {
	p := &pool{runs: runs, use: history.Use(runs, history.GPUs)}
	p.starts = history.TimesOf(runs, func(r *history.Run) sim.Time { return r.Start })
	p.ends = history.TimesOf(runs, func(r *history.Run) sim.Time { return r.End })
	p.hasLimits = slices.ContainsFunc(runs, func(r history.Run) bool { return r.Job.Limit > 0 })
	p.capacity = history.Ceiling(runs, p.use, history.GPUs)
	return p
}

// name is that of an inferred pool in the scenario.
func (p *pool) name() string {
	if p.names == nil {
		return "gpu"
	}
	return p.names[0]
}

// poolName names a pool after a queue. In a list of outages, "+" stands between pools.
func poolName(queue string) string { return strings.ReplaceAll(queue, "+", "_") }

// size returns the capacity over time that some outages leave.
func (p *pool) size(outages ...[]history.Outage) *history.Curve {
	return history.NewRoom(history.NewCurve(nil), p.capacity, slices.Concat(outages...)).Curve
}

// splitsOf lists the divisions of runs into pools that are worth trying. The first wins a tie.
func splitsOf(runs []history.Run) [][]*pool {
	whole := newPool(runs)
	if apart := byHosts(runs); len(apart) > 1 {
		// Jobs that never met on a node did not compete, so only finer splits are left.
		finer := slices.DeleteFunc(guessedSplits(whole), func(pools []*pool) bool { return len(pools) <= len(apart) })
		return slices.Insert(finer, 0, apart)
	}
	return guessedSplits(whole)
}

func guessedSplits(whole *pool) (splits [][]*pool) {
	runs := whole.runs
	if types := history.GroupBy(runs, typeOf); len(types) > 1 {
		splits = append(splits, byType(whole))
		if !slices.ContainsFunc(runs, func(r history.Run) bool { return typeOf(&r) == "" }) {
			return splits // a job cannot take GPUs of another type
		}
	}
	queues := queuePools(runs)
	for _, pools := range [][]*pool{queues, sharedPools(queues)} {
		// The split is wrong if its pools add up to far more than was ever in use.
		if len(pools) > 1 && 2*totalCapacity(pools) <= 3*whole.capacity {
			splits = append(splits, withTheirTypes(pools))
		}
	}
	return append(append(splits, []*pool{whole}), bySize(whole)...)
}

// typeOf returns the GPU type that a job is known to have had, or "".
func typeOf(r *history.Run) string {
	kind := strings.ToLower(r.Job.Shape.GPUType)
	if kind == "" || strings.Contains(kind, "|") {
		kind = strings.ToLower(r.Job.More().Recorded.Flavor)
	}
	if strings.ContainsAny(kind, "|+") {
		return ""
	}
	return kind
}

// byType makes a pool of each GPU type. Jobs of no known type may run anywhere, so
// their pool gets only the GPUs that the others do not account for.
func byType(whole *pool) (pools []*pool) {
	const unknown = "unknown"
	types := history.GroupBy(whole.runs, func(r *history.Run) string { return cmp.Or(typeOf(r), unknown) })
	for _, name := range slices.Sorted(maps.Keys(types)) {
		p := newPool(types[name])
		p.names = []string{name}
		pools = append(pools, p)
	}
	if i := slices.IndexFunc(pools, func(p *pool) bool { return p.names[0] == unknown }); i >= 0 {
		pools[i].capacity = max(0, pools[i].capacity+whole.capacity-totalCapacity(pools))
	}
	return pools
}

func totalCapacity(pools []*pool) (gpus int64) {
	for _, p := range pools {
		gpus += p.capacity
	}
	return gpus
}

// maxQueues bounds the queues that are tried as pools or as tiers.
const maxQueues = 64

// queuePools returns a pool for each queue, largest first, or nil if that makes no sense.
func queuePools(runs []history.Run) (pools []*pool) {
	queues := history.GroupBy(runs, func(r *history.Run) string { return r.Job.Owner.Queue })
	if len(queues) < 2 || len(queues) > maxQueues || slices.ContainsFunc(runs, func(r history.Run) bool { return r.Job.Owner.Queue == "" }) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(queues)) {
		p := newPool(queues[name])
		p.names, p.queues = []string{poolName(name)}, []string{name}
		pools = append(pools, p)
	}
	slices.SortStableFunc(pools, func(a, b *pool) int { return cmp.Compare(b.capacity, a.capacity) })
	return pools
}

// sharedPools puts a queue in the pool of a larger one if it hardly raises that pool's
// ceiling. It returns nil if no queue does.
func sharedPools(queues []*pool) (pools []*pool) {
	for _, q := range queues {
		if !slices.ContainsFunc(pools, func(p *pool) bool { return p.absorb(q) }) {
			pools = append(pools, new(*q))
		}
	}
	if len(pools) == len(queues) {
		return nil
	}
	return pools
}

func (p *pool) absorb(other *pool) bool {
	runs := slices.Concat(p.runs, other.runs)
	slices.SortFunc(runs, func(a, b history.Run) int { return a.Index - b.Index })
	both := newPool(runs)
	if 4*(both.capacity-p.capacity) >= other.capacity {
		return false
	}
	both.names, both.queues = p.names, slices.Concat(p.queues, other.queues)
	*p = *both
	return true
}

func withTheirTypes(pools []*pool) []*pool {
	for _, p := range pools {
		types := history.GroupBy(p.runs, func(r *history.Run) string { return r.Job.Shape.GPUType })
		p.gpuType = strings.Join(slices.Sorted(maps.Keys(types)), "|")
	}
	return pools
}

// bySize looks for GPUs that were set aside for small jobs, as for debugging, in a log
// without queues. The sign is that the ceilings of small and large jobs add up to the whole's.
func bySize(whole *pool) (splits [][]*pool) {
	runs := whole.runs
	if slices.ContainsFunc(runs, func(r history.Run) bool { return r.Job.Owner.Queue != "" }) {
		return nil
	}
	for most := units.OneGPU; most <= 64*units.OneGPU; most *= 2 {
		parts := history.GroupBy(runs, func(r *history.Run) string {
			if r.GPUs <= most {
				return "small"
			}
			return "large"
		})
		if 20*min(len(parts["small"]), len(parts["large"])) <= len(runs) || !slices.ContainsFunc(parts["small"], func(r history.Run) bool { return r.GPUs == most }) {
			continue
		}
		pools := []*pool{newPool(parts["small"]), newPool(parts["large"])}
		for i, name := range []string{"small", "large"} {
			pools[i].names, pools[i].queues = []string{name}, []string{name}
		}
		pools[0].upTo = most
		if 100*totalCapacity(pools) <= 102*whole.capacity {
			splits = append(splits, withTheirTypes(pools))
		}
	}
	return splits
}
