package replay

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A sample is the first half of a trace, with the jobs that came while it waited.
type sample struct {
	// end is the number of jobs to simulate, and judged marks those that count.
	end    int
	judged []bool
	// until, if not 0, stops a trial that takes twice as long as the record.
	until sim.Time
	// members lists the first half's jobs, and starts the first of their recorded starts.
	members []int
	starts  []sim.Time
	jobs    []sim.Job
	records []sim.Record
}

func newSample(s *scenario.Scenario) (*sample, error) {
	jobs, err := s.Jobs(0)
	if err != nil {
		return nil, err
	}
	m := &sample{jobs: jobs, records: recordedRecords(jobs), judged: make([]bool, len(jobs))}
	recorded := 0
	for i := range jobs {
		m.judged[i] = hasRecord(&jobs[i]) && jobs[i].Submit >= s.Warmup && (s.Until == 0 || jobs[i].Submit <= s.Until)
		if m.judged[i] {
			recorded++
		}
	}
	if recorded < minFitJobs {
		return nil, fmt.Errorf("--fit needs %d recorded jobs or more to split in two, and there are %d", minFitJobs, recorded)
	}
	m.members = bySubmit(jobs, m.records, m.judged)[:recorded/2]
	m.starts = sortedStarts(jobs, m.records, m.members)[:min(len(m.members), maxFitJobs)]
	last := m.starts[len(m.starts)-1]
	if len(m.starts) < len(m.members) {
		m.until = last + (last - jobs[0].Submit) + units.Minute
	}
	m.end = sort.Search(len(jobs), func(i int) bool { return jobs[i].Submit > last+units.Second })
	if slices.ContainsFunc(jobs[:m.end], func(j sim.Job) bool { return len(j.More().After) > 0 }) {
		m.end = len(jobs) // a job may be after one that came later
	}
	return m, nil
}

// bySubmit lists the counted jobs by submit. Many exports have only whole seconds, so
// jobs of the same second go by their start.
func bySubmit(jobs []sim.Job, records []sim.Record, counted []bool) []int {
	var order []int
	for i := range records {
		if counted[i] {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(cmp.Compare(jobs[a].Submit/units.Second, jobs[b].Submit/units.Second),
			cmp.Compare(jobs[a].Submit+records[a].Wait, jobs[b].Submit+records[b].Wait))
	})
	return order
}

func secondHalf(jobs []sim.Job, records []sim.Record, counted []bool) {
	order := bySubmit(jobs, records, counted)
	for _, i := range order[:len(order)/2] {
		counted[i] = false
	}
}

// sortedStarts returns, in order, when some jobs stopped waiting.
func sortedStarts(jobs []sim.Job, records []sim.Record, members []int) []sim.Time {
	starts := make([]sim.Time, len(members))
	for k, i := range members {
		starts[k] = jobs[i].Submit + records[i].Wait
	}
	slices.Sort(starts)
	return starts
}

// errorUnder returns the mean distance in seconds between the k-th recorded start and the
// k-th predicted one. Two jobs that only swap places add nothing to it.
func (m *sample) errorUnder(ctx context.Context, s *scenario.Scenario) (float64, error) {
	jobs := m.jobs[:m.end]
	cfg, err := s.Config(jobs, 0)
	if err != nil {
		return 0, err
	}
	cfg.Until = cmp.Or(m.until, cfg.Until)
	r, err := sim.RunContext(ctx, cfg)
	if err != nil {
		return 0, err
	}
	sum, records := 0.0, predictedRecords(r)
	members := bySubmit(jobs, records, m.judged)
	for k, start := range sortedStarts(jobs, records, members[:min(len(members), len(m.members))])[:len(m.starts)] {
		sum += math.Abs((start - m.starts[k]).Seconds())
	}
	return sum / float64(len(m.starts)), nil
}
