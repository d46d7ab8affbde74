package slurmconf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	eventsCommand  = "sacctmgr -P show event start=now-30days"
	historyCommand = "sacctmgr -P show reservation start=now-30days format=Cluster,Name,ID,Start,End,NodeNames,Flags,Associations,TRES"
)

func (c *converter) convertCalendar() {
	c.events, c.pastReservations = c.ownCluster(c.events), c.ownCluster(c.pastReservations)
	if all := slices.Concat(c.reservations, c.pastReservations, c.events); len(all) > 0 && c.jobs.Origin.IsZero() {
		c.warn("%s: reservations and node events are left out, as the jobs have no dates; set origin to the time of their second 0", all[0].file())
		return
	}
	c.convertEvents()
	c.convertReservations()
}

// hasYear tells a date from a time since second 0.
var hasYear = lazyRegexp(`^\d{4}[-/]|[-/. ]\d{4}[ ,T]`)

// instant reads a listing's date in the jobs' time zone. It returns units.Never if there is none.
func (c *converter) instant(s setting) units.Time {
	if isUnset(s.value) || s.value == "Unknown" {
		return units.Never
	}
	at, err := c.jobs.ParseTime(s.value)
	if err != nil || !hasYear().MatchString(s.value) {
		c.fail(s.errorf("%.40q is not a date; export it again with SLURM_TIME_FORMAT=standard", s.value))
	}
	return at
}

// span returns the nodes and times of an event or a reservation, and false if it touches no node of ours.
func (c *converter) span(hosts, start, end setting, wholeCluster bool) (nodes.Span, bool) {
	from, to := c.instant(start), c.instant(end)
	s := nodes.Span{At: nodes.Offset(from)}
	if to != units.Never {
		s.Duration = to - from
	}
	if wholeCluster {
		return s, to > from
	}
	if len(c.hosts) == 0 {
		c.warn("%s: what holds for only some nodes is left out, as no file declares them; add the output of: scontrol show nodes", hosts.file)
	}
	s.Hosts = hostList(slices.DeleteFunc(c.expand(hosts), func(name string) bool { return c.hostByName[name] == nil }))
	return s, to > from && len(s.Hosts) > 0
}

// outageKind says how a state of sacctmgr show event takes a node away, or "" if it does not.
func outageKind(r record) string {
	state := strings.ToLower(r["state"].value)
	switch {
	case r["nodename"].value == "" || r.lower("reason") == "powered down":
	case isOutOfService(state) && strings.HasPrefix(state, "down"):
		return "down"
	case isOutOfService(state) || strings.HasPrefix(state, "maint") || strings.Contains(state, "boot"):
		return "drain"
	}
	return ""
}

func (c *converter) convertEvents() {
	counts, stillOut := map[string]int{}, map[string]bool{}
	add := func(name string, s nodes.Span, kind string) {
		counts[name]++
		s.Name = fmt.Sprintf("%s~%d", name, counts[name])
		c.Outages = append(c.Outages, nodes.Outage{Span: s, Kind: kind})
	}
	for _, r := range c.events {
		if _, hasState := r["state"]; !hasState && r["nodename"].value != "" {
			c.fail(r["nodename"].errorf("the event has no State; export it again with %s", eventsCommand))
		}
		kind := outageKind(r)
		if kind == "" {
			continue
		}
		if s, isOurs := c.span(r["nodename"], r["timestart"], r["timeend"], false); isOurs {
			add(r["nodename"].value, s, kind)
			stillOut[r["nodename"].value] = stillOut[r["nodename"].value] || s.Duration == 0
		}
	}
	// A node that is draining has no event until it is empty.
	for _, name := range c.downNow {
		if !stillOut[name] {
			add(name, nodes.Span{At: nodes.Offset(c.jobs.Latest), Hosts: nodes.Hosts{name}}, "drain")
		}
	}
}

const modelledReservationFlags = `MAINT FLEX MAGNETIC HOURLY DAILY WEEKLY WEEKDAY WEEKEND ALL_NODES SPEC_NODES PART_NODES IGNORE_JOBS OVERLAP
	STATIC STATIC_ALLOC USER_DELETE`

// convertReservations names a reservation's later windows NAME~2, NAME~3 and so on.
func (c *converter) convertReservations() {
	windows, listedFrom := map[string]int{}, map[string]nodes.Offset{}
	add := func(r nodes.Reservation) {
		windows[r.Name]++
		if n := windows[r.Name]; n > 1 {
			r.Name = fmt.Sprintf("%s~%d", r.Name, n)
		}
		c.Reservations = append(c.Reservations, r)
	}
	for _, row := range c.reservations {
		r, isOurs := c.reservation(row, row["reservationname"], row["nodes"], row["starttime"], row["endtime"])
		if _, isListed := listedFrom[r.Name]; !isOurs || isListed {
			continue
		}
		listedFrom[r.Name] = r.At
		for _, s := range c.repeats(r.Span, row) {
			r.Span = s
			add(r)
		}
	}
	for _, r := range c.history() {
		if from, isListed := listedFrom[r.Name]; isListed {
			r.Duration = min(r.Duration, units.Time(from-r.At))
		}
		if r.Duration > 0 {
			add(r)
		}
	}
}

// history returns the past reservations. sacctmgr starts a new row at each change, so
// consecutive rows with the same nodes are joined.
func (c *converter) history() (all []nodes.Reservation) {
	last := map[string]int{}
	for _, row := range c.pastReservations {
		if _, hasNodes := row["nodename"]; !hasNodes && !strings.Contains(row.lower("tres"), "license") {
			c.warn("%s: reservations without their nodes are left out; export them with %s", row.file(), historyCommand)
		}
		r, isOurs := c.reservation(row, row["name"], row["nodename"], row["timestart"], row["timeend"])
		at, isKnown := last[r.Name]
		if isOurs && c.count(pairs(row["tres"])["cpu"], math.MaxInt32) < c.cpusOf(row["nodename"]) {
			c.warn("%s: the reservation %s had only parts of its nodes, and is given them whole", row.file(), r.Name)
		}
		switch {
		case !isOurs:
		case isKnown && all[at].At+nodes.Offset(all[at].Duration) == r.At && slices.Equal(all[at].Hosts, r.Hosts):
			all[at].Duration += r.Duration
		default:
			last[r.Name], all = len(all), append(all, r)
		}
	}
	return all
}

func (c *converter) cpusOf(hosts setting) (total int) {
	for _, name := range c.expand(hosts) {
		if h := c.hostByName[name]; h != nil {
			total += h.cpus
		}
	}
	return total
}

func (c *converter) reservation(row record, name, hosts, start, end setting) (nodes.Reservation, bool) {
	c.skipRest(row, reservationKeys)
	c.skipWords(row["flags"], modelledReservationFlags)
	s, isOurs := c.span(hosts, start, end, row.lists("flags", "all_nodes"))
	s.Name = name.value
	r := nodes.Reservation{Span: s, Maint: row.lists("flags", "maint"), Flex: row.lists("flags", "flex"), Magnetic: new(row.lists("flags", "magnetic"))}
	r.Users, r.Accounts = c.allowed(row, name.value)
	if row["coreids"].value != "" || row.lists("flags", "time_float") {
		c.warn("%s: the reservation %s is left out, as it floats or takes only parts of nodes", name.file, name.value)
		return r, false
	}
	return r, isOurs && name.value != ""
}

// allowed lists who may use a reservation. The listing cannot tell if it has groups,
// exceptions or no names. Then anyone whose jobs name the reservation may.
func (c *converter) allowed(row record, name string) (users, accounts []string) {
	users, accounts = words(row["users"]), words(row["accounts"])
	isException := func(word string) bool { return strings.HasPrefix(word, "-") }
	isUnclear := row["groups"].value != "" || slices.ContainsFunc(slices.Concat(users, accounts), isException) || len(users)+len(accounts) == 0
	users, accounts = slices.DeleteFunc(users, isException), slices.DeleteFunc(accounts, isException)
	for _, id := range words(row["assocs"]) {
		switch a := c.assocByID[id]; {
		case a["user"].value != "":
			users = append(users, a["user"].value)
		case a != nil:
			accounts = append(accounts, strings.TrimSpace(a["account"].value))
		}
	}
	accounts = c.withSubAccounts(accounts)
	for _, o := range c.reservers(name) {
		switch {
		case !isUnclear || slices.Contains(accounts, o.Account):
		case o.User != "":
			users = append(users, o.User)
		default:
			accounts = append(accounts, cmp.Or(o.Account, o.Queue))
		}
	}
	slices.Sort(users)
	return slices.Compact(users), accounts
}

// repeats applies a reservation's flags for repetition to its first span.
func (c *converter) repeats(s nodes.Span, row record) []nodes.Span {
	const week = 7 * units.Day
	for flag, every := range map[string]units.Time{"hourly": units.Hour, "daily": units.Day, "weekly": week, "weekday": week, "weekend": week} {
		if row.lists("flags", flag) && (s.Every == 0 || every < s.Every) {
			s.Every = every
		}
	}
	if s.Every > 0 && s.Duration >= s.Every {
		s.Every, s.Duration = 0, 0
	}
	if s.Every == 0 || !row.lists("flags", "weekday", "weekend") {
		return []nodes.Span{s}
	}
	var days []nodes.Span
	for range 7 {
		day := c.jobs.Origin.Add(time.Duration(s.At) * time.Microsecond).Weekday()
		if isWeekend := day == time.Saturday || day == time.Sunday; isWeekend == row.lists("flags", "weekend") {
			days = append(days, s)
		}
		s.At += nodes.Offset(units.Day)
	}
	return days
}

// reservers lists the owners of the jobs that name a reservation.
func (c *converter) reservers(name string) []*sim.Owner {
	if c.ownersByReservation == nil {
		c.ownersByReservation = map[string][]*sim.Owner{}
		for _, jobs := range [][]sim.Job{c.jobs.Jobs, c.jobs.Unfinished} {
			for i := range jobs {
				if o := jobs[i].Owner; o.Reservation != "" && !slices.Contains(c.ownersByReservation[o.Reservation], o) {
					c.ownersByReservation[o.Reservation] = append(c.ownersByReservation[o.Reservation], o)
				}
			}
		}
	}
	return c.ownersByReservation[name]
}
