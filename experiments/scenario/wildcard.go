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

// withEveryQueue expands the wildcard queue "*". A volcano section without queues gets one.
func (s *Scenario) withEveryQueue(tree *keys.Node) *keys.Node {
	if v := tree.Get("volcano"); v != nil && v.Kind == keys.Map && v.Get("queues") == nil {
		tree = keys.With(tree, keys.NewMap(v.Where), "volcano", "queues", anyQueue)
	}
	return s.expandQueues(s.expandQueues(tree, "quota"), "volcano")
}

// expandQueues gives each queue of a section the settings of "*" as its defaults, and adds
// the queues that only the jobs name.
func (s *Scenario) expandQueues(tree *keys.Node, section string) *keys.Node {
	given, pattern := tree.Get(section, "queues"), tree.Get(section, "queues", anyQueue)
	if pattern == nil {
		return tree
	}
	queues := keys.NewMap(given.Where)
	known := map[string]bool{}
	for name, queue := range given.Entries() {
		known[name] = true
		queues.Add(name, keys.Merge(pattern, queue))
	}
	for name := range tree.Get(section, "local_queues").Entries() {
		known[withoutNamespace(name)] = true
	}
	for _, name := range s.queuesOfJobs(tree) {
		if !known[name] {
			queues.Add(name, pattern)
		}
	}
	return keys.With(keys.Without(tree, section, "queues"), queues, section, "queues")
}

// queuesOfJobs lists, sorted, the queues that the trace, the generators and the services name.
func (s *Scenario) queuesOfJobs(tree *keys.Node) []string {
	if s.traceQueues == nil {
		s.traceQueues = queuesOfTrace(s.trace)
	}
	names := maps.Clone(s.traceQueues)
	add := func(queue string) { names[withoutNamespace(queue)] = true }
	for _, sources := range []*keys.Node{tree.Get("workload", "generate"), tree.Get("services")} {
		for _, source := range sources.Entries() {
			if source.Kind == keys.Map {
				eachChoice(source.TextAt("queue"), add)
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
				owners[owner] = true
				names[withoutNamespace(owner.Queue)] = true
			}
		}
	}
	return names
}

// withoutNamespace returns "default" for a job that names no queue.
func withoutNamespace(queue string) string {
	return cmp.Or(queue[strings.IndexByte(queue, '/')+1:], "default")
}
