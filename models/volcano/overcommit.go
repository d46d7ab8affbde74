package volcano

import "github.com/gpuqsim/gpuqsim/models/internal/container"

const defaultOvercommit = 1.2

// newOvercommit lets jobs in until they and the running ones come to a multiple of the cluster.
func newOvercommit(s *Plugin, cl *cluster) plugin {
	factor := container.ValueOr(s.Factor, 0)
	if factor < 1 {
		factor = defaultOvercommit
	}
	limit, taken := cl.resources.zero(), cl.resources.zero()
	fits := func(total vector) bool { return total.fits(limit, taken, nil) }
	return plugin{
		begin: func() {
			for i := range limit {
				// A job that the last cycle bound is still Inqueue, and so counts twice.
				limit[i], taken[i] = float64(cl.total[i]*factor), cl.used[i]+cl.inqueue[i]+cl.justBound[i]
			}
		},
		enqueued:   func(j *job) { taken.add(j.total, 1) },
		enqueue:    func(j *job) vote { return yesIf(fits(j.total)) },
		mayEnqueue: fits,
	}
}
