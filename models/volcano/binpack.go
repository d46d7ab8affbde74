package volcano

import (
	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// newBinpack prefers fuller nodes. GPUs count only if they are listed.
func newBinpack(s *Plugin, cl *cluster) plugin {
	type weighted struct {
		at, inFleet int
		weight      float64
	}
	var packed []weighted
	for inFleet, at := range cl.places {
		name := cl.resources[at]
		weight, listed := s.Resources[name]
		if !listed && (name == units.CPU || name == units.Memory) {
			weight = 1
		}
		if weight > 0 {
			packed = append(packed, weighted{at, inFleet, float64(weight)})
		}
	}
	scale := 100 * float64(container.ValueOr(s.Weight, 1))
	return plugin{score: func(set *podSet, n *node) float64 {
		sum, weights, free := 0.0, 0.0, n.Free()
		for _, w := range packed {
			asked, has := set.r[w.at], n.allocatable[w.at]
			if asked == 0 || has == unlimited {
				continue
			}
			if asked > float64(free[w.inFleet]) {
				return 0
			}
			sum, weights = sum+float64((has-float64(free[w.inFleet])+asked)*w.weight)/has, weights+w.weight
		}
		if weights == 0 {
			return 0
		}
		return float64(sum / weights * scale)
	}}
}
