package volcano

// newPriority puts higher jobs first, and lets them preempt strictly lower ones.
func newPriority(*Plugin, *cluster) plugin {
	return plugin{
		jobRank: func(j *job) float64 { return -float64(j.priority) }, sortsWaiting: true,
		preemptees:  choose(func(claimant, c *pod) bool { return c.job.priority < claimant.job.priority }),
		sparesPeers: true,
	}
}
