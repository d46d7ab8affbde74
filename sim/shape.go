package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

// A Shape is what a job asks for. All its pods start together.
type Shape struct {
	PodSet
	// Others holds further pod sets, such as a launcher beside its workers.
	Others []PodSet

	// Licenses is per job, sorted by name, in whole numbers.
	Licenses []Request
	// Switches is the most leaf switches that the job wants to span, for as long as
	// SwitchWait. 0 is any number, and as long as the cluster allows.
	Switches   int
	SwitchWait Time
	// Segment divides the job into parts of so many nodes, each within one block.
	Segment int
}

// A PodSet is a number of equal pods; for Slurm, of nodes.
type PodSet struct {
	Pods int
	// Requests is per pod, sorted by resource, with no zero amounts.
	Requests []Request
	// GPUType lists the acceptable types, separated by "|". Empty accepts any.
	GPUType string
	// Constraints may be nil.
	Constraints *Constraints
	// Features is Slurm's --constraint, as typed: "ib&(a100|h100)".
	Features string
	// Exclusive pods each take a whole node.
	Exclusive bool
	// Topology may be nil.
	Topology *TopologyRequest
	// MinPods, if set, is the fewest pods with which Kueue may admit the set.
	MinPods int
}

// A Request is an amount of one resource; see [units.Quantity.Amount].
type Request struct {
	Resource string
	Amount   int64
}

// Constraints are a pod's Kubernetes rules on where it may run.
type Constraints struct {
	NodeSelector map[string]string
	// Affinity lists required node affinity terms. One must hold, in full.
	Affinity    [][]LabelRule
	Tolerations []Toleration
}

// A LabelRule is a Kubernetes match expression.
type LabelRule struct {
	Key, Operator string
	Values        []string
}

// A Toleration is a Kubernetes toleration.
type Toleration struct {
	Key, Operator, Value, Effect string
}

// Amount returns what each pod asks of a resource.
func (s *PodSet) Amount(resource string) int64 {
	for _, r := range s.Requests {
		if r.Resource == resource {
			return r.Amount
		}
	}
	return 0
}

// Sets returns all the pod sets, the first included.
func (s *Shape) Sets() []PodSet { return append([]PodSet{s.PodSet}, s.Others...) }

// Total returns what all the pods together ask of a resource.
func (s *Shape) Total(resource string) int64 {
	total := int64(s.Pods) * s.Amount(resource)
	for i := range s.Others {
		total += int64(s.Others[i].Pods) * s.Others[i].Amount(resource)
	}
	return total
}

// GPUs returns the job's total of GPUs, in thousandths.
func (s *Shape) GPUs() int64 {
	if len(s.Others) > 0 {
		return s.Total(units.GPU)
	}
	return int64(s.Pods) * s.Amount(units.GPU) // inlined, this compares no strings byte by byte
}
