package request

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Demand is what a job asks for as a file states it: for each pod, or in all.
type Demand struct {
	Pods        int64
	Each, Total map[string]int64
	// Set holds the rest of the job's pod sets, such as the GPU type.
	Set sim.PodSet
	// Whole holds what the job asks for beside its pods.
	Whole sim.Shape
}

// NewDemand returns a demand for nothing.
func NewDemand() *Demand { return &Demand{Each: map[string]int64{}, Total: map[string]int64{}} }

// OneGPU returns the shape of a job whose format states no request.
func (c *Catalog) OneGPU() *sim.Shape {
	shape, _ := c.Shape(sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: units.OneGPU}}}) // within all limits
	return shape
}

// ShapeFor spreads a demand's totals over its pods. GPUs that do not divide make
// two pod sets, so that their total stays exact; other resources round down.
func (c *Catalog) ShapeFor(d *Demand) (*sim.Shape, error) {
	set := d.Set
	set.Pods = int(min(max(d.Pods, 1), MaxPods+1))
	pods, each := int64(set.Pods), maps.Clone(d.Each)
	larger := 0
	for name, total := range d.Total {
		if _, given := each[name]; given {
			continue
		}
		step := int64(1)
		if (name == units.GPU || name == units.CPU && total >= pods*units.OneGPU) && total%units.OneGPU == 0 {
			step = units.OneGPU
		}
		each[name] = total / step / pods * step
		if name == units.GPU && step > 1 {
			larger = int(total / step % pods)
		}
	}
	set.Requests = List(each)
	if larger == 0 {
		return c.ShapeLike(&d.Whole, set)
	}
	first := set
	each[units.GPU] += units.OneGPU
	first.Pods, first.Requests, set.Pods = larger, List(each), set.Pods-larger
	return c.ShapeLike(&d.Whole, first, set)
}

// List returns amounts as requests, sorted by resource.
func List(amounts map[string]int64) []sim.Request {
	requests := make([]sim.Request, 0, len(amounts))
	for name, amount := range amounts {
		requests = append(requests, sim.Request{Resource: name, Amount: amount})
	}
	slices.SortFunc(requests, func(a, b sim.Request) int { return strings.Compare(a.Resource, b.Resource) })
	return requests
}

// DistinctTypes drops the repeats from GPU types that are separated by "|".
func DistinctTypes(list string) string {
	var types []string
	for name := range strings.SplitSeq(list, "|") {
		name = strings.TrimSpace(name)
		if name != "" && len(types) < 100 && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return strings.Join(types, "|")
}
