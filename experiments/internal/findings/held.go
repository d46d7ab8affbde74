package findings

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// heldBack reports the waits for a topology and for admission checks, if either is a tenth of all
// the waiting. More GPUs of the same kind would not have cured them.
func (a *analysis) heldBack(s *metrics.Summary) (drafts []draft) {
	_, total := metrics.RankCauses(s.WaitByCause)
	add := func(cause sim.Cause, what string) {
		w, length := a.byCause[cause], s.WaitByCause[cause.String()]
		if w.longest < 3*units.Second || length < total/10 {
			return
		}
		drafts = append(drafts, draft{cause.String(), w.jobs, w.worst, func() string {
			return fmt.Sprintf("%s %s. Hit hardest was %s, which lost %s to %s.",
				words.Counted(float64(w.jobs), "job"), what, a.name(w.worst), w.longest.Human(), a.why(w.worst, cause))
		}})
	}
	scattered := "waited while enough GPUs were free, but not close enough together"
	if peak, _ := a.figure("stranded_gpus_peak"); peak > 0 {
		scattered += "; up to " + words.Counted(peak, "GPU") + " stood stranded"
	}
	add(sim.CauseTopology, scattered)
	add(sim.CauseCheck, "held quota without running, until admission checks had answered")
	return drafts
}

// figure returns a figure that a gate reported, by its key.
func (a *analysis) figure(key string) (value float64, given bool) {
	for _, f := range a.Figures {
		if f.Key == key {
			return f.Value, true
		}
	}
	return 0, false
}
