package limits

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Terms are what holds for one owner's jobs in one queue.
type Terms struct {
	// MaxTime is the longest time limit that a job may have, or [units.Never].
	MaxTime sim.Time

	dir    *directory.Directory
	queue  *directory.Queue
	qos    *directory.QOS
	owner  *sim.Owner
	limits []term
}

// A term is a limit over a job. If a stronger one has replaced it, it still counts the job but does not hold it back.
type term struct {
	Limit
	replaced bool
}

// TermsOf finds the terms. Of like limits, the first that is set holds: that of the queue and
// its QOS, of the job's QOS, then all those of its user and accounts (resource_limits.html, Hierarchy).
func TermsOf(d *directory.Directory, q *directory.Queue, o *sim.Owner) *Terms {
	t := &Terms{dir: d, queue: q, qos: d.QOSOf(o), owner: o}
	h := hierarchy{terms: t, set: map[slot]bool{}, account: named(o.Account), user: named(d.UserOf(o))}
	if t.qos.OverQueue {
		h.addQOS(t.qos)
	}
	own := q.Limits
	own.MaxTime = 0 // the partition's own, which no QOS replaces
	h.addPolicy(&own, "queue "+q.Name)
	if q.QOS != "" {
		h.addQOS(d.QOSNamed(q.QOS))
	}
	h.addQOS(t.qos)
	h.addAssociations()
	t.MaxTime = cmp.Or(h.maxTime, units.Never)
	if q.MaxTime > 0 && !t.qos.OverMaxTime {
		t.MaxTime = min(t.MaxTime, q.MaxTime)
	}
	return t
}

// Throttle adds the limit on the tasks of an array that run at once, if it has one.
func (t *Terms) Throttle(a sim.Array) {
	if a.Limit > 0 {
		t.limits = slices.Insert(t.limits, 0, term{Limit: Limit{Holder: "array " + a.Name, Resource: Jobs, Most: int64(a.Limit)}})
	}
}

func named(name string) string { return cmp.Or(name, "(none)") }

// A kind is one of the ways in which a holder can be limited.
type kind uint8

const (
	group kind = iota
	perAccount
	perUser
	perJob
	perNode
	minPerJob
)

var scopes = [...]scope{perJob: oneJob, perNode: oneNode, minPerJob: leastJob}

// A slot is what like limits have in common.
type slot struct {
	kind     kind
	resource string
}

// A hierarchy adds limits to some terms, the strongest first.
type hierarchy struct {
	terms         *Terms
	account, user string
	// set holds the slots that a queue or a QOS has filled.
	set     map[slot]bool
	maxTime sim.Time
}

func (h *hierarchy) addQOS(qos *directory.QOS) { h.addPolicy(&qos.Limits, "QOS "+qos.Name) }

func (h *hierarchy) addPolicy(l *directory.Limits, holder string) {
	if *l == (directory.Limits{}) {
		return
	}
	add := func(k kind, limit *directory.Limit, holder string) {
		for _, most := range amountsOf(limit) {
			h.add(k, most, holder, h.set[slot{k, most.Resource}])
			h.set[slot{k, most.Resource}] = true
		}
	}
	add(group, l.Limit, holder)
	add(perAccount, l.PerAccount, fmt.Sprintf("account %s in %s", h.account, holder))
	add(perUser, l.PerUser, fmt.Sprintf("user %s in %s", h.user, holder))
	add(perJob, l.PerJob, "a job in "+holder)
	add(perNode, l.PerNode, "a job in "+holder)
	add(minPerJob, l.MinPerJob, "a job in "+holder)
	h.maxTime = cmp.Or(h.maxTime, l.MaxTime)
}

func (h *hierarchy) addAssociations() {
	d, o, maxTime := h.terms.dir, h.terms.owner, units.Never
	add := func(k kind, limit *directory.Limit, holder string) {
		for _, most := range amountsOf(limit) {
			countsJobs := most.Resource == Jobs || most.Resource == submitted
			h.add(k, most, holder, h.set[slot{k, most.Resource}] || k == perUser && countsJobs && h.set[slot{perAccount, most.Resource}])
		}
	}
	if u, queueOnly := d.UserIn(h.terms.queue, o); u != nil {
		place := "account " + o.Account
		if queueOnly {
			place += " and queue " + h.terms.queue.Name
		}
		add(group, u.Limit, fmt.Sprintf("user %s of %s", h.user, place))
		add(perUser, u.PerUser, fmt.Sprintf("user %s in %s", h.user, place))
		add(perJob, u.PerJob, "a job of user "+h.user)
		add(perNode, u.PerNode, "a job of user "+h.user)
		maxTime = cmp.Or(u.MaxTime, maxTime)
	}
	for a := cmp.Or(d.Account(o.Account), d.Account(directory.Root)); a != nil; a = d.Parent(a) {
		if cmp.Or(a.Limit, a.PerUser, a.PerJob, a.PerNode) != nil {
			add(group, a.Limit, "account "+a.Name)
			add(perUser, a.PerUser, fmt.Sprintf("user %s in account %s", h.user, a.Name))
			add(perJob, a.PerJob, "a job in account "+a.Name)
			add(perNode, a.PerNode, "a job in account "+a.Name)
		}
		maxTime = min(maxTime, cmp.Or(a.MaxTime, units.Never))
	}
	h.maxTime = cmp.Or(h.maxTime, maxTime)
}

// add lists a limit once, though a job may have its queue's QOS.
func (h *hierarchy) add(k kind, most sim.Request, holder string, replaced bool) {
	l, t := Limit{holder, most.Resource, most.Amount, scopes[k]}, h.terms
	if t.dir.Slurm && l.Resource == "pods" && l.scope == allJobs {
		l.Resource = distinctNodes
	}
	if (!replaced || l.scope == allJobs) && !slices.ContainsFunc(t.limits, func(other term) bool { return other.Limit == l }) {
		t.limits = append(t.limits, term{l, replaced})
	}
}

// over lists the limits over a job, with the cluster's number of each licence that it asks for.
func (t *Terms) over(shape *sim.Shape) []term {
	all := slices.Clip(t.limits)
	for _, l := range shape.Licenses {
		if count, isListed := t.dir.Licenses[l.Resource]; isListed {
			resource := licensePrefix + l.Resource
			all = append(all, term{Limit: Limit{Holder: licenseHolder, Resource: resource, Most: toAmount(resource, float64(count))}})
		}
	}
	return all
}

// amountOf is [AmountOf], which also knows the queue's billing.
func (t *Terms) amountOf(shape *sim.Shape, resource string) int64 {
	if resource != billing {
		return AmountOf(shape, resource)
	}
	if len(t.queue.Billing) == 0 {
		return max(AmountOf(shape, units.CPU), AmountOf(shape, "pods"))
	}
	rate := 0.0
	for _, name := range slices.Sorted(maps.Keys(t.queue.Billing)) {
		rate += float64(t.queue.Billing[name] * float64(units.QuantityOf(name, AmountOf(shape, units.Resource(name)))))
	}
	return toAmount(billing, float64(int64(min(rate, 1e15)))) // Slurm keeps the whole part
}

// Refusal says, as a clause, why a job can never start on these terms, or is "".
func (t *Terms) Refusal(shape *sim.Shape) string {
	if why := cmp.Or(t.queueRefusal(shape), t.licenseRefusal(shape)); why != "" {
		return why
	}
	for _, l := range t.over(shape) {
		amount, where := t.amountOf(shape, l.Resource), ""
		if l.scope == oneNode {
			amount, where = mostPerPod(shape, l.Resource), " on one node"
		}
		switch {
		case l.replaced:
		case l.scope == leastJob && amount < l.Most:
			return fmt.Sprintf("needs %s and %s must ask for at least %s", l.Human(amount), l.Holder, l.Human(l.Most))
		case l.scope != leastJob && amount > l.Most:
			return fmt.Sprintf("needs %s%s and %s is limited to %s", l.Human(amount), where, l.Holder, l.Human(l.Most))
		}
	}
	return ""
}

func mostPerPod(shape *sim.Shape, resource string) (most int64) {
	for _, set := range shape.Sets() {
		most = max(most, amountPerPod(&set, resource))
	}
	return most
}

// queueRefusal lets a job pass that names no account or QOS, as its file may only lack the column.
func (t *Terms) queueRefusal(shape *sim.Shape) string {
	q, o := t.queue, t.owner
	barred := func(name string, allowed, denied []string) bool {
		return name != "" && (len(allowed) > 0 && !slices.Contains(allowed, name) || slices.Contains(denied, name))
	}
	nodes := int(units.QuantityOf("pods", AmountOf(shape, "pods")))
	switch {
	case barred(o.Account, q.AllowAccounts, q.DenyAccounts):
		return fmt.Sprintf("has account %s, which may not use queue %s", o.Account, q.Name)
	case barred(o.QOS, q.AllowQOS, q.DenyQOS):
		return fmt.Sprintf("has QOS %s, which may not use queue %s", o.QOS, q.Name)
	case q.MaxNodes > 0 && nodes > q.MaxNodes && !t.qos.OverMaxNodes:
		return fmt.Sprintf("needs %d nodes and a job in queue %s is limited to %d", nodes, q.Name, q.MaxNodes)
	case nodes < q.MinNodes && !t.qos.OverMinNodes:
		return fmt.Sprintf("needs fewer than the %d nodes that a job in queue %s must ask for", q.MinNodes, q.Name)
	}
	return ""
}

// licenseRefusal lets a remote licence pass, as slurm.conf does not list those, and any if none is listed.
func (t *Terms) licenseRefusal(shape *sim.Shape) string {
	for _, l := range shape.Licenses {
		if _, isListed := t.dir.Licenses[l.Resource]; !isListed && len(t.dir.Licenses) > 0 && !strings.Contains(l.Resource, "@") {
			return fmt.Sprintf("needs the licence %s, which scheduler.licenses does not list", l.Resource)
		}
	}
	return ""
}
