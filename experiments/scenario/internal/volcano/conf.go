package volcano

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	model "github.com/gpuqsim/gpuqsim/models/volcano"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Switches lists the modelled switches of a plugin; see PluginOption in Volcano's pkg/scheduler/conf.
var Switches = []Field{
	{"enableJobOrder", "job_order"}, {"enableQueueOrder", "queue_order"}, {"enableJobEnqueued", "job_enqueued"},
	{"enableJobPipelined", "job_pipelined"}, {"enabledOverused", "overused"}, {"enabledAllocatable", "allocatable"},
	{"enablePreemptive", "preemptive"}, {"enablePreemptable", "preemptable"}, {"enableReclaimable", "reclaimable"},
	{"enableNodeOrder", "node_order"}, {"enableHierarchy", "hierarchy"},
}

// otherSwitches are on by default, and cannot be turned off in the model.
var otherSwitches = []string{"enableJobReady", "enableTaskOrder", "enablePredicate", "enableBestNode", "enableJobStarving", "enabledVictim"}

// Arguments lists each plugin's modelled arguments, except binpack's weights for resources.
var Arguments = map[string][]Field{
	"overcommit": {{"overcommit-factor", "factor"}},
	"sla":        {{"sla-waiting-time", "waiting_time"}},
	"nodeorder":  {{"leastrequested.weight", "least_requested"}, {"mostrequested.weight", "most_requested"}, {"balancedresource.weight", "balanced"}},
	"binpack":    {{"binpack.weight", "weight"}},
}

// PackedList is binpack's argument that lists the resources that it packs besides CPU and memory.
const PackedList = "binpack.resources"

var actionsKey, tiersKey = regexp.MustCompile(`(?m)^actions: *["']?[a-z]`), regexp.MustCompile(`(?m)^tiers:`)

// IsConf reports whether a file starts like the scheduler's configuration, outside a ConfigMap.
func IsConf(head []byte) bool { return actionsKey.Match(head) && tiersKey.Match(head) }

func (c *converter) readConf(data []byte, where string) error {
	conf, err := keys.Parse(data, where)
	if err != nil {
		return err
	}
	actions, err := c.actions(conf)
	if err != nil {
		return err
	}
	for key, value := range conf.Entries() {
		if key == "configurations" {
			c.warnOfActionArguments(value)
		} else if key != "actions" && key != "tiers" {
			c.warn(value, "%s is not modelled, and is left out", key)
		}
	}
	section, err := c.tiers(conf)
	if err != nil {
		return err
	}
	section = keys.Merge(keys.Nest([]string{"actions"}, actions), section)
	if c.conf != nil && c.conf.String() != section.String() {
		c.warn(conf, "this configuration replaces the one at %s", c.conf.Where)
	}
	c.conf = section
	return nil
}

// CommaList splits a list of actions or resources.
func CommaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

func (c *converter) actions(conf *keys.Node) (*keys.Node, error) {
	given := cmp.Or(conf.Get("actions"), conf)
	actions := &keys.Node{Kind: keys.List, Where: given.Where}
	for _, name := range CommaList(given.Text) {
		if model.HasAction(name) {
			actions.Items = append(actions.Items, keys.Text(name, given.Where))
		} else {
			c.warn(given, "the action %s is not modelled, and is left out", name)
		}
	}
	if len(actions.Items) == 0 {
		return nil, given.Errorf(nil, `Volcano needs its actions in one string, as in actions: "enqueue, allocate, backfill"`)
	}
	return actions, nil
}

func (c *converter) warnOfActionArguments(configurations *keys.Node) {
	for _, action := range configurations.Items {
		for name := range action.Get("arguments").Entries() {
			c.warn(action, "the argument %s of the action %s is not modelled, and is left out", name, action.TextAt("name"))
		}
	}
}

// tiers returns the keys tiers and plugins.
func (c *converter) tiers(conf *keys.Node) (*keys.Node, error) {
	given := cmp.Or(conf.Get("tiers"), conf)
	if given.Kind != keys.List || len(given.Items) == 0 {
		return nil, given.Errorf(nil, "Volcano needs a list under tiers, as in tiers: [{plugins: [{name: gang}]}]")
	}
	tiers := &keys.Node{Kind: keys.List, Where: given.Where}
	section := keys.Nest([]string{"tiers"}, tiers)
	for _, tier := range given.Items {
		plugins := cmp.Or(tier.Get("plugins"), tier)
		if plugins.Kind != keys.List || slices.ContainsFunc(plugins.Items, func(p *keys.Node) bool { return p.TextAt("name") == "" }) {
			return nil, plugins.Errorf(nil, "a tier needs a list of plugins with their names, as in plugins: [{name: gang}]")
		}
		names := &keys.Node{Kind: keys.List, Where: tier.Where}
		for _, p := range plugins.Items {
			name := p.TextAt("name")
			if !model.HasPlugin(name) {
				c.warn(p, "the plugin %s is not modelled, and is left out", name)
				continue
			}
			names.Items = append(names.Items, p.Get("name"))
			if settings := keys.Merge(c.switches(p, name), c.arguments(p, name)); len(settings.Keys) > 0 {
				section = keys.With(section, settings, "plugins", name)
			}
		}
		tiers.Items = append(tiers.Items, names)
	}
	return section, nil
}

func (c *converter) switches(plugin *keys.Node, name string) *keys.Node {
	settings := rename(plugin, Switches)
	for key, value := range plugin.Entries() {
		switch {
		case key == "enableHierarchy" && name != "capacity":
			settings = keys.Without(settings, "hierarchy")
			if value.Text != "false" {
				c.warn(value, "enableHierarchy of the plugin %s is not modelled, and is left out", name)
			}
		case key == "name" || key == "arguments" || hasName(Switches, key) || slices.Contains(otherSwitches, key) && value.Text == "true":
		default:
			c.warn(value, "%s of the plugin %s is not modelled, and is left out", key, name)
		}
	}
	return settings
}

func hasName(fields []Field, name string) bool {
	return slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name })
}

func (c *converter) arguments(plugin *keys.Node, name string) *keys.Node {
	given, settings := cmp.Or(plugin.Get("arguments"), &keys.Node{}), keys.NewMap(plugin.Where)
	packed := map[string]string{}
	if name == "binpack" {
		packed["binpack.cpu"], packed["binpack.memory"] = units.CPU, units.Memory
		for _, resource := range CommaList(given.TextAt(PackedList)) {
			packed[PackedList+"."+resource] = units.Resource(resource)
			settings = keys.With(settings, keys.Text("1", given.Where), "resources", units.Resource(resource))
		}
	}
	for key, value := range given.Entries() {
		switch at := slices.IndexFunc(Arguments[name], func(f Field) bool { return f.Name == key }); {
		case at >= 0:
			settings = keys.With(settings, value, Arguments[name][at].Key)
		case packed[key] != "":
			settings = keys.With(settings, value, "resources", packed[key])
		case name == "binpack" && strings.HasPrefix(key, PackedList+"."):
			c.warn(value, "Volcano ignores %s, since %s does not list that resource", key, PackedList)
		case name != "binpack" || key != PackedList:
			c.warn(value, "the argument %s of the plugin %s is not modelled, and is left out", key, name)
		}
	}
	return settings
}
