package run

import "github.com/gpuqsim/gpuqsim/sim"

// heldUpByMisfits reports whether a run went on for days only because a controller kept
// retrying jobs that can never start. Those days would distort its cost and utilization, so
// it is run again and cut short. This cannot be known ahead: a controller may give up on a job.
func heldUpByMisfits(r *sim.Result) bool {
	if r.Stop != sim.StopHorizon {
		return false
	}
	misfits, pending := 0, 0
	for _, m := range r.Misfits {
		for _, job := range m.Jobs {
			if r.Records[job].Outcome == sim.Pending {
				misfits++
			}
		}
	}
	for i := range r.Records {
		if r.Records[i].Outcome == sim.Pending {
			pending++
		}
	}
	// Without services, the others wait behind the misfits.
	return misfits > 0 && (misfits == pending || len(r.Background) == 0)
}

// lastActivity returns the time of the last arrival, end or change.
func lastActivity(r *sim.Result, cfg *sim.Config) sim.Time {
	last := max(1, cfg.Warmup, r.Jobs[len(r.Jobs)-1].Submit)
	for i := range r.Records {
		if r.Records[i].Outcome.Ended() {
			last = max(last, r.Records[i].End)
		}
	}
	for _, change := range cfg.Changes {
		last = max(last, change.At)
	}
	return last
}
