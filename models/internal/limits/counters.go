package limits

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Counter is what the jobs under one limit hold.
type Counter struct {
	Limit
	Used int64
	// offered is what the jobs that a scaler has would add. It is kept for each
	// set of nodes, so that a pool which cannot grow does not hold up another.
	offered map[*fleet.Set]*int64
	// claims counts the jobs' claims on each node, under a limit on distinct nodes.
	claims map[*fleet.Node]int
}

// A Charge is what each of some like jobs adds to a counter.
type Charge struct {
	*Counter
	Amount int64
	// PerUnit, in a merged class, is added for each unit of a job's own amounts.
	PerUnit [2]int64
	// pledged is the counter's entry in offered for the nodes that the jobs may use.
	pledged *int64
	// unchecked jobs count, but are not held back.
	unchecked bool
	// demand is set where what a job adds depends on the nodes that it gets. Amount is then the least.
	demand *fleet.Demand
}

// Charges are all those of one job.
type Charges []Charge

// Counters holds the counter of each limit that some job has come under.
type Counters map[Limit]*Counter

func (c Counters) of(l Limit) *Counter {
	if c[l] == nil {
		c[l] = &Counter{Limit: l, offered: map[*fleet.Set]*int64{}}
	}
	return c[l]
}

// Charges returns those of a job that holds nodes.
func (c Counters) Charges(t *Terms, shape *sim.Shape, cluster *fleet.Cluster, d *fleet.Demand) (charges Charges) {
	for _, l := range t.over(shape) {
		charge := Charge{Amount: t.amountOf(shape, l.Resource), unchecked: l.replaced}
		switch {
		case l.Resource == submitted || l.scope > oneJob || l.scope == oneJob && charge.Amount <= l.Most:
			continue
		case l.scope == oneJob || cluster.Undivided():
		case strings.HasPrefix(l.Resource, typePrefix) && d.GPUs > 0:
			charge.demand, charge.unchecked = d, l.replaced || charge.Amount == 0
		case l.Resource == distinctNodes:
			charge.demand = d
		case shape.Exclusive && (l.Resource == units.GPU || l.Resource == units.CPU):
			// A job that passed at submission gets its turn, though whole nodes are more than the limit.
			charge.demand, charge.Amount = d, max(charge.Amount, min(l.Most, wholeNodes(cluster, d, l.Resource)))
		}
		if charge.Amount == 0 && charge.demand == nil {
			continue
		}
		charge.Counter = c.of(l.Limit)
		usable := d.Needs[0].Nodes()
		if charge.offered[usable] == nil {
			charge.offered[usable] = new(int64)
		}
		charge.pledged = charge.offered[usable]
		charges = append(charges, charge)
	}
	return charges
}

// placeOf finds a resource among amounts, or is -1.
func placeOf(cluster *fleet.Cluster, amounts []int64, resource string) int {
	for at := range amounts {
		if cluster.Resource(at) == resource {
			return at
		}
	}
	return -1
}

// wholeNodes returns the least of a resource that an exclusive job can come to hold.
func wholeNodes(cluster *fleet.Cluster, d *fleet.Demand, resource string) (total int64) {
	for i := range d.Needs {
		need, sizes := &d.Needs[i], []int64(nil)
		at := placeOf(cluster, need.Amounts, resource)
		for _, p := range cluster.Pools() {
			if at >= 0 && d.PerNode(need, p) > 0 {
				sizes = append(sizes, need.On(&fleet.Node{Pool: p}).Amounts[at])
			}
		}
		if len(sizes) > 0 {
			total += int64(need.Pods) * slices.Min(sizes)
		}
	}
	return total
}

// Held returns the least that a job comes to hold: its shape, or if it is exclusive its nodes' CPUs and GPUs.
func Held(shape *sim.Shape, cluster *fleet.Cluster, d *fleet.Demand) *sim.Shape {
	if !shape.Exclusive || len(shape.Others) > 0 || cluster.Undivided() {
		return shape
	}
	held := *shape
	held.Requests = slices.DeleteFunc(slices.Clone(shape.Requests), func(r sim.Request) bool { return r.Resource == units.CPU || r.Resource == units.GPU })
	for _, resource := range []string{units.CPU, units.GPU} {
		amount := max(shape.Amount(resource), wholeNodes(cluster, d, resource)/int64(max(1, shape.Pods)))
		held.Requests = append(held.Requests, sim.Request{Resource: resource, Amount: amount})
	}
	return &held
}

// Hold adds a job with some claims to the counters if sign is 1, and takes it off if that is -1.
func (cs Charges) Hold(cluster *fleet.Cluster, claims []fleet.Claim, sign int) {
	for i := range cs {
		switch c := &cs[i]; {
		case c.demand == nil:
			c.Used += int64(sign) * c.Amount
		case c.Resource == distinctNodes:
			c.holdNodes(claims, sign)
		default:
			c.Used += int64(sign) * c.held(cluster, claims)
		}
	}
}

func (c *Counter) holdNodes(claims []fleet.Claim, sign int) {
	if c.claims == nil {
		c.claims = map[*fleet.Node]int{}
	}
	for i := range claims {
		n := claims[i].Node
		c.claims[n] += sign
		if c.claims[n] == 0 {
			delete(c.claims, n)
		}
	}
	c.Used = toAmount(distinctNodes, float64(len(c.claims)))
}

// held returns what a job really got of the resource. Where the nodes do not tell, that is what it asked for.
func (c *Charge) held(cluster *fleet.Cluster, claims []fleet.Claim) (total int64) {
	gpuType, isType := strings.CutPrefix(c.Resource, typePrefix)
	for i := range claims {
		claim := &claims[i]
		if at := placeOf(cluster, claim.Need.Amounts, c.Resource); at >= 0 && !isType {
			total += int64(claim.Pods) * claim.Need.Amounts[at]
		}
		for name, amount := range cluster.GPUsOf(claim) {
			if isType && strings.EqualFold(name, gpuType) {
				total += amount
			}
		}
	}
	return max(total, c.Amount)
}

// Full returns the counter that has no room for another job, or nil. In a merged
// class the job has the given amounts.
func (cs Charges) Full(amounts [2]int64) *Counter {
	for i := range cs {
		c := &cs[i]
		if over := c.Used + c.Amount + c.PerUnit[0]*amounts[0] + c.PerUnit[1]*amounts[1] - c.Most; over > 0 && !c.unchecked && over > c.shared() {
			return c.Counter
		}
	}
	return nil
}

// OutOfJobs reports whether a limit on the number of jobs has no room for another.
func (cs Charges) OutOfJobs() bool {
	return slices.ContainsFunc(cs, func(c Charge) bool { return c.Used >= c.Most && c.Resource == Jobs && !c.unchecked })
}

// shared returns how many of a job's nodes can be ones that the counter has already (_get_unique_job_node_cnt).
func (c *Charge) shared() int64 {
	if len(c.claims) == 0 {
		return 0
	}
	need, nodes := &c.demand.Needs[0], 0
	for n := range c.claims {
		if need.Accepts(n) {
			nodes += n.Room(need, 1)
		}
	}
	return toAmount(distinctNodes, float64(min(nodes, need.Pods)))
}

// MustShare reports whether a limit on distinct nodes has room for a job only on some that it counts already.
func (cs Charges) MustShare() bool {
	return slices.ContainsFunc(cs, func(c Charge) bool { return len(c.claims) > 0 && !c.unchecked && c.Used+c.Amount > c.Most })
}

// Exceeded reports whether a job's claims would take it past a limit on distinct nodes.
func (cs Charges) Exceeded(claims []fleet.Claim) bool {
	return slices.ContainsFunc(cs, func(c Charge) bool {
		nodes := len(c.claims)
		for i := range claims {
			if c.claims[claims[i].Node] == 0 && (i == 0 || claims[i].Node != claims[i-1].Node) {
				nodes++
			}
		}
		return len(c.claims) > 0 && !c.unchecked && toAmount(distinctNodes, float64(nodes)) > c.Most
	})
}

// Preferred returns the nodes that a job should fill first, as limits on distinct nodes count them already.
func (cs Charges) Preferred() (nodes []*fleet.Node) {
	for i := range cs {
		for n := range cs[i].claims {
			nodes = append(nodes, n)
		}
	}
	slices.SortFunc(nodes, func(a, b *fleet.Node) int { return a.ID - b.ID })
	return nodes
}

// Pledge counts so many more jobs as offered to a scaler.
func (cs Charges) Pledge(jobs int64) {
	for _, c := range cs {
		*c.pledged += jobs * c.Amount
	}
}

// MayPledge reports whether the limits have room for all the jobs that have been offered, and so many more.
func (cs Charges) MayPledge(jobs int64) bool {
	return !slices.ContainsFunc(cs, func(c Charge) bool { return !c.unchecked && c.Used+*c.pledged+jobs*c.Amount > c.Most })
}

// Submissions are the counters of a job from its submission to its end. Amount is
// the limit, so that a count outlasts a change of it.
type Submissions []Charge

// Submissions returns those of a job on some terms.
func (c Counters) Submissions(t *Terms) (all Submissions) {
	for _, l := range t.limits {
		if l.Resource == submitted && l.scope == allJobs {
			all = append(all, Charge{Counter: c.of(Limit{Holder: l.Holder, Resource: submitted}), Amount: l.Most, unchecked: l.replaced})
		}
	}
	return all
}

// Refuses says, as a clause, why so many more jobs cannot be submitted, or is "".
func (s Submissions) Refuses(jobs int) string {
	for _, c := range s {
		if !c.unchecked && c.Used+int64(jobs) > c.Amount {
			return fmt.Sprintf("needs a place in the queue and %s is limited to %s", c.Holder, c.Human(c.Amount))
		}
	}
	return ""
}

// Add counts so many more jobs as submitted.
func (s Submissions) Add(jobs int) {
	for _, c := range s {
		c.Used += int64(jobs)
	}
}
