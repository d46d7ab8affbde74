package volcano

// newGang puts incomplete jobs first, and keeps only whole attempts. It offers the pods
// that a job can spare, which for a rigid job is none: so its tier passes the question on.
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
