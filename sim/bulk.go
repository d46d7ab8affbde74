package sim

import "slices"

// GrowJobs makes room for n more jobs, as [slices.Grow] does, in memory that is
// quick to fill.
func GrowJobs(jobs []Job, n int) []Job {
	jobs = slices.Grow(jobs, n)
	preferHugePages(jobs[len(jobs):cap(jobs)])
	return jobs
}
