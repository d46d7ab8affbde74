package batch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// jobCount is the resource of which every job takes one.
const jobCount = "jobs"

// A ceiling is one resource of one limit. It is also the key of its counter.
type ceiling struct {
	// holder is whose limit it is: "account alpha".
	holder, resource string
	most             int64
	perJob           bool
}

// A counter is what the jobs under one ceiling hold.
type counter struct {
	ceiling
	used int64
	// offered is what the jobs that the scaler has would add. It is kept for each
	// set of nodes, so that a pool which cannot grow does not hold up another.
	offered map[*fleet.Set]*int64
}

// A toll is what each job of a lane adds to a counter.
type toll struct {
	*counter
	amount int64
	// perUnit, in a blend, is added for each unit of a job's own amounts.
	perUnit [2]int64
	// pledged is the counter's entry in offered for the lane's nodes.
	pledged *int64
}

// ceilings lists the limits over an owner's jobs.
func (d *directory) ceilings(o *sim.Owner) (all []ceiling) {
	add := func(l, replacement *Limit, perJob bool, holder string) {
		if l == nil {
			return
		}
		replacement = cmp.Or(replacement, &Limit{})
		if l.Jobs != nil && replacement.Jobs == nil {
			all = append(all, ceiling{holder, jobCount, int64(*l.Jobs), perJob})
		}
		for _, name := range slices.Sorted(maps.Keys(l.Resources)) {
			if _, replaced := replacement.Resources[name]; !replaced {
				most, _ := l.Resources[name].Amount(name) // Check has seen it
				all = append(all, ceiling{holder, name, most, perJob})
			}
		}
	}
	user := d.userOf(o)
	addAll := func(l, replacements *Limits, holder string) {
		add(l.Limit, replacements.Limit, false, holder)
		add(l.PerAccount, replacements.PerAccount, false, fmt.Sprintf("account %s in %s", named(o.Account), holder))
		add(l.PerUser, replacements.PerUser, false, fmt.Sprintf("user %s in %s", named(user), holder))
		add(l.PerJob, replacements.PerJob, true, "a job in "+holder)
	}
	q, _ := d.queueOf(o)
	qos, overQOS, overQueue := d.qosOf(o), &q.Limits, &Limits{}
	if qos.OverQueue {
		overQOS, overQueue = overQueue, &qos.Limits
	}
	if qos.Limits != (Limits{}) {
		addAll(&qos.Limits, overQOS, "QOS "+qos.Name)
	}
	if q.Limits != (Limits{}) {
		addAll(&q.Limits, overQueue, "queue "+q.Name)
	}
	if u := d.users[[2]string{o.Account, user}]; u != nil {
		add(u.Limit, nil, false, fmt.Sprintf("user %s of account %s", user, o.Account))
		add(u.PerJob, nil, true, "a job of user "+user)
	}
	for a := cmp.Or(d.accounts[o.Account], d.accounts[rootAccount]); a != nil; a = d.parent(a) {
		if cmp.Or(a.Limit, a.PerUser, a.PerJob) == nil {
			continue
		}
		add(a.Limit, nil, false, "account "+a.Name)
		add(a.PerUser, nil, false, fmt.Sprintf("user %s in account %s", named(user), a.Name))
		add(a.PerJob, nil, true, "a job in account "+a.Name)
	}
	return all
}

func named(name string) string { return cmp.Or(name, "(none)") }

// maxTime returns the longest time limit that an owner's jobs may have.
func (d *directory) maxTime(o *sim.Owner) sim.Time {
	q, _ := d.queueOf(o)
	qos := d.qosOf(o)
	if qos.OverQueue && qos.MaxTime > 0 {
		return qos.MaxTime
	}
	return min(cmp.Or(q.MaxTime, units.Never), cmp.Or(qos.MaxTime, units.Never))
}

// amountOf returns a job's total of a resource, which may be its pods or itself.
func amountOf(shape *sim.Shape, resource string) int64 {
	if resource == jobCount {
		return 1
	}
	if resource != "pods" {
		return shape.Total(resource)
	}
	pods := 0
	for _, set := range shape.Sets() {
		pods += set.Pods
	}
	amount, _ := units.Quantity(pods).Amount(resource) // far below the limit
	return amount
}

func (c *ceiling) human(amount int64) string {
	switch {
	case c.resource != jobCount:
		return units.HumanAmount(c.resource, amount)
	case amount == 1:
		return "1 job"
	}
	return fmt.Sprintf("%d jobs", amount)
}

// tooLarge says, as a clause, which limit a job breaks all by itself, if any.
func (d *directory) tooLarge(t *sim.Task) string {
	for _, c := range d.ceilings(t.Owner) {
		if amount := amountOf(t.Shape, c.resource); amount > c.most {
			return fmt.Sprintf("needs %s and %s is limited to %s", c.human(amount), c.holder, c.human(c.most))
		}
	}
	return ""
}

func (g *Gate) tollsOf(t *sim.Task, d *fleet.Demand) (tolls []toll) {
	for _, c := range g.config.ceilings(t.Owner) {
		amount := amountOf(t.Shape, c.resource)
		if amount == 0 || c.perJob && amount <= c.most {
			continue
		}
		if g.counters[c] == nil {
			g.counters[c] = &counter{ceiling: c, offered: map[*fleet.Set]*int64{}}
		}
		count, nodes := g.counters[c], d.Needs[0].Nodes()
		if count.offered[nodes] == nil {
			count.offered[nodes] = new(int64)
		}
		tolls = append(tolls, toll{counter: count, amount: amount, pledged: count.offered[nodes]})
	}
	return tolls
}

// limiting returns the counter that has no room for another job of the lane, or nil.
func (l *lane) limiting() *counter {
	for _, t := range l.tolls {
		if t.used+t.amount > t.most {
			return t.counter
		}
	}
	return nil
}

// allows reports whether the limits of a row have room for one of its jobs, of the given size.
func (l *lane) allows(size *extent) bool {
	for i := range l.tolls {
		t := &l.tolls[i]
		if t.used+t.amount+t.perUnit[0]*size.amounts[0]+t.perUnit[1]*size.amounts[1] > t.most {
			return false
		}
	}
	return true
}

// nextAllowed returns the first job of a row, from x on, for which its limits have room.
func (l *lane) nextAllowed(x *item) *item {
	if !l.allows(&l.jobs.root.least) {
		return nil
	}
	return x.find(l.allows)
}
