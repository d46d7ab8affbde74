package volcano

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	defaultQueue = "default"
	rootQueue    = "root"
)

// stockTiers are those of installer/helm/chart/volcano/config/volcano-scheduler.conf.
var stockTiers = [][]string{
	{"priority", "gang", "conformance"},
	{"overcommit", "drf", "predicates", "proportion", "nodeorder", "binpack"},
}

// HasAction reports whether an action is modelled.
func HasAction(name string) bool { return actions[name] != nil }

// HasPlugin reports whether a plugin is modelled.
func HasPlugin(name string) bool { return plugins[name] != nil }

func badAt(path []string, format string, args ...any) error {
	return &units.KeyError{Path: path, Message: fmt.Sprintf(format, args...)}
}

// Check fills in the stock plugins, and refuses what Volcano would.
func (c *Config) Check() error {
	if c.Tiers == nil {
		c.Tiers = stockTiers
		for _, name := range []string{"gang", "drf"} {
			if c.plugin(name) == nil {
				c.Plugins = append(c.Plugins, Plugin{Name: name})
			}
			if p := c.plugin(name); p.Preemptable == nil {
				p.Preemptable = new(false)
			}
		}
	}
	if c.Period < units.Millisecond {
		return units.BadKey("period", "the scheduler needs at least 1ms between cycles")
	}
	if err := c.checkPlugins(); err != nil {
		return err
	}
	return c.checkQueues()
}

func unknownPlugin(path []string, name string) error {
	known := slices.Sorted(maps.Keys(plugins))
	if near := units.Nearest(name, known); near != "" {
		return badAt(path, "the plugin %q is not known; did you mean %q?", name, near)
	}
	return badAt(path, "the plugin %q is not modelled; those that are: %s", name, strings.Join(known, ", "))
}

func (c *Config) checkPlugins() error {
	listed := slices.Concat(c.Tiers...)
	for i, name := range listed {
		if plugins[name] == nil {
			return unknownPlugin([]string{"tiers"}, name)
		}
		if slices.Contains(listed[:i], name) {
			return units.BadKey("tiers", "%s is listed twice; keep one", name)
		}
	}
	for i := range c.Plugins {
		p := &c.Plugins[i]
		if plugins[p.Name] == nil {
			return unknownPlugin([]string{"plugins", p.Name}, p.Name)
		}
		if container.ValueOr(p.Enable, true) && p.Tier == 0 && !slices.Contains(listed, p.Name) {
			return badAt([]string{"plugins", p.Name}, "no tier has this plugin; set volcano.plugins.%s.tier to 1 or 2", p.Name)
		}
		if err := p.checkArguments(); err != nil {
			return err
		}
	}
	if c.inForce("proportion") != nil && c.inForce("capacity") != nil {
		return units.BadKey("tiers", "Volcano runs either proportion or capacity; remove one, as with volcano.plugins.proportion=false")
	}
	return nil
}

func (p *Plugin) checkArguments() error {
	for _, a := range []struct {
		key, owner string
		given      bool
	}{
		{"hierarchy", "capacity", p.Hierarchy}, {"factor", "overcommit", p.Factor != nil}, {"waiting_time", "sla", p.WaitingTime > 0},
		{"least_requested", "nodeorder", p.LeastRequested != nil}, {"most_requested", "nodeorder", p.MostRequested != nil},
		{"balanced", "nodeorder", p.Balanced != nil}, {"weight", "binpack", p.Weight != nil}, {"resources", "binpack", len(p.Resources) > 0},
	} {
		if a.given && a.owner != p.Name {
			return badAt([]string{"plugins", p.Name, a.key}, "this is a setting of the plugin %s; move it there", a.owner)
		}
	}
	return nil
}

func (c *Config) checkQueues() error {
	byName := map[string]*Queue{}
	for i := range c.Queues {
		byName[c.Queues[i].Name] = &c.Queues[i]
		if err := c.Queues[i].checkAmounts(); err != nil {
			return err
		}
	}
	if !c.hierarchical() {
		return nil
	}
	for i := range c.Queues {
		q := &c.Queues[i]
		for up, steps := q, 0; up != nil && up.Parent != "" && up.Parent != rootQueue; up, steps = byName[up.Parent], steps+1 {
			if byName[up.Parent] == nil && up.Parent != defaultQueue {
				return badAt([]string{"queues", up.Name, "parent"}, "there is no queue %q; add it, or correct the name", up.Parent)
			}
			if steps > len(c.Queues) || up.Name == rootQueue {
				return badAt([]string{"queues", q.Name, "parent"}, "the queue is its own ancestor; give one of them the parent root")
			}
		}
	}
	if err := c.checkChildren(byName, "guarantee", func(q *Queue) Amounts { return q.Guarantee }); err != nil {
		return err
	}
	return c.checkChildren(byName, "deserved", func(q *Queue) Amounts { return q.Deserved })
}

// checkAmounts follows the admission webhook, pkg/webhooks/admission/queues/validate.
func (q *Queue) checkAmounts() error {
	keys, rising := []string{"guarantee", "deserved", "capability"}, []Amounts{q.Guarantee, q.Deserved, q.Capability}
	for i, amounts := range rising {
		for _, name := range slices.Sorted(maps.Keys(amounts)) {
			path := []string{"queues", q.Name, keys[i], name}
			if _, err := amounts[name].Amount(name); err != nil {
				return badAt(path, "%v", err)
			}
			for j := i + 1; j < len(rising); j++ {
				if most, listed := rising[j][name]; listed && amounts[name] > most {
					return badAt(path, "%s is more than the queue's %s of %s, which Volcano refuses; lower it", amounts[name], keys[j], most)
				}
			}
		}
	}
	return nil
}

func (c *Config) checkChildren(byName map[string]*Queue, key string, of func(*Queue) Amounts) error {
	sums := map[[2]string]units.Quantity{}
	for i := range c.Queues {
		q := &c.Queues[i]
		parent := byName[q.Parent]
		if parent == nil || parent.Name == rootQueue {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(of(q))) {
			sum := [2]string{q.Parent, name}
			sums[sum] += of(q)[name]
			if sums[sum] > of(parent)[name]+tolerance/1000 {
				return badAt([]string{"queues", q.Name, key, name}, "the children of %s come to more than its own %s of %s, which Volcano refuses; raise that",
					q.Parent, key, of(parent)[name])
			}
		}
	}
	return nil
}

// Warnings names the settings that do less than they seem to, or are not modelled.
func (c *Config) Warnings() (warnings []string) {
	warn := func(when bool, message string) {
		if when {
			warnings = append(warnings, message)
		}
	}
	anyQueue := func(test func(Queue) bool) bool { return slices.ContainsFunc(c.Queues, test) }
	proportion, capacity := c.inForce("proportion") != nil, c.inForce("capacity") != nil
	warn(!c.has("allocate"), "volcano.actions lacks allocate, so no job can start")
	warn(c.inForce("gang") == nil, "Volcano without the gang plugin is not modelled: jobs still start with all their pods or none")
	// The admission webhook takes no guarantee without a deserved.
	warn(proportion && anyQueue(func(q Queue) bool { return len(q.Deserved) > 0 && len(q.Guarantee) == 0 }),
		"a queue's deserved has no effect: the proportion plugin goes by weights; the capacity plugin reads it")
	warn(capacity && anyQueue(func(q Queue) bool { return q.Weight != 1 }),
		"a queue's weight has no effect: the capacity plugin goes by deserved; the proportion plugin reads it")
	warn(!proportion && !capacity && anyQueue(func(q Queue) bool { return len(q.Capability)+len(q.Deserved)+len(q.Guarantee) > 0 || q.Weight != 1 }),
		"the queues' amounts and weights have no effect without the proportion or the capacity plugin")
	warn(!c.hierarchical() && anyQueue(func(q Queue) bool { return q.Parent != "" && q.Parent != rootQueue }),
		"a queue's parent has no effect without volcano.plugins.capacity.hierarchy")
	return warnings
}
