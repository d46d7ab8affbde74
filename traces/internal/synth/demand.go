package synth

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxCopyLag bounds how long after its original a copy arrives, so that it stays in the same rush.
const maxCopyLag = 10 * units.Minute

// scaleDemand gives each job demand-1 copies on average, or keeps that share of the
// jobs if demand is under 1. Every hour of the period, and so every burst, grows alike.
//
// Nothing is drawn at random, and the jobs of a lower demand are among those of a
// higher one, so that answers move steadily with it.
func scaleDemand(jobs []sim.Job, demand float64) ([]sim.Job, error) {
	if demand == 1 || len(jobs) == 0 {
		return jobs, nil
	}
	if demand*float64(len(jobs)) > maxMadeJobs {
		return nil, units.BadKey("demand", "%v; lower it", errTooManyMade)
	}
	leads := workflowLeads(jobs)
	turns, mark := spreadByWork(jobs, leads), unusedMark(jobs)
	c := copier{jobs: make([]sim.Job, 0, int(demand*float64(len(jobs)))+64)}
	for i, lead := range leads {
		gap := min(jobs[min(lead+1, len(jobs)-1)].Submit-jobs[lead].Submit, maxCopyLag)
		for n := 0; float64(n)+turns[lead] < demand; n++ {
			if n == 0 {
				c.jobs = append(c.jobs, jobs[i])
				continue
			}
			c.suffix = mark + strconv.Itoa(n+1)
			c.add(&jobs[i], jobs[i].Submit+gap.Scale(goldenStep(lead+n)))
			if d, original := c.jobs[len(c.jobs)-1].Details, jobs[i].Details; d != nil {
				separate(d, original, c.suffix)
			}
		}
	}
	if len(c.jobs) == 0 {
		return nil, units.BadKey("demand", "it leaves none of the %d jobs; raise it", len(jobs))
	}
	sim.SortJobs(c.jobs)
	return dropLooseDependencies(c.jobs), nil
}

// separate takes a copy out of its original's singleton. Outside a Workflow it waits for the
// same jobs as the original does, since those may have no copies.
func separate(d, original *sim.Details, suffix string) {
	if d.Singleton != "" {
		d.Singleton += suffix
	}
	if d.Step == nil {
		d.After, d.AfterOK = original.After, original.AfterOK
	}
}

// workflowLeads gives for each job the first step of its Workflow, or else itself. A Workflow is copied whole.
func workflowLeads(jobs []sim.Job) []int {
	leads, first := make([]int, len(jobs)), map[string]int{}
	for i := range jobs {
		leads[i] = i
		if step := jobs[i].More().Step; step != nil {
			if _, seen := first[step.Workflow]; !seen {
				first[step.Workflow] = i
			}
			leads[i] = first[step.Workflow]
		}
	}
	return leads
}

// spreadByWork gives each lead a number from 0 to 1, spread evenly among leads of like GPU
// time. A few jobs hold most of the GPU time, and chance would copy too many or too few of them.
func spreadByWork(jobs []sim.Job, leads []int) []float64 {
	work, order := make([]float64, len(jobs)), make([]int, 0, len(jobs))
	for i, lead := range leads {
		work[lead] += float64(float64(jobs[i].Duration) * float64(jobs[i].Shape.GPUs()))
		if lead == i {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(work[b], work[a]), a-b) })
	turns := make([]float64, len(jobs))
	for place, i := range order {
		turns[i] = goldenStep(place + 1)
	}
	return turns
}

// goldenStep returns the n-th of a sequence that fills 0 to 1 evenly over any stretch.
func goldenStep(n int) float64 {
	_, fraction := math.Modf(float64(n) * (math.Phi - 1))
	return fraction
}
