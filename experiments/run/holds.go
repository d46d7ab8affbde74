package run

import "github.com/gpuqsim/gpuqsim/experiments/metrics"

// AddWithoutHolds runs the scenario again without its inferred holds, if they were a
// large part of the recorded waiting. No change to the cluster shortens a hold, so one
// that was inferred wrongly hides what the change would gain. [Scenario] does this
// itself, unless it is told NoFindings.
func (o *Outcome) AddWithoutHolds(opts Options) error {
	s := o.Scenario
	if !s.Trust.MuchHeld() || len(s.Holds()) == 0 || o.Summary.WithoutHolds != nil {
		return nil
	}
	other, err := Scenario(s.WithHolds(nil), Options{Context: opts.Context, Serial: opts.Serial, NoFindings: true})
	if err != nil {
		return err
	}
	o.Summary.WithoutHolds = wholeGroup(other.Summary)
	return nil
}

func wholeGroup(s *metrics.Summary) *metrics.Group {
	return &metrics.Group{
		Jobs: s.Jobs, Drain: s.Drain, Wait: s.Wait, Queued: s.Queued, Turnaround: s.Turnaround, Slowdown: s.Slowdown,
		WaitByCause: s.WaitByCause, Starved: s.Starved,
	}
}
