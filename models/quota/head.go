package quota

import (
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
)

// A mode is how a request can be met, worst first. It is wider than a byte so that max needs no branch.
type mode uint16

const (
	noFit     mode = iota
	noVictims      // evictions might help, but there is nobody to evict
	preempts       // it needs victims from its own queue
	reclaims       // it needs victims from other queues only
	fit
	unknown // of an attempt whose size tells nothing
)

// A grade is a mode, and how far up the tree of cohorts the request borrows.
type grade struct {
	mode  mode
	level int32
}

// A resumePoint is the position in a group's flavors at which the next scan for a demand begins.
type resumePoint struct{ demand, position int }

// A head is the workload that a queue offers to one cycle, with its assignment.
type head struct {
	*workload
	// status is the message that it gets if it fails, which names every shortfall.
	status statusMessage
	grade
	progress
	victims []*ledger.Holding
	// The assignment can be used again for the class madeFor, while the ledger stays at version.
	version int64
	madeFor *class

	turn
	claims []ledger.Claim
	// plan is where the requests go, while a cycle decides on it.
	plan *topology.Placement
	// asked is the kind that the assignment is for: its own, or one with fewer pods.
	asked *kind

	// requests are placed at its admission, and deferred ones once its checks are ready.
	requests, deferred []*topology.Request
	// placedSet is the last pod set that has either.
	placedSet int
	// contested lists the cells in which it needs victims.
	contested []int
	flavors   []string
	// stops is where its next scan would go on.
	stops []resumePoint
}

// progress is the part of a head that starts from zero in each cycle.
type progress struct {
	outcome outcome
	// unassigned is whether it is known to fail, but needs an assignment to tell what it keeps from other heads.
	unassigned bool
	// unfinished is whether its scan stopped before the last flavor. resumed is whether
	// it began after the first, where an earlier scan had stopped.
	unfinished, resumed bool
	// tooLong is whether its pods would fit, but for a reservation that begins before the workload ends.
	tooLong bool
}

// viable reports whether h fits, or would once its victims have gone.
func (h *head) viable() bool { return h.mode == fit || len(h.victims) > 0 }
