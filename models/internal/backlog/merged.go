package backlog

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
)

// A pass costs as much as there are lanes, and in real traces nearly every job
// asks for its own amount of CPU and memory. Once this many classes or lanes have
// waiting jobs, further ones that differ only in those amounts wait together.
// They are variables for the tests to lower.
var (
	CrowdedClasses = 32
	CrowdedLanes   = 256
)

// Merged makes one class of requests that differ in two resources other than GPUs.
// The class's own demand has none of either.
type Merged struct {
	// resources gives their places in a demand's amounts, or 0 for none.
	resources [2]int
	probe     *fleet.Demand
}

// A rowKey is what two lanes must have in common for their jobs to wait together.
type rowKey struct {
	LaneKey
	charges string
	points  float64
}

// rowOf returns the lane in which a job of lane l is to wait. Whichever it is, each
// job is tried in its turn; but a merged class shares one cause of waiting, and may
// pass over a job for which a preemption later in the same pass makes room.
func (b *Backlog) rowOf(l *Lane) *Lane {
	if l.plain == nil {
		l.plain = b.rowIn(l, l.Class)
	}
	crowded := len(b.Lanes) >= CrowdedLanes || len(b.classes) >= CrowdedClasses && len(l.Class.lanes) == 0
	if !crowded || l.plain.Jobs.root != nil || !mayMerge(l.Class.Demand) {
		return l.plain
	}
	if l.merged == nil {
		l.merged = b.rowIn(l, b.mergedClass(l.Class))
	}
	return l.merged
}

func mayMerge(d *fleet.Demand) bool {
	return len(d.Needs) == 1 && d.Plain() && slices.ContainsFunc(d.Needs[0].Amounts[1:], func(amount int64) bool { return amount > 0 })
}

// rowIn returns the row for all the jobs of a class that are otherwise treated like those of l.
func (b *Backlog) rowIn(l *Lane, c *Class) *Lane {
	key, charges := rowKey{LaneKey: l.LaneKey, points: l.Points}, b.chargesIn(c.Merged, l)
	key.Class, key.Shape = c, nil
	for _, charge := range charges {
		key.charges += fmt.Sprintf("%p %d %d ", charge.Counter, charge.Amount, charge.PerUnit)
	}
	if b.rows[key] == nil && c == l.Class {
		b.rows[key] = l
	} else if b.rows[key] == nil {
		row := *l
		row.Class, row.Charges, row.Jobs, row.own, row.offered = c, charges, Tree{}, nil, nil
		row.Cursor, row.walking = nil, walking{}
		b.rows[key] = &row
	}
	return b.rows[key]
}

// chargesIn returns the charges of l as they are in a merged class, which may be nil: those
// on its resources follow each job's amounts. Offers to a scaler need fixed ones.
func (b *Backlog) chargesIn(m *Merged, l *Lane) limits.Charges {
	if m == nil || b.Scaler != nil {
		return l.Charges
	}
	charges, need := slices.Clone(l.Charges), &l.Class.Demand.Needs[0]
	for i := range charges {
		for part, r := range m.resources {
			if c, pods := &charges[i], int64(need.Pods); r > 0 && c.Resource == b.Cluster.Resource(r) && c.Amount == pods*need.Amounts[r] {
				c.Amount, c.PerUnit[part] = 0, pods
			}
		}
	}
	return charges
}

func (b *Backlog) mergedClass(c *Class) *Class {
	var m Merged
	floor, found := copyOf(c.Demand), 0
	need := &floor.Needs[0]
	for r := 1; r < len(need.Amounts) && found < len(m.resources); r++ {
		if need.Amounts[r] > 0 {
			m.resources[found], need.Amounts[r] = r, 0
			found++
		}
	}
	key := fmt.Sprintf("%p %v %d %v %v %v", need.Nodes(), floor.PodPerNode, need.Pods, need.Amounts, m.resources, c.Access)
	if b.merged[key] == nil {
		m.probe = copyOf(floor)
		b.merged[key] = &Class{Demand: floor, Access: c.Access, Merged: &m, ID: len(b.byDemand) + len(b.merged)}
	}
	return b.merged[key]
}

// copyOf returns a demand of one need whose amounts may be changed.
func copyOf(d *fleet.Demand) *fleet.Demand {
	copied := *d
	copied.Needs = slices.Clone(d.Needs)
	copied.Needs[0].Amounts = slices.Clone(d.Needs[0].Amounts)
	return &copied
}

// amountsOf returns what a job of the class needs of its two resources.
func (m *Merged) amountsOf(d *fleet.Demand) (amounts [2]int64) {
	if m != nil {
		amounts = [2]int64{d.Needs[0].Amounts[m.resources[0]], d.Needs[0].Amounts[m.resources[1]]}
	}
	return amounts
}

// Probe returns the demand of a job of some size. It is good until the next call.
func (m *Merged) Probe(size *Size) *fleet.Demand {
	for i, r := range m.resources {
		m.probe.Needs[0].Amounts[r] = size.Amounts[i]
	}
	return m.probe
}
