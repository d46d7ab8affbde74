package fleet

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"sort"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Reservation keeps whole nodes from all but some jobs. It stops no job that runs.
type Reservation struct {
	*nodes.Reservation
	Nodes Set
	// All is whether it has every node.
	All bool
	// growing is whether it also takes the machines that a scaler adds.
	growing bool
	// parts are its further windows, which are listed as NAME~2 and so on.
	parts []*Reservation
}

// A Window is one occurrence of a reservation.
type Window struct {
	From, To sim.Time
	*Reservation
}

// reserved holds the reservations of a run.
type reserved struct {
	reservations, repeating []*Reservation
	// once is in the order of From. reach[i] is the latest To up to once[i].
	once  []Window
	reach []sim.Time

	access  map[sim.Owner]Access
	magnets map[string]*[]*Reservation
}

func (k *calendar) addReservations() {
	setup := &k.c.setup
	for i := range setup.Reservations {
		k.reservations = append(k.reservations, &Reservation{Reservation: &setup.Reservations[i]})
	}
	slices.SortStableFunc(k.reservations, func(a, b *Reservation) int { return cmp.Compare(a.At, b.At) })
	byName := map[string]*Reservation{}
	for _, r := range k.reservations {
		byName[r.Name] = r
	}
	var active []*Reservation
	for _, r := range k.reservations {
		if name, _, isPart := strings.Cut(r.Name, "~"); isPart && byName[name] != nil {
			byName[name].parts = append(byName[name].parts, r)
		}
		active = slices.DeleteFunc(active, func(other *Reservation) bool {
			from, _ := other.Next(sim.Time(r.At))
			return from == units.Never
		})
		k.assignNodes(r, active)
		active = append(active, r)
		if r.Every > 0 {
			k.repeating = append(k.repeating, r)
			continue
		}
		from, to := r.Next(sim.Time(r.At))
		k.once = append(k.once, Window{from, to, r})
		if len(k.reach) > 0 {
			to = max(to, k.reach[len(k.reach)-1])
		}
		k.reach = append(k.reach, to)
	}
	k.access, k.magnets = map[sim.Owner]Access{}, map[string]*[]*Reservation{}
}

// assignNodes gives a reservation that names only a number the last open nodes, and
// those that other reservations have only if it must.
func (k *calendar) assignNodes(r *Reservation, others []*Reservation) {
	taken := func(n *Node) (count int) {
		for _, other := range others {
			if !other.All && other.Nodes.Has(n.ID) {
				count++
			}
		}
		return count
	}
	for _, part := range k.choose(&r.Span, func(p *Pool) []*Node {
		open := slices.DeleteFunc(slices.Clone(p.members), func(n *Node) bool { return !n.open && p.open > 0 })
		slices.Reverse(open)
		slices.SortStableFunc(open, func(a, b *Node) int { return taken(a) - taken(b) })
		return open
	}) {
		r.Nodes.Add(part.node.ID)
	}
	r.growing = r.GPUs == nil && !r.NamesMachines()
	r.All = r.Nodes.Len() == len(k.c.nodes) && (r.growing || len(k.c.setup.Scaled) == 0)
}

// HasReservations reports whether the run has any.
func (k *calendar) HasReservations() bool { return len(k.reservations) > 0 }

// Windows yields the occurrences that meet the time from one instant up to another, in
// the order of their beginnings. With one that repeats and no end, there is no last.
func (k *calendar) Windows(from, to sim.Time) iter.Seq[Window] {
	return func(yield func(Window) bool) {
		once := k.once[sort.Search(len(k.once), func(i int) bool { return k.reach[i] > from }):]
		var coming []Window
		for _, r := range k.repeating {
			coming = append(coming, r.next(from))
		}
		for {
			first, at := Window{From: units.Never}, -1
			if len(once) > 0 {
				first = once[0]
			}
			for i, w := range coming {
				if w.From < first.From {
					first, at = w, i
				}
			}
			if first.From >= to || first.To > from && !yield(first) {
				return
			}
			if at < 0 {
				once = once[1:]
			} else {
				coming[at] = first.next(first.To)
			}
		}
	}
}

func (r *Reservation) next(after sim.Time) Window {
	from, to := r.Next(after)
	return Window{from, to, r}
}

// Coming returns the first window, of the reservation or its parts, that ends after some time.
func (r *Reservation) Coming(after sim.Time) Window {
	first := r.next(after)
	for _, part := range r.parts {
		if w := part.next(after); w.From < first.From {
			first = w
		}
	}
	return first
}

// End returns when the reservation is next out of force, from some time on, or [units.Never].
func (r *Reservation) End(from sim.Time) sim.Time {
	for range len(r.parts) + 2 {
		w := r.Coming(from)
		if w.From > from || from == units.Never {
			return from
		}
		from = w.To
	}
	return units.Never
}

// NextEnd returns the earliest end of any reservation from some time on, or [units.Never].
func (k *calendar) NextEnd(from sim.Time) sim.Time {
	end := units.Never
	for w := range k.Windows(from-1, units.Never) {
		if w.From >= end {
			break
		}
		end = min(end, w.To)
	}
	return end
}

// An Access says which reservations a job may use. Jobs with equal ones are treated alike.
type Access struct {
	named *Reservation
	// magnets lists those that take the job without being named.
	magnets *[]*Reservation
}

// Named returns the reservation that the job names, or nil.
func (a Access) Named() *Reservation { return a.named }

// Admits reports whether the job may use a reservation's nodes.
func (a Access) Admits(r *Reservation) bool {
	return r == a.named || a.named != nil && slices.Contains(a.named.parts, r) || a.magnets != nil && slices.Contains(*a.magnets, r)
}

// Access returns what a job's owner may use, or else a clause that says why the job is refused.
func (k *calendar) Access(o *sim.Owner) (a Access, refusal string) {
	if o.Reservation == "" && len(k.reservations) == 0 {
		return a, ""
	}
	who := sim.Owner{Account: cmp.Or(o.Account, o.Queue), User: o.User, Reservation: o.Reservation}
	a, known := k.access[who]
	if !known {
		a = k.accessOf(&who)
		k.access[who] = a
	}
	if a.named != nil && !a.named.allows(&who) {
		return a, fmt.Sprintf("needs reservation %s, which is not for its user or account", a.named.Name)
	}
	return a, ""
}

func (k *calendar) accessOf(who *sim.Owner) (a Access) {
	var magnets []*Reservation
	var key []byte
	for i, r := range k.reservations {
		if r.Name == who.Reservation {
			a.named = r
		}
		if r.allows(who) && *cmp.Or(r.Magnetic, new(true)) {
			magnets, key = append(magnets, r), fmt.Append(key, i, " ")
		}
	}
	if who.Reservation != "" && a.named == nil {
		k.c.port.Warn(fmt.Sprintf("jobs name the reservation %q, which is not under reservations; they run as if they named none", who.Reservation))
	}
	if a.named == nil && len(magnets) > 0 {
		a.magnets = cmp.Or(k.magnets[string(key)], &magnets)
		k.magnets[string(key)] = a.magnets
	}
	return a
}

// allows takes a job that has no user or no account to be any that the reservation is for, if it names it.
func (r *Reservation) allows(who *sim.Owner) bool {
	if who.Reservation == r.Name && (who.User == "" && len(r.Users) > 0 || who.Account == "" && len(r.Accounts) > 0) {
		return true
	}
	return slices.Contains(r.Accounts, who.Account) || slices.Contains(r.Users, who.User)
}

// Barred adds to a set the nodes that a job may not use from one time until another. It may
// end just as a reservation begins. Work with no end, such as a service, heeds only those in force.
func (k *calendar) Barred(a Access, from, until sim.Time, set Set) Set {
	until = heeded(from, until)
	if r := a.named; r != nil && !r.Flex {
		w := r.Coming(from)
		for id := range k.c.nodes {
			if w.From > from || !w.Nodes.Has(id) {
				set.Add(id)
			}
		}
	}
	for _, r := range k.repeating {
		if r.next(from).From < until && !a.Admits(r) {
			set.Merge(r.Nodes)
		}
	}
	for _, w := range k.once[sort.Search(len(k.once), func(i int) bool { return k.reach[i] > from }):] {
		if w.From >= until {
			break
		}
		if w.To > from && !a.Admits(w.Reservation) {
			set.Merge(w.Nodes)
		}
	}
	return set
}

// heeded returns the end of the time in which a job must keep clear of reservations.
func heeded(from, until sim.Time) sim.Time {
	if until >= units.Never || until <= from {
		return from + 1
	}
	return until
}

// BarsNewNodes reports whether Barred would hold any machine that a scaler added.
func (k *calendar) BarsNewNodes(a Access, from, until sim.Time) bool {
	if r := a.named; r != nil && !r.Flex && (!r.growing || r.Coming(from).From > from) {
		return true
	}
	for w := range k.Windows(from, heeded(from, until)) {
		if w.growing && !a.Admits(w.Reservation) {
			return true
		}
	}
	return false
}

// Preferred adds to a set the nodes that are now reserved for a job, for [Filter.Prefer].
func (k *calendar) Preferred(a Access, set Set) Set {
	if a == (Access{}) {
		return set
	}
	for w := range k.Windows(k.c.port.Now(), k.c.port.Now()+1) {
		if a.Admits(w.Reservation) {
			set.Merge(w.Nodes)
		}
	}
	return set
}
