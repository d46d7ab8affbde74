package forecast

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
)

// completeCluster resolves the inputs, and fills in from the snapshot what the configuration lacks.
func completeCluster(in *scenario.Inputs, given []scenario.Setting, q *snapshot) (*scenario.Scenario, []string, error) {
	s, err := in.Resolve(given...)
	if err != nil {
		return nil, nil, err
	}
	settings, notes := orderOfExport(s, q, given)
	infer := func(path, value, why string) {
		settings = append(settings, scenario.Setting{Path: path, Value: value})
		notes = append(notes, fmt.Sprintf("Inferred %s=%s: %s", path, value, why))
	}
	if slots := len(q.running); slots > 1 && s.Trace().TakesSemaphore() && !s.Configured("lock.limit") {
		infer("lock.limit", strconv.Itoa(slots), "no configuration gives the semaphore's limit, and so many jobs are running.")
	}
	if !s.Given("lock") && !s.Given("quota") && !s.Given("nodes") && !s.Given("gpus") {
		gpus := capacityOf(q)
		if gpus == 0 {
			return nil, nil, errors.New("nothing says how much the cluster can run; add its configuration (Kueue manifests, slurm.conf, a scenario), or give --gpus N")
		}
		infer("gpus", strconv.FormatInt(gpus, 10), "no configuration gives the capacity, so it is the level that past use reached.")
		if !s.Given("scheduler.backfill") {
			infer("scheduler.backfill", "easy", "most clusters backfill.")
		}
	}
	s, err = in.Resolve(slices.Concat(given, settings)...)
	return s, notes, err
}

// capacityOf returns the GPUs that the history and the present jobs call for, or 0 without a history.
func capacityOf(q *snapshot) int64 {
	runs := history.Runs(q.finished)
	if len(runs) < fewestHistory {
		return 0
	}
	var inUse int64
	for i := range q.running {
		inUse += q.running[i].Shape.GPUs()
	}
	gpus := max(inUse, history.Ceiling(runs, history.Use(runs, history.GPUs), history.GPUs))
	for i := range q.pending {
		gpus = max(gpus, q.pending[i].Shape.GPUs())
	}
	return history.WholeGPUs(gpus)
}

// orderOfExport prefers Slurm's own priorities to the model's, since they hold
// the ages and the past use that a snapshot does not.
func orderOfExport(s *scenario.Scenario, q *snapshot, overrides []scenario.Setting) ([]scenario.Setting, []string) {
	const path = "scheduler.order"
	order := s.Value(path)
	if order != "multifactor" && order != "fair-share" || len(q.pending) == 0 {
		return nil, nil
	}
	if order == "fair-share" || slices.ContainsFunc(q.pending, func(j sim.Job) bool { return j.Priority <= 0 }) ||
		slices.ContainsFunc(overrides, func(o scenario.Setting) bool { return o.Path == path }) {
		return nil, []string{"Fair share knows only the use of the running jobs, and ages count from the snapshot."}
	}
	return []scenario.Setting{{Path: path, Value: "priority"}},
		[]string{"Pending jobs keep the priorities that the export gives them. A job without one goes last."}
}
