package quota

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// maxMembers bounds queues and cohorts together.
	maxMembers = 20_000
	// maxAccounts bounds them times the cells, which is the ledger's size.
	maxAccounts = 4_000_000
)

// A cellName is one resource of one flavor. The flavor is "" where there are none.
type cellName struct{ flavor, resource string }

// A member is a queue or a cohort of the Config.
type member struct {
	*Quotas
	section, name, parent string
}

func (c *Config) members() []member {
	var all []member
	for i := range c.Cohorts {
		all = append(all, member{&c.Cohorts[i].Quotas, "cohorts", c.Cohorts[i].Name, c.Cohorts[i].Parent})
	}
	for i := range c.Queues {
		all = append(all, member{&c.Queues[i].Quotas, "queues", c.Queues[i].Name, c.Queues[i].Cohort})
	}
	return all
}

// byFlavor lists the amounts, with Plain as the flavor without a name.
func (a *Amounts) byFlavor() []FlavorAmounts {
	if len(a.Plain) == 0 {
		return a.Flavors
	}
	return append([]FlavorAmounts{{Resources: a.Plain}}, a.Flavors...)
}

// all yields every quantity, in a fixed order.
func (a *Amounts) all(yield func(cellName, units.Quantity) bool) {
	for _, f := range a.byFlavor() {
		for _, resource := range slices.Sorted(maps.Keys(f.Resources)) {
			if !yield(cellName{f.Name, resource}, f.Resources[resource]) {
				return
			}
		}
	}
}

func (a *Amounts) find(cell cellName) (units.Quantity, bool) {
	for _, f := range a.byFlavor() {
		if f.Name == cell.flavor {
			q, listed := f.Resources[cell.resource]
			return q, listed
		}
	}
	return 0, false
}

func (a *Amounts) set(cell cellName, q units.Quantity) {
	i := slices.IndexFunc(a.Flavors, func(f FlavorAmounts) bool { return f.Name == cell.flavor })
	if i < 0 {
		i, a.Flavors = len(a.Flavors), append(a.Flavors, FlavorAmounts{Name: cell.flavor})
	}
	if a.Flavors[i].Resources == nil {
		a.Flavors[i].Resources = map[string]units.Quantity{}
	}
	a.Flavors[i].Resources[cell.resource] = q
}

// takeBare moves the entries of Flavors that turn out to name a resource to Plain.
func (a *Amounts) takeBare(nominal *Amounts) error {
	resources := []string{units.GPU, units.CPU, units.Memory}
	for cell := range nominal.all {
		resources = append(resources, cell.resource)
	}
	for _, f := range a.Flavors {
		switch {
		case f.Bare == nil:
			continue
		case !slices.Contains(resources, f.Name):
			return units.BadKey(f.Name, "is not a resource; write %s: %s, or if it is a flavor, %s: {gpu: %[2]s}",
				cmp.Or(units.Nearest(f.Name, resources), units.GPU), f.Bare, f.Name)
		case a.Plain == nil:
			a.Plain = map[string]units.Quantity{}
		}
		a.Plain[f.Name] = *f.Bare
	}
	a.Flavors = slices.DeleteFunc(a.Flavors, func(f FlavorAmounts) bool { return f.Bare != nil })
	return nil
}

// placePlain moves each plain quantity to the one flavor among known that it can mean.
func (a *Amounts) placePlain(known []FlavorAmounts) error {
	if len(known) == 0 {
		return nil
	}
	for _, resource := range slices.Sorted(maps.Keys(a.Plain)) {
		if slices.ContainsFunc(known, func(f FlavorAmounts) bool { return f.Name == resource }) {
			return units.BadKey(resource, "is also the name of a flavor; write both, as in %s.%[1]s", resource)
		}
		names := flavorsFor(resource, known)
		if len(names) > 1 {
			return units.BadKey(resource, "does not say which flavor it means (%s); put one before it, as in %s.%s", list(names), names[0], resource)
		}
		a.set(cellName{names[0], resource}, a.Plain[resource])
	}
	a.Plain = nil
	return nil
}

// flavorsFor names the flavors that have a resource, or all if none has.
func flavorsFor(resource string, known []FlavorAmounts) []string {
	var having, all []string
	for _, f := range known {
		all = append(all, f.Name)
		if _, listed := f.Resources[resource]; listed {
			having = append(having, f.Name)
		}
	}
	if having == nil {
		return all
	}
	return having
}

// everyFlavor lists the flavors that are defined or used, with the resources that any member gives them.
func (c *Config) everyFlavor() []FlavorAmounts {
	var every Amounts
	for _, f := range c.Flavors {
		every.Flavors = append(every.Flavors, FlavorAmounts{Name: f.Name})
	}
	for _, m := range c.members() {
		for cell, q := range m.Nominal.all {
			if cell.flavor != "" {
				every.set(cell, q)
			}
		}
	}
	return every.Flavors
}

func (c *Config) checkQuotas() error {
	if n := len(c.Queues) + len(c.Cohorts); n > maxMembers {
		return units.BadKey("queues", "%d queues and cohorts are more than the limit of %d", n, maxMembers)
	}
	every, members := c.everyFlavor(), c.members()
	totals := map[cellName]int64{}
	for _, m := range members {
		err := cmp.Or(
			under(m.checkNominal(every, totals), "nominal"),
			under(m.checkLimit(&m.BorrowingLimit), "borrowing_limit"),
			under(m.checkLimit(&m.LendingLimit), "lending_limit"),
		)
		if err != nil {
			return under(err, m.section, m.name)
		}
	}
	if len(members)*len(totals) > maxAccounts {
		return units.BadKey("queues", "%d queues and cohorts times %d pairs of flavor and resource is past the limit of %d", len(members), len(totals), maxAccounts)
	}
	return nil
}

func badCell(cell cellName, format string, args ...any) error {
	err := units.BadKey(cell.resource, format, args...)
	if cell.flavor == "" {
		return err
	}
	return under(err, cell.flavor)
}

func (m member) checkNominal(every []FlavorAmounts, totals map[cellName]int64) error {
	if err := m.Nominal.takeBare(&m.Nominal); err != nil {
		return err
	}
	if len(m.Nominal.Flavors) > 0 {
		every = m.Nominal.Flavors
	}
	if err := m.Nominal.placePlain(every); err != nil {
		return err
	}
	for cell, q := range m.Nominal.all {
		amount, err := q.Amount(cell.resource)
		if err != nil {
			return badCell(cell, "%v", err)
		}
		totals[cell] += amount
		if totals[cell] > ledger.Unlimited {
			return badCell(cell, "brings the total of %s to more than can be counted; check its unit", cell.resource)
		}
	}
	return nil
}

func (m member) checkLimit(limits *Amounts) error {
	if err := cmp.Or(limits.takeBare(&m.Nominal), limits.placePlain(m.Nominal.Flavors)); err != nil {
		return err
	}
	for cell, q := range limits.all {
		nominal, listed := m.Nominal.find(cell)
		_, err := q.Amount(cell.resource)
		switch {
		case err != nil:
			return badCell(cell, "%v", err)
		case m.parent == "":
			return badCell(cell, "Kueue refuses a borrowingLimit or a lendingLimit outside a cohort; give %s a cohort, or drop the limit", m.name)
		case !listed:
			return badCell(cell, "limits something that nominal does not list; list it there, with 0 if need be")
		case limits == &m.LendingLimit && m.section == "queues" && q > nominal:
			return badCell(cell, "Kueue refuses a lendingLimit (%s) above the nominalQuota (%s); lower it", q, nominal)
		}
	}
	return nil
}

// A group is a resource group: resources that come from one flavor, and the
// flavors to try in order.
type group struct {
	resources, flavors []string
}

// groups joins the flavors that share a resource.
func (a *Amounts) groups() []group {
	flavors := a.byFlavor()
	// label[i] is the first flavor of the group of flavor i.
	label := make([]int, len(flavors))
	firstWith := map[string]int{}
	for i, f := range flavors {
		label[i] = i
		for resource := range f.Resources {
			if _, seen := firstWith[resource]; !seen {
				firstWith[resource] = i
			}
			one, other := label[firstWith[resource]], label[i]
			for j := 0; one != other && j <= i; j++ {
				if label[j] == max(one, other) {
					label[j] = min(one, other)
				}
			}
		}
	}
	groups := make([]group, len(flavors))
	for i, f := range flavors {
		groups[label[i]].flavors = append(groups[label[i]].flavors, f.Name)
	}
	for _, resource := range slices.Sorted(maps.Keys(firstWith)) {
		g := &groups[label[firstWith[resource]]]
		g.resources = append(g.resources, resource)
	}
	return slices.DeleteFunc(groups, func(g group) bool { return g.resources == nil })
}
