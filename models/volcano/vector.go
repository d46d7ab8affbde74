package volcano

import (
	"maps"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A vector has an amount for each of a run's resources. Volcano's are float64 too.
type vector []float64

// The first places of every vector. Each pod asks for one of pods.
const (
	atPods = iota
	atGPU
	atCPU
	atMemory
)

const (
	// tolerance is minResource in pkg/scheduler/api/resource_info.go.
	tolerance = 0.1
	// rounding keeps the error of a sum of shares from deciding a test that has no tolerance.
	rounding = 0.01
)

var unlimited = math.Inf(1)

// resources names the places of a vector.
type resources []string

func (r *resources) add(name string) {
	if !slices.Contains(*r, name) {
		*r = append(*r, name)
	}
}

func newResources(configs []*Config) resources {
	r := resources{"pods", units.GPU, units.CPU, units.Memory}
	for _, c := range configs {
		for i := range c.Queues {
			for _, amounts := range []Amounts{c.Queues[i].Capability, c.Queues[i].Deserved, c.Queues[i].Guarantee} {
				for _, name := range slices.Sorted(maps.Keys(amounts)) {
					r.add(name)
				}
			}
		}
	}
	return r
}

func (r resources) zero() vector { return make(vector, len(r)) }

// vector returns the amounts, with missing for the resources that they lack.
func (r resources) vector(amounts Amounts, missing float64) vector {
	v := r.zero()
	for i, name := range r {
		quantity, listed := amounts[name]
		amount, _ := quantity.Amount(name) // Check has seen it
		v[i] = float64(amount)
		if !listed {
			v[i] = missing
		}
	}
	return v
}

func (r resources) ofPod(set *sim.PodSet) vector {
	v := r.zero()
	for i, name := range r {
		v[i] = float64(set.Amount(name))
	}
	one, _ := units.Quantity(1).Amount("pods")
	v[atPods] = float64(one)
	return v
}

func (v vector) add(other vector, times float64) {
	for i, amount := range other {
		v[i] += float64(amount * times) // the conversion keeps the two from being fused, which rounds differently
	}
}

// overflow returns the first resource that v asks for in which v, used and alsoUsed
// together exceed limit, or -1. alsoUsed may be nil.
func (v vector) overflow(limit, used, alsoUsed vector) int {
	for i := atGPU; i < len(v); i++ {
		sum := used[i] + v[i]
		if alsoUsed != nil {
			sum += alsoUsed[i]
		}
		if v[i] > 0 && sum > limit[i]+rounding {
			return i
		}
	}
	return -1
}

func (v vector) fits(limit, used, alsoUsed vector) bool { return v.overflow(limit, used, alsoUsed) < 0 }

// within reports whether v is at most other in every resource.
func (v vector) within(other vector) bool {
	for i, amount := range v {
		if amount >= other[i]+tolerance {
			return false
		}
	}
	return true
}

// shareOf returns the largest part that v is of a resource that whole has.
func (v vector) shareOf(whole vector) (share float64) {
	for i, amount := range v {
		if whole[i] > 0 && amount/whole[i] > share {
			share = amount / whole[i]
		}
	}
	return share
}
