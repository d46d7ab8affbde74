package volcano

// shareDelta is the difference below which drf takes two shares to be equal.
const shareDelta = 0.000001

// newDRF goes by each job's dominant share of the cluster. Waiting jobs all have none.
func newDRF(_ *Plugin, cl *cluster) plugin {
	held := cl.resources.zero()
	return plugin{
		jobRank: func(j *job) float64 { return j.allocated.shareOf(cl.total) },
		preemptees: func(claimant *pod, candidates []*pod) {
			copy(held, claimant.job.allocated)
			held.add(claimant.set.r, 1)
			wanted := held.shareOf(cl.total)
			for i, c := range candidates {
				copy(held, c.job.allocated)
				for _, earlier := range candidates[:i+1] {
					if earlier.job == c.job {
						held.add(earlier.set.r, -1)
					}
				}
				if held.shareOf(cl.total) >= wanted-shareDelta {
					c.votes++
				}
			}
		},
	}
}
