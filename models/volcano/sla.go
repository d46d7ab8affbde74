package volcano

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// newSLA puts earlier deadlines first, and votes for the jobs that are past theirs.
func newSLA(*Plugin, *cluster) plugin {
	ifOverdue := func(j *job) vote {
		if j.overdue {
			return yes
		}
		return abstain
	}
	return plugin{
		jobRank: func(j *job) float64 { return float64(j.deadline / units.Millisecond) }, sortsWaiting: true,
		enqueue: ifOverdue, keep: ifOverdue,
	}
}

// deadlineOf returns when a job has waited too long. The plugin's settings are nil if it is off.
func deadlineOf(j *job, sla *Plugin) sim.Time {
	if sla == nil || j.Task.More().SLA+sla.WaitingTime == 0 {
		return units.Never
	}
	return j.age + cmp.Or(j.Task.More().SLA, sla.WaitingTime)
}
