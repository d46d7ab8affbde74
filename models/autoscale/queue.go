package autoscale

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A lane is the waiting jobs that may use the same scaled pools.
type lane struct {
	pools []*pool
	// waiters is oldest first. machines is how many they would fill if no two shared one.
	waiters  list[waiter]
	machines int
	// unseated counts the jobs with a pod that has no seat. They share clock.
	unseated       int
	oldestUnseated sim.Time
	clock          sim.Clock
	swept          sim.Time
	// needy holds the classes that may have jobs without seats. An entry is stale unless its key is class.listed.
	needy container.Heap[*class]
	// passed lists the classes for which the present packing found no room.
	passed []*class
}

// A class is the waiting jobs of one demand.
type class struct {
	demand *fleet.Demand
	lane   *lane
	pods   []podSet
	// gang is whether a job has several pods, and machines how many it fills.
	gang     bool
	machines int
	// unseated is by turn. An entry whose waiter has another turn by now is stale.
	unseated container.Heap[*waiter]
	// listed is its key in lane.needy, which is at most its first job's turn. It is 0 if not listed.
	listed int64
}

// A podSet is a need as the scaler plans for it.
type podSet struct {
	fleet.Need
	// pools lists those whose machines can hold one of the pods.
	pools []*pool
}

// A waiter is a job that the scaler has taken.
type waiter struct {
	task *sim.Task
	// class is nil and turn 0 once the job has left.
	class *class
	turn  int64
	since sim.Time

	// missing counts the pods without a seat for each pod set, and unseated for all.
	missing  []int
	unseated int
	seats    []seat
	// bumped is whether it has lost a seat since it was last packed.
	bumped bool
	// changed is whether the cause of its wait must be looked at again.
	changed bool

	// left is when a job last left this waiter, and leftIndex which job that was.
	left      sim.Stamp
	leftIndex int

	// parkedFrom is the class that it returns to from Scaler.parked.
	parkedFrom *class

	inLane, inParked link[waiter]
}

// classOf returns the class of a demand, or nil if no scaled pool can take any of its pods.
func (s *Scaler) classOf(d *fleet.Demand) *class {
	c, known := s.classes[d]
	if known {
		return c
	}
	c = &class{demand: d, gang: len(d.Needs) > 1 || d.Needs[0].Pods > 1}
	for i := range d.Needs {
		set := podSet{Need: d.Needs[i]}
		set.Amounts = slices.Clone(set.Amounts)
		set.Amounts[0] = plannedGPUs(set.Amounts[0])
		for _, p := range s.ranked(&d.Needs[i]) {
			if each := d.PerNode(&d.Needs[i], p.nodes); each > 0 {
				set.pools = append(set.pools, p)
				if len(set.pools) == 1 {
					c.machines += (set.Pods + each - 1) / each
				}
			}
		}
		c.pods = append(c.pods, set)
		s.somePodsNeedNoGPU = s.somePodsNeedNoGPU || set.Amounts[0] == 0
	}
	if c.machines == 0 {
		c = nil
	} else {
		c.lane = s.laneOf(c)
	}
	s.classes[d] = c
	return c
}

// ranked lists the pools in the order in which machines are launched for some pods.
func (s *Scaler) ranked(need *fleet.Need) []*pool {
	return slices.SortedStableFunc(slices.Values(s.pools), func(a, b *pool) int {
		return cmp.Compare(s.cluster.LaunchRank(a.nodes, need, a.ephemeral), s.cluster.LaunchRank(b.nodes, need, b.ephemeral))
	})
}

// plannedGPUs rounds a fraction up to an even part of one GPU, since it cannot
// straddle two: 0.4 is planned as a half, and 0.6 as a whole.
func plannedGPUs(amount int64) int64 {
	fraction := amount % units.OneGPU
	if fraction == 0 {
		return amount
	}
	return amount - fraction + units.OneGPU/(units.OneGPU/fraction)
}

func (s *Scaler) laneOf(c *class) *lane {
	pools := slices.DeleteFunc(s.ranked(&c.demand.Needs[0]), func(p *pool) bool {
		return !slices.ContainsFunc(c.pods, func(set podSet) bool { return slices.Contains(set.pools, p) })
	})
	if i := slices.IndexFunc(s.lanes, func(l *lane) bool { return slices.Equal(l.pools, pools) }); i >= 0 {
		return s.lanes[i]
	}
	l := &lane{pools: pools, swept: -1}
	s.lanes = append(s.lanes, l)
	for _, p := range pools {
		p.lanes = append(p.lanes, l)
	}
	return l
}

// Enter implements fleet.Scaler.
func (s *Scaler) Enter(t *sim.Task, d *fleet.Demand) bool {
	c := s.classOf(d)
	if c == nil {
		return false
	}
	w := s.waiters.At(t)
	w.task = t
	if s.barred(t) {
		s.park(w, c)
		return true
	}
	if p := c.lane.edgePool(); p != nil && !s.justLeft(t) {
		p.request(t, c.machines)
	}
	s.turns++
	w.class, w.turn, w.since = c, s.turns, s.port.Now()
	w.missing, w.unseated, w.bumped = w.missing[:0], 0, false
	for i := range c.pods {
		w.missing = append(w.missing, c.pods[i].Pods)
		w.unseated += c.pods[i].Pods
	}
	c.lane.waiters.add(&w.inLane, w)
	c.lane.machines += c.machines
	s.enqueue(w)
	return true
}

// enqueue lists a job among those that need seats.
func (s *Scaler) enqueue(w *waiter) {
	c := w.class
	c.unseated.Push(w, container.Key{Major: w.turn}, nil)
	c.lane.unseated++
	c.list()
	s.touch(w)
}

// list puts a class among its lane's needy ones, if it has a job that needs seats.
func (c *class) list() {
	if w := c.oldest(); w != nil && (c.listed == 0 || w.turn < c.listed) {
		c.listed = w.turn
		c.lane.needy.Push(c, container.Key{Major: w.turn}, nil)
	}
}

// oldest returns the class's first job that needs seats, or nil.
func (c *class) oldest() *waiter {
	for len(c.unseated) > 0 {
		if top := c.unseated[0]; top.Value.turn == top.Major {
			return top.Value
		}
		c.unseated.Pop()
	}
	return nil
}

// Leave implements fleet.Scaler.
func (s *Scaler) Leave(t *sim.Task) {
	w := s.waiters.At(t)
	c := w.class
	if c == nil {
		s.parked.remove(&w.inParked)
		return // it was parked, or ran out of patience
	}
	for _, seat := range w.seats {
		s.vacate(w, seat)
	}
	if w.unseated > 0 {
		c.lane.unseated--
	}
	c.lane.waiters.remove(&w.inLane)
	c.lane.machines -= c.machines
	w.class, w.turn, w.seats = nil, 0, w.seats[:0]
	w.left, w.leftIndex = sim.At(s.port.Now()), t.Index()
}

// justLeft reports whether t was waiting here earlier in this instant, and so has made its request.
func (s *Scaler) justLeft(t *sim.Task) bool {
	w := s.waiters.At(t)
	return w.left == sim.At(s.port.Now()) && w.leftIndex == t.Index()
}

// expire fails the jobs that have run out of patience, and returns when the next one will.
func (s *Scaler) expire(l *lane, now sim.Time) sim.Time {
	var patience sim.Time
	for _, p := range l.pools {
		patience = max(patience, p.patience)
	}
	for l.waiters.len > 0 && patience < units.Never {
		w := l.waiters.first.item
		if w.since+patience > now {
			return w.since + patience
		}
		s.port.End(w.task, sim.Failed)
		s.Leave(w.task)
	}
	return units.Never
}
