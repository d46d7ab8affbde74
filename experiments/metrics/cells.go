package metrics

import (
	"unsafe"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

type cellKey struct {
	owner          *sim.Owner
	gpus, priority int64
}

const recentBits = 11

// A cellIndex finds a job's cell.
type cellIndex struct {
	cells []*cell
	byKey map[cellKey]*cell
	// recent spares most jobs a map lookup.
	recent [1 << recentBits]recentCell
	// priorities is nil if cells do not tell priorities apart.
	priorities map[int64]bool
	// crowded is whether there are too many priorities to tell apart.
	crowded bool
}

// A recentCell is the cell of the jobs of one owner, shape and priority.
type recentCell struct {
	owner    *sim.Owner
	shape    *sim.Shape
	priority int32
	cell     *cell
}

func (x *cellIndex) of(job *sim.Job) *cell {
	priority := job.Priority
	if x.priorities == nil {
		priority = 0
	}
	// Addresses decide only how often recent helps.
	const golden = 0x9e3779b97f4a7c15
	owner, shape := uint64(uintptr(unsafe.Pointer(job.Owner))), uint64(uintptr(unsafe.Pointer(job.Shape)))
	r := &x.recent[((owner*golden+shape)*golden+uint64(priority))*golden>>(64-recentBits)]
	if r.owner != job.Owner || r.shape != job.Shape || r.priority != priority {
		*r = recentCell{job.Owner, job.Shape, priority, x.lookUp(cellKey{job.Owner, job.Shape.GPUs(), int64(priority)}, job)}
	}
	return r.cell
}

func (x *cellIndex) lookUp(k cellKey, job *sim.Job) *cell {
	c := x.byKey[k]
	if c == nil {
		c = &cell{tally: newTally(), sample: job, gpus: float64(k.gpus) / float64(units.OneGPU), onePriority: x.priorities != nil}
		x.byKey[k], x.cells = c, append(x.cells, c)
		if x.priorities != nil {
			x.priorities[k.priority] = true
			x.crowded = len(x.priorities) > maxGroups
		}
	}
	return c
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
