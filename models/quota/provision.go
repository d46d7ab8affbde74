package quota

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A booking is a ProvisioningRequest that an autoscaled pool answers. As in the cluster
// autoscaler, pods that stand in for the workload's own have nodes launched, and keep
// the room until the workload takes it.
type booking struct {
	task  *sim.Task
	w     *workload
	check *AdmissionCheck
}

// scaled reports whether any pool has an autoscaler.
func (c *checker) scaled() bool { return len(c.g.placer.machines.Scaled) > 0 }

func (c *checker) book(w *workload, check *AdmissionCheck) {
	if w.booking != nil {
		c.pass(w, check) // one booking does for all
		return
	}
	if c.bookings == nil {
		c.bookings = map[*sim.Task]*booking{}
	}
	task := c.g.port.Book(&sim.Job{ID: w.task.ID + " (booking)", Submit: c.g.port.Now(), Duration: units.Never, Shape: w.shape, Owner: w.task.Owner, Priority: w.task.Priority})
	task.SetFlavor(w.flavor)
	w.booking = &booking{task, w, check}
	c.bookings[task] = w.booking
}

// placed reports whether t is a booking, which has then got its nodes.
func (c *checker) placed(t *sim.Task) bool {
	b := c.bookings[t]
	if b != nil && b.w != nil {
		c.g.after(b.w, 0, func() { c.hear(b.w, b.check, Answer{State: ready}) })
	}
	return b != nil
}

// ended reports whether t is a booking. One that was not given up has failed: no pool can hold it, or it was evicted.
func (c *checker) ended(t *sim.Task) bool {
	b := c.bookings[t]
	if b == nil {
		return false
	}
	delete(c.bookings, t)
	if w := b.w; w != nil {
		w.booking = nil
		c.g.after(w, 0, func() { c.hear(w, b.check, Answer{State: expired}) })
	}
	return true
}

// giveUp frees the room that was booked for w, if any.
func (c *checker) giveUp(w *workload) {
	if b := w.booking; b != nil {
		b.w, w.booking = nil, nil
		c.g.port.End(b.task, sim.Succeeded)
	}
}
