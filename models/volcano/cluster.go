package volcano

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A cluster is the state that a cycle reads and the plugins judge by.
type cluster struct {
	port      *sim.Port
	fleet     *fleet.Cluster
	resources resources
	// places gives the place in a vector of each of the fleet's resources.
	places []int
	queues *queues
	chance chance

	// total is the nodes' allocatable. totalVersion changes with it, and is 0 before the first cycle.
	total        vector
	totalVersion uint64
	// used is what pods hold, leaving ones included. inqueue is the total of the
	// Inqueue jobs, and justBound that of those that the last cycle bound.
	used, inqueue, justBound vector
	// none is all zero.
	none vector
	// voted lists the jobs that their queues count as Inqueue for this cycle.
	voted []*job

	// nodes is by ID, and nil for one that has not been looked at.
	nodes []*node
	// vacating holds the nodes that have leaving pods, and leavingGPUs counts what those hold.
	vacating    fleet.Set
	leavingGPUs int64
}

// A node adds Volcano's books to one of the fleet's, which knows what is idle.
type node struct {
	*fleet.Node
	allocatable vector
	// pods lists the running and the leaving ones.
	pods []*pod
	// promised is what pipelined pods will take, less what leaving ones will free. Idle less promised is Volcano's FutureIdle.
	promised           []int64
	leaving, pipelined int
	load               load
	// seen is the last search that listed it, and hostAt its place if that list was of hosts.
	seen   uint64
	hostAt int
}

func newCluster(port *sim.Port, f *fleet.Cluster, configs []*Config) *cluster {
	cl := &cluster{port: port, fleet: f, resources: newResources(configs)}
	for i := range f.Pools()[0].Capacity() {
		cl.resources.add(f.Resource(i))
		cl.places = append(cl.places, slices.Index(cl.resources, f.Resource(i)))
	}
	cl.chance.stream = port.Stream("volcano")
	r := cl.resources
	cl.total, cl.used, cl.inqueue, cl.justBound = r.vector(nil, unlimited), r.zero(), r.zero(), r.zero()
	cl.none = r.zero()
	return cl
}

// measure brings the total up to date.
func (cl *cluster) measure() {
	if cl.totalVersion == cl.fleet.NodeChanges()+1 {
		return
	}
	cl.totalVersion = cl.fleet.NodeChanges() + 1
	for i, amount := range cl.fleet.Allocatable() {
		cl.total[cl.places[i]] = amount
	}
}

func (cl *cluster) node(id int) *node {
	if id < len(cl.nodes) && cl.nodes[id] != nil {
		return cl.nodes[id]
	}
	for id >= len(cl.nodes) {
		cl.nodes = append(cl.nodes, nil)
	}
	n := &node{Node: cl.fleet.Nodes()[id], allocatable: cl.resources.vector(nil, unlimited), promised: make([]int64, len(cl.places))}
	for i, amount := range n.Pool.Capacity() {
		if amount <= units.MaxAmount {
			n.allocatable[cl.places[i]] = float64(amount)
		}
	}
	cl.nodes[id] = n
	return n
}

func (n *node) promise(p *pod, sign int64) {
	for i, amount := range p.set.need.Amounts {
		n.promised[i] += sign * amount
	}
}

// setLeaving counts a pod among those that are leaving, or with -1 stops that.
func (cl *cluster) setLeaving(p *pod, sign int) {
	n := p.node
	n.promise(p, -int64(sign))
	cl.leavingGPUs += int64(sign) * p.set.need.Amounts[0]
	n.leaving += sign
	if n.leaving > 0 {
		cl.vacating.Add(n.ID)
	} else {
		cl.vacating.Remove(n.ID)
	}
}

func (n *node) futureGPUs() int64 { return max(0, n.Free()[0]-n.promised[0]) }

// idleFits reports whether a pod can be placed on the node now, without taking what is promised.
func (n *node) idleFits(set *podSet) bool {
	return n.Room(set.need, 1) > 0 && (n.pipelined == 0 || n.fitsWithout(set, nil))
}

// futureFits reports whether a pod fits once the leaving pods have gone and the pipelined ones have come.
func (n *node) futureFits(set *podSet) bool {
	if n.leaving == 0 {
		return n.idleFits(set) // which knows how the GPUs are split
	}
	return n.fitsWithout(set, nil)
}

// fitsWithout is futureFits, were some more pods to leave.
func (n *node) fitsWithout(set *podSet, victims []*pod) bool {
	free := n.Free()
	for i, amount := range set.need.Amounts {
		if amount == 0 {
			continue
		}
		room := free[i] - n.promised[i]
		for _, v := range victims {
			room += v.set.need.Amounts[i]
		}
		if amount > room {
			return false
		}
	}
	return true
}
