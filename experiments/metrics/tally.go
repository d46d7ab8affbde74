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
	// waits and queued hold only what is above zero, which is usually little. A slowdown of 1 is one second.
	waits, queued, turnarounds, slowdowns []sim.Time
	byCause, byRoot                       byCause

	starved, preemptions, overtaken int
	gpuTime, lostGPUTime            float64
}

func newTally() tally {
	return tally{firstSubmit: units.Never, lastEnd: -1, byCause: make(byCause, len(causes)), byRoot: make(byCause, len(causes))}
}

// leastWork keeps the shortest jobs from ruling the slowdown (Feitelson's bounded slowdown).
const leastWork = 10 * units.Second

// add takes a job that has queued. roots is nil if its causes are its root causes.
func (t *tally) add(r *sim.Result, index int, roots byCause, rules Rules) {
	job, record := &r.Jobs[index], &r.Records[index]
	t.firstSubmit, t.lastSubmit = min(t.firstSubmit, job.Submit), job.Submit
	if record.Outcome.Ended() {
		t.lastEnd = max(t.lastEnd, record.End)
	}
	gpus := float64(job.Shape.GPUs()) / float64(units.OneGPU)
	t.preemptions += int(record.Preemptions)
	t.gpuTime += float64(gpus * float64(record.Ran))
	t.lostGPUTime += float64(gpus * float64(record.Lost))
	turnaround := record.Wait + record.Ran
	t.turnarounds = append(t.turnarounds, turnaround)
	t.slowdowns = append(t.slowdowns, sim.Time(math.Round(float64(turnaround)/max(job.Duration, leastWork).Seconds())))
	if record.Wait <= 0 {
		return
	}
	queued := record.Wait
	for _, share := range r.Waits(index) {
		t.byCause[share.Cause] += float64(share.Time)
		if roots == nil {
			t.byRoot[share.Cause] += float64(share.Time)
		}
		if share.Cause == sim.CauseDependency {
			queued -= share.Time
		}
	}
	t.byRoot.add(roots, 1)
	t.waits, t.queued = append(t.waits, record.Wait), append(t.queued, max(0, queued))
	if record.Wait > rules.StarvedAfter {
		t.starved++
	}
}

// merge sets t to the sum of some cells. It reuses its lists.
func (t *tally) merge(cells []*cell) *tally {
	waits, queued, turnarounds, slowdowns := t.waits[:0], t.queued[:0], t.turnarounds[:0], t.slowdowns[:0]
	*t = newTally()
	for _, c := range cells {
		for outcome, n := range c.outcomes {
			t.outcomes[outcome] += n
		}
		t.byCause.add(c.byCause, 1)
		t.byRoot.add(c.byRoot, 1)
		t.firstSubmit, t.lastSubmit, t.lastEnd = min(t.firstSubmit, c.firstSubmit), max(t.lastSubmit, c.lastSubmit), max(t.lastEnd, c.lastEnd)
		waits, queued = append(waits, c.waits...), append(queued, c.queued...)
		turnarounds, slowdowns = append(turnarounds, c.turnarounds...), append(slowdowns, c.slowdowns...)
		t.starved += c.starved
		t.preemptions += c.preemptions
		t.overtaken += c.overtaken
		t.gpuTime += c.gpuTime
		t.lostGPUTime += c.lostGPUTime
	}
	t.waits, t.queued, t.turnarounds, t.slowdowns = waits, queued, turnarounds, slowdowns
	return t
}

func (t *tally) group() *Group {
	n := func(o sim.Outcome) float64 { return float64(t.outcomes[o]) }
	jobs := len(t.turnarounds)
	g := &Group{
		Jobs: Counts{
			Total: float64(jobs) + n(sim.Rejected), Succeeded: n(sim.Succeeded), Failed: n(sim.Failed), Cancelled: n(sim.Cancelled),
			Rejected: n(sim.Rejected), Running: n(sim.Running), Pending: n(sim.Pending),
		},
		Wait: describe(t.waits, jobs), Turnaround: new(describe(t.turnarounds, jobs)), Slowdown: new(describe(t.slowdowns, jobs)),
		WaitByCause: t.byCause.named(), WaitByRootCause: t.byRoot.named(),
		Starved: float64(t.starved), Preemptions: float64(t.preemptions), Overtaken: float64(t.overtaken),
		GPUSeconds: seconds(t.gpuTime), LostGPU: seconds(t.lostGPUTime),
	}
	g.Queued = new(g.Wait)
	if t.byCause[sim.CauseDependency] > 0 {
		g.Queued = new(describe(t.queued, jobs))
	}
	if n(sim.Running)+n(sim.Pending)+n(sim.Unsubmitted) == 0 {
		g.Drain = new(max(0, t.lastEnd-t.firstSubmit).Seconds())
	}
	return g
}

// describe sums up n values, of which those that are not given are zero. It reorders them.
func describe(values []sim.Time, n int) Waits {
	if len(values) == 0 {
		return Waits{}
	}
	sum := 0.0
	for _, v := range values {
		sum += float64(v)
	}
	p := percentiles(values, n-len(values), 50, 95, 99, 100)
	return Waits{Mean: seconds(sum / float64(n)), P50: p[0], P95: p[1], P99: p[2], Max: p[3]}
}

// seconds converts microseconds, rounding to whole ones.
func seconds(microseconds float64) float64 { return math.Round(microseconds) / 1e6 }

// A cell is the jobs that fall in the same group of every dimension, so that each
// job is added up once.
type cell struct {
	tally
	sample *sim.Job
	jobs   int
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
			numbers[k], g.cells = number, append(g.cells, &cell{tally: newTally(), sample: job})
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
		c.turnarounds, c.slowdowns = make([]sim.Time, 0, c.jobs), make([]sim.Time, 0, c.jobs)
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
