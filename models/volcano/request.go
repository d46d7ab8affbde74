package volcano

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A request is what the jobs of one shape ask for.
type request struct {
	sets     []podSet
	podCount int
	// total is the PodGroup's minResources.
	total vector
	// lane holds the demand of all the pods.
	lane *backlog.Lane
	// family is shared with the requests that differ only in size: a pod's CPU and memory.
	family *family
	size   backlog.Size
}

// A podSet is one task of a Volcano Job.
type podSet struct {
	pods int
	// r is one pod's request, and need the same in the fleet's terms.
	r    vector
	need *fleet.Need
}

// A family is the requests that differ only in how much CPU and memory they ask for.
type family struct {
	// floor is their demand without CPU and memory, and total the same as a vector.
	floor *fleet.Demand
	total vector
	// pod is the demand of one pod of the floor, or nil if there are several sets.
	pod *fleet.Demand
	// leastPod is a lower bound of what any pod of the family asks for.
	leastPod vector
	// filter avoids the nodes that access bars in the cycle filteredIn.
	access     fleet.Access
	filter     fleet.Filter
	filteredIn uint64
}

type requestKey struct {
	shape  *sim.Shape
	flavor string
	access fleet.Access
}

type familyKey struct {
	floor   *fleet.Demand
	access  fleet.Access
	amounts string
}

// requests remembers the request of each shape.
type requests struct {
	backlog   *backlog.Backlog
	resources resources
	byShape   map[requestKey]*request
	families  map[familyKey]*family
}

func (rs *requests) of(t *sim.Task, access fleet.Access) *request {
	key := requestKey{t.Shape, t.Flavor(), access}
	if rs.byShape[key] == nil {
		rs.byShape[key] = rs.make(t.Shape, t.Flavor(), access)
	}
	return rs.byShape[key]
}

func (rs *requests) make(shape *sim.Shape, flavor string, access fleet.Access) *request {
	demand := func(shape *sim.Shape) *fleet.Demand {
		return rs.backlog.Cluster.Demand(fleet.Request{Shape: shape, Flavor: flavor})
	}
	shape = rs.asPods(shape)
	onePod := func(set sim.PodSet) *fleet.Demand {
		set.Pods = 1
		return demand(&sim.Shape{PodSet: set})
	}
	r := &request{total: rs.resources.zero(), lane: &backlog.Lane{}}
	r.lane.Class = rs.backlog.Class(demand(shape))
	for _, set := range shape.Sets() {
		r.sets = append(r.sets, podSet{pods: set.Pods, r: rs.resources.ofPod(&set), need: &onePod(set).Needs[0]})
		r.total.add(r.sets[len(r.sets)-1].r, float64(set.Pods))
		r.podCount += set.Pods
	}
	if len(r.sets) > 1 {
		r.family = &family{floor: r.lane.Class.Demand, total: r.total, access: access}
		return r
	}
	r.size.Amounts = [2]int64{shape.Amount(units.CPU), shape.Amount(units.Memory)}
	floor, total := shape.PodSet, slices.Clone(r.total)
	floor.Requests = slices.DeleteFunc(slices.Clone(floor.Requests), func(r sim.Request) bool { return r.Resource == units.CPU || r.Resource == units.Memory })
	total[atCPU], total[atMemory] = 0, 0
	f := &family{floor: demand(&sim.Shape{PodSet: floor}), total: total, pod: onePod(floor), access: access}
	f.leastPod = slices.Clone(r.sets[0].r)
	f.leastPod[atCPU], f.leastPod[atMemory] = min(1, f.leastPod[atCPU]), min(1, f.leastPod[atMemory])
	// A queue's limit ignores a resource that a job does not ask for, so none is not like a little.
	key := familyKey{f.floor, access, fmt.Sprint(total, r.total[atCPU] > 0, r.total[atMemory] > 0)}
	if rs.families[key] == nil {
		rs.families[key] = f
	}
	r.family = rs.families[key]
	return r
}

// asPods leaves out what only Slurm knows. Undivided pools each take a job whole, so it becomes one pod.
func (rs *requests) asPods(shape *sim.Shape) *sim.Shape {
	sets := shape.Sets()
	for i := range sets {
		sets[i].Exclusive = false
	}
	if c := rs.backlog.Cluster; c.Undivided() && len(c.Pools()) > 1 {
		whole := sets[0]
		whole.Pods, whole.Requests = 1, nil
		for _, name := range slices.Sorted(slices.Values(rs.resources[atGPU:])) {
			if total := shape.Total(name); total > 0 {
				whole.Requests = append(whole.Requests, sim.Request{Resource: name, Amount: total})
			}
		}
		return &sim.Shape{PodSet: whole}
	}
	return &sim.Shape{PodSet: sets[0], Others: sets[1:]}
}
