package topology

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Hosts is the fleet as Kueue sees it. What is free on a node is what the fleet says,
// less what is reserved on it: for a trial, for the rest of a cycle, or for pods that
// were admitted to a rack and fit on none of its nodes.
type Hosts struct {
	cluster *fleet.Cluster
	now     func() sim.Time
	// reserved and placed hold an amount of each resource for each node. placed is what
	// Kueue's own workloads have, whether in the fleet or reserved.
	reserved, placed [][]int64
	// withGPUs[i] holds the open nodes that have at least i GPUs free, and withGPUs[0] those with any part of one.
	// listed gives the number of these sets that each node is in.
	withGPUs [9]container.Set
	listed   []int

	// version moves with every change, and foreign with those that are not Kueue's own.
	version, foreign uint64
	// seen is the fleet's count of changes that these take into account.
	seen uint64
	// trials counts the calls of Reserve and Suspend that have not been undone.
	trials int

	scratch []int64
	bars    fleet.Set
}

// NewHosts returns the view of a fleet on which Kueue has placed nothing yet.
func NewHosts(cluster *fleet.Cluster, now func() sim.Time) *Hosts {
	h := &Hosts{cluster: cluster, now: now}
	h.refresh()
	return h
}

// Version returns a number that moves whenever the room on any node does.
func (h *Hosts) Version() uint64 {
	if h.seen != h.cluster.Changes() || len(h.placed) != len(h.cluster.Nodes()) {
		h.refresh()
	}
	return h.version
}

// refresh takes in what others have done to the fleet.
func (h *Hosts) refresh() {
	h.seen = h.cluster.Changes()
	h.version++
	h.foreign++
	for id, n := range h.cluster.Nodes() {
		if id == len(h.placed) {
			h.reserved, h.placed = append(h.reserved, make([]int64, len(n.Free()))), append(h.placed, make([]int64, len(n.Free())))
			h.listed = append(h.listed, 0)
		}
		h.index(n)
	}
}

func (h *Hosts) index(n *fleet.Node) {
	sets, listed := 0, &h.listed[n.ID]
	if free := n.Free()[0] - h.reserved[n.ID][0]; n.Open() && free > 0 {
		sets = h.setFor(free) + 1
	}
	for ; *listed < sets; *listed++ {
		h.withGPUs[*listed].Add(n.ID)
	}
	for ; *listed > sets; *listed-- {
		h.withGPUs[*listed-1].Remove(n.ID)
	}
}

// setFor returns the smallest of withGPUs that has every node with so many GPUs free.
func (h *Hosts) setFor(gpus int64) int { return int(min(gpus/units.OneGPU, int64(len(h.withGPUs)-1))) }

// needOf returns what one pod of a set takes, and which nodes it accepts.
func (h *Hosts) needOf(set sim.PodSet) *fleet.Need {
	set.Pods = 1
	return &h.cluster.Demand(fleet.Request{Shape: &sim.Shape{PodSet: set}}).Needs[0]
}

// Touch notes that a reservation has begun or ended.
func (h *Hosts) Touch() {
	h.version++
	h.foreign++
}

// barred returns the nodes that reservations keep from some pods between now and their end.
// The result is good until the next call.
func (h *Hosts) barred(access fleet.Access, end sim.Time) fleet.Set {
	if !h.cluster.HasReservations() {
		return nil
	}
	h.bars = h.cluster.Barred(access, h.now(), end, h.bars[:0])
	return h.bars
}

// free adds up what is free on those of the nodes that count, or returns nil if none
// does. The result is good until the next call.
func (h *Hosts) free(nodes []*fleet.Node, view View, barred fleet.Set) (sum []int64) {
	for _, n := range nodes {
		if !n.Open() && (view < mended || !n.Down()) || barred.Has(n.ID) {
			continue
		}
		reserved, placed := h.reserved[n.ID], h.placed[n.ID]
		if sum == nil {
			h.scratch = slices.Grow(h.scratch[:0], len(reserved))
			sum = h.scratch[:len(reserved)]
			clear(sum)
		}
		for i, amount := range n.Free() {
			amount -= reserved[i]
			switch view {
			case Empty:
				amount += placed[i]
			case Whole:
				amount = n.Pool.Capacity()[i]
			default:
			}
			sum[i] = min(sum[i]+amount, 2*units.MaxAmount)
		}
	}
	return sum
}

// onCards lowers a count of pods to what fits on the single GPUs of a node where jobs share
// them. While a trial frees room on the node, only its total is known.
func (h *Hosts) onCards(n *fleet.Node, need *fleet.Need, pods int) int {
	wholeCards := need.Amounts[0]%units.OneGPU == 0 && n.Free()[0] == int64(n.FreeCards())*units.OneGPU
	if wholeCards || slices.ContainsFunc(h.reserved[n.ID], func(amount int64) bool { return amount < 0 }) {
		return pods
	}
	return n.Room(need, pods)
}

// add adds the pods of a spot, so many times, to the amounts of its node.
func (h *Hosts) add(amounts [][]int64, s *spot, times int) {
	for i, amount := range s.need.Amounts {
		amounts[s.node.ID][i] += int64(times*s.pods) * amount
	}
	h.index(s.node)
}

// Reserve counts the room of a placement as taken (1), or undoes that (-1).
func (h *Hosts) Reserve(p *Placement, sign int) {
	h.trials += sign
	h.take(p.spots, sign)
}

// Suspend counts the room of a placement that is in use as free (1), or undoes that (-1).
func (h *Hosts) Suspend(p *Placement, sign int) {
	h.trials += sign
	h.take(p.spots, -sign)
}

// take counts the room of some spots as Kueue's own, so many times, without telling the fleet.
func (h *Hosts) take(spots []spot, times int) {
	for i := range spots {
		s := &spots[i]
		reserved, placed := h.reserved[s.node.ID], h.placed[s.node.ID]
		for resource, amount := range s.need.Amounts {
			reserved[resource] += int64(times*s.pods) * amount
			placed[resource] += int64(times*s.pods) * amount
		}
		h.index(s.node)
	}
}

// Occupy takes the room of a placement in the fleet. It reports false if some pods fit
// on no single node of their leaf.
func (h *Hosts) Occupy(p *Placement) (bound bool) {
	h.Version()
	planned := p.spots
	p.spots, bound = make([]spot, 0, len(planned)), true
	for _, s := range planned {
		left, barred := s.pods, h.barred(s.request.access, s.request.until)
		for _, n := range s.request.tree.leafOf[s.node.ID].nodes {
			if left > 0 && n.Open() && !barred.Has(n.ID) {
				left -= h.bind(p, s, n, left)
			}
		}
		if left > 0 {
			s.pods, s.unbound, bound = left, true, false
			p.spots = append(p.spots, s)
			h.take([]spot{s}, 1)
		}
	}
	h.cluster.Occupy(p.Claims)
	h.seen = h.cluster.Changes()
	h.version++
	return bound
}

// bind puts as many as fit of the pods of s, up to most, on n.
func (h *Hosts) bind(p *Placement, s spot, n *fleet.Node, most int) int {
	s.node, s.pods = n, n.Room(s.need, most)
	if s.pods > 0 {
		p.Claims, p.spots = h.cluster.Claim(n, s.need, s.pods, p.Claims), append(p.spots, s)
		h.add(h.placed, &s, 1)
	}
	return s.pods
}

// Vacate undoes Occupy.
func (h *Hosts) Vacate(p *Placement) {
	h.Version()
	h.cluster.Give(p.Claims)
	for i := range p.spots {
		s := &p.spots[i]
		if s.unbound {
			h.add(h.reserved, s, -1)
		}
		h.add(h.placed, s, -1)
		s.unbound = false
	}
	h.cluster.Vacate(p.Claims)
	p.Claims = nil
	h.seen = h.cluster.Changes()
	h.version++
}
