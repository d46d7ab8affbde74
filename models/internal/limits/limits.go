// Package limits counts what jobs hold against the limits of their queue, QOS, account and user.
package limits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Jobs is the resource of which every job takes one.
const Jobs = "jobs"

// A Limit caps one resource for one holder. It is also the key of its counter.
type Limit struct {
	// Holder is whose limit it is: "account alpha".
	Holder, Resource string
	Most             int64
	perJob           bool
}

// Over lists the limits over an owner's jobs in a queue.
func Over(d *directory.Directory, q *directory.Queue, o *sim.Owner) (all []Limit) {
	add := func(l, replacement *directory.Limit, perJob bool, holder string) {
		if l == nil {
			return
		}
		replacement = cmp.Or(replacement, &directory.Limit{})
		if l.Jobs != nil && replacement.Jobs == nil {
			all = append(all, Limit{holder, Jobs, int64(*l.Jobs), perJob})
		}
		for _, name := range slices.Sorted(maps.Keys(l.Resources)) {
			if _, replaced := replacement.Resources[name]; !replaced {
				most, _ := l.Resources[name].Amount(name) // Check has seen it
				all = append(all, Limit{holder, name, most, perJob})
			}
		}
	}
	user := d.UserOf(o)
	addAll := func(l, replacements *directory.Limits, holder string) {
		if *l == (directory.Limits{}) {
			return
		}
		add(l.Limit, replacements.Limit, false, holder)
		add(l.PerAccount, replacements.PerAccount, false, fmt.Sprintf("account %s in %s", named(o.Account), holder))
		add(l.PerUser, replacements.PerUser, false, fmt.Sprintf("user %s in %s", named(user), holder))
		add(l.PerJob, replacements.PerJob, true, "a job in "+holder)
	}
	qos, overQOS, overQueue := d.QOSOf(o), &q.Limits, &directory.Limits{}
	if qos.OverQueue {
		overQOS, overQueue = overQueue, &qos.Limits
	}
	addAll(&qos.Limits, overQOS, "QOS "+qos.Name)
	addAll(&q.Limits, overQueue, "queue "+q.Name)
	if u := d.User(o.Account, user); u != nil {
		add(u.Limit, nil, false, fmt.Sprintf("user %s of account %s", user, o.Account))
		add(u.PerJob, nil, true, "a job of user "+user)
	}
	for a := cmp.Or(d.Account(o.Account), d.Account(directory.Root)); a != nil; a = d.Parent(a) {
		if cmp.Or(a.Limit, a.PerUser, a.PerJob) != nil {
			add(a.Limit, nil, false, "account "+a.Name)
			add(a.PerUser, nil, false, fmt.Sprintf("user %s in account %s", named(user), a.Name))
			add(a.PerJob, nil, true, "a job in account "+a.Name)
		}
	}
	return all
}

func named(name string) string { return cmp.Or(name, "(none)") }

// MaxTime returns the longest time limit that a job of a queue and a QOS may have.
func MaxTime(q *directory.Queue, qos *directory.QOS) sim.Time {
	if qos.OverQueue && qos.MaxTime > 0 {
		return qos.MaxTime
	}
	return min(cmp.Or(q.MaxTime, units.Never), cmp.Or(qos.MaxTime, units.Never))
}

// AmountOf returns a job's total of a resource, which may be its pods or itself.
func AmountOf(shape *sim.Shape, resource string) int64 {
	if resource == Jobs {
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

// Human puts an amount of the limit's resource in words.
func (l *Limit) Human(amount int64) string {
	switch {
	case l.Resource != Jobs:
		return units.HumanAmount(l.Resource, amount)
	case amount == 1:
		return "1 job"
	}
	return fmt.Sprintf("%d jobs", amount)
}

// TooLarge says, as a clause, which of the limits a job breaks all by itself, if any.
func TooLarge(over []Limit, shape *sim.Shape) string {
	for _, l := range over {
		if amount := AmountOf(shape, l.Resource); amount > l.Most {
			return fmt.Sprintf("needs %s and %s is limited to %s", l.Human(amount), l.Holder, l.Human(l.Most))
		}
	}
	return ""
}

// A Counter is what the jobs under one limit hold.
type Counter struct {
	Limit
	Used int64
	// offered is what the jobs that a scaler has would add. It is kept for each
	// set of nodes, so that a pool which cannot grow does not hold up another.
	offered map[*fleet.Set]*int64
}

// A Charge is what each of some like jobs adds to a counter.
type Charge struct {
	*Counter
	Amount int64
	// PerUnit, in a merged class, is added for each unit of a job's own amounts.
	PerUnit [2]int64
	// pledged is the counter's entry in offered for the jobs' nodes.
	pledged *int64
}

// Charges are all those of one job.
type Charges []Charge

// Counters holds the counter of each limit that some job has come under.
type Counters map[Limit]*Counter

// Charges returns those of a job under some limits, which may use the given nodes.
func (c Counters) Charges(over []Limit, shape *sim.Shape, usable *fleet.Set) (charges Charges) {
	for _, l := range over {
		amount := AmountOf(shape, l.Resource)
		if amount == 0 || l.perJob && amount <= l.Most {
			continue
		}
		if c[l] == nil {
			c[l] = &Counter{Limit: l, offered: map[*fleet.Set]*int64{}}
		}
		if c[l].offered[usable] == nil {
			c[l].offered[usable] = new(int64)
		}
		charges = append(charges, Charge{Counter: c[l], Amount: amount, pledged: c[l].offered[usable]})
	}
	return charges
}

// Add counts so many more jobs as holding nodes.
func (cs Charges) Add(jobs int64) {
	for i := range cs {
		cs[i].Used += jobs * cs[i].Amount
	}
}

// Full returns the counter that has no room for another job, or nil. In a merged
// class the job has the given amounts.
func (cs Charges) Full(amounts [2]int64) *Counter {
	for i := range cs {
		if c := &cs[i]; c.Used+c.Amount+c.PerUnit[0]*amounts[0]+c.PerUnit[1]*amounts[1] > c.Most {
			return c.Counter
		}
	}
	return nil
}

// Pledge counts so many more jobs as offered to a scaler.
func (cs Charges) Pledge(jobs int64) {
	for _, c := range cs {
		*c.pledged += jobs * c.Amount
	}
}

// MayPledge reports whether the limits have room for all the jobs that have been offered, and so many more.
func (cs Charges) MayPledge(jobs int64) bool {
	return !slices.ContainsFunc(cs, func(c Charge) bool { return c.Used+*c.pledged+jobs*c.Amount > c.Most })
}
