package quota

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/labels"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A localQueue is a LocalQueue. Its queue is nil if that is not defined.
type localQueue struct {
	// id is unique, and the same after a change of settings.
	id, namespace, name string
	queue               *queue
	queueName, stop     string

	weight float64
	usage
}

// A route is where the jobs of one owner go.
type route struct {
	local *localQueue
	// defect says why they never get into a ClusterQueue, if so.
	defect string
	// priority is that of their class, if they have a known one.
	priority *int32
	// habits has the first few classes that they have asked for. Most owners have no more.
	habits []habit
}

// A habit is the class of one shape at one priority.
type habit struct {
	shape    *sim.Shape
	priority int32
	class    *class
}

const maxHabits = 16

const nameLabel = "kubernetes.io/metadata.name"

func splitName(name string) (namespace, bare string) {
	if namespace, bare, found := strings.Cut(name, "/"); found {
		return namespace, bare
	}
	return "", name
}

func (c *cluster) addLocalQueues() {
	for _, spec := range c.cfg.LocalQueues {
		l := &localQueue{id: spec.Name, queue: c.queues[spec.Queue], queueName: spec.Queue, stop: spec.Stop, weight: container.ValueOr(spec.Weight, 1)}
		l.namespace, l.name = splitName(spec.Name)
		c.locals[l.name] = append(c.locals[l.name], l)
		if l.queue != nil {
			l.queue.locals = append(l.queue.locals, l)
		}
	}
}

// everyLocal lists the LocalQueues by id, those that stand for a ClusterQueue included.
func (c *cluster) everyLocal() map[string]*localQueue {
	every := map[string]*localQueue{}
	for _, q := range c.queues {
		every[q.own.id] = q.own
	}
	for _, locals := range c.locals {
		for _, l := range locals {
			every[l.id] = l
		}
	}
	return every
}

func (g *Gate) route(t *sim.Task) *route {
	r := g.routes[t.Owner]
	if r != nil {
		return r
	}
	r = &route{}
	g.routes[t.Owner] = r
	if value, known := g.cfg.PriorityClasses[t.Owner.PriorityClass]; known {
		r.priority = &value
	} else if t.Owner.PriorityClass != "" && t.Priority == 0 {
		g.port.Warn(fmt.Sprintf("priority class %q is not defined, so its jobs have priority 0; add its manifest, or list it in quota.priority_classes", t.Owner.PriorityClass))
	}
	namespace, name := splitName(t.Owner.Queue)
	if namespace == "" {
		namespace = t.Owner.Namespace
	}
	r.local, r.defect = g.findLocal(namespace, name)
	if r.local == nil {
		return r
	}
	if namespace == "" {
		namespace = r.local.namespace
	}
	switch q := r.local.queue; {
	case q == nil:
		r.defect = fmt.Sprintf("its LocalQueue %s leads to ClusterQueue %s, which is not defined", r.local.id, r.local.queueName)
	case q.defect != "":
		r.defect = q.defect
	case q.places && g.placer.refusal(t.Owner) != "":
		r.defect = g.placer.refusal(t.Owner)
	case !g.selects(q, namespace):
		r.defect = fmt.Sprintf("its namespace %s does not match the namespaceSelector of ClusterQueue %s", namespace, q.Name)
	}
	return r
}

func (g *Gate) priority(t *sim.Task, r *route) int32 {
	if t.Priority == 0 && t.Owner.PriorityClass == "" {
		return g.cfg.DefaultPriority
	}
	return container.ValueOr(r.priority, t.Priority)
}

// findLocal returns the LocalQueue that a job means, or else why there is none.
func (c *cluster) findLocal(namespace, name string) (*localQueue, string) {
	unnamed := name == ""
	if unnamed {
		if len(c.cfg.Queues) == 1 {
			return c.queues[c.cfg.Queues[0].Name].own, ""
		}
		name = "default" // as Kueue's LocalQueueDefaulting does
	}
	var matches []*localQueue
	for _, l := range c.locals[name] {
		if l.namespace == namespace {
			return l, ""
		}
		if l.namespace == "" || namespace == "" {
			matches = append(matches, l)
		}
	}
	for _, l := range matches {
		if l.queueName != matches[0].queueName {
			return nil, fmt.Sprintf("its queue %s could be %s or %s (write the one that is meant)", name, matches[0].id, l.id)
		}
	}
	if len(matches) > 0 {
		return matches[0], ""
	}
	if q := c.queues[name]; q != nil {
		return q.own, ""
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.locals)), maps.Keys(c.queues))
	slices.Sort(names)
	names = slices.Compact(names)
	switch nearest := units.Nearest(name, names); {
	case unnamed:
		return nil, fmt.Sprintf("it names no queue, and there are several (%s)", list(names))
	case len(c.locals[name]) > 0:
		return nil, fmt.Sprintf("its namespace %s has no LocalQueue %s", namespace, name)
	case nearest != "":
		return nil, fmt.Sprintf("its queue %s is not defined (did you mean %s?)", name, nearest)
	}
	return nil, fmt.Sprintf("its queue %s is not defined (there are: %s)", name, list(names))
}

// selects applies a namespaceSelector. What the input does not tell is taken to match.
func (g *Gate) selects(q *queue, namespace string) bool {
	if namespace == "" || q.Namespaces.Match == "all" {
		return true
	}
	given, known := g.cfg.Namespaces[namespace]
	for _, rule := range q.Namespaces.Rules {
		value, present := given[units.Resource(rule.Key)]
		if rule.Key == nameLabel {
			value, present = namespace, true
		} else if !known {
			g.port.Warn(fmt.Sprintf("the namespaceSelector of ClusterQueue %s is taken to match namespaces whose labels are unknown; add their Namespace manifests to check it", q.Name))
			continue
		}
		if !labels.Holds(sim.LabelRule(rule), value, present) {
			return false
		}
	}
	return true
}
