package quota

import (
	"fmt"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A checker plays the controllers of admission checks, and acts on their answers as
// Kueue's workload controller does (KEP 993, KEP 1136).
type checker struct {
	g        *Gate
	bookings map[*sim.Task]*booking

	retries, rejections int
}

// checkState is what checks know of a workload during one reservation of quota.
type checkState struct {
	// unanswered lists the checks that are not ready.
	unanswered []*AdmissionCheck
	// retrying is set once a check has asked for an eviction, which is due at retryAt.
	retrying bool
	retryAt  sim.Time
	booking  *booking
}

// checkHistory is what checks remember of a workload across evictions.
type checkHistory struct {
	// pendingSince is when its checks last became Pending.
	pendingSince sim.Time
	// failures counts the ProvisioningRequests that have failed since its last start, by check.
	failures map[string]int
}

// A queueCheck is a check as one queue uses it.
type queueCheck struct {
	*QueueCheck
	check *AdmissionCheck
}

// provisions reports whether a flavor of q waits for a ProvisioningRequest.
func (q *queue) provisions(flavor string) bool {
	return slices.ContainsFunc(q.checks, func(c queueCheck) bool { return c.check.provisions() && c.covers(flavor) })
}

// begin asks the checks that apply to the flavors of w, and reports whether there are any.
func (c *checker) begin(w *workload, flavors []string) bool {
	for _, use := range w.queue.checks {
		if !use.coversAll() && !slices.ContainsFunc(flavors, use.covers) {
			continue
		}
		if !use.coversAll() {
			w.pendingSince = wholeSeconds(c.g.port.Now())
		}
		w.unanswered = append(w.unanswered, use.check)
		c.ask(w, use.check)
	}
	return len(w.unanswered) > 0
}

func (c *checker) ask(w *workload, check *AdmissionCheck) {
	answers := check.scripted(w)
	switch {
	case check.provisions() && !check.Provisioning.manages(w.shape):
		answers = []Answer{{State: ready}}
	case answers == nil:
		answers = []Answer{c.draw(w, check)}
		if check.provisions() && answers[0].State == ready && c.scaled() {
			c.g.after(w, answers[0].After, func() { c.book(w, check) })
			return
		}
		if check.Delay == nil {
			c.g.port.Warn(fmt.Sprintf("AdmissionCheck %s is taken to answer at once; set quota.checks[%[1]s].delay to how long it takes", check.Name))
		}
	}
	for _, a := range answers {
		c.g.after(w, c.g.start+a.After, func() { c.hear(w, check, a) })
	}
}

// scripted returns the answers that match w most closely.
func (c *AdmissionCheck) scripted(w *workload) (answers []Answer) {
	best := 0
	for _, a := range c.Answers {
		if a.Job != "" && a.Job != w.task.ID || a.Attempt != 0 && a.Attempt != w.reservations {
			continue
		}
		closeness := 2*min(len(a.Job), 1) + min(a.Attempt, 1)
		if closeness > best {
			best, answers = closeness, nil
		}
		if closeness == best {
			answers = append(answers, a)
		}
	}
	return answers
}

func (c *checker) draw(w *workload, check *AdmissionCheck) Answer {
	luck := c.g.port.Stream("check").Key(check.Name).Key(w.task.ID).Index(w.reservations)
	a := Answer{State: ready, RetryAfter: check.RetryAfter}
	if check.Delay != nil {
		a.After = check.Delay.Quantile(luck.Uniform(0))
	}
	switch u := luck.Uniform(1); {
	case u < check.Reject:
		a.State = rejected
	case u < check.Reject+check.Retry:
		a.State = retry
	}
	return a
}

func (p *Provisioning) manages(shape *sim.Shape) bool {
	return len(p.Resources) == 0 || slices.ContainsFunc(p.Resources, func(name string) bool { return shape.Total(units.Resource(name)) > 0 })
}

// hear acts on an answer.
func (c *checker) hear(w *workload, check *AdmissionCheck, a Answer) {
	switch {
	case w.Leaving || a.State == expired && w.state != reserved:
	case a.State == ready:
		c.pass(w, check)
	case a.State == rejected:
		c.reject(w)
	case check.provisions():
		c.backOff(w, check)
	default:
		c.retry(w, wholeSeconds(c.g.port.Now())+a.RetryAfter)
	}
}

func (c *checker) pass(w *workload, check *AdmissionCheck) {
	i := slices.Index(w.unanswered, check)
	if i < 0 || w.retrying {
		return
	}
	w.unanswered = slices.Delete(w.unanswered, i, i+1)
	if len(w.unanswered) > 0 {
		return
	}
	w.failures = nil
	if w.deferred != nil {
		c.g.placer.placeLater(w, c.g.batch)
		return
	}
	c.g.proceed(w, c.g.writeOutsideCycle())
}

func (c *checker) reject(w *workload) {
	c.rejections++
	c.g.writeOutsideCycle()
	c.g.port.End(w.task, sim.Rejected)
}

// backOff follows a ProvisioningRequest that has failed. Its controller leaves the check's
// lastTransitionTime alone, so the backoff counts from when the check became Pending.
func (c *checker) backOff(w *workload, check *AdmissionCheck) {
	p := check.Provisioning
	failures := map[string]int{}
	maps.Copy(failures, w.failures)
	failures[check.Name]++
	w.failures = failures
	if failures[check.Name] > p.BackoffLimit {
		c.reject(w)
		return
	}
	c.retry(w, w.pendingSince+doubled(p.Backoff, failures[check.Name]-1, p.BackoffMax))
}

// retry evicts w, to be queued anew at the given time. Until then it keeps its quota, as in Kueue
// (its issue 10660). With EvictBeforeRetry it gives the quota up at once, as Kueue's design says.
func (c *checker) retry(w *workload, at sim.Time) {
	g, now := c.g, c.g.port.Now()
	w.retrying, w.retryAt = true, max(w.retryAt, at, now)
	due := w.retryAt
	if g.cfg.EvictBeforeRetry {
		due = now
	}
	g.after(w, due-now, func() {
		if w.Leaving || g.port.Now() < w.retryAt && !g.cfg.EvictBeforeRetry {
			return
		}
		c.retries++
		w.requeuedAs = wholeSeconds(g.port.Now())
		g.evictAt(w, pendingEviction{at: g.writeOutsideCycle(), sitOut: max(0, w.retryAt-g.port.Now())})
	})
}

// explain says what a workload that has its quota is waiting for.
func (c *checker) explain(w *workload) string {
	if w.retrying {
		return "has its quota, but an admission check has asked for a retry"
	}
	var names []string
	for _, check := range w.unanswered {
		names = append(names, check.Name)
	}
	if w.booking != nil {
		return "has its quota, and waits for the autoscaler to answer the ProvisioningRequest of " + list(names)
	}
	return "has its quota, and waits for the admission check " + list(names)
}
