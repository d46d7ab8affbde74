package metrics

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Rules says which jobs count, and which of them starved.
type Rules struct {
	// Warmup leaves out the jobs that were submitted before it.
	Warmup sim.Time
	// StarvedAfter is the longest wait that is not starvation.
	StarvedAfter sim.Time
}

// Counts reports whether a job is in the figures.
func (rules Rules) Counts(r *sim.Result, index int) bool {
	return r.Jobs[index].Submit >= rules.Warmup && r.Records[index].Outcome != sim.Unsubmitted
}

// Starved reports whether a job is in the figures and waited too long.
func (rules Rules) Starved(r *sim.Result, index int) bool {
	return r.Records[index].Wait > rules.StarvedAfter && r.Records[index].Outcome != sim.Rejected && rules.Counts(r, index)
}

func (rules Rules) starvedJobs(r *sim.Result) (jobs []int) {
	for i := range r.Records {
		if rules.Starved(r, i) {
			jobs = append(jobs, i)
		}
	}
	return jobs
}

// Summarize returns the figures of one run, with no findings yet.
func Summarize(r *sim.Result, rules Rules) *Summary { return summarize(r, rules, traceRoots(r)) }

// SummarizePeriod returns the figures of the jobs that were submitted from one time up to, but
// not at, another. It has no figures of the cluster, and takes causes for root causes.
func SummarizePeriod(r *sim.Result, rules Rules, from, to sim.Time) *Summary {
	index := func(t sim.Time) int {
		return sort.Search(len(r.Jobs), func(i int) bool { return r.Jobs[i].Submit >= t })
	}
	first, end := index(from), index(max(from, to))
	part := *r
	part.Jobs, part.Records = r.Jobs[first:end], r.Records[first:end]
	part.GPUTime = sim.GPUTime{}
	part.Usage, part.PeakWaiting, part.Idle, part.Gaps, part.ZeroGaps, part.Evictions, part.Figures = sim.Usage{}, 0, nil, nil, 0, nil, nil
	return summarize(&part, rules, nil)
}

func summarize(r *sim.Result, rules Rules, roots []byCause) *Summary {
	jobs := newGrid(r, rules, true)
	jobs.fill(r, rules, roots)
	total := merge(jobs.cells)
	all := total.group()
	s := &Summary{
		Version: Version, Replications: 1, Stop: r.Stop.String(), Findings: []Finding{},
		Jobs: all.Jobs, Drain: all.Drain, Gap: medianGap(r), Arrivals: max(0, total.lastSubmit-total.firstSubmit).Seconds(),
		Wait: all.Wait, Turnaround: all.Turnaround, Slowdown: all.Slowdown, Queued: all.Queued,
		WaitByCause: withEveryCause(all.WaitByCause), WaitByRootCause: withEveryCause(all.WaitByRootCause),
		StarvedAfter: rules.StarvedAfter.Seconds(), LoopEvictions: float64(loopEvictions(r, rules)),
		IdleByCause: map[string]float64{}, PeakQueue: float64(r.PeakWaiting),
		Starved: all.Starved, Preemptions: all.Preemptions, LostGPU: all.LostGPU, GPUSeconds: all.GPUSeconds,
	}
	for _, share := range r.Idle {
		s.IdleByCause[share.Cause.String()] = share.Time.Seconds()
	}
	if total.lastEnd >= 0 {
		s.LastEnd = new(total.lastEnd.Seconds())
	}
	span := (r.End - total.firstSubmit).Seconds()
	if s.Drain != nil {
		span = *s.Drain
	}
	if span > 0 {
		s.Throughput = rounding.Figure(s.Jobs.Succeeded / span * 60)
	}
	if r.Usage.Offered > 0 {
		s.Utilization = new(rounding.Figure(r.Usage.Used / r.Usage.Offered))
		s.UtilizationOf = [...]string{sim.BasisSlots: "lock", sim.BasisQuota: "quota", sim.BasisGPUs: "gpus"}[r.Usage.Basis]
	}
	for _, d := range dimensions {
		*d.groups(s) = d.group(jobs, all)
	}
	s.addFigures(r.Figures)
	s.addOwned(r)
	return s
}

func medianGap(r *sim.Result) Gap {
	middle := rank.Index(len(r.Gaps)+r.ZeroGaps, 50) - r.ZeroGaps
	if middle < 0 {
		return Gap{}
	}
	values := make([]sim.Time, len(r.Gaps))
	median := func(part func(sim.Gap) sim.Time) float64 {
		for i, gap := range r.Gaps {
			values[i] = part(gap)
		}
		selectRank(values, middle)
		return values[middle].Seconds()
	}
	return Gap{
		P50:       median(func(g sim.Gap) sim.Time { return g.Handoff + g.Admission + g.Container + g.Process }),
		Handoff:   median(func(g sim.Gap) sim.Time { return g.Handoff }),
		Admission: median(func(g sim.Gap) sim.Time { return g.Admission }),
		Container: median(func(g sim.Gap) sim.Time { return g.Container }),
		Process:   median(func(g sim.Gap) sim.Time { return g.Process }),
	}
}

func (s *Summary) addFigures(figures []sim.Figure) {
	totals := map[string]**float64{"cost": &s.Cost, "api_writes": &s.APIWrites}
	for _, f := range figures {
		if s.Models == nil {
			s.Models = map[string]map[string]map[string]float64{}
		}
		if s.Models[f.Section] == nil {
			s.Models[f.Section] = map[string]map[string]float64{}
		}
		if s.Models[f.Section][f.Name] == nil {
			s.Models[f.Section][f.Name] = map[string]float64{}
		}
		s.Models[f.Section][f.Name][f.Key] = rounding.Figure(f.Value)
		if total := totals[f.Key]; total != nil {
			if *total == nil {
				*total = new(0.0)
			}
			**total = rounding.Figure(**total + f.Value)
		}
	}
}

// Longest returns the n counted jobs that waited longest, of those that keep accepts.
func (rules Rules) Longest(r *sim.Result, n int, keep func(*sim.Record) bool) (worst []int) {
	longer := func(a, b int) int { return cmp.Or(cmp.Compare(r.Records[b].Wait, r.Records[a].Wait), a-b) }
	for i := range r.Records {
		if keep(&r.Records[i]) && rules.Counts(r, i) && (len(worst) < n || longer(i, worst[n-1]) < 0) {
			at, _ := slices.BinarySearchFunc(worst, i, longer)
			worst = slices.Insert(worst, at, i)[:min(len(worst)+1, n)]
		}
	}
	return worst
}

// LoopLength is the number of evictions of one job by one rival that make a loop.
const LoopLength = 3

// loopEvictions counts the evictions that only repeat an earlier one. Their number follows
// the control plane's speed, not the policy.
func loopEvictions(r *sim.Result, rules Rules) (n int) {
	times := map[[2]int]int{}
	for _, e := range r.Evictions {
		if e.By >= 0 && e.Job < len(r.Jobs) && r.Records[e.Job].Preemptions >= LoopLength && rules.Counts(r, e.Job) {
			times[[2]int{e.Job, e.By}]++
		}
	}
	for _, count := range times {
		if count >= LoopLength {
			n += count - 1
		}
	}
	return n
}
