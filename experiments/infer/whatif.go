package infer

import (
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/experiments/run"
)

// moreGPUs is the factor on capacity of the what-if that a model is probed with.
const moreGPUs = 1.25

// fittedShare returns the part of a what-if's mean wait that is due to the model's holds and
// short losses of capacity. Both are fitted to the waits beside free GPUs, so the replay cannot
// show that they are wrong. More GPUs remove most other waiting, which magnifies their error.
func (m *model) fittedShare() (float64, error) {
	t := m.newTrial(m.runs)
	forms := []*model{m, m.withHolds(noHolds).withLosses(0)}
	totals := make([]float64, len(forms))
	err := run.Each(len(forms), false, func(i int) (err error) {
		totals[i], err = t.waitingWithMoreGPUs(forms[i])
		return err
	})
	if err != nil || totals[0] <= totals[1] {
		return 0, err
	}
	return rounding.Figure(1 - totals[1]/totals[0]), nil
}

// waitingWithMoreGPUs adds up the waits, in seconds. A capacity that the user has set stays.
func (t *trial) waitingWithMoreGPUs(m *model) (total float64, err error) {
	settings := m.settings()
	if !t.scenario.Given("capacity") {
		settings = append(settings, setting{[]string{"capacity"}, moreGPUs})
	}
	wait, err := t.waits(m.overrides(settings, m.outageSettings(t.during)), m.scenarioHolds(t.runs))
	if err != nil {
		return 0, err
	}
	for i := range t.runs {
		total += wait(&t.runs[i]).Seconds()
	}
	return total, nil
}
