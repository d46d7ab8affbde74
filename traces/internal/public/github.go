package public

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

const githubCommand = "gh api --paginate 'repos/OWNER/REPO/actions/runs/RUN/jobs?filter=all'"

// RefuseGitHubRuns answers a list of workflow runs.
func RefuseGitHubRuns(*trace.File, *stream.Item) error {
	return errors.New("this does not say when each job was queued; export the jobs with " + githubCommand)
}

// ReadGitHub reads one job of a workflow run. It takes one runner, which counts as one GPU.
func ReadGitHub(f *trace.File, it *stream.Item) error {
	var from struct {
		ID                 int64
		Status, Conclusion string
		Labels             []string
		Attempt            int         `json:"run_attempt"`
		Runner             string      `json:"runner_name"`
		Created            stream.Time `json:"created_at"`
		Started            stream.Time `json:"started_at"`
		Completed          stream.Time `json:"completed_at"`
	}
	if err := it.Decode(&from); err != nil {
		return err
	}
	f.Holds("GitHub Actions", githubCommand)
	f.Dated, f.Parser.Zoned = true, true
	history := sim.Recorded{Start: from.Started.Stamp(), End: from.Completed.Stamp(), Outcome: trace.Outcomes[cell.Normal(from.Conclusion)]}
	switch {
	case from.Conclusion == "skipped":
		f.Skip("skipped", 1)
		return nil
	case from.Runner == "" && history.End.Known && (it.Has("runner_name") || len(from.Labels) == 0):
		f.Skip("no runner", 1)
		return nil
	case !from.Created.Known:
		f.Skip(trace.NoSubmit, 1)
		return nil
	case from.Attempt > 1 && history.End.Known && history.End.At < from.Created.At:
		f.Skip(trace.Repeated, 1) // a re-run lists the jobs that had passed again
		return nil
	case trace.Outcomes[from.Status] == sim.Pending:
		history.Start = sim.Stamp{} // GitHub fills it with the time of creation
	}
	labels := strings.Split(strings.ToLower(strings.Join(from.Labels, "\n")), "\n")
	slices.Sort(labels)
	return f.At(it.Line).AddRecorded(&sim.Job{
		ID: strconv.FormatInt(from.ID, 10), Submit: from.Created.At, Duration: trace.Unknown, Shape: f.Trace.OneGPU(),
		Owner:   f.Trace.Owner(sim.Owner{Queue: strings.Join(slices.Compact(labels), "+")}),
		Details: f.Trace.Keep(&sim.Details{Recorded: history}),
	}, false)
}
