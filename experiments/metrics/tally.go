package metrics

import (
	"math"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A tally adds jobs up. Its sums are floating-point microseconds, which cannot overflow.
type tally struct {
	outcomes             [sim.Rejected + 1]int
	firstSubmit, lastEnd sim.Time
	// waits holds those above zero, which are usually few.
	waits   []sim.Time
	byCause []float64

	starved, preemptions, overtaken int
	gpuTime, lostGPUTime            float64
}

func newTally() tally {
	return tally{firstSubmit: units.Never, lastEnd: -1, byCause: make([]float64, len(causes))}
}

var causes = sim.Causes()

// A cell is the jobs that fall in the same group of every dimension, so that each
// job is added up once.
type cell struct {
	tally
	sample *sim.Job
	gpus   float64
	// onePriority is false where there are too many priorities to tell apart.
	onePriority bool
}

// add takes a job that has queued, but for its wait.
func (c *cell) add(job *sim.Job, record *sim.Record) {
	c.firstSubmit = min(c.firstSubmit, job.Submit)
	if record.Outcome.Ended() {
		c.lastEnd = max(c.lastEnd, record.End)
	}
	c.preemptions += int(record.Preemptions)
	c.gpuTime += float64(c.gpus * float64(record.Ran))
	c.lostGPUTime += float64(c.gpus * float64(record.Lost))
}

func (c *cell) addWait(wait sim.Time, shares []sim.Share, rules Rules) {
	c.waits = append(c.waits, wait)
	for _, share := range shares {
		c.byCause[share.Cause] += float64(share.Time)
	}
	if wait > rules.StarvedAfter {
		c.starved++
	}
}

// merge adds cells up. It keeps the waits in room, if that is large enough.
func merge(cells []*cell, room []sim.Time) *tally {
	total := newTally()
	total.waits = room[:0]
	for _, c := range cells {
		for outcome, n := range c.outcomes {
			total.outcomes[outcome] += n
		}
		for cause, length := range c.byCause {
			total.byCause[cause] += length
		}
		total.firstSubmit, total.lastEnd = min(total.firstSubmit, c.firstSubmit), max(total.lastEnd, c.lastEnd)
		total.waits = append(total.waits, c.waits...)
		total.starved += c.starved
		total.preemptions += c.preemptions
		total.overtaken += c.overtaken
		total.gpuTime += c.gpuTime
		total.lostGPUTime += c.lostGPUTime
	}
	return &total
}

func (t *tally) group() *Group {
	n := func(o sim.Outcome) float64 { return float64(t.outcomes[o]) }
	g := &Group{
		Jobs: Counts{
			Succeeded: n(sim.Succeeded), Failed: n(sim.Failed), Cancelled: n(sim.Cancelled),
			Rejected: n(sim.Rejected), Running: n(sim.Running), Pending: n(sim.Pending),
		},
		WaitByCause: map[string]float64{},
		Starved:     float64(t.starved), Preemptions: float64(t.preemptions), Overtaken: float64(t.overtaken),
		GPUSeconds: seconds(t.gpuTime), LostGPU: seconds(t.lostGPUTime),
	}
	queued := n(sim.Succeeded) + n(sim.Failed) + n(sim.Cancelled) + n(sim.Running) + n(sim.Pending)
	g.Jobs.Total = queued + n(sim.Rejected)
	if n(sim.Running)+n(sim.Pending)+n(sim.Unsubmitted) == 0 {
		g.Drain = new(max(0, t.lastEnd-t.firstSubmit).Seconds())
	}
	sum := 0.0
	for _, wait := range t.waits {
		sum += float64(wait)
	}
	for cause, length := range t.byCause {
		if length > 0 {
			g.WaitByCause[causes[cause].String()] = seconds(length)
		}
	}
	if queued > 0 {
		p := percentiles(t.waits, int(queued)-len(t.waits), 50, 95, 99, 100)
		g.Wait = Waits{Mean: seconds(sum / queued), P50: p[0], P95: p[1], P99: p[2], Max: p[3]}
	}
	return g
}

// seconds converts microseconds, rounding to whole ones.
func seconds(microseconds float64) float64 { return math.Round(microseconds) / 1e6 }

type cellKey struct {
	owner          *sim.Owner
	gpus, priority int64
}

// A cellIndex finds a job's cell.
type cellIndex struct {
	cells []*cell
	byKey map[cellKey]*cell
	// priorities is nil if cells do not tell priorities apart.
	priorities map[int64]bool
}

func (x *cellIndex) of(job *sim.Job) *cell {
	k := cellKey{owner: job.Owner, gpus: job.Shape.GPUs()}
	if x.priorities != nil {
		k.priority = int64(job.Priority)
	}
	c := x.byKey[k]
	if c == nil {
		c = &cell{tally: newTally(), sample: job, gpus: float64(k.gpus) / float64(units.OneGPU), onePriority: x.priorities != nil}
		x.byKey[k], x.cells = c, append(x.cells, c)
		if x.priorities != nil {
			x.priorities[k.priority] = true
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
		if len(index.priorities) > maxGroups {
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
