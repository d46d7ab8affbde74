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
}

func (x *cellIndex) of(job *sim.Job) *cell {
	k := cellKey{owner: job.Owner, gpus: job.Shape.GPUs()}
	if x.priorities != nil {
		k.priority = int64(job.Priority)
	}
	recent := &x.recent[(uint64(k.gpus/units.OneGPU+17*k.priority)+ownerHash(k.owner))%uint64(len(x.recent))]
	if c := *recent; c != nil && c.key == k {
		return c
	}
	if *recent = x.byKey[k]; *recent == nil {
		*recent = &cell{tally: newTally(), key: k, sample: job, gpus: float64(k.gpus) / float64(units.OneGPU), onePriority: x.priorities != nil}
		x.byKey[k], x.cells = *recent, append(x.cells, *recent)
		if x.priorities != nil {
			x.priorities[k.priority] = true
		}
	}
	return *recent
}

// ownerHash tells most owners apart by the ends of their names.
func ownerHash(o *sim.Owner) (hash uint64) {
	for _, name := range [...]string{o.Queue, o.User} {
		if n := len(name); n > 1 {
			hash = (hash + uint64(name[n-1]) + 10*uint64(name[n-2])) * 59
		}
	}
	return hash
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
		c, isStarved := index.of(job), rules.starved(r, i)
		if len(index.priorities) > maxGroups {
			return sortIntoCells(r, rules, false)
		}
		c.add(r, i, isStarved)
		anyEarly = anyEarly || r.Records[i].FirstStart < latest
		latest = max(latest, servedAt(r, i))
	}
	if anyEarly {
		starved := rules.StarvedJobs(r)
		for k, n := range countOvertakers(r, starved) {
			index.of(&r.Jobs[starved[k]]).overtaken += n
		}
	}
	return index.cells
}
