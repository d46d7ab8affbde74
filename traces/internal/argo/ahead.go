package argo

import (
	"fmt"
	"slices"
	"strings"
)

// maxStepsAhead bounds the steps that are foreseen for one Workflow, whose templates may call themselves.
const maxStepsAhead = 2000

// A lookAhead adds the steps of an open Workflow that have no node yet: Argo
// makes one only when the steps before it have ended.
type lookAhead struct {
	*nodeGraph
	// begun holds the names of the nodes, each also without its loop item.
	begun map[string]bool
	// calling holds the templates that are being unfolded.
	calling map[*WorkflowTemplate]bool
	budget  int
}

func (g *nodeGraph) addStepsAhead() error {
	a := lookAhead{nodeGraph: g, begun: map[string]bool{}, calling: map[*WorkflowTemplate]bool{}, budget: maxStepsAhead}
	var open []string
	for _, id := range g.order {
		n := g.w.Status.Nodes[id]
		base, _ := n.baseName()
		a.begun[n.Name], a.begun[base] = true, true
		if (n.Type == "DAG" || n.Type == "Steps") && !outcomeOf(n.Phase).Ended() {
			open = append(open, id)
		}
	}
	// Inner templates come first, since the steps after them wait for all of theirs.
	slices.SortStableFunc(open, func(x, y string) int { return len(g.w.Status.Nodes[y].Name) - len(g.w.Status.Nodes[x].Name) })
	for _, id := range open {
		if err := a.unfold(id, nil); err != nil {
			return err
		}
	}
	if a.budget < 0 {
		g.f.Note(fmt.Sprintf("at most %d steps of a Workflow are foreseen", maxStepsAhead))
	}
	return nil
}

// unfold adds what is left of the node with this id. Its first steps follow the given pods.
func (a *lookAhead) unfold(id string, first []*podNode) error {
	n := a.w.Status.Nodes[id]
	t := a.w.TemplateOf(n)
	if t == nil || a.calling[t] {
		return nil
	}
	if t.Container != nil || t.Script != nil {
		if err := a.addPod(id, n); err != nil {
			return err
		}
		a.pods[id].before, a.pods[id].foreseen = first, true
		return nil
	}
	a.calling[t] = true
	defer delete(a.calling, t)
	for _, call := range t.Calls() {
		if a.begun[n.Name+call.Suffix] || call.OnlyOnFailure() || a.budget < 0 {
			continue
		}
		if call.When != "" || call.WithParam != "" {
			a.f.Note("a step still to come that has a condition or withParam is taken to run once")
		}
		before := slices.Concat(first, a.podsOf(n.Name, call.After))
		for i := range call.Copies() {
			a.budget--
			if a.budget < 0 {
				break
			}
			child := a.w.NodeFor(id, call, i)
			a.w.Status.Nodes["ahead/"+child.Name] = child
			if err := a.unfold("ahead/"+child.Name, before); err != nil {
				return err
			}
		}
	}
	return nil
}

// podsOf returns the pods of some of a node's steps, with their attempts, items and inner steps.
func (a *lookAhead) podsOf(parent string, suffixes []string) (pods []*podNode) {
	for _, p := range a.kept.nodes {
		own, inside := strings.CutPrefix(p.name, parent)
		if inside && slices.ContainsFunc(suffixes, func(suffix string) bool {
			rest, found := strings.CutPrefix(own, suffix)
			return found && (rest == "" || strings.ContainsAny(rest[:1], "(.["))
		}) {
			pods = append(pods, p)
		}
	}
	return pods
}
