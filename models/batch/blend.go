package batch

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A pass costs as much as there are lanes, and in real traces nearly every job
// asks for its own amount of CPU and memory. Once this many classes or lanes have
// waiting jobs, further ones that differ only in those amounts wait together.
// They are variables for the tests to lower.
var crowdedClasses, crowdedLanes = 32, 256

// A blend makes a class of jobs that differ in two resources other than GPUs.
// The class's own demand has none of either.
type blend struct {
	// resources gives their places in a demand's amounts, or 0 for none.
	resources [2]int
	// probe is the class's demand with the amounts that nextToFit is trying.
	probe *fleet.Demand
}

// A rowKey is what two lanes must have in common for their jobs to wait together.
type rowKey struct {
	laneKey
	tolls  string
	points float64
}

// rowOf returns the lane in which a job of lane l is to wait. Whichever it is,
// each job is tried in its turn; but a blend shares one cause of waiting, and may
// pass over a job for which a preemption later in the same pass makes room.
func (g *Gate) rowOf(l *lane) *lane {
	if l.plain == nil {
		l.plain = g.rowIn(l, l.class)
	}
	crowded := len(g.lanes) >= crowdedLanes || len(g.classes) >= crowdedClasses && len(l.class.lanes) == 0
	if !crowded || l.plain.jobs.root != nil || !mayBlend(l.class.demand) {
		return l.plain
	}
	if l.blended == nil {
		l.blended = g.rowIn(l, g.blendOf(l.class.demand))
	}
	return l.blended
}

func mayBlend(d *fleet.Demand) bool {
	return len(d.Needs) == 1 && slices.ContainsFunc(d.Needs[0].Amounts[1:], func(amount int64) bool { return amount > 0 })
}

// rowIn returns the row for all the jobs of a class that are otherwise treated like those of l.
func (g *Gate) rowIn(l *lane, c *class) *lane {
	key := rowKey{laneKey: l.key, points: l.points}
	key.class, key.shape = c, nil
	tolls := g.tollsIn(c.blend, l)
	for _, t := range tolls {
		key.tolls += fmt.Sprintf("%p %d %d ", t.counter, t.amount, t.perUnit)
	}
	row := g.rows[key]
	if row == nil {
		if row = l; c != l.class {
			copied := *l
			row = &copied
			row.class, row.tolls, row.jobs, row.offered = c, tolls, tree{}, nil
			row.setClock()
		}
		g.rows[key] = row
	}
	return row
}

// tollsIn returns the tolls of l as they are in a blend, which may be nil: those on
// its resources follow each job's amounts. Offers to a scaler need fixed ones.
func (g *Gate) tollsIn(b *blend, l *lane) []toll {
	if b == nil || g.scaler != nil {
		return l.tolls
	}
	tolls, need := slices.Clone(l.tolls), &l.class.demand.Needs[0]
	for i := range tolls {
		for part, r := range b.resources {
			if t, pods := &tolls[i], int64(need.Pods); r > 0 && t.resource == g.cluster.Resource(r) && t.amount == pods*need.Amounts[r] {
				t.amount, t.perUnit[part] = 0, pods
			}
		}
	}
	return tolls
}

func (g *Gate) blendOf(d *fleet.Demand) *class {
	var b blend
	floor, found := copyOf(d), 0
	need := &floor.Needs[0]
	for r := 1; r < len(need.Amounts) && found < len(b.resources); r++ {
		if need.Amounts[r] > 0 {
			b.resources[found], need.Amounts[r] = r, 0
			found++
		}
	}
	key := fmt.Sprintf("%p %v %d %v %v", need.Nodes(), d.PodPerNode, need.Pods, need.Amounts, b.resources)
	if g.blends[key] == nil {
		b.probe = copyOf(floor)
		g.blends[key] = &class{demand: floor, blend: &b}
	}
	return g.blends[key]
}

// copyOf returns a demand of one need whose amounts may be changed.
func copyOf(d *fleet.Demand) *fleet.Demand {
	copied := *d
	copied.Needs = slices.Clone(d.Needs)
	copied.Needs[0].Amounts = slices.Clone(d.Needs[0].Amounts)
	return &copied
}

// amountsOf returns what a job of the blend needs of its two resources.
func (b *blend) amountsOf(d *fleet.Demand) (amounts [2]int64) {
	if b != nil {
		for i, r := range b.resources {
			amounts[i] = d.Needs[0].Amounts[r]
		}
	}
	return amounts
}

// nextToFit returns the first job from x on, in a blended lane, for which there
// is room, or may be after preemption, that delays no reservation of p. p may be nil.
func (g *Gate) nextToFit(l *lane, x *item, p *plan) *item {
	b, longest := l.class.blend, units.Never
	switch {
	case x == nil:
		return nil
	case g.mayPreempt(x.entry):
		// No later job of the lane has victims that this one has not.
		if !g.gatherCandidates(x.entry, &g.anywhere) {
			return nil
		}
		for _, v := range g.candidates {
			g.cluster.Give(v.claims)
		}
		defer func() {
			for _, v := range g.candidates {
				g.cluster.Take(v.claims)
			}
		}()
	case !g.fits(l.class):
		return nil
	case p != nil:
		longest = p.window(l.class)
	}
	return x.find(func(size *extent) bool {
		if size.length > longest || !l.allows(size) {
			return false
		}
		for i, r := range b.resources {
			b.probe.Needs[0].Amounts[r] = size.amounts[i]
		}
		if p == nil {
			return g.cluster.Fits(b.probe, &g.anywhere)
		}
		return g.cluster.Fits(b.probe, p.filterFor(b.probe, size.length))
	})
}

// nextUnlike returns the next job in e's lane if that may ask for less than e.
func (e *entry) nextUnlike() *item {
	if e.row.class.blend == nil {
		return nil
	}
	return e.next()
}
