package volcano

// newGang puts incomplete jobs first, and keeps only whole attempts. Its victims are the pods
// that a job can spare. A rigid job has none, so the next tier chooses.
func newGang(*Plugin, *cluster) plugin {
	nobody := func(*pod, []*pod) {}
	return plugin{
		jobRank: func(j *job) float64 {
			if j.phase == bound && j.lost == 0 {
				return 1
			}
			return 0
		},
		keep:       func(j *job) vote { return yesIf(j.waiting == 0) },
		preemptees: nobody, sparesPeers: true,
		reclaimees: nobody, surplus: func(*queue, vector) bool { return false },
	}
}
