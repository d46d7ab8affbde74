package trace

import (
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// Outcomes maps each system's own words, as cell.Normal writes them.
var Outcomes = func() map[string]sim.Outcome {
	words := map[string]sim.Outcome{"unsubmitted": sim.Unsubmitted}
	for outcome, list := range map[sim.Outcome]string{
		sim.Pending:   "pending pd queued waiting requested requeuehold requeuefed resvdelhold specialexit",
		sim.Running:   "running r inprogress suspended s completing cg configuring cf stopped signaling stageout",
		sim.Succeeded: "succeeded success successful completed complete cd pass passed finished done ok neutral",
		sim.Failed: "failed failure fail f error errored timeout timedout to nodefail nf bootfail bf outofmemory oom outofme " +
			"deadline dl preempted pr evicted requeued rq resizing startupfailure",
		sim.Cancelled: "cancelled canceled ca killed aborted terminated revoked",
		sim.Rejected:  "rejected",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = outcome
		}
	}
	return words
}()

// StateWord drops what Slurm adds to a state: "CANCELLED by 1001", "CANCELLED+".
func StateWord(state string) string {
	state, _, _ = strings.Cut(state, " by ")
	state, _, _ = strings.Cut(state, ",")
	return cell.Normal(state)
}
