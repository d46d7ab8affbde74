package metrics

import (
	"math"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A tally adds jobs up. Its sums are floating-point microseconds, which cannot overflow.
type tally struct {
	outcomes                         [sim.Rejected + 1]int
	firstSubmit, lastSubmit, lastEnd sim.Time
	byCause, byRoot                  byCause

	starved, preemptions, overtaken int
	gpuTime, lostGPUTime            float64
}

func newTally() tally {
	return tally{firstSubmit: units.Never, lastEnd: -1, byCause: make(byCause, len(causes)), byRoot: make(byCause, len(causes))}
}

// leastWork keeps the shortest jobs from ruling the slowdown (Feitelson's bounded slowdown).
const leastWork = 10 * units.Second

// add takes a job that has queued. roots is nil if its causes are its root causes.
func (c *cell) add(r *sim.Result, index int, roots byCause, rules Rules) {
	job, record := &r.Jobs[index], &r.Records[index]
	c.firstSubmit, c.lastSubmit = min(c.firstSubmit, job.Submit), job.Submit
	if record.Outcome.Ended() {
		c.lastEnd = max(c.lastEnd, record.End)
	}
	c.preemptions += int(record.Preemptions)
	c.gpuTime += float64(c.gpus * float64(record.Ran))
	c.lostGPUTime += float64(c.gpus * float64(record.Lost))
	turnaround := record.Wait + record.Ran
	c.turnarounds = append(c.turnarounds, turnaround)
	c.slowdowns = append(c.slowdowns, sim.Time(math.Round(float64(turnaround)/max(job.Duration, leastWork).Seconds())))
	if record.Wait <= 0 {
		return
	}
	queued := record.Wait
	for _, share := range r.Waits(index) {
		c.byCause[share.Cause] += float64(share.Time)
		if roots == nil {
			c.byRoot[share.Cause] += float64(share.Time)
		}
		if share.Cause == sim.CauseDependency {
			queued -= share.Time
		}
	}
	c.byRoot.add(roots, 1)
	if queued != record.Wait && c.queued == nil {
		c.queued = append(make([]sim.Time, 0, c.jobs), c.waits...)
	}
	if c.queued != nil {
		c.queued = append(c.queued, max(0, queued))
	}
	c.waits = append(c.waits, record.Wait)
	if record.Wait > rules.StarvedAfter {
		c.starved++
	}
}

// A union is several cells taken together.
type union struct {
	tally
	// jobs counts those that have queued.
	jobs                                  int
	waits, queued, turnarounds, slowdowns sample
}

func merge(cells []*cell) *union {
	u := &union{tally: newTally()}
	for _, c := range cells {
		for outcome, n := range c.outcomes {
			u.outcomes[outcome] += n
		}
		u.byCause.add(c.byCause, 1)
		u.byRoot.add(c.byRoot, 1)
		u.firstSubmit, u.lastSubmit, u.lastEnd = min(u.firstSubmit, c.firstSubmit), max(u.lastSubmit, c.lastSubmit), max(u.lastEnd, c.lastEnd)
		queued := c.queued
		if queued == nil {
			queued = c.waits
		}
		u.waits, u.queued = append(u.waits, c.waits), append(u.queued, queued)
		u.turnarounds, u.slowdowns = append(u.turnarounds, c.turnarounds), append(u.slowdowns, c.slowdowns)
		u.jobs += len(c.turnarounds)
		u.starved += c.starved
		u.preemptions += c.preemptions
		u.overtaken += c.overtaken
		u.gpuTime += c.gpuTime
		u.lostGPUTime += c.lostGPUTime
	}
	return u
}

func (u *union) group() *Group {
	n := func(o sim.Outcome) float64 { return float64(u.outcomes[o]) }
	g := &Group{
		Jobs: Counts{
			Total: float64(u.jobs) + n(sim.Rejected), Succeeded: n(sim.Succeeded), Failed: n(sim.Failed), Cancelled: n(sim.Cancelled),
			Rejected: n(sim.Rejected), Running: n(sim.Running), Pending: n(sim.Pending),
		},
		Wait: u.waits.describe(u.jobs), Turnaround: new(u.turnarounds.describe(u.jobs)), Slowdown: new(u.slowdowns.describe(u.jobs)),
		WaitByCause: u.byCause.named(), WaitByRootCause: u.byRoot.named(),
		Starved: float64(u.starved), Preemptions: float64(u.preemptions), Overtaken: float64(u.overtaken),
		GPUSeconds: seconds(u.gpuTime), LostGPU: seconds(u.lostGPUTime),
	}
	g.Queued = new(g.Wait)
	if u.byCause[sim.CauseDependency] > 0 {
		g.Queued = new(u.queued.describe(u.jobs))
	}
	if n(sim.Running)+n(sim.Pending)+n(sim.Unsubmitted) == 0 {
		g.Drain = new(max(0, u.lastEnd-u.firstSubmit).Seconds())
	}
	return g
}

// seconds converts microseconds, rounding to whole ones.
func seconds(microseconds float64) float64 { return math.Round(microseconds) / 1e6 }

// A cell is the jobs that fall in the same group of every dimension, so that each
// job is added up once.
type cell struct {
	tally
	first *sim.Job
	jobs  int
	gpus  float64
	// waits holds only those above zero. queued is nil as long as it would equal waits.
	waits, queued []sim.Time
	// A slowdown of 1 is one second.
	turnarounds, slowdowns []sim.Time
}

// A grid holds the cells of a run's jobs.
type grid struct {
	cells []*cell
	// cellOf runs beside the jobs. It is -1 for those of the warm-up.
	cellOf []int32
	// byPriority is false where there are too many priorities to tell apart.
	byPriority bool
}

func newGrid(r *sim.Result, rules Rules, byPriority bool) *grid {
	type key struct {
		owner          *sim.Owner
		gpus, priority int64
	}
	g := &grid{cellOf: make([]int32, len(r.Jobs)), byPriority: byPriority}
	numbers, priorities := map[key]int32{}, map[int64]bool{}
	for i := range r.Jobs {
		job := &r.Jobs[i]
		if job.Submit < rules.Warmup {
			g.cellOf[i] = -1
			continue
		}
		k := key{owner: job.Owner, gpus: job.Shape.GPUs()}
		if byPriority {
			k.priority = int64(job.Priority)
		}
		number, known := numbers[k]
		if !known {
			number, priorities[k.priority] = int32(len(g.cells)), true
			numbers[k], g.cells = number, append(g.cells, &cell{tally: newTally(), first: job, gpus: float64(k.gpus) / float64(units.OneGPU)})
			if len(priorities) > maxGroups {
				return newGrid(r, rules, false)
			}
		}
		g.cellOf[i] = number
		g.cells[number].jobs++
	}
	return g
}

// fill adds each job to its cell.
func (g *grid) fill(r *sim.Result, rules Rules, roots []byCause) {
	for _, c := range g.cells {
		c.waits, c.turnarounds, c.slowdowns = make([]sim.Time, 0, c.jobs), make([]sim.Time, 0, c.jobs), make([]sim.Time, 0, c.jobs)
	}
	var (
		// latest is the latest that any job so far was served.
		latest   sim.Time
		anyEarly bool
	)
	for i, number := range g.cellOf {
		if number < 0 {
			continue
		}
		c, record := g.cells[number], &r.Records[i]
		c.outcomes[record.Outcome]++
		switch {
		case record.Outcome == sim.Unsubmitted || record.Outcome == sim.Rejected:
		case roots == nil:
			c.add(r, i, nil, rules)
		default:
			c.add(r, i, roots[i], rules)
		}
		anyEarly = anyEarly || record.FirstStart < latest
		latest = max(latest, min(record.FirstStart, record.End))
	}
	if anyEarly {
		starved := rules.starvedJobs(r)
		for k, n := range countOvertakers(r, starved) {
			g.cells[g.cellOf[starved[k]]].overtaken += n
		}
	}
}
