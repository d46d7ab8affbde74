package fleet

import "github.com/gpuqsim/gpuqsim/sim"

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
