package forecast

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// probeSlack is how long past the snapshot a running job may take to get its place.
const probeSlack = units.Hour

// A seating gives the running jobs their places. A simulation starts empty, so
// they must pass its gates before the snapshot, and before any pending job.
type seating struct {
	// jobs are the running ones in submit order, each Eligible when it is to enter.
	jobs []sim.Job
	// starts holds the simulated start of each, or Never if it found no room.
	starts []sim.Time
	// late is how long after the snapshot each passed its last gate, if it did.
	late     []sim.Time
	unseated []string
	// release is when the pending jobs may follow.
	release sim.Time
}

// seat tries the jobs as they came, on their own flavors. If some then find no
// room, as the export does not say which nodes they have, it repacks them.
func seat(s *scenario.Scenario, q *snapshot) (*seating, error) {
	arrangements := [][]sim.Job{asTheyCame(q.running), largestFirst(q.running)}
	if s.Given("quota") && !s.Given("nodes") {
		arrangements = slices.Insert(arrangements, 0, onTheirFlavors(asTheyCame(q.running)))
	}
	var best *seating
	for _, jobs := range arrangements {
		tried, err := probe(s, jobs, q.now, 0)
		if err != nil {
			return nil, err
		}
		if best == nil || len(tried.unseated) < len(best.unseated) {
			best = tried
		}
		if len(best.unseated) == 0 {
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

// asTheyCame has each job enter when it was first known to have its place.
func asTheyCame(running []sim.Job) []sim.Job {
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

func onTheirFlavors(jobs []sim.Job) []sim.Job {
	type placed struct {
		shape  *sim.Shape
		flavor string
	}
	shapes := map[placed]*sim.Shape{}
	for i := range jobs {
		key := placed{jobs[i].Shape, jobs[i].Details.Recorded.Flavor}
		if key.flavor == "" {
			continue
		}
		if shapes[key] == nil {
			pinned := *key.shape
			pinned.Others = slices.Clone(pinned.Others)
			pinned.GPUType = strings.ReplaceAll(key.flavor, "+", "|")
			for k := range pinned.Others {
				pinned.Others[k].GPUType = pinned.GPUType
			}
			shapes[key] = &pinned
		}
		jobs[i].Shape = shapes[key]
	}
	return jobs
}

// largestFirst has the choosiest and largest pods enter first, which packs best.
func largestFirst(running []sim.Job) []sim.Job {
	jobs := asTheyCame(running)
	first := units.Never
	for i := range jobs {
		first = min(first, jobs[i].Details.Eligible)
	}
	slices.SortStableFunc(jobs, func(a, b sim.Job) int {
		return cmp.Or(boolRank(b.Shape.GPUType != "")-boolRank(a.Shape.GPUType != ""),
			cmp.Compare(b.Shape.Amount(units.GPU), a.Shape.Amount(units.GPU)), b.Shape.Pods-a.Shape.Pods)
	})
	for i := range jobs {
		enterAt(&jobs[i], first+sim.Time(i))
	}
	sim.SortJobs(jobs)
	return jobs
}

// probe simulates the running jobs alone, none of them ever ending.
func probe(s *scenario.Scenario, running []sim.Job, now sim.Time, replication int) (*seating, error) {
	seats := &seating{jobs: running, release: now, starts: make([]sim.Time, len(running)), late: make([]sim.Time, len(running))}
	if len(running) == 0 {
		return seats, nil
	}
	jobs := ownCopies(running)
	for i := range jobs {
		jobs[i].Duration, jobs[i].Limit, jobs[i].Details.Cancel, jobs[i].Details.Hold = min(now+2*probeSlack, units.MaxTime), 0, sim.Stamp{}, 0
		// A limit that is known decides what may be admitted, and must not end the job early.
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
			if share.Cause >= sim.CauseContainer {
				granted -= share.Time
			}
		}
		if seats.starts[i] = record.Start; record.Start == units.Never || record.Preemptions > 0 || granted >= firstEnd {
			seats.starts[i], seats.unseated = units.Never, append(seats.unseated, jobs[i].ID)
			continue
		}
		seats.late[i], seats.release = max(0, granted-now), max(seats.release, granted+units.Microsecond)
	}
	return seats, nil
}
