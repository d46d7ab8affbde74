package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// Resources maps resource names to quantities.
type Resources map[string]stream.Text

// Amounts returns the resources as the simulation counts them.
func (r Resources) Amounts() (map[string]int64, error) {
	amounts := make(map[string]int64, len(r))
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if IsParameter(r[name]) {
			continue
		}
		q, err := units.ParseQuantity(string(r[name]))
		if err == nil {
			amounts[units.Resource(name)], err = q.Amount(name)
		}
		if err != nil {
			return nil, fmt.Errorf("%.60s: %w", name, err)
		}
	}
	return amounts, nil
}

// PerPod divides totals among pods. The count of pods itself is no request.
func (r Resources) PerPod(pods int) ([]sim.Request, error) {
	amounts, err := r.Amounts()
	delete(amounts, "pods")
	for name := range amounts {
		amounts[name] /= int64(pods)
	}
	return request.List(amounts), err
}

// A Container is one container of a pod.
type Container struct {
	RestartPolicy string
	Resources     struct{ Requests, Limits Resources }
}

// requests takes the limit where a request is missing, as Kubernetes does.
func (c *Container) requests() (map[string]int64, error) {
	all := Resources{}
	maps.Copy(all, c.Resources.Limits)
	maps.Copy(all, c.Resources.Requests)
	return all.Amounts()
}

// Placement holds a pod's rules on where it may run.
type Placement struct {
	NodeSelector map[string]stream.Text
	Tolerations  []struct{ Key, Operator, Value, Effect stream.Text }
	Affinity     *affinity
}

type affinity struct {
	NodeAffinity struct {
		RequiredDuringSchedulingIgnoredDuringExecution struct {
			NodeSelectorTerms []struct {
				MatchExpressions, MatchFields []struct {
					Key, Operator string
					Values        []stream.Text
				}
			}
		}
	}
	PodAffinity, PodAntiAffinity struct {
		Required []struct{} `json:"requiredDuringSchedulingIgnoredDuringExecution"`
	}
}

// A PodSpec is the spec of a pod, or of a pod template.
type PodSpec struct {
	Placement
	Containers, InitContainers []Container
	Overhead                   Resources
	Resources                  struct{ Requests, Limits Resources }
	TopologySpreadConstraints  []struct{ WhenUnsatisfiable string }
	Priority                   *int32
	PriorityClassName          string
	SchedulerName              string
	RuntimeClassName           string
	ActiveDeadlineSeconds      int64
}

// Requests returns what the scheduler reserves for the pod: its containers and
// sidecars together, but no less than any step of its start-up, plus overhead.
func (s *PodSpec) Requests() (map[string]int64, error) {
	sum, peak := map[string]int64{}, map[string]int64{}
	add := func(amounts map[string]int64) {
		for name, amount := range amounts {
			sum[name] = min(sum[name]+amount, 2*units.MaxAmount)
		}
	}
	for i, c := range slices.Concat(s.InitContainers, s.Containers) {
		amounts, err := c.requests()
		if err != nil {
			return nil, err
		}
		if i >= len(s.InitContainers) || c.RestartPolicy == "Always" {
			add(amounts)
			continue
		}
		for name, amount := range amounts {
			peak[name] = max(peak[name], sum[name]+amount)
		}
	}
	for name, amount := range peak {
		sum[name] = max(sum[name], amount)
	}
	// A pod-level request replaces the containers' sum. A pod-level limit counts only where they ask for nothing.
	limits, err := s.Resources.Limits.Amounts()
	whole, errWhole := s.Resources.Requests.Amounts()
	if err := cmp.Or(err, errWhole); err != nil {
		return nil, err
	}
	for name, amount := range limits {
		sum[name] = cmp.Or(sum[name], amount)
	}
	maps.Copy(sum, whole)
	overhead, err := s.Overhead.Amounts()
	add(overhead)
	return sum, err
}

// Constraints returns nil for a pod that may run on any node without taints.
func (p *Placement) Constraints() *sim.Constraints {
	var c sim.Constraints
	for key, value := range p.NodeSelector {
		if c.NodeSelector == nil {
			c.NodeSelector = map[string]string{}
		}
		c.NodeSelector[key] = string(value)
	}
	for _, t := range p.Tolerations {
		// The API server adds those of node.kubernetes.io to every pod.
		if !strings.HasPrefix(string(t.Key), "node.kubernetes.io/") {
			c.Tolerations = append(c.Tolerations, sim.Toleration{Key: string(t.Key), Operator: string(t.Operator), Value: string(t.Value), Effect: string(t.Effect)})
		}
	}
	for _, term := range cmp.Or(p.Affinity, &affinity{}).NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		rules := []sim.LabelRule{}
		for _, e := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if e.Key == "metadata.name" {
				e.Key = "kubernetes.io/hostname"
			}
			rule := sim.LabelRule{Key: e.Key, Operator: e.Operator}
			for _, value := range e.Values {
				rule.Values = append(rule.Values, string(value))
			}
			rules = append(rules, rule)
		}
		c.Affinity = append(c.Affinity, rules)
	}
	if c.NodeSelector == nil && c.Tolerations == nil && c.Affinity == nil {
		return nil
	}
	return &c
}

// A Template is a pod template.
type Template struct {
	Metadata struct{ Annotations topologyAnnotations }
	Spec     PodSpec
}

// UnknownOverhead returns the runtime class whose overhead the cluster will add to the pods, or "".
func (t *Template) UnknownOverhead() string {
	if len(t.Spec.Overhead) > 0 {
		return ""
	}
	return t.Spec.RuntimeClassName
}

// PodSetOf returns what some pods of one spec ask for.
func PodSetOf(spec *PodSpec, pods int32) (sim.PodSet, error) {
	amounts, err := spec.Requests()
	return sim.PodSet{Pods: int(pods), Requests: request.List(amounts), Constraints: spec.Constraints()}, err
}

// ShapeOfPods joins the shapes of single pods, with one set for each distinct shape.
func ShapeOfPods(catalog *request.Catalog, pods []*sim.Shape) (*sim.Shape, error) {
	var sets []sim.PodSet
	places := map[*sim.Shape]int{}
	for _, pod := range pods {
		if at, seen := places[pod]; seen {
			sets[at].Pods++
		} else {
			places[pod], sets = len(sets), append(sets, pod.PodSet)
		}
	}
	return catalog.Shape(sets...)
}
