package scenario

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// fleetKeys holds the sections that describe the machines beside gpus and nodes.
type fleetKeys struct {
	Capacity     *float64            `key:"capacity" min:"0.001" max:"1000"`
	Topology     *nodes.Topology     `key:"topology"`
	Reservations []nodes.Reservation `key:"reservations"`
	Outages      []nodes.Outage      `key:"outages"`
}

// describeCalendar gives the fleet its topology, reservations and outages.
func describeCalendar(b *build) {
	c, m := b.cfg, &b.machines
	m.Topology, m.Reservations, m.Outages = c.Topology, c.Reservations, c.Outages
	m.Enlarged = c.Capacity != nil && *c.Capacity > 1
	if c.GPUs != nil {
		m.Reservations = slices.DeleteFunc(slices.Clone(m.Reservations), func(r nodes.Reservation) bool { return r.NamesMachines() })
		m.Outages = slices.DeleteFunc(slices.Clone(m.Outages), func(o nodes.Outage) bool { return o.NamesMachines() })
	}
}

// An inventory is the pools and nodes that a scenario has at any time.
type inventory struct {
	pools map[string]*pool
	// most is each pool's largest count.
	most      map[string]int
	hosts     map[string]bool
	undivided bool
}

func (s *Scenario) inventory() *inventory {
	v := &inventory{pools: map[string]*pool{}, most: map[string]int{}, undivided: s.config.GPUs != nil}
	add := func(c *config) {
		for i := range c.Nodes {
			p := &c.Nodes[i]
			v.pools[p.Name], v.most[p.Name] = p, max(v.most[p.Name], p.Size())
			v.undivided = v.undivided || p.GPUs != nil
		}
	}
	add(&s.config)
	for _, e := range s.events {
		add(e.config)
	}
	return v
}

func (v *inventory) hasHost(name string) bool {
	if v.hosts == nil {
		v.hosts = map[string]bool{}
		for _, p := range v.pools {
			names := p.Names.Names()
			for i := len(names); i < v.most[p.Name] && p.Autoscale == nil; i++ {
				names = append(names, p.NodeName(i))
			}
			for _, name := range names {
				v.hosts[name] = true
			}
		}
	}
	return v.hosts[name]
}

// checkCalendar refuses a reservation, an outage or a domain that does not suit the machines.
func (s *Scenario) checkCalendar() error {
	c := &s.config
	if !c.hasMachines() || len(c.Reservations)+len(c.Outages) == 0 && c.Topology == nil {
		return nil
	}
	v := s.inventory()
	for i := range c.Reservations {
		r := &c.Reservations[i]
		if err := v.checkSpan(c, &r.Span, "can only be reserved whole; leave gpus out, or describe the nodes"); err != nil {
			return under(err, "reservations", r.Name)
		}
	}
	for i := range c.Outages {
		o, partial := &c.Outages[i], ""
		if o.Kind == "down" {
			partial = "can only go down whole; leave gpus or kind out, or describe the nodes"
		}
		if err := v.checkSpan(c, &o.Span, partial); err != nil {
			return under(err, "outages", o.Name)
		}
	}
	if c.Topology == nil || v.undivided {
		return nil
	}
	return under(v.checkTopology(c), "topology")
}

// checkSpan checks a reservation or an outage. If it may not take only a part of an
// undivided pool, partial ends the message that says so.
func (v *inventory) checkSpan(c *config, s *nodes.Span, partial string) *units.KeyError {
	if c.GPUs != nil && s.NamesMachines() {
		if len(c.Nodes) == 0 {
			return &units.KeyError{Message: "it names pools or nodes, and gpus is one pool with neither; leave them out, or give a number as gpus"}
		}
		return nil // it is left out, with a warning
	}
	if v.undivided && s.GPUs != nil && partial != "" {
		return &units.KeyError{Path: []string{"gpus"}, Message: "an undivided pool " + partial}
	}
	for _, name := range slices.Concat(s.Pools, slices.Sorted(maps.Keys(s.Nodes))) {
		var message string
		switch p, count := v.pools[name], s.Nodes[name]; {
		case p == nil:
			message = noSuch("pool", name, slices.Sorted(maps.Keys(v.pools)))
		case p.Autoscale != nil:
			message = fmt.Sprintf("pool %s is autoscaled; limit its machines with autoscale.cloud", name)
		case count > 0 && p.GPUs != nil:
			message = fmt.Sprintf("pool %s is undivided and has no nodes; write pools: [%[1]s] and a number as gpus", name)
		case count > v.most[name]:
			message = fmt.Sprintf("it takes %d nodes of pool %s, which has %d", count, name, v.most[name])
		default:
			continue
		}
		return &units.KeyError{Message: message}
	}
	return v.checkHosts(s.Hosts)
}

func (v *inventory) checkHosts(hosts nodes.Hosts) *units.KeyError {
	for _, name := range hosts.Names() {
		if !v.hasHost(name) {
			return &units.KeyError{Path: []string{"hosts"}, Message: noSuch("node", name, slices.Sorted(maps.Keys(v.hosts)))}
		}
	}
	return nil
}

func (v *inventory) checkTopology(c *config) *units.KeyError {
	t := c.Topology
	if slices.ContainsFunc(c.Nodes, func(p pool) bool { return p.Autoscale != nil }) {
		return &units.KeyError{Message: "autoscaled nodes have no place in a topology; remove one or the other"}
	}
	for _, d := range t.Domains {
		if err := v.checkHosts(d.Hosts); err != nil {
			err.Path = []string{"domains", d.Name, "hosts"}
			return err
		}
	}
	for _, key := range t.Levels {
		if !slices.ContainsFunc(c.Nodes, func(p pool) bool { return p.Labels[key] != "" || p.Domains[key] > 0 }) {
			return &units.KeyError{Path: []string{"levels"}, Message: fmt.Sprintf("no pool has %q among its labels or domains", key)}
		}
	}
	if len(t.Domains)+len(t.Levels) == 0 && !slices.ContainsFunc(c.Nodes, func(p pool) bool { return len(p.Domains) > 0 }) {
		return &units.KeyError{Message: "there are no domains; list them here, or give a pool some, as in domains: {rack: 4}"}
	}
	return nil
}

func noSuch(what, name string, known []string) string {
	message := fmt.Sprintf("there is no %s %q under nodes", what, name)
	if near := units.Nearest(name, known); near != "" {
		message += fmt.Sprintf("; did you mean %q?", near)
	}
	return message
}

// under prefixes an error's path.
func under(err *units.KeyError, path ...string) error {
	if err == nil {
		return nil
	}
	return &units.KeyError{Path: append(path, err.Path...), Message: err.Message}
}
