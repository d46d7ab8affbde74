// Package metrics turns a run into the figures that are reported, averages them
// over replications, and checks them against goals.
package metrics

import (
	"github.com/gpuqsim/gpuqsim/sim"
)

// Version is the version of the results format.
const Version = 1

// A Summary is the figures of a run, or their means over replications. Times are
// in seconds. A nil figure does not apply, or did not in some replication.
type Summary struct {
	Version int    `json:"version"`
	Name    string `json:"name,omitempty"`
	// Answer is the result in one sentence.
	Answer       string `json:"answer,omitempty"`
	Seed         uint64 `json:"seed"`
	Replications int    `json:"replications"`
	// Stop is why the run ended; of several, the first that did not drain.
	Stop string `json:"stop"`

	Jobs    Counts   `json:"jobs"`
	Drain   *float64 `json:"drain_s"`
	LastEnd *float64 `json:"last_end_s"`
	// Arrivals is the time from the first submit to the last.
	Arrivals   float64 `json:"arrivals_s"`
	Throughput float64 `json:"throughput_per_min"`
	Gap        Gap     `json:"gap_s"`

	Wait        Waits              `json:"wait_s"`
	WaitByCause map[string]float64 `json:"wait_by_cause_s"`
	// WaitByRootCause charges a wait behind a holder that is itself stuck to what holds that one.
	WaitByRootCause map[string]float64 `json:"wait_by_root_cause_s,omitempty"`

	// Turnaround is the time from submit to end.
	Turnaround *Waits `json:"turnaround_s,omitempty"`
	// Slowdown is the turnaround over the job's own work, which counts as at least 10 s.
	Slowdown *Waits `json:"slowdown,omitempty"`
	// Queued is the wait less the time before the job was eligible.
	Queued *Waits `json:"queued_s,omitempty"`

	// IdleByCause is the time for which jobs waited while some capacity was free.
	IdleByCause  map[string]float64 `json:"idle_by_cause_s"`
	PeakQueue    float64            `json:"peak_queue"`
	Starved      float64            `json:"starved"`
	StarvedAfter float64            `json:"starved_after_s"`
	Preemptions  float64            `json:"preemptions"`
	// LoopEvictions is the part of Preemptions that fell in a loop.
	LoopEvictions float64 `json:"loop_evictions"`

	LostGPU     float64  `json:"lost_gpu_s"`
	GPUSeconds  float64  `json:"gpu_s"`
	Utilization *float64 `json:"utilization"`
	// UtilizationOf is "gpus", "quota" or "lock".
	UtilizationOf string   `json:"utilization_of,omitempty"`
	Cost          *float64 `json:"cost"`
	Currency      string   `json:"currency,omitempty"`

	// GPUs is the most that the pools had, or else the total of the quota.
	GPUs *float64 `json:"gpus"`
	// CostPerMonth is for 730 hours.
	CostPerMonth *float64 `json:"cost_per_month"`
	// Goodput is the work that was kept, over all the GPU time that was owned.
	Goodput *float64 `json:"goodput"`
	// GoodputLosses has the shares of the owned GPU time that Goodput leaves out, by cause.
	GoodputLosses map[string]float64 `json:"goodput_losses,omitempty"`
	APIWrites     *float64           `json:"api_writes"`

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

	WaitByRootCause map[string]float64 `json:"wait_by_root_cause_s,omitempty"`
	Turnaround      *Waits             `json:"turnaround_s,omitempty"`
	Slowdown        *Waits             `json:"slowdown,omitempty"`
	Queued          *Waits             `json:"queued_s,omitempty"`
	// Of these three a group has the part that matches its share of the work.
	GPUs         *float64 `json:"gpus"`
	CostPerMonth *float64 `json:"cost_per_month"`
	Goodput      *float64 `json:"goodput"`
}

// A Finding is one thing that a planner should know, as a sentence.
type Finding struct {
	Kind    string `json:"kind"`
	Jobs    int    `json:"jobs"`
	Message string `json:"message"`
	// Behind names who stood longest in the way of the job that the message is about.
	Behind string `json:"behind,omitempty"`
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

// all returns the figures of all jobs in the form of a group.
func (s *Summary) all() *Group {
	return &Group{
		Jobs: s.Jobs, Drain: s.Drain, Wait: s.Wait, Turnaround: s.Turnaround, Slowdown: s.Slowdown, Queued: s.Queued,
		Starved: s.Starved, Preemptions: s.Preemptions, LostGPU: s.LostGPU, GPUs: s.GPUs, CostPerMonth: s.CostPerMonth, Goodput: s.Goodput,
	}
}
