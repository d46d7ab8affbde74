package forecast

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// probeSlack is how long past the snapshot a running job may take to get its place.
const probeSlack = units.Hour

// A placement says how the jobs that already run get their GPUs. A simulation starts
// empty, so they must pass its gates before the snapshot and before any pending job.
type placement struct {
	// jobs are the running ones in submit order. Each enters the gates at its Eligible.
	jobs []sim.Job
	// starts holds the simulated start of each, or Never if it found no room.
	starts []sim.Time
	// late is how long after the snapshot each passed its last gate, if it did.
	late     []sim.Time
	unplaced []string
	// release is when the pending jobs may follow.
	release sim.Time
}

// placeRunning first admits the jobs in their recorded order, on their recorded flavors.
// The export may not name their nodes, so if some then do not fit, it repacks them.
func placeRunning(s *scenario.Scenario, q *snapshot) (*placement, error) {
	arrangements := [][]sim.Job{inRecordedOrder(q.running), largestFirst(q.running)}
	if s.Given("quota") && !s.Given("nodes") {
		arrangements = slices.Insert(arrangements, 0, onTheirFlavors(inRecordedOrder(q.running)))
	}
	var best *placement
	for _, jobs := range arrangements {
		tried, err := probe(s, jobs, q.now, 0)
		if err != nil {
			return nil, err
		}
		if best == nil || len(tried.unplaced) < len(best.unplaced) {
			best = tried
		}
		if len(best.unplaced) == 0 {
			break
		}
	}
	if best.release <= q.now+units.Second {
		return best, nil
	}
	// Some were still waiting for a boot or a timer, so they must come earlier.
	jobs := ownCopies(best.jobs)
	for i := range jobs {
		if best.late[i] > 0 {
			enterAt(&jobs[i], max(0, jobs[i].Details.Eligible-best.late[i]-units.Second))
		}
	}
	sim.SortJobs(jobs)
	return probe(s, jobs, q.now, 0)
}

func ownCopies(jobs []sim.Job) []sim.Job {
	jobs = slices.Clone(jobs)
	details := make([]sim.Details, len(jobs))
	for i := range jobs {
		details[i] = *jobs[i].More()
		jobs[i].Details = &details[i]
	}
	return jobs
}

func enterAt(j *sim.Job, at sim.Time) { j.Submit, j.Details.Eligible = min(j.Submit, at), at }

// inRecordedOrder makes each job eligible at its first recorded grant.
func inRecordedOrder(running []sim.Job) []sim.Job {
	jobs := ownCopies(running)
	for i := range jobs {
		j, h := &jobs[i], &jobs[i].Details.Recorded
		at := h.Start.At
		if h.Admitted.Known {
			at = min(at, h.Admitted.At)
		} else if h.Created.Known && h.Created.At > j.Submit {
			at = min(at, h.Created.At)
		}
		enterAt(j, max(at, 0))
	}
	sim.SortJobs(jobs)
	return jobs
}

// onTheirFlavors fixes the flavor of the first admission only, since Kueue chooses again after an eviction.
func onTheirFlavors(jobs []sim.Job) []sim.Job {
	for i := range jobs {
		jobs[i].Details.FirstFlavor = jobs[i].Details.Recorded.Flavor
	}
	return jobs
}

// largestFirst lets jobs with a GPU type enter first, then the largest, which packs best.
func largestFirst(running []sim.Job) []sim.Job {
	jobs := inRecordedOrder(running)
	first := units.Never
	for i := range jobs {
		first = min(first, jobs[i].Details.Eligible)
	}
	slices.SortStableFunc(jobs, func(a, b sim.Job) int {
		return cmp.Or(oneIf(b.Shape.GPUType != "")-oneIf(a.Shape.GPUType != ""),
			cmp.Compare(b.Shape.Amount(units.GPU), a.Shape.Amount(units.GPU)), b.Shape.Pods-a.Shape.Pods)
	})
	for i := range jobs {
		enterAt(&jobs[i], first+sim.Time(i))
	}
	sim.SortJobs(jobs)
	return jobs
}

// probe simulates the running jobs alone, none of them ever ending.
func probe(s *scenario.Scenario, running []sim.Job, now sim.Time, replication int) (*placement, error) {
	placed := &placement{jobs: running, release: now, starts: make([]sim.Time, len(running)), late: make([]sim.Time, len(running))}
	if len(running) == 0 {
		return placed, nil
	}
	jobs := ownCopies(running)
	for i := range jobs {
		jobs[i].Duration, jobs[i].Limit = min(now+2*probeSlack, units.MaxTime), 0
		jobs[i].Details.Cancel, jobs[i].Details.Hold = sim.Stamp{}, 0
		// Keep a known limit, which affects admission, but not so short that it ends the job.
		if limit := running[i].Limit; limit > 0 {
			jobs[i].Limit = max(limit, now-jobs[i].Details.Eligible+units.Microsecond)
		}
	}
	cfg, err := s.Config(jobs, replication)
	if err != nil {
		return nil, err
	}
	cfg.Until, cfg.Retry = now+probeSlack, sim.Retry{}
	r, err := sim.Run(cfg)
	if err != nil {
		return nil, err
	}
	firstEnd := units.Never
	for _, record := range r.Records {
		if record.Start != units.Never {
			firstEnd = min(firstEnd, record.End)
		}
	}
	for i, record := range r.Records {
		granted := record.Start
		for _, share := range r.Waits(i) {
			if share.Cause == sim.CauseContainer || share.Cause == sim.CauseProcess {
				granted -= share.Time
			}
		}
		placed.starts[i] = record.Start
		if record.Start == units.Never || record.Preemptions > 0 || granted >= firstEnd {
			placed.starts[i] = units.Never
			placed.unplaced = append(placed.unplaced, jobs[i].ID)
			continue
		}
		placed.late[i], placed.release = max(0, granted-now), max(placed.release, granted+units.Microsecond)
	}
	return placed, nil
}
