package metrics

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// month is the usual billing month: a twelfth of a year.
const month = 730 * units.Hour

// addOwned adds the GPUs, their cost and the goodput, and gives each group its part.
func (s *Summary) addOwned(r *sim.Result) {
	if s.Cost != nil && len(r.Jobs) > 0 && r.End > r.Jobs[0].Submit {
		cost := 0.0 // s.Cost is rounded, which would show in a short run's month
		for _, f := range r.Figures {
			if f.Key == "cost" {
				cost += f.Value
			}
		}
		s.CostPerMonth = new(rounding.Figure(cost * float64(month) / float64(r.End-r.Jobs[0].Submit)))
	}
	s.addGoodput(r)
	part := func(whole *float64, own, all float64) *float64 {
		if whole == nil {
			return nil
		}
		return new(rounding.Figure(*whole * own / cmp.Or(all, 1)))
	}
	for _, d := range dimensions {
		for _, g := range *d.groups(s) {
			g.GPUs, g.CostPerMonth = part(s.GPUs, g.GPUSeconds, s.GPUSeconds), part(s.CostPerMonth, g.GPUSeconds, s.GPUSeconds)
			g.Goodput = part(s.Goodput, g.GPUSeconds-g.LostGPU, s.GPUSeconds-s.LostGPU)
		}
	}
}

// addGoodput splits the GPU time that was owned into work that was kept and the losses.
func (s *Summary) addGoodput(r *sim.Result) {
	t := r.GPUTime
	if r.Usage.Basis == sim.BasisSlots || t.Owned == 0 {
		return
	}
	share := func(gpuSeconds float64) float64 { return rounding.Figure(max(0, gpuSeconds) / t.Owned) }
	s.GPUs = new(t.Peak)
	s.Goodput = new(share(r.Usage.Used - t.Checkpoints - t.LostToFailures - t.LostToPreemptions))
	s.GoodputLosses = map[string]float64{
		"idle": share(t.Owned - t.Down - r.Usage.Used), "down": share(t.Down), "checkpoints": share(t.Checkpoints),
		"failures": share(t.LostToFailures), "preemptions": share(t.LostToPreemptions),
	}
}
