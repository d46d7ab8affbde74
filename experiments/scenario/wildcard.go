package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// anyQueue is the name under quota.queues and volcano.queues that stands for every queue.
const anyQueue = "*"

// decode reads a whole scenario from its tree.
func (s *Scenario) decode(tree *keys.Node, c *config) error {
	tree = keys.Without(s.withEveryQueue(tree), "quota", "queues", anyQueue)
	return keys.Decode(keys.Without(tree, "volcano", "queues", anyQueue), c)
}

// withEveryQueue expands the queue "*". Volcano has one if it has no other.
func (s *Scenario) withEveryQueue(tree *keys.Node) *keys.Node {
	if v := tree.Get("volcano"); v != nil && v.Kind == keys.Map && v.Get("queues") == nil {
		tree = keys.Merge(tree, keys.Nest([]string{"volcano", "queues", anyQueue}, &keys.Node{Kind: keys.Map, Where: v.Where}))
	}
	return s.expandQueues(s.expandQueues(tree, "quota"), "volcano")
}

// expandQueues lays a section's queue "*" under those that it names, and adds a copy
// of it for each other that the jobs name.
func (s *Scenario) expandQueues(tree *keys.Node, section string) *keys.Node {
	given, pattern := tree.Get(section, "queues"), tree.Get(section, "queues", anyQueue)
	if pattern == nil {
		return tree
	}
	queues := &keys.Node{Kind: keys.Map, Where: given.Where}
	known := map[string]bool{}
	for i, name := range given.Keys {
		known[name] = true
		queues.Keys, queues.Items = append(queues.Keys, name), append(queues.Items, keys.Merge(pattern, given.Items[i]))
	}
	if locals := tree.Get(section, "local_queues"); locals != nil {
		for _, name := range locals.Keys {
			known[withoutNamespace(name)] = true
		}
	}
	for _, name := range s.queuesOfJobs(tree) {
		if !known[name] {
			queues.Keys, queues.Items = append(queues.Keys, name), append(queues.Items, pattern)
		}
	}
	path := []string{section, "queues"}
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
				eachChoice(cmp.Or(source.Get("queue"), &keys.Node{}).Text, add)
			}
		}
	}
	if len(names) == 0 {
		add("")
	}
	return slices.Sorted(maps.Keys(names))
}

// eachChoice visits the names in "choice(a, b)", or else the text itself.
func eachChoice(text string, visit func(string)) {
	_, err := units.ParseDistribution(text, func(name string) (float64, error) {
		visit(name)
		return 0, nil
	})
	if err != nil {
		visit(text)
	}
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
