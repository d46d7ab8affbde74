package traces

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// readGitHub reads one job of a workflow run. It takes one runner, which counts as one GPU.
func (r *reader) readGitHub(f *input, it *stream.Item) error {
	var from struct {
		ID                 int64
		Status, Conclusion string
		Labels             []string
		Attempt            int       `json:"run_attempt"`
		Runner             string    `json:"runner_name"`
		Created            kube.Time `json:"created_at"`
		Started            kube.Time `json:"started_at"`
		Completed          kube.Time `json:"completed_at"`
	}
	if err := it.Decode(&from); err != nil {
		return err
	}
	f.holds("GitHub Actions")
	f.dated, f.parser.Zoned = true, true
	history := sim.Recorded{Start: from.Started.Stamp(), End: from.Completed.Stamp(), Outcome: outcomeWords[normalName(from.Conclusion)]}
	switch {
	case from.Conclusion == "skipped":
		f.skip("skipped", 1)
		return nil
	case from.Runner == "" && history.End.Known && (it.Has("runner_name") || len(from.Labels) == 0):
		f.skip("no runner", 1)
		return nil
	case !from.Created.Known:
		f.skip(noSubmit, 1)
		return nil
	case from.Attempt > 1 && history.End.Known && history.End.At < from.Created.At:
		f.skip(repeated, 1) // a re-run lists the jobs that had passed again
		return nil
	case outcomeWords[from.Status] == sim.Pending:
		history.Start = sim.Stamp{} // GitHub fills it with the time of creation
	}
	labels := strings.Split(strings.ToLower(strings.Join(from.Labels, "\n")), "\n")
	slices.Sort(labels)
	return r.addRecorded(f.at(it.Line), &sim.Job{
		ID: strconv.FormatInt(from.ID, 10), Submit: from.Created.At, Duration: unknown, Shape: r.oneGPU(),
		Owner:   r.owner(sim.Owner{Queue: strings.Join(slices.Compact(labels), "+")}),
		Details: r.keep(&sim.Details{Recorded: history}),
	}, false)
}
