package infer

import (
	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// mostPackedNodes bounds the cost of trying placements.
const mostPackedNodes = 1024

// A packing divides the pools into nodes of so many GPUs. The zero one leaves them undivided.
type packing struct {
	gpus      int64
	placement string
}

// packings lists those worth trying, the commonest first.
func (m *model) packings() (list []packing) {
	if !m.sizeUnknown || m.nodeSize == 0 || totalCapacity(m.pools) > mostPackedNodes*m.nodeSize*units.OneGPU {
		return nil
	}
	if m.scenario.Configured("scheduler.placement") {
		return []packing{{gpus: m.nodeSize}}
	}
	for _, placement := range []string{"best-fit", "first-fit", "spread"} {
		list = append(list, packing{m.nodeSize, placement})
	}
	return list
}

// nodeSizeOf returns the GPUs per node that the jobs' sizes suggest, or 0. Some jobs must
// fill such a node, nearly all larger ones must ask for whole nodes, and smaller ones must
// do enough of the work for packing to matter.
func nodeSizeOf(runs []history.Run) int64 {
	for _, size := range []int64{8, 4} {
		whole, odd := 0, 0
		var work, partWork float64
		for i := range runs {
			own := float64(float64(runs[i].GPUs) * (runs[i].End - runs[i].Start).Seconds())
			work += own
			switch pod := runs[i].Job.Shape.Amount(units.GPU); {
			case pod > 0 && pod%(size*units.OneGPU) == 0:
				whole++
			case pod > size*units.OneGPU:
				odd++
			default:
				partWork += own
			}
		}
		if whole > 20*odd && 50*partWork > work {
			return size
		}
	}
	return 0
}
