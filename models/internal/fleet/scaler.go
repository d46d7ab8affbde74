package fleet

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A Scaler adds and removes the nodes of some pools. It shares the scheduler's port,
// and asks it for a pass whenever it has opened a node or wants to act.
type Scaler interface {
	// Open is called once, at time 0. The scaled pools are empty.
	Open(p *sim.Port, c *Cluster)
	// Enter offers a waiting job, in the pass of the instant at which it came. If
	// the scaler takes it, it names the causes of the wait until Leave.
	Enter(t *sim.Task, d *Demand) bool
	// Leave takes back a job that Enter took: it was placed, has ended, or is held by a limit.
	Leave(t *sim.Task)
	// Placed tells of any job's placement, after its Leave and before the next one. It returns
	// how long the job holds its nodes before its start-up, and the rate at which it works.
	Placed(t *sim.Task, claims []Claim) (setup sim.Time, speed float64)
	// Released tells that a job's claims are free again. It gets the very slice that Placed did.
	Released(claims []Claim)
	// Pass follows each pass of the scheduler, when every job that can start has.
	Pass()

	// Explain is asked about jobs that Enter took.
	sim.Explainer
	sim.Reporter
}

// lodging tells the scaler of the jobs that a gate ahead of the scheduler places. It would
// otherwise take their machines for idle, and remove them.
type lodging struct {
	scaler Scaler
	terms  map[*sim.Task]terms
}

// terms are what [Scaler.Placed] returned.
type terms struct {
	setup sim.Time
	speed float64
}

// ScaledBy names the cluster's scaler.
func (c *Cluster) ScaledBy(s Scaler) {
	c.lodging = lodging{s, map[*sim.Task]terms{}}
}

// Lodge says that a gate ahead of the scheduler has occupied claims for a task.
func (c *Cluster) Lodge(t *sim.Task, claims []Claim) {
	if l := &c.lodging; l.scaler != nil && len(claims) > 0 {
		setup, speed := l.scaler.Placed(t, claims)
		l.terms[t] = terms{setup, speed}
	}
	notify(c.watchers.lodgers)
}

// Dislodge undoes Lodge, for the very same slice, once it has been vacated.
func (c *Cluster) Dislodge(t *sim.Task, claims []Claim) {
	if l := &c.lodging; l.scaler != nil {
		l.scaler.Released(claims)
		delete(l.terms, t)
	}
	notify(c.watchers.lodgers)
}

// Terms returns how long a pinned task holds its claims before its start-up, and the rate at which it works.
func (c *Cluster) Terms(t *sim.Task, claims []Claim) (setup sim.Time, speed float64) {
	own := c.lodging.terms[t]
	return own.setup, Speed(claims) * cmp.Or(own.speed, 1)
}

// WatchLodgers has changed called after each Lodge and Dislodge.
func (c *Cluster) WatchLodgers(changed func()) {
	c.watchers.lodgers = append(c.watchers.lodgers, changed)
}
