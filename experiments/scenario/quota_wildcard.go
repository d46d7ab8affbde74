package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

// anyQueue is the name under quota.queues that stands for every queue.
const anyQueue = "*"

// decode reads a whole scenario from its tree.
func (s *Scenario) decode(tree *keys.Node, c *config) error {
	return keys.Decode(keys.Without(s.withEveryQueue(tree), "quota", "queues", anyQueue), c)
}

// withEveryQueue lays the queue "*" under those that the tree names, and adds a copy
// of it for each other that the jobs name.
func (s *Scenario) withEveryQueue(tree *keys.Node) *keys.Node {
	given, pattern := tree.Get("quota", "queues"), tree.Get("quota", "queues", anyQueue)
	if pattern == nil {
		return tree
	}
	queues := &keys.Node{Kind: keys.Map, Where: given.Where}
	known := map[string]bool{}
	for i, name := range given.Keys {
		known[name] = true
		queues.Keys, queues.Items = append(queues.Keys, name), append(queues.Items, keys.Merge(pattern, given.Items[i]))
	}
	if locals := tree.Get("quota", "local_queues"); locals != nil {
		for _, name := range locals.Keys {
			known[withoutNamespace(name)] = true
		}
	}
	for _, name := range s.queuesOfJobs(tree) {
		if !known[name] {
			queues.Keys, queues.Items = append(queues.Keys, name), append(queues.Items, pattern)
		}
	}
	path := []string{"quota", "queues"}
	return keys.Merge(keys.Without(tree, path...), keys.Nest(path, queues))
}

// queuesOfJobs lists, sorted, the queues that the trace, the generators and the services name.
func (s *Scenario) queuesOfJobs(tree *keys.Node) []string {
	if s.traceQueues == nil {
		s.traceQueues = queuesOfTrace(s.trace)
	}
	names := maps.Clone(s.traceQueues)
	add := func(queue string) { names[withoutNamespace(queue)] = true }
	for _, sources := range []*keys.Node{tree.Get("workload", "generate"), tree.Get("services")} {
		for i := 0; sources != nil && i < len(sources.Items); i++ {
			if source := sources.Items[i]; source.Kind == keys.Map {
				add(cmp.Or(source.Get("queue"), &keys.Node{}).Text)
			}
		}
	}
	if len(names) == 0 {
		add("")
	}
	return slices.Sorted(maps.Keys(names))
}

func queuesOfTrace(trace *traces.Trace) map[string]bool {
	owners, names := map[*sim.Owner]bool{}, map[string]bool{}
	for _, jobs := range [][]sim.Job{trace.Jobs, trace.Unfinished} {
		for i := range jobs {
			if owner := jobs[i].Owner; !owners[owner] {
				owners[owner], names[withoutNamespace(owner.Queue)] = true, true
			}
		}
	}
	return names
}

// withoutNamespace also names the queue of jobs that give none.
func withoutNamespace(queue string) string {
	return cmp.Or(queue[strings.IndexByte(queue, '/')+1:], "default")
}
