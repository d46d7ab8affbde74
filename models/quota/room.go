package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A room remembers what is free for a node of the ledger. Queues with no limits of
// their own share that of their cohort.
type room struct {
	node, root *ledger.Node
	// free is by cell. It is right for cells while the ledger stays at version.
	free            []int64
	version         int64
	cells, gpuCells []int
	// gpus is the most that is free in one of gpuCells.
	gpus int64
	// sizes has those of its queues' kinds, smallest first.
	sizes []*size
}

// current returns what is free, by cell. It must not be called while a cycle holds
// reservations or tries out evictions.
func (r *room) current() []int64 {
	if r.version != r.root.Version {
		r.measure()
	}
	return r.free
}

func (r *room) measure() {
	r.version, r.gpus = r.root.Version, 0
	for _, cell := range r.cells {
		r.free[cell] = max(0, r.node.Free(cell))
	}
	for _, cell := range r.gpuCells {
		r.gpus = max(r.gpus, r.free[cell])
	}
}

// rooms holds the room of each node that has one.
type rooms map[*ledger.Node]*room

// assign gives q, which must have its place in its tree, its room.
func (all rooms) assign(q *queue, cells *cellNumbers) {
	n := q.node
	for n.Parent != nil && !n.Limited() {
		n = n.Parent
	}
	if all[n] == nil {
		all[n] = &room{node: n, root: n.Root(), free: make([]int64, len(n.Cells))}
		q.tree.rooms = append(q.tree.rooms, all[n])
	}
	r := all[n]
	q.room = r
	for _, cell := range q.cells {
		if at, listed := slices.BinarySearch(r.cells, cell); !listed {
			r.cells = slices.Insert(r.cells, at, cell)
			if cells.names[cell].resource == units.GPU {
				r.gpuCells = append(r.gpuCells, cell)
			}
		}
	}
}
