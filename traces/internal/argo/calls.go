package argo

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// A Call is a task of a DAG, or one of a template's steps.
type Call struct {
	Name, Template           string
	TemplateRef              TemplateRef
	Dependencies             []string
	Depends, When, WithParam stream.Text
	WithItems                []json.RawMessage
	WithSequence             struct{ Count stream.Text }

	// Suffix is what the call adds to its parent's name, and After lists those of the calls before it.
	Suffix string   `json:"-"`
	After  []string `json:"-"`
}

// A TemplateRef names a template in a WorkflowTemplate.
type TemplateRef struct{ Name, Template string }

// maxTasks is more than fit in a Kubernetes object.
const maxTasks = 100_000

var (
	taskResult = regexp.MustCompile(`([-\w]+)(?:\.\w+)?`)
	badResult  = regexp.MustCompile(`\.(Failed|AllFailed|Errored)\b`)
)

// Calls lists a template's steps or tasks, each after those that it waits for.
func (t *WorkflowTemplate) Calls() (calls []Call) {
	var previous []string
	for i, group := range t.Steps {
		prefix := "[" + strconv.Itoa(i) + "]"
		for _, call := range group {
			call.Suffix, call.After = prefix+"."+call.Name, previous
			calls = append(calls, call)
		}
		previous = []string{prefix}
	}
	left := map[string]Call{}
	for _, task := range t.DAG.Tasks[:min(len(t.DAG.Tasks), maxTasks)] {
		left["."+task.Name] = task
	}
	var visit func(suffix string)
	visit = func(suffix string) {
		task, fresh := left[suffix]
		if !fresh {
			return
		}
		delete(left, suffix)
		names := slices.Clone(task.Dependencies)
		for _, match := range taskResult.FindAllStringSubmatch(string(task.Depends), -1) {
			names = append(names, match[1])
		}
		for _, name := range names {
			task.After = append(task.After, "."+name)
			visit("." + name)
		}
		task.Suffix = suffix
		calls = append(calls, task)
	}
	for _, task := range t.DAG.Tasks {
		visit("." + task.Name)
	}
	return calls
}

// OnlyOnFailure reports whether the task runs only if another one goes wrong.
func (c *Call) OnlyOnFailure() bool {
	for alternative := range strings.SplitSeq(string(c.Depends), "||") {
		if strings.Contains(alternative, "!") || !badResult.MatchString(alternative) {
			return false
		}
	}
	return true
}

// Copies returns how often the call runs, as far as its own text tells.
func (c *Call) Copies() int {
	count, _ := strconv.Atoi(string(c.WithSequence.Count)) // absent, or a parameter
	return max(len(c.WithItems), count, 1)
}

// NodeFor returns the node that Argo will make for one copy of a call of the node with this id.
func (w *Workflow) NodeFor(id string, call Call, item int) *Node {
	parent := w.Status.Nodes[id]
	n := &Node{Name: parent.Name + call.Suffix, Phase: "Pending", BoundaryID: id, TemplateName: call.Template, TemplateRef: call.TemplateRef}
	if call.Copies() > 1 {
		n.Name += "(" + strconv.Itoa(item) + ":)"
	}
	if ref := parent.TemplateRef; ref.Template != "" {
		n.TemplateScope = "namespaced/" + ref.Name
		if w.Status.StoredTemplates[n.TemplateScope+"/"+ref.Template] == nil {
			n.TemplateScope = "cluster/" + ref.Name
		}
	}
	n.TemplateScope = cmp.Or(n.TemplateScope, parent.TemplateScope)
	return n
}
