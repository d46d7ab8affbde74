package argo

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A nodeGraph works out what the tree of a Workflow's nodes says about its pods.
type nodeGraph struct {
	f       *trace.File
	w       *Workflow
	kept    *workflow
	order   []string
	parents map[string][]string
	retried map[string]bool
	pods    map[string]*podNode
	byName  []*podNode
	// upTo caches what above returns.
	upTo map[string][]*podNode
}

func newNodeGraph(w *Workflow, kept *workflow) *nodeGraph {
	nodes := w.Status.Nodes
	g := &nodeGraph{f: kept.At.File, w: w, kept: kept, parents: map[string][]string{}, retried: map[string]bool{}, pods: map[string]*podNode{}, upTo: map[string][]*podNode{}}
	startOf := func(id string) sim.Time { return cmp.Or(nodes[id].StartedAt.At, units.Never) }
	endOf := func(id string) sim.Time { return cmp.Or(nodes[id].FinishedAt.At, units.Never) }
	g.order = slices.SortedFunc(maps.Keys(nodes), func(a, b string) int {
		return cmp.Or(cmp.Compare(startOf(a), startOf(b)), cmp.Compare(endOf(a), endOf(b)), strings.Compare(nodes[a].Name, nodes[b].Name), strings.Compare(a, b))
	})
	for _, id := range g.order {
		for _, child := range nodes[id].Children {
			g.parents[child] = append(g.parents[child], id)
		}
		if nodes[id].Type == "Retry" {
			g.retried[nodes[id].Name] = true
		}
	}
	return g
}

var attemptNumber = regexp.MustCompile(`\([0-9]+\)`)

// stepName takes the attempt numbers out of a node's name: "w(1)[0].train(2)" is "w[0].train".
func (g *nodeGraph) stepName(name string) string {
	var step strings.Builder
	from := 0
	for _, at := range attemptNumber.FindAllStringIndex(name, maxNesting) {
		if g.retried[name[:at[0]]] {
			step.WriteString(name[from:at[0]])
			from = at[1]
		}
	}
	return step.String() + name[from:]
}

// stoppedWord is in the message of a node that a shutdown ended before its pod ran.
const stoppedWord = "strategy"

// maxNesting is above the depth of templates that Argo allows.
const maxNesting = 128

func (g *nodeGraph) addPod(id string, n *Node) error {
	p := &podNode{id: id, name: n.Name, step: g.stepName(n.Name), begun: n.StartedAt.Stamp(), end: n.FinishedAt.Stamp(), outcome: outcomeOf(n.Phase)}
	ended := p.end.Known && p.outcome != sim.Running
	if !ended {
		p.end = sim.Stamp{}
	}
	exit := n.Outputs.ExitCode
	killed := exit == "" || exit == "143" || exit == "137" // no exit at all, SIGTERM or SIGKILL
	p.stopped = ended && g.kept.shutdown != "" && p.outcome != sim.Succeeded && killed
	if p.stopped {
		p.outcome, p.neverRan = sim.Cancelled, exit == "" && (n.Phase == "Pending" || strings.Contains(n.Message, stoppedWord))
	}
	g.findLocks(p, n)
	p.holds, p.caps = g.w.Holds(id), g.capsOver(n)
	var spec kube.PodSpec
	spec, p.asksMore = g.w.PodOf(n)
	kube.WarnOfUse(g.f, spec.Unmodelled()...)
	set, err := kube.PodSetOf(&spec, 1)
	if err == nil {
		p.shape, err = g.f.Trace.Shape(set)
	}
	if err != nil {
		return err
	}
	p.metered = meteredTime(n, p.shape)
	g.pods[id], g.kept.nodes = p, append(g.kept.nodes, p)
	return nil
}

// meteredTime works a run time out from resourcesDuration, which is seconds times GPUs, or
// times units of 100 MiB. The executor counts as one unit, and so does a container without a request.
func meteredTime(n *Node, shape *sim.Shape) sim.Time {
	if billed := n.ResourcesDuration["nvidia.com/gpu"]; billed > 0 && shape.GPUs() > 0 {
		return units.FromSeconds(billed * float64(units.OneGPU) / float64(shape.GPUs()))
	}
	const unit = 100 << 20
	return units.FromSeconds(max(n.ResourcesDuration["memory"], 0) / (1 + float64(cmp.Or(shape.Amount(units.Memory), unit))/unit))
}

// findLocks walks out through the templates around a pod, collecting their locks and retries.
func (g *nodeGraph) findLocks(p *podNode, pod *Node) {
	namespace := g.w.Metadata.Namespace
	p.job, p.level = p.step, "template"
	limit, backoff := retriesOf(g.w.Spec.RetryStrategy)
	for n, depth := pod, 0; n != nil && depth < maxNesting; n, depth = g.w.Status.Nodes[n.BoundaryID], depth+1 {
		t := g.w.TemplateOf(n)
		if t == nil {
			continue
		}
		ownLimit, ownBackoff := retriesOf(t.RetryStrategy)
		limit, backoff = max(limit, ownLimit), max(backoff, ownBackoff)
		if locks := lockIDs(t.Synchronization, namespace); len(locks) > 0 {
			p.innerLocks = len(p.locks) > 0
			p.locks, p.job, p.level = append(locks, p.locks...), g.stepName(n.Name), "template"
			p.waitsInside = n == pod && !g.isAttempt(n)
		} else if len(p.locks) > 0 && t.RetryStrategy != nil {
			p.level = "step"
		}
	}
	if locks := lockIDs(g.w.Spec.Synchronization, namespace); len(locks) > 0 {
		p.innerLocks = len(p.locks) > 0
		p.locks, p.job, p.level = append(locks, p.locks...), g.kept.name, "workflow"
	}
	// With no lock to keep and no backoff, an attempt is simply a job that follows the one before.
	if len(p.locks) == 0 && backoff == 0 {
		p.job = p.name
		return
	}
	g.kept.retries, g.kept.backoff = max(g.kept.retries, limit), max(g.kept.backoff, backoff)
}

func (g *nodeGraph) isAttempt(n *Node) bool {
	base, cut := n.baseName()
	return cut && g.retried[base]
}

func retriesOf(s *RetryStrategy) (limit int, backoff sim.Time) {
	if s == nil {
		return 0, 0
	}
	limit, _ = strconv.Atoi(string(s.Limit))                 // absent, or a parameter: the attempts will tell
	backoff, _ = units.ParseTime(string(s.Backoff.Duration)) // likewise
	return min(limit, trace.MaxFails), backoff
}

// link finds the pods that each pod waited for. Argo makes a step the child of
// those before it, and gives an exit handler no parent.
func (g *nodeGraph) link() {
	g.byName = slices.SortedStableFunc(slices.Values(g.kept.nodes), func(a, b *podNode) int { return strings.Compare(a.name, b.name) })
	followed := map[*podNode]bool{}
	for _, p := range g.kept.nodes {
		p.before = g.above(p.id, 0)
		for _, earlier := range p.before {
			followed[earlier] = true
		}
	}
	onExit := func(p *podNode) bool { return strings.HasPrefix(p.step, g.kept.name+".onExit") }
	var last []*podNode
	for _, p := range g.kept.nodes {
		if !followed[p] && !onExit(p) {
			last = append(last, p)
		}
	}
	for _, p := range g.kept.nodes {
		if len(p.before) == 0 && onExit(p) {
			p.before = last
		}
	}
}

// maxChain bounds the search through nodes that are no pods, such as skipped steps.
const maxChain = 10_000

// above returns the nearest pods among the ancestors of a node.
func (g *nodeGraph) above(id string, depth int) []*podNode {
	if pods, known := g.upTo[id]; known || depth > maxChain {
		return pods
	}
	g.upTo[id] = nil // a cycle ends here
	var pods []*podNode
	for _, parent := range g.parents[id] {
		n, more := g.w.Status.Nodes[parent], []*podNode{g.pods[parent]}
		if more[0] == nil {
			more = g.above(parent, depth+1)
		}
		if n.Type == "Retry" {
			more = append(slices.Clip(more), g.attemptBefore(n, id)...)
		}
		if pods == nil {
			pods = slices.Clip(more)
		} else {
			pods = append(pods, more...)
		}
	}
	if len(g.parents[id]) > 1 {
		pods = trace.Distinct(pods)
	}
	g.upTo[id] = pods
	return pods
}

// attemptBefore returns the pods of the attempt that a Retry node's child followed.
func (g *nodeGraph) attemptBefore(retry *Node, child string) []*podNode {
	var attempt *Node
	for _, id := range retry.Children {
		n := g.w.Status.Nodes[id]
		if n == nil || !strings.HasPrefix(n.Name, retry.Name+"(") {
			continue
		}
		if id == child {
			break
		}
		attempt = n
	}
	if attempt == nil {
		return nil
	}
	from, _ := slices.BinarySearchFunc(g.byName, attempt.Name, func(p *podNode, name string) int { return strings.Compare(p.name, name) })
	to := from
	for to < len(g.byName) && strings.HasPrefix(g.byName[to].name, attempt.Name) {
		to++
	}
	return g.byName[from:to]
}
