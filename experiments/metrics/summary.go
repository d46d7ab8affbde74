// Package metrics turns a run into the figures that are reported, averages them
// over replications, and checks them against goals.
package metrics

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

// Version is the version of the results format.
const Version = 1

// A Summary is the figures of a run, or their means over replications. Times are
// in seconds. A nil figure does not apply, or did not in some replication.
type Summary struct {
	Version      int    `json:"version"`
	Name         string `json:"name,omitempty"`
	Seed         uint64 `json:"seed"`
	Replications int    `json:"replications"`
	// Stop is why the run ended; of several, the first that did not drain.
	Stop string `json:"stop"`

	Jobs       Counts   `json:"jobs"`
	Drain      *float64 `json:"drain_s"`
	LastEnd    *float64 `json:"last_end_s"`
	Throughput float64  `json:"throughput_per_min"`
	Gap        Gap      `json:"gap_s"`

	Wait        Waits              `json:"wait_s"`
	WaitByCause map[string]float64 `json:"wait_by_cause_s"`
	// IdleByCause is the time for which jobs waited while some capacity was free.
	IdleByCause map[string]float64 `json:"idle_by_cause_s"`
	PeakQueue   float64            `json:"peak_queue"`
	Starved     float64            `json:"starved"`
	Preemptions float64            `json:"preemptions"`

	LostGPU     float64  `json:"lost_gpu_s"`
	GPUSeconds  float64  `json:"gpu_s"`
	Utilization *float64 `json:"utilization"`
	// UtilizationOf is "gpus", "quota" or "lock".
	UtilizationOf string   `json:"utilization_of,omitempty"`
	Cost          *float64 `json:"cost"`
	APIWrites     *float64 `json:"api_writes"`

	ByQueue    map[string]*Group `json:"by_queue"`
	ByPriority map[string]*Group `json:"by_priority,omitempty"`
	// BySize is keyed by a job's total of GPUs.
	BySize    map[string]*Group `json:"by_size,omitempty"`
	ByAccount map[string]*Group `json:"by_account,omitempty"`
	ByUser    map[string]*Group `json:"by_user,omitempty"`

	// Models holds the models' own figures by section, name and key.
	Models   map[string]map[string]map[string]float64 `json:"models,omitempty"`
	Findings []Finding                                `json:"findings"`

	// Trust is the verdict that the scenario was saved with. WithoutHolds has the figures
	// of the same scenario with no inferred holds, if these were a large part of its waiting.
	Trust        *Trust `json:"trust,omitempty"`
	WithoutHolds *Group `json:"without_holds,omitempty"`

	// CI95 has the shape of the summary itself, with [low, high] for each mean
	// that varied between replications.
	CI95 map[string]any `json:"ci95,omitempty"`
}

// Counts holds the number of jobs with each outcome.
type Counts struct {
	Total     float64 `json:"total"`
	Succeeded float64 `json:"succeeded"`
	Failed    float64 `json:"failed"`
	Cancelled float64 `json:"cancelled"`
	Rejected  float64 `json:"rejected"`
	Running   float64 `json:"running"`
	Pending   float64 `json:"pending"`
}

// Waits describes the waits of all jobs but rejected ones. Percentiles are by nearest rank.
type Waits struct {
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

// Gap is the median time from one job's end to the start of a job that was
// waiting for its place, and the median of each of its parts.
type Gap struct {
	P50       float64 `json:"p50"`
	Handoff   float64 `json:"handoff"`
	Admission float64 `json:"admission"`
	Container float64 `json:"container"`
	Process   float64 `json:"process"`
}

// A Group is the figures of the jobs of one queue, priority, size, account or user.
type Group struct {
	Jobs        Counts             `json:"jobs"`
	Drain       *float64           `json:"drain_s"`
	Wait        Waits              `json:"wait_s"`
	WaitByCause map[string]float64 `json:"wait_by_cause_s"`
	Starved     float64            `json:"starved"`
	Preemptions float64            `json:"preemptions"`
	LostGPU     float64            `json:"lost_gpu_s"`
	GPUSeconds  float64            `json:"gpu_s"`
	// Overtaken is how often its starved jobs were passed by later arrivals.
	Overtaken float64 `json:"overtaken"`
}

// A Finding is one thing that a planner should know, as a sentence.
type Finding struct {
	Kind    string `json:"kind"`
	Jobs    int    `json:"jobs"`
	Message string `json:"message"`
}

// Groups returns the groups of one dimension, as [Dimensions] names it.
func (s *Summary) Groups(dimension string) map[string]*Group {
	for _, d := range dimensions {
		if d.name == dimension {
			return *d.groups(s)
		}
	}
	return nil
}

// RankCauses lists the causes that took any time, longest first, and their sum.
func RankCauses(byCause map[string]float64) (causes []sim.Cause, total float64) {
	for _, cause := range sim.Causes() {
		if length := byCause[cause.String()]; length > 0 {
			causes, total = append(causes, cause), total+length
		}
	}
	slices.SortStableFunc(causes, func(a, b sim.Cause) int { return cmp.Compare(byCause[b.String()], byCause[a.String()]) })
	return causes, total
}

// MainCause names the cause that took longest, or gives "-".
func MainCause(byCause map[string]float64) string {
	if causes, _ := RankCauses(byCause); len(causes) > 0 {
		return causes[0].String()
	}
	return "-"
}

// Stranded returns how many of some jobs would wait for ever. A run ends when nothing
// more can happen, so their waits may look short.
func (s *Summary) Stranded(jobs Counts) float64 {
	if s.Stop == sim.StopUntil.String() {
		return 0
	}
	return jobs.Pending
}

// Unserved returns the number of jobs that never run. Waits can be compared only
// between runs that have as many.
func (s *Summary) Unserved() float64 { return s.Jobs.Rejected + s.Stranded(s.Jobs) }
