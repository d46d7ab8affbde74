package replay

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// SemaphoreLimit infers a semaphore's limit from the recorded jobs, if its ConfigMap was
// not given. Otherwise it returns nothing.
func SemaphoreLimit(s *scenario.Scenario) (settings []scenario.Setting, notes []string) {
	if !s.Trace().TakesSemaphore() || s.Configured("lock.limit") {
		return nil, nil
	}
	slots := strconv.FormatInt(max(1, peakUse(slices.Concat(s.Trace().Jobs, stillRunning(s)), func(*sim.Job) int64 { return 1 })), 10)
	return []scenario.Setting{{Path: "lock.limit", Value: slots}},
		[]string{"Inferred lock.limit=" + slots + ": no configuration gives the semaphore's limit, so it is the recorded peak of running jobs."}
}

// inferCluster takes from the recorded jobs what no configuration gives.
func inferCluster(s *scenario.Scenario) (settings []scenario.Setting, notes []string) {
	infer := func(path, value, why string) {
		settings = append(settings, scenario.Setting{Path: path, Value: value})
		notes = append(notes, fmt.Sprintf("Inferred %s=%s: %s", path, value, why))
	}
	settings, notes = SemaphoreLimit(s)
	if s.Given("lock") || s.Given("quota") || s.Given("nodes") || s.Configured("gpus") {
		return settings, notes
	}
	jobs := slices.Concat(s.Trace().Jobs, stillRunning(s))
	if gpus := peakUse(jobs, func(j *sim.Job) int64 { return j.Shape.GPUs() }); gpus > 0 && !s.Given("gpus") {
		infer("gpus", strconv.FormatInt(history.WholeGPUs(gpus), 10),
			"no configuration gives the capacity, so it is the recorded peak use. Give the cluster's own files or --gpus N.")
	}
	if n := recordedOvertakers(s.Trace().Jobs); n > 0 && !s.Given("scheduler.backfill") {
		backfill := "greedy"
		if slices.ContainsFunc(jobs, func(j sim.Job) bool { return j.Limit > 0 }) {
			backfill = "easy"
		}
		infer("scheduler.backfill", backfill, jobCount(n)+" started ahead of an earlier one.")
	}
	return settings, notes
}

// peakUse returns the most that running jobs held at once.
func peakUse(jobs []sim.Job, size func(*sim.Job) int64) int64 {
	var steps []history.Step
	var largest int64
	for i := range jobs {
		if h := &jobs[i].More().Recorded; h.Start.Known {
			held := size(&jobs[i])
			steps = append(steps, history.Step{At: h.Start.At, By: held})
			largest = max(largest, held)
			if h.End.Known {
				steps = append(steps, history.Step{At: h.End.At, By: -held})
			}
		}
	}
	return max(largest, history.NewCurve(steps).Max())
}

func recordedOvertakers(jobs []sim.Job) int {
	var pairs []Pair
	for i := range jobs {
		if firstStart(&jobs[i].More().Recorded).Known {
			pairs = append(pairs, Pair{Job: &jobs[i]})
		}
	}
	return overtakers(pairs, func(p *Pair) sim.Time { return firstStart(&p.Job.Details.Recorded).At })
}

// overtakers counts the jobs that started before an earlier, eligible job of at least their
// priority. Stamps are often whole seconds, so one second's difference does not count.
func overtakers(pairs []Pair, start func(*Pair) sim.Time) int {
	count, passed := 0, 0
	var last *Pair
	for i := range pairs {
		p := &pairs[i]
		for ; pairs[passed].Job.Submit < p.Job.Submit; passed++ {
			earlier := &pairs[passed]
			d := earlier.Job.More()
			if start(earlier) != units.Never && d.Eligible == 0 && len(d.After) == 0 && (last == nil || start(earlier) > start(last)) {
				last = earlier
			}
		}
		if last != nil && start(p)+units.Second < start(last) && p.Job.Priority <= last.Job.Priority {
			count++
		}
	}
	return count
}
