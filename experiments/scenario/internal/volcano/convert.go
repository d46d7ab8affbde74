// Package volcano turns Volcano's manifests, as written or as exported, into a
// scenario's volcano section. Most fields only change their name, so tables say
// where each goes; the values are checked when the section is decoded.
package volcano

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

// ConfKey is the key of the ConfigMap under which the scheduler keeps its configuration.
const ConfKey = "volcano-scheduler.conf"

// maxObjects is far above any real cluster's count of queues and classes.
const maxObjects = 10_000

// A Field pairs a name in Volcano's files with a key of the scenario.
type Field struct{ Name, Key string }

// QueueFields lists the modelled fields of a Queue's spec. A dot in a name means nesting.
var QueueFields = []Field{
	{"weight", "weight"}, {"capability", "capability"}, {"deserved", "deserved"}, {"guarantee.resource", "guarantee"},
	{"reclaimable", "reclaimable"}, {"priority", "priority"}, {"parent", "parent"},
}

// Owns reports whether an object is Volcano's own.
func Owns(o traces.Object) bool {
	return strings.Contains(o.APIVersion, "volcano.sh/") ||
		o.Kind == "ConfigMap" && (bytes.Contains(o.JSON, []byte(`"`+ConfKey+`"`)) || bytes.Contains(o.JSON, []byte(`"volcano-admission.conf"`)) ||
			bytes.Contains(o.JSON, []byte(`"volcano-controller.conf"`)))
}

// A File is a scheduler configuration that was given without its ConfigMap.
type File struct {
	Name string
	Text []byte
}

type converter struct {
	// conf holds the actions, tiers and plugins.
	conf            *keys.Node
	queues, classes []member
	warnings        []string
}

// A member is a Queue or a PriorityClass.
type member struct {
	name, created string
	settings      *keys.Node
}

// Convert returns the settings that Volcano's objects and PriorityClasses amount to, as a tree from the scenario's root.
func Convert(objects []traces.Object, files []File) (settings *keys.Node, warnings []string, err error) {
	if len(objects) > maxObjects {
		return nil, nil, fmt.Errorf("%s: %d Volcano objects are more than the limit of %d", objects[0].File, len(objects), maxObjects)
	}
	c := &converter{}
	for _, o := range objects {
		if err := c.read(o); err != nil {
			return nil, nil, err
		}
	}
	for _, f := range files {
		if err := c.readConf(f.Text, f.Name); err != nil {
			return nil, nil, err
		}
	}
	return c.settings(), c.warnings, nil
}

func (c *converter) settings() *keys.Node {
	section := c.conf
	if c.conf != nil && len(c.queues) == 0 {
		c.queues = []member{{name: "default", settings: keys.NewMap(c.conf.Where)}}
	}
	// Volcano breaks a tie between queues by age, then by name. Manifests that were
	// never applied have no age, and keep their order.
	if !slices.ContainsFunc(c.queues, func(q member) bool { return q.created == "" }) {
		slices.SortFunc(c.queues, func(a, b member) int { return cmp.Or(cmp.Compare(a.created, b.created), cmp.Compare(a.name, b.name)) })
	}
	section = keys.Merge(keys.Merge(section, collection("queues", c.queues)), collection("priority_classes", c.classes))
	if section == nil {
		return nil
	}
	return keys.Nest([]string{"volcano"}, section)
}

func collection(key string, members []member) *keys.Node {
	if len(members) == 0 {
		return nil
	}
	all := keys.NewMap(members[0].settings.Where)
	for _, m := range members {
		all.Add(m.name, m.settings)
	}
	return keys.Nest([]string{key}, all)
}

func (c *converter) read(o traces.Object) error {
	object, err := keys.ParseValue(string(o.JSON), fmt.Sprintf("%s:%d", o.File, o.Line))
	if err != nil {
		return err
	}
	m := member{name: object.TextAt("metadata", "name"), created: object.TextAt("metadata", "creationTimestamp")}
	switch conf := object.Get("data", ConfKey); {
	case conf != nil:
		return c.readConf([]byte(conf.Text), object.Where+", "+ConfKey)
	case o.Kind != "Queue" && o.Kind != "PriorityClass":
		c.warn(object, "%s %s is not modelled, and is left out", o.Kind, m.name)
	case m.name == "":
		return object.Errorf(nil, "this %s has no name; set metadata.name", o.Kind)
	case o.Kind == "Queue":
		m.settings = c.queue(object, m.name)
		c.put(&c.queues, m, o.Kind)
	case object.Get("value") == nil:
		return object.Errorf(nil, "PriorityClass %s has no priority; set value, beside metadata and not under spec", m.name)
	default:
		m.settings = rename(object, []Field{{"value", "value"}, {"globalDefault", "default"}})
		if object.TextAt("preemptionPolicy") == "Never" {
			m.settings = keys.With(m.settings, keys.Text("true", object.Where), "never_preempts")
		}
		c.put(&c.classes, m, o.Kind)
	}
	return nil
}

func (c *converter) queue(object *keys.Node, name string) *keys.Node {
	spec := cmp.Or(object.Get("spec"), keys.NewMap(object.Where))
	if spec.Kind != keys.Map {
		return spec // decoding will refuse it
	}
	for i, field := range spec.Keys {
		known := slices.ContainsFunc(QueueFields, func(f Field) bool { return strings.HasPrefix(f.Name+".", field+".") })
		if !known && (field != "dequeueStrategy" || spec.Items[i].Text != "traverse") {
			c.warn(object, "Queue %s: spec.%s is not modelled, and is left out", name, field)
		}
	}
	if g := spec.Get("guarantee"); g != nil && len(g.Keys) > 0 && g.Get("resource") == nil {
		c.warn(object, "Queue %s has no guarantee: its amounts belong under spec.guarantee.resource", name)
	}
	settings := rename(spec, QueueFields)
	if state := object.TextAt("status", "state"); state != "" && state != "Open" {
		settings = keys.With(settings, keys.Text("true", object.Where), "closed")
	}
	return settings
}

// put adds a member. As with kubectl apply, the later of two objects with one name wins.
func (c *converter) put(members *[]member, m member, kind string) {
	at := slices.IndexFunc(*members, func(other member) bool { return other.name == m.name })
	if at < 0 {
		*members = append(*members, m)
		return
	}
	if earlier := (*members)[at].settings; earlier.String() != m.settings.String() {
		c.warn(m.settings, "%s %s replaces the one at %s", kind, m.name, earlier.Where)
	}
	(*members)[at] = m
}

func (c *converter) warn(at *keys.Node, format string, args ...any) {
	const most = 200
	if len(c.warnings) < most {
		c.warnings = append(c.warnings, at.Errorf(nil, format, args...).Error())
	}
}

// rename copies the listed fields of from to a new map, under the scenario's keys.
func rename(from *keys.Node, fields []Field) *keys.Node {
	to := keys.NewMap(from.Where)
	for _, f := range fields {
		if value := from.Get(strings.Split(f.Name, ".")...); value != nil {
			to = keys.With(to, value, f.Key)
		}
	}
	return to
}
