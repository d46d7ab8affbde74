package metrics

import (
	"cmp"
	"slices"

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
func Summarize(r *sim.Result, rules Rules) *Summary {
	cells := sortIntoCells(r, rules, true)
	total := merge(cells, nil)
	all := total.group()
	s := &Summary{
		Version: Version, Replications: 1, Stop: r.Stop.String(), Findings: []Finding{},
		Jobs: all.Jobs, Drain: all.Drain, Gap: medianGap(r), Wait: all.Wait,
		WaitByCause: map[string]float64{}, IdleByCause: map[string]float64{}, PeakQueue: float64(r.PeakWaiting),
		Starved: all.Starved, Preemptions: all.Preemptions, LostGPU: all.LostGPU, GPUSeconds: all.GPUSeconds,
	}
	for _, cause := range causes {
		s.WaitByCause[cause.String()] = all.WaitByCause[cause.String()]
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
		*d.groups(s) = d.group(cells, all, total.waits)
	}
	s.addFigures(r.Figures)
	return s
}

func medianGap(r *sim.Result) Gap {
	values := make([]sim.Time, len(r.Gaps))
	median := func(part func(sim.Gap) sim.Time) float64 {
		for i, gap := range r.Gaps {
			values[i] = part(gap)
		}
		return percentiles(values, r.ZeroGaps, 50)[0]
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
