package batch

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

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
}

// A toll is what each job of a lane adds to a counter.
type toll struct {
	*counter
	amount int64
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

func (g *Gate) tollsOf(t *sim.Task) (tolls []toll) {
	for _, c := range g.config.ceilings(t.Owner) {
		amount := amountOf(t.Shape, c.resource)
		if amount == 0 || c.perJob && amount <= c.most {
			continue
		}
		if g.counters[c] == nil {
			g.counters[c] = &counter{ceiling: c}
		}
		tolls = append(tolls, toll{g.counters[c], amount})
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

// headroom returns how many more of the lane's jobs its limits allow.
func (l *lane) headroom() int {
	room := int64(math.MaxInt32)
	for _, t := range l.tolls {
		room = min(room, (t.most-t.used)/t.amount)
	}
	return int(max(0, room))
}
