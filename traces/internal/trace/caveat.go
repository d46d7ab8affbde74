package trace

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

// harmless has the reasons for skipping a row that was no job, or one that is read elsewhere.
var harmless = []string{Repeated, OtherRecord, "step", "not a Pod", "repeated header", "row of totals", "part of a swapped job", "skipped"}

// Caveat is String, or AsSnapshot, if jobs were left out or something was assumed, and else empty.
func (f FileReport) Caveat(snapshot bool) string {
	leftOut := slices.ContainsFunc(f.Skipped, func(s Skip) bool {
		stillOpen := snapshot && s.Rows == f.open[s.Reason]
		return !stillOpen && !slices.Contains(harmless, s.Reason) && !strings.HasPrefix(s.Reason, JoinedTo)
	})
	switch {
	case !f.HasJobs || !leftOut && len(f.Notes) == 0:
		return ""
	case snapshot:
		return f.AsSnapshot()
	}
	return f.String()
}

// queueUse says of one queue whether it had jobs with GPUs, and jobs without that were left out.
type queueUse struct{ gpu, cpuOnly bool }

func (f *File) sawQueue(job *sim.Job, kept bool) {
	if f.queues == nil {
		f.queues = map[string]queueUse{}
	}
	use := f.queues[job.Owner.Queue]
	if now := (queueUse{use.gpu || kept, use.cpuOnly || !kept}); now != use {
		f.queues[job.Owner.Queue] = now
	}
}

// noteSharedQueues tells where the jobs that were left out may have held what GPU jobs waited for.
// Slurm's partitions often share nodes, so there any job may have.
func (f *File) noteSharedQueues() {
	isSlurm := strings.HasPrefix(f.Format, "sacct") || strings.Contains(f.Format, "Slurm")
	for queue, use := range f.queues {
		if use.cpuOnly && (use.gpu && queue != "" || isSlurm && f.Jobs > 0) {
			f.Note("jobs without a GPU may have held cores or memory that the others needed; --keep-cpu keeps them")
		}
	}
}
