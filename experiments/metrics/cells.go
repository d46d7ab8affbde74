package metrics

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

type cellKey struct {
	owner          *sim.Owner
	gpus, priority int64
}

// A cellIndex finds a job's cell.
type cellIndex struct {
	cells []*cell
	byKey map[cellKey]*cell
	// recent spares most jobs a map lookup.
	recent [2048]*cell
	// priorities is nil if cells do not tell priorities apart.
	priorities map[int64]bool
	// crowded is whether there are too many priorities to tell apart.
	crowded bool
}

func (x *cellIndex) of(job *sim.Job) *cell {
	k := cellKey{owner: job.Owner, gpus: job.Shape.GPUs()}
	if x.priorities != nil {
		k.priority = int64(job.Priority)
	}
	hash := uint64(k.gpus)>>9 + uint64(17*k.priority) // the shift stands in for dividing thousandths into GPUs
	recent := &x.recent[(hash+59*nameHash(k.owner.Queue)+83*nameHash(k.owner.User))%uint64(len(x.recent))]
	if c := *recent; c != nil && c.key == k {
		return c
	}
	if *recent = x.byKey[k]; *recent == nil {
		*recent = &cell{tally: newTally(), key: k, sample: job, gpus: float64(k.gpus) / float64(units.OneGPU), onePriority: x.priorities != nil}
		x.byKey[k], x.cells = *recent, append(x.cells, *recent)
		if x.priorities != nil {
			x.priorities[k.priority] = true
			x.crowded = len(x.priorities) > maxGroups
		}
	}
	return *recent
}

// nameHash tells most queues, or users, apart by the ends of their names.
func nameHash(name string) uint64 {
	if n := len(name); n > 1 {
		return uint64(name[n-1]) + 10*uint64(name[n-2])
	}
	return 0
}

// sortIntoCells adds up the jobs that count, in one pass unless there turn out to
// be too many priorities to tell apart.
func sortIntoCells(r *sim.Result, rules Rules, byPriority bool) []*cell {
	index := cellIndex{byKey: map[cellKey]*cell{}}
	if byPriority {
		index.priorities = map[int64]bool{}
	}
	var (
		// latest is the latest that any job so far was served.
		latest   sim.Time
		anyEarly bool
	)
	for i := range r.Jobs {
		job := &r.Jobs[i]
		if job.Submit < rules.Warmup {
			continue
		}
		c, record := index.of(job), &r.Records[i]
		if c.outcomes[record.Outcome]++; record.Outcome != sim.Unsubmitted && record.Outcome != sim.Rejected {
			if c.add(job, record); record.Wait > 0 {
				c.addWait(record.Wait, r.Waits(i), rules)
			}
		}
		if index.crowded {
			return sortIntoCells(r, rules, false)
		}
		anyEarly = anyEarly || record.FirstStart < latest
		latest = max(latest, min(record.FirstStart, record.End))
	}
	if anyEarly {
		starved := rules.starvedJobs(r)
		for k, n := range countOvertakers(r, starved) {
			index.of(&r.Jobs[starved[k]]).overtaken += n
		}
	}
	return index.cells
}
