package autoscale

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// requests is the state of the trigger that acts on one request per job. A
// request is not tied to its job, and goes on after the job has started.
type requests struct {
	// fresh requests have come since the last pass.
	fresh int
	// refused holds each refused request's retries left, by the time of its next try.
	refused container.Heap[int]
	due     []int
}

// request asks for the machines of a job that has just come, unless the request is lost.
func (p *pool) request(t *sim.Task, machines int) {
	port := p.scaler.port
	if p.loss == 0 || port.Stream("loss").Key(t.ID).Uniform(int(port.Now())) >= p.loss {
		p.fresh += machines
	}
}

// edgePool returns the pool that takes the requests of a lane's jobs, if any does.
func (l *lane) edgePool() (first *pool) {
	for _, p := range l.pools {
		if p.edge && p.total+p.fresh < p.max {
			return p
		}
		if p.edge && first == nil {
			first = p
		}
	}
	return first
}

// answer acts on the requests that are due, and returns when the next one is.
func (p *pool) answer(now sim.Time) sim.Time {
	for len(p.refused) > 0 && sim.Time(p.refused[0].Major) <= now {
		p.due = p.due[:0]
		for len(p.refused) > 0 && sim.Time(p.refused[0].Major) <= now {
			p.due = append(p.due, p.refused.Pop())
		}
		slices.Sort(p.due) // the oldest has the fewest retries left
		for _, retriesLeft := range p.due {
			p.serve(retriesLeft, now)
		}
	}
	for ; p.fresh > 0 && p.takesRequests(); p.fresh-- {
		p.serve(p.retries, now)
	}
	p.fresh = 0
	if len(p.refused) == 0 {
		return units.Never
	}
	return sim.Time(p.refused[0].Major)
}

// takesRequests does not count booting machines, as the real scaler does not.
func (p *pool) takesRequests() bool { return p.idle.len < max(1, p.spare) && p.hasRoom() }

func (p *pool) serve(retriesLeft int, now sim.Time) (launched bool) {
	if !p.takesRequests() {
		return false
	}
	m := p.launch(now)
	if m == nil {
		p.retry(retriesLeft, now)
		return false
	}
	m.retriesLeft = retriesLeft
	return true
}

func (p *pool) retry(retriesLeft int, now sim.Time) {
	if retriesLeft > 0 {
		at := now + p.backoff.after(p.retries-retriesLeft+1)
		p.refused.Push(retriesLeft-1, container.Key{Major: int64(at)}, nil)
	}
}

// sweep asks once more for the machines of all the lane's jobs, if the oldest has
// waited long enough. It returns when a sweep would next launch any.
func (l *lane) sweep(now sim.Time) sim.Time {
	next, wanted := units.Never, l.machines
	for _, p := range l.pools {
		if !p.edge || p.sweep == units.Never {
			continue
		}
		from := l.waiters.first.item.since + p.sweepAge
		if l.swept != now && max(from, now).NextTick(p.sweep) == now {
			for wanted > 0 && p.serve(0, now) {
				wanted--
			}
		}
		if p.takesRequests() {
			next = min(next, max(from, now+1, p.nextAttempt(now)).NextTick(p.sweep))
		}
	}
	l.swept = now
	return next
}
