package service

import (
	"fmt"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// totals adds up what a service did. Counts of requests are floats because
// dense traffic over a long run would overflow the sums of their delays.
type totals struct {
	uptime                     sim.Time
	coldStarts, evictions      int
	requests, delayed, dropped float64
	delay                      float64
	longest                    sim.Time

	// waiting requests have no answer yet; the first came at oldest, and delay
	// holds their time up to counted.
	waiting         float64
	oldest, counted sim.Time
}

// hold adds requests that came before end and must wait.
func (t *totals) hold(b batch, end sim.Time) {
	t.countDelay(end)
	if t.waiting == 0 {
		t.oldest = b.first
	}
	t.waiting += b.count
	t.delayed += b.count
	t.delay += b.age
}

func (t *totals) countDelay(now sim.Time) {
	if t.waiting > 0 {
		// The conversion keeps the product from being fused, which rounds differently.
		t.delay += float64(t.waiting * float64(now-t.counted))
		t.longest = max(t.longest, now-t.oldest)
	}
	t.counted = now
}

// release ends the wait of every request that has no answer yet.
func (t *totals) release(now sim.Time) {
	t.countDelay(now)
	t.waiting = 0
}

func (t *totals) drop(now sim.Time) {
	t.dropped += t.waiting
	t.release(now)
}

func (s *service) countUptime(now sim.Time) {
	if s.upSince.Known {
		s.uptime += now - s.upSince.At
	}
	s.upSince = sim.Stamp{}
}

// report closes the totals. Requests that still wait count with their delay so far.
func (s *service) report() []sim.Figure {
	port, name := s.gate.port, s.config.Name
	s.catchUp(port.Now())
	if s.state == serving {
		s.catchUp(port.Now() + 1)
	}
	s.release(port.Now())
	s.countUptime(port.Now())
	if s.traffic.exhausted() {
		port.Warn(fmt.Sprintf("services.%s.requests: after %s requests, the rest were spaced evenly at the mean gap", name, units.HumanNumber(maxDraws)))
	}
	figure := func(key string, value float64) sim.Figure {
		return sim.Figure{Section: "services", Name: name, Key: key, Value: value}
	}
	return []sim.Figure{
		figure("up_s", s.uptime.Seconds()),
		figure("cold_starts", float64(s.coldStarts)),
		figure("evictions", float64(s.evictions)),
		figure("requests", s.requests),
		figure("delayed_requests", s.delayed),
		figure("dropped_requests", s.dropped),
		figure("mean_delay_s", s.delay/max(1, s.delayed)/float64(units.Second)),
		figure("max_delay_s", s.longest.Seconds()),
	}
}
