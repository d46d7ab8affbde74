package sim

// A Cause names why a job is not running.
type Cause uint8

// The causes. Up to CauseProcess they are in the order in which a job meets them.
const (
	CauseDependency    Cause = iota // another job must end first
	CauseRetry                      // backoff, or sitting out after an eviction
	CauseLock                       // every slot of the lock is in use
	CauseHandoff                    // a slot's job has ended or the slot is free, yet nobody has it
	CauseQuota                      // the quota is in use
	CauseControlPlane               // it would fit, but the controller has not got to it
	CauseWindow                     // the GPU is reserved for another run
	CauseCapacity                   // too little is free
	CauseOrder                      // it would fit, but is behind a blocked head or a reservation
	CauseFragmentation              // enough is free in total, but not in one place
	CauseLimit                      // an account or a queue is at its limit
	CauseDispatch                   // on its way to its nodes, or until the scheduler next looks
	CauseBoot                       // its machine is booting
	CauseThreshold                  // the autoscaler has not chosen to launch yet
	CauseMaximum                    // the pool is at its largest size
	CauseCloud                      // the cloud has no machine to give
	CauseBackoff                    // the autoscaler is waiting to try again
	CauseContainer                  // the container is starting
	CauseProcess                    // the process is starting
	CauseOutage                     // it would fit if the capacity that is down were up
	CauseReservation                // it would fit but for a reservation, or its own has not begun
	CauseTopology                   // enough is free, but not within one rack, block or switch
	CauseCheck                      // an admission check has not passed yet

	causeCount = iota
)

var causeNames = [causeCount]string{
	"dependency", "retry", "lock", "handoff", "quota", "control_plane", "window",
	"capacity", "order", "fragmentation", "limit", "dispatch",
	"boot", "threshold", "maximum", "cloud", "backoff", "container", "process",
	"outage", "reservation", "topology", "check",
}

func (c Cause) String() string { return causeNames[c] }

// Causes lists every cause, in order. A cause is its own index in the list.
func Causes() []Cause {
	all := make([]Cause, causeCount)
	for i := range all {
		all[i] = Cause(i)
	}
	return all
}
