package sim

import "math/bits"

// idleBlame orders the causes by how directly each explains an idle GPU. An idle
// stretch is put down to the first that any job is waiting for.
var idleBlame = [causeCount]Cause{
	CauseHandoff, CauseControlPlane, CauseCheck, CauseTopology, CauseFragmentation, CauseReservation, CauseOrder, CauseDispatch,
	CauseContainer, CauseProcess, CauseWindow, CauseLimit, CauseLock, CauseQuota,
	CauseBoot, CauseThreshold, CauseCloud, CauseBackoff, CauseMaximum, CauseOutage, CauseCapacity,
	CauseRetry, CauseDependency,
}

// blameBit has, for each cause, the bit of its place in idleBlame.
var blameBit = func() (bit [causeCount]uint32) {
	for place, cause := range idleBlame {
		bit[cause] = 1 << place
	}
	return bit
}()

// A census counts the jobs that are being charged to each cause.
type census struct {
	jobs [causeCount]int
	// suspects has the blameBit of every cause that has jobs, and perhaps of others.
	suspects uint32
}

func (c *census) add(cause Cause, jobs int) {
	c.jobs[cause] += jobs
	c.suspects |= blameBit[cause]
}

func (c *census) mostToBlame() (cause Cause, found bool) {
	for ; c.suspects != 0; c.suspects &= c.suspects - 1 {
		cause = idleBlame[bits.TrailingZeros32(c.suspects)]
		if c.jobs[cause] > 0 {
			return cause, true
		}
	}
	return 0, false
}
