package quota

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An AdmissionCheck must say that a workload is ready before it starts with the quota that it was given.
type AdmissionCheck struct {
	Name string `key:",name"`
	// Delay passes from the reservation of quota to the answer.
	Delay *units.Delay `key:"delay"`
	// Retry and Reject are the chances of those answers. Any other is ready.
	Retry  float64 `key:"retry,omitzero" max:"1"`
	Reject float64 `key:"reject,omitzero" max:"1"`
	// RetryAfter is the requeueAfterSeconds of a retry.
	RetryAfter units.Time `key:"retry_after,omitzero"`
	// Provisioning makes it Kueue's own check for a ProvisioningRequest.
	Provisioning *Provisioning `key:"provisioning"`
	// Answers takes the place of the delay and the chances, for the jobs that it names.
	Answers []Answer `key:"answers"`
	// Inactive makes the queues that use it inactive too.
	Inactive bool `key:"inactive,omitzero"`
}

// Random reports whether its answers differ by the seed.
func (c *AdmissionCheck) Random() bool {
	return c.Retry+c.Reject > 0 && c.Retry < 1 && c.Reject < 1
}

// Check refuses chances that cannot be.
func (c *AdmissionCheck) Check() error {
	if c.Retry+c.Reject > 1 {
		return units.BadKey("reject", "and retry are chances, and add up to more than 1; lower one")
	}
	return nil
}

// Provisioning is a ProvisioningRequestConfig.
type Provisioning struct {
	Enable bool `key:"enable,short"`
	// Resources, unless empty, limits requests to the workloads that ask for one of these.
	Resources []string `key:"resources"`
	// A request that fails is made again after Backoff, which doubles up to BackoffMax.
	// The failure after BackoffLimit of them rejects the workload.
	Backoff      units.Time `key:"backoff"`
	BackoffMax   units.Time `key:"backoff_max"`
	BackoffLimit int        `key:"backoff_limit"`
}

// Defaults sets what a scenario leaves out.
func (p *Provisioning) Defaults() {
	*p = Provisioning{Enable: true, Backoff: units.Minute, BackoffMax: 30 * units.Minute, BackoffLimit: 3}
}

func (c *AdmissionCheck) provisions() bool { return c.Provisioning != nil && c.Provisioning.Enable }

// An Answer is what a check says some time after a reservation of quota.
type Answer struct {
	// Attempt counts a job's quota reservations from 1. An empty Job or Attempt matches any.
	// Only the answers that match most closely apply, and the job counts before the attempt.
	Job     string     `key:"job"`
	Attempt int        `key:"attempt,omitzero"`
	After   units.Time `key:"after"`
	// State is ready, retry, rejected or expired, or Kueue's word for one of them.
	State      string     `key:"state"`
	RetryAfter units.Time `key:"retry_after,omitzero"`
}

// Check turns Kueue's words into ours.
func (a *Answer) Check() error {
	if a.State == "" {
		a.State = ready
	}
	return respell("state", &a.State, ready, retry, rejected, expired)
}

// A QueueCheck is a queue's use of an AdmissionCheck.
type QueueCheck struct {
	Name string `key:",name"`
	// Flavors limits it to the workloads that get one of these. "*" stands for all.
	Flavors []string `key:"flavors,short"`
}

func (c *QueueCheck) coversAll() bool { return len(c.Flavors) == 0 || slices.Contains(c.Flavors, "*") }

func (c *QueueCheck) covers(flavor string) bool {
	return c.coversAll() || slices.Contains(c.Flavors, flavor)
}
