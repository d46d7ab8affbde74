package metrics

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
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

// Summarize returns the figures of one run, with no findings yet.
func Summarize(r *sim.Result, rules Rules) *Summary {
	cells := sortIntoCells(r, rules)
	total := merge(cells)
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
		s.Throughput = round(s.Jobs.Succeeded / span * 60)
	}
	if r.Usage.Offered > 0 {
		s.Utilization = new(round(r.Usage.Used / r.Usage.Offered))
		s.UtilizationOf = [...]string{sim.BasisSlots: "lock", sim.BasisQuota: "quota", sim.BasisGPUs: "gpus"}[r.Usage.Basis]
	}
	for _, d := range dimensions {
		*d.groups(s) = d.group(cells, all)
	}
	s.addFigures(r.Figures)
	return s
}

func sortIntoCells(r *sim.Result, rules Rules) []*cell {
	type key struct {
		owner          *sim.Owner
		gpus, priority int64
	}
	var (
		cells, starvedIn []*cell
		starved          []int
	)
	byKey := map[key]*cell{}
	byPriority := fewPriorities(r.Jobs)
	for i := range r.Jobs {
		job := &r.Jobs[i]
		if job.Submit < rules.Warmup {
			continue
		}
		k := key{owner: job.Owner, gpus: job.Shape.GPUs()}
		if byPriority {
			k.priority = int64(job.Priority)
		}
		c := byKey[k]
		if c == nil {
			c = &cell{tally: newTally(), sample: job, gpus: float64(k.gpus) / float64(units.OneGPU), onePriority: byPriority}
			byKey[k], cells = c, append(cells, c)
		}
		isStarved := rules.Starved(r, i)
		if c.add(r, i, isStarved); isStarved {
			starved, starvedIn = append(starved, i), append(starvedIn, c)
		}
	}
	for k, n := range countOvertakers(r, starved) {
		starvedIn[k].overtaken += n
	}
	return cells
}

func fewPriorities(jobs []sim.Job) bool {
	seen := map[int32]bool{}
	for i := 0; i < len(jobs) && len(seen) <= maxGroups; i++ {
		if i == 0 || jobs[i].Priority != jobs[i-1].Priority {
			seen[jobs[i].Priority] = true
		}
	}
	return len(seen) <= maxGroups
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
		s.Models[f.Section][f.Name][f.Key] = round(f.Value)
		if total := totals[f.Key]; total != nil {
			if *total == nil {
				*total = new(0.0)
			}
			**total = round(**total + f.Value)
		}
	}
}
