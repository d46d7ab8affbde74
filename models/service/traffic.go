package service

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// Random gaps with a mean below denseGap are taken as even, unless the chance
	// that one outlasts the idle time is above rareGap.
	denseGap = units.Second
	rareGap  = 1e-12
	// maxDraws bounds the gaps that are drawn one by one.
	maxDraws = 20_000_000
)

// traffic yields a service's requests in time order. They are never events: the
// service takes all that have come whenever it next looks.
type traffic struct {
	listed []sim.Time

	// The stream's next request is at due, and none comes at until or later.
	due, until sim.Time
	gap        *units.Delay
	// even, if not 0, stands in for every gap.
	even   sim.Time
	random sim.Stream
	draws  int
}

// newTraffic returns the requests of c from the given time on. Unless c says
// otherwise, the first came when the service was created.
func newTraffic(c *Config, random sim.Stream, created, from sim.Time) traffic {
	t := traffic{listed: slices.Clone(c.Times), due: units.Never, until: units.Never, gap: c.Requests, random: random}
	first := created
	if c.At != nil {
		first = *c.At
	}
	if c.Requests == nil && (c.At != nil || len(c.Times)+len(c.Daily) == 0) {
		t.listed = append(t.listed, first)
	}
	slices.Sort(t.listed)
	past, _ := slices.BinarySearch(t.listed, from)
	t.listed = t.listed[past:]
	if c.Until != nil {
		t.until = *c.Until
	}
	if c.Requests != nil {
		t.due = max(first, from)
		t.chooseSpacing(sim.Time(c.Idle))
	}
	return t
}

func sameTraffic(a, b *Config) bool {
	return samePointee(a.At, b.At) && samePointee(a.Until, b.Until) && slices.Equal(a.Times, b.Times) &&
		(a.Requests == nil) == (b.Requests == nil) && (a.Requests == nil || a.Requests.String() == b.Requests.String())
}

func samePointee(a, b *units.Time) bool { return a == b || a != nil && b != nil && *a == *b }

func (t *traffic) chooseSpacing(idle sim.Time) {
	t.even = 0
	if g := t.gap; g != nil && (!g.Random() || t.exhausted() || g.Mean() < denseGap && g.Quantile(1-rareGap) <= idle) {
		t.even = g.Mean()
	}
}

func (t *traffic) exhausted() bool { return t.draws >= maxDraws }

// next returns the time of the first request not yet taken, or Never.
func (t *traffic) next() sim.Time {
	next := units.Never
	if t.due < t.until {
		next = t.due
	}
	if len(t.listed) > 0 {
		next = min(next, t.listed[0])
	}
	return next
}

// steadyUntil returns a time before which no gap is longer than idle.
func (t *traffic) steadyUntil(idle sim.Time) sim.Time {
	if t.even == 0 || t.even > idle {
		return 0
	}
	return t.until - t.even
}

// take removes the requests that come before end, and hands them to got.
func (t *traffic) take(end sim.Time, got func(span)) {
	for len(t.listed) > 0 && t.listed[0] < end {
		got(span{1, t.listed[0], t.listed[0]})
		t.listed = t.listed[1:]
	}
	stop := min(end, t.until)
	for t.due < stop && t.even == 0 {
		got(span{1, t.due, t.due})
		t.due += t.gap.Quantile(t.random.Uniform(t.draws))
		t.draws++
		if t.exhausted() {
			t.even = t.gap.Mean()
		}
	}
	if t.due < stop {
		more := (stop - 1 - t.due) / t.even
		got(span{float64(more + 1), t.due, t.due + more*t.even})
		t.due += (more + 1) * t.even
	}
}
