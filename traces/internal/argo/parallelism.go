package argo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

func parallelismOf(text stream.Text) int {
	n, _ := strconv.ParseUint(string(text), 10, 29) // absent is no limit
	return int(n)
}

// shortName numbers the nodes that caps and holders are named for, since a node's own name may hold any text.
func (k *workflow) shortName(node string) string {
	if k.shortNames == nil {
		k.shortNames = map[string]string{}
	}
	if k.shortNames[node] == "" {
		k.shortNames[node] = fmt.Sprint("n", len(k.shortNames)+1)
	}
	return k.shortNames[node]
}

// capsOver lists the limits of the templates around a pod, outermost first. Each
// counts its own steps, and an inner template as one (checkParallelism in Argo's operator.go).
func (g *nodeGraph) capsOver(pod *Node) (caps []sim.Cap) {
	for n, depth := pod, 0; g.w.Status.Nodes[n.BoundaryID] != nil && depth < maxNesting; depth++ {
		around := g.w.Status.Nodes[n.BoundaryID]
		if limit := parallelismOf(cmp.Or(g.w.TemplateOf(around), &WorkflowTemplate{}).Parallelism); limit > 0 {
			c := sim.Cap{Name: g.kept.shortName(g.stepName(around.Name)), Limit: limit}
			if n != pod {
				c.Member = g.kept.shortName(g.stepName(n.Name))
			}
			caps = append(caps, c)
		}
		n = around
	}
	slices.Reverse(caps)
	return caps
}

// splitParallel gives each step under one lock its own job, if some ran side by side.
func (k *workflow) splitParallel() {
	last, isParallel, mustJoin := map[string]*podNode{}, map[string]bool{}, map[string]bool{}
	endOf := func(n *podNode) sim.Time { return cmp.Or(n.end.At, units.Never) }
	for _, n := range k.nodes {
		// A node that waits for an inner lock overlaps others without running.
		mustJoin[n.job] = mustJoin[n.job] || n.innerLocks
		before := last[n.job]
		if before != nil && before.step != n.step && n.begun.Known && n.begun.At < endOf(before) {
			isParallel[n.job] = true
		}
		if before == nil || endOf(n) > endOf(before) {
			last[n.job] = n
		}
	}
	for _, n := range k.nodes {
		if len(n.locks) > 0 && isParallel[n.job] && !mustJoin[n.job] {
			n.holder, n.job = k.shortName(n.job), n.step
		}
	}
}

// placeSteps records what the jobs of a Workflow share. name is unique to the Workflow.
func (k *workflow) placeSteps(jobs []*step, name string) {
	if len(jobs) < 2 {
		return
	}
	hasInnerHolder := slices.ContainsFunc(k.nodes, func(n *podNode) bool { return n.holder != "" && n.level != "workflow" })
	for _, j := range jobs {
		s := &sim.Step{Workflow: name, Holder: j.nodes[0].holder, Caps: j.nodes[0].caps}
		// Argo does not count a step that waits for a lock. Ours would, and keep out the steps that the holder needs.
		if k.parallelism > 0 && (!hasInnerHolder || len(j.locks) == 0) {
			s.Caps = append(slices.Clip(s.Caps), sim.Cap{Name: "all", Limit: k.parallelism})
		}
		j.Details.Step = s
	}
}
