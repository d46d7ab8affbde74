package quota

import (
	"unsafe"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A placement is where the jobs of one owner, shape and priority wait.
type placement struct {
	owner           *sim.Owner
	shape           *sim.Shape
	given, priority int32
	route           *route
	// These are nil for jobs that are stranded.
	queue *queue
	kind  *kind
	class *class
}

// placements spares most jobs three lookups in maps. It is indexed by addresses,
// which decide only how often it helps.
type placements [1 << placementBits]placement

const placementBits = 11

func (g *Gate) placementOf(t *sim.Task) *placement {
	const golden = 0x9e3779b97f4a7c15
	owner, shape := uint64(uintptr(unsafe.Pointer(t.Owner))), uint64(uintptr(unsafe.Pointer(t.Shape)))
	p := &g.placements[((owner*golden+shape)*golden+uint64(t.Priority))*golden>>(64-placementBits)]
	if p.owner == t.Owner && p.shape == t.Shape && p.given == t.Priority {
		return p
	}
	r := g.route(t)
	*p = placement{owner: t.Owner, shape: t.Shape, given: t.Priority, priority: g.priority(t, r), route: r}
	if r.defect == "" && !stopped(r.local.stop) {
		p.queue = r.local.queue
		p.class = g.classOf(p.queue, t.Shape, p.priority)
		p.kind = p.class.kind
	}
	return p
}
