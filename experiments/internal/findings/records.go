package findings

import "github.com/gpuqsim/gpuqsim/sim"

// An overview is what the findings need of all the records. It takes one pass, since
// a million records are slow to fetch.
type overview struct {
	// starved leaves out the jobs that could never start.
	starved []int
	byCause []waiters
	// longestStay is the most that passed between a job's submit and its end, or the run's.
	longestStay sim.Time
}

// waiters counts the jobs that waited for one cause, and names the one that did so longest.
type waiters struct {
	jobs, worst int
	longest     sim.Time
}

func (a *analysis) readRecords() overview {
	o := overview{byCause: make([]waiters, len(sim.Causes()))}
	first, _ := a.arrivals()
	for i := range a.Records {
		record := &a.Records[i]
		if o.longestStay = max(o.longestStay, record.Wait+record.Ran); record.Wait == 0 || i < first {
			continue
		}
		if a.rules.Starved(a.Result, i) && !a.misfit[i] {
			o.starved = append(o.starved, i)
		}
		for _, share := range a.Waits(i) {
			w := &o.byCause[share.Cause]
			if w.jobs++; share.Time > w.longest {
				w.worst, w.longest = i, share.Time
			}
		}
	}
	return o
}
