package sim

import "math/bits"

// A Clock charges a class of like waiters at once. It keeps a running total per
// cause, and a job takes the difference between joining and leaving, so that a
// change of cause costs the same for one waiter as for a million.
//
// The zero value is ready for [Port.Charge]. It must not be copied once used.
type Clock struct {
	// used has a bit for each total that may be above zero.
	used  uint32
	cause Cause
	since Time
	jobs  int
	total [causeCount]Time
}

// Cause returns what the clock is charging now.
func (c *Clock) Cause() Cause { return c.cause }

func (c *Clock) settle(now Time) {
	if now > c.since {
		c.total[c.cause] += now - c.since
		c.used |= 1 << c.cause
		c.since = now
	}
}

// An account holds one task's waiting.
type account struct {
	waits [causeCount]Time
	used  uint32
	// While open, the task follows clock, or else is charged cause from since.
	open  bool
	cause Cause
	clock *Clock
	since Time
}

func (a *account) add(cause Cause, length Time) {
	a.waits[cause] += length
	a.used |= 1 << cause
}

func (a *account) current() Cause {
	if a.clock != nil {
		return a.clock.cause
	}
	return a.cause
}

func (e *engine) charge(c *Clock, cause Cause) {
	if c.cause == cause {
		return
	}
	c.settle(e.now)
	e.waiting.jobs[c.cause] -= c.jobs
	e.waiting.add(cause, c.jobs)
	c.cause = cause
}

func (e *engine) hold(t *Task, cause Cause) {
	e.closeAccount(t)
	a := &t.account
	a.open, a.cause, a.since = true, cause, e.now
	e.waiting.add(cause, t.weight)
}

func (e *engine) join(t *Task, c *Clock) {
	a := &t.account
	if a.clock == c {
		return
	}
	e.closeAccount(t)
	c.settle(e.now)
	for used := c.used; used != 0; used &= used - 1 {
		cause := bits.TrailingZeros32(used)
		a.waits[cause] -= c.total[cause]
	}
	a.open, a.clock = true, c
	c.jobs += t.weight
	e.waiting.add(c.cause, t.weight)
}

func (e *engine) closeAccount(t *Task) {
	if t.account.open {
		e.closeOpenAccount(t)
	}
}

func (e *engine) closeOpenAccount(t *Task) {
	a := &t.account
	e.waiting.jobs[a.current()] -= t.weight
	if c := a.clock; c != nil {
		c.settle(e.now)
		for used := c.used; used != 0; used &= used - 1 {
			cause := bits.TrailingZeros32(used)
			a.waits[cause] += c.total[cause]
		}
		a.used |= c.used
		c.jobs -= t.weight
		a.clock = nil
	} else if e.now > a.since {
		a.add(a.cause, e.now-a.since)
	}
	a.open = false
}

// drain appends the closed account's waits to shares and empties it.
func (a *account) drain(shares []Share) []Share {
	for ; a.used != 0; a.used &= a.used - 1 {
		cause := bits.TrailingZeros32(a.used)
		if a.waits[cause] != 0 {
			shares = append(shares, Share{Cause: Cause(cause), Time: a.waits[cause]})
			a.waits[cause] = 0
		}
	}
	return shares
}
