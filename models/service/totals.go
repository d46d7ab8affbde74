package service

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// requests adds up what became of a service's requests. Their counts are floats because
// dense traffic over a long run would overflow the sums of their delays.
type requests struct {
	received, delayed, dropped float64
	// delay is the sum of the waits of the delayed, up to counted.
	delay            float64
	counted, longest sim.Time

	// waiting requests have no answer yet. They came at the times in held, the first at oldest.
	waiting float64
	oldest  sim.Time
	held    spans
	// waits has the waits of the delayed requests, and unanswered the arrivals of the dropped ones.
	waits, unanswered spans
}

// hold adds requests that came before end and must wait.
func (q *requests) hold(came span, end sim.Time) {
	q.countDelay(end)
	if q.waiting == 0 || came.first < q.oldest {
		q.oldest = came.first
	}
	q.waiting += came.count
	q.delayed += came.count
	q.delay += came.agedAt(end).sum()
	q.held.add(came)
}

func (q *requests) countDelay(now sim.Time) {
	if q.waiting > 0 {
		// The conversion keeps the product from being fused, which rounds differently.
		q.delay += float64(q.waiting * float64(now-q.counted))
		q.longest = max(q.longest, now-q.oldest)
	}
	q.counted = now
}

// release ends the wait of every request that has no answer yet.
func (q *requests) release(now sim.Time) {
	q.countDelay(now)
	for _, came := range q.held {
		q.waits.add(came.agedAt(now))
	}
	q.waiting, q.held = 0, q.held[:0]
}

func (q *requests) drop(now sim.Time) {
	q.dropped += q.waiting
	for _, came := range q.held {
		q.unanswered.add(came)
	}
	q.held = q.held[:0]
	q.release(now)
}

// allWaits returns the wait of every request. One that was dropped counts as waiting
// to the end, so that no goal on the delay is met by switching the service off.
func (q *requests) allWaits(end sim.Time) spans {
	all, atOnce := slices.Clone(q.waits), q.received
	for _, came := range q.unanswered {
		all = append(all, came.agedAt(max(end, came.last)))
	}
	for _, waits := range all {
		atOnce -= waits.count
	}
	return append(all, span{count: atOnce})
}

// usage adds up what a service's replicas did.
type usage struct {
	coldStarts, evictions int
	// up counts the replicas whose process runs, and wanted those that should answer.
	up, wanted int
	// The rest is as of until. The sums are in replicas times microseconds.
	until, uptime            sim.Time
	replicaTime, missingTime float64
}

// countTime must run before any change in how many replicas are up, wanted or serving.
func (s *service) countTime(now sim.Time) {
	length := now - s.until
	if s.up > 0 {
		s.uptime += length
	}
	s.replicaTime += float64(float64(s.up) * float64(length))
	s.missingTime += float64(float64(max(0, s.wanted-s.count[serving])) * float64(length))
	s.until = now
}

// report closes the totals. Requests that still wait count with their delay so far.
func (s *service) report() []sim.Figure {
	port, name := s.gate.port, s.config.Name
	s.catchUp(port.Now())
	if s.count[serving] > 0 {
		s.catchUp(port.Now() + 1)
	}
	s.release(port.Now())
	s.countTime(port.Now())
	if s.traffic.exhausted() {
		port.Warn(fmt.Sprintf("services.%s.requests: after %s requests, the rest were spaced evenly at the mean gap", name, units.HumanNumber(maxDraws)))
	}
	figure := func(key string, value float64) sim.Figure {
		return sim.Figure{Section: "services", Name: name, Key: key, Value: value}
	}
	waits := s.allWaits(port.Now())
	return []sim.Figure{
		figure("up_s", s.uptime.Seconds()),
		figure("replica_hours", s.replicaTime/float64(units.Hour)),
		figure("missing_hours", s.missingTime/float64(units.Hour)),
		figure("cold_starts", float64(s.coldStarts)),
		figure("evictions", float64(s.evictions)),
		figure("requests", s.received),
		figure("delayed_requests", s.delayed),
		figure("dropped_requests", s.dropped),
		figure("mean_delay_s", s.delay/max(1, s.delayed)/float64(units.Second)),
		figure("max_delay_s", s.longest.Seconds()),
		figure("delay_mean_s", waits.sum()/max(1, s.received)/float64(units.Second)),
		figure("delay_p50_s", waits.percentile(50).Seconds()),
		figure("delay_p95_s", waits.percentile(95).Seconds()),
		figure("delay_p99_s", waits.percentile(99).Seconds()),
		figure("delay_max_s", waits.percentile(100).Seconds()),
	}
}
