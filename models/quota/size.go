package quota

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A size is the kinds of one room that need the same number of GPUs, in the same flavors. As a rule
// the GPUs run out first, so one look at the room tells how all of them fare.
type size struct {
	// These hold while the ledger stays at version. plenty is whether every kind has room for all but its
	// GPUs. If so, mode is fit or noFit by whether any flavor has the GPUs, and all get the same status.
	version int64
	plenty  bool
	mode    mode
	status  statusMessage

	room *room
	gpus int64
	// gpuCells has the cell of their GPUs in each flavor. It is empty for kinds that have to be tried one by one.
	gpuCells []int
	// most is the most that any of them claims of each cell, unless one is irregular: it has no single list of claims.
	most      []ledger.Claim
	irregular bool
	// places is whether any of them places pods, and requests sums those up.
	places   bool
	requests topology.Group

	// kinds has those with waiters whose causes are kept exact, and fitting counts those of them that fit.
	kinds   []*kind
	fitting int
	// stranded is whether all of kinds are known to be charged to their topology.
	stranded bool
}

// sizeOf adds k to the size that it belongs to, and returns that.
func (g *Gate) sizeOf(k *kind) *size {
	r, s := k.room, &size{room: k.room, gpus: k.smallest.gpus}
	for _, c := range k.claims {
		if g.cells.names[c.Cell].resource == units.GPU && k.spare == 0 && k.oversize == 0 {
			s.gpuCells = append(s.gpuCells, c.Cell)
		}
	}
	at, found := slices.BinarySearchFunc(r.sizes, s, func(a, b *size) int {
		return cmp.Or(cmp.Compare(a.gpus, b.gpus), slices.Compare(a.gpuCells, b.gpuCells))
	})
	if !found {
		r.sizes = slices.Insert(r.sizes, at, s)
	}
	s = r.sizes[at]
	s.version = 0
	s.irregular = s.irregular || k.smallest.claims == nil
	s.places = s.places || k.places
	s.requests.Add(k.smallest.request)
	for _, c := range k.smallest.claims {
		c.Amount = max(0, c.Amount-ledger.AmountOf(s.most, c.Cell))
		s.most = addClaims(s.most, []ledger.Claim{c})
	}
	return s
}

// onlyGPUsMatter reports whether the room has enough of all else for each of the kinds.
func (s *size) onlyGPUsMatter(version int64) bool {
	if s.version != version {
		s.measure()
	}
	return s.plenty
}

func (s *size) measure() {
	free := s.room.current()
	s.version, s.plenty, s.mode, s.status = s.room.version, true, noFit, plainMessage
	for _, c := range s.most {
		if c.Amount > free[c.Cell] && !slices.Contains(s.gpuCells, c.Cell) {
			s.plenty = false
		}
	}
	for _, cell := range s.gpuCells {
		if short := s.gpus - free[cell]; short > 0 {
			s.status = s.status.mention(int64(cell), short)
		} else {
			s.mode = fit
		}
	}
}

// A gpuNeed is all that decides the mode of a kind while only GPUs matter.
type gpuNeed struct {
	// size is nil if the kind has to be tried on its own.
	size *size
	// withoutGPUs is its mode when it lacks GPUs and nothing else.
	withoutGPUs mode
	// oneFlavor is that of the kind, and hasRequest whether its request is set.
	oneFlavor, hasRequest bool
}

// newEntry returns an entry for workloads of k. It is judged by their size only in a queue
// that simply tries its first entry, and parks that if it fails.
func (g *Gate) newEntry(k *kind) pendingEntry {
	q := k.queue
	if len(k.size.gpuCells) == 0 || k.countsPods && q.preempts() || q.strict || q.usageBased || g.lookAheads > 0 || g.plain {
		return pendingEntry{kind: k}
	}
	need := gpuNeed{k.size, noFit, k.oneFlavor, k.request != nil}
	for i, c := range k.claims {
		if slices.Contains(k.size.gpuCells, c.Cell) {
			need.withoutGPUs = max(need.withoutGPUs, k.modeWithout(1<<i))
		}
	}
	return pendingEntry{kind: k, gpuNeed: need}
}

// refuseWithoutVictims refuses an attempt that lacks GPUs or nodes, if no eviction can supply them.
func (g *Gate) refuseWithoutVictims(a *attempt) {
	q, e := a.queue, a.entry
	if !g.failsQuietly(q) || q.standsFor(e) {
		return
	}
	s, free := e.size, q.room.current()
	for _, cell := range s.gpuCells {
		// If only nodes are short, the smallest victim may be enough.
		if q.mayFindVictims(ledger.Claim{Cell: cell, Amount: s.gpus}, max(1, s.gpus-free[cell]), e.priority()) {
			return
		}
	}
	if a.mode == preempts {
		a.mode = noFit
		return
	}
	// A victim without GPUs may also make room on a node.
	evictable := func(c ledger.Claim) bool {
		return q.node.HeldUpTo(c.Cell, q.rules.Within.MaxPriority(e.priority())) > 0
	}
	if g.placer.reserves() || slices.ContainsFunc(s.most, evictable) {
		return
	}
	if short := g.placer.hosts.Short(e.kind.request, topology.Now); short > 0 {
		a.mode, a.message = noFit, a.message.mention(podsWithoutNodes, int64(short))
	}
}
