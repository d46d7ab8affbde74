package quota

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A digest stands for the message of a pending workload's status. 0 is no message yet.
type digest uint64

// The messages that name no numbers.
const (
	plainMessage digest = 1 + iota
	skippedMessage
)

// mention returns the message with two more numbers in it.
func (d digest) mention(a, b int64) digest {
	const prime = 1099511628211
	return ((d^digest(a))*prime ^ digest(b)) * prime
}

const (
	admissionEvents, evictionEvents = 2, 3
	parallelEvictions               = 8
	// The attempt that writes a status sends an Event, and so do the next two, which
	// concern the new version of the object; later ones are folded into a series.
	// The older recorder sends them all until its spam filter stops it.
	repeatedEvents, legacyRepeatedEvents = 3, 25
)

// An api is Kueue's client of the API server, with its one token bucket.
type api struct {
	// now is how far the present cycle has got through its blocking writes.
	now sim.Time
	// spent is how far the bucket was below full at the time filled. Beyond the
	// burst it is debt, which later writes wait for.
	spent  float64
	filled sim.Time

	statusWrites, eventWrites, jobWrites int
	// failedAttempts leaves out the repeats that spinning trees sit out.
	failedAttempts int
}

// spend takes n tokens.
func (g *Gate) spend(n int) {
	a := &g.api
	if a.now > a.filled {
		// The conversion keeps the product from being fused, which rounds differently.
		if a.spent -= float64(float64(a.now-a.filled) * (g.qps * 1e-6)); a.spent < 0 {
			a.spent = 0
		}
		a.filled = a.now
	}
	a.spent += float64(n)
}

// writeStatus returns when a write to a workload's status may go out.
func (g *Gate) writeStatus() sim.Time {
	a := &g.api
	a.statusWrites++
	if g.qps <= 0 {
		return a.now
	}
	if g.spend(1); a.spent <= g.burst {
		return a.now
	}
	return a.now + units.FromSeconds((a.spent-g.burst)/g.qps)
}

func (g *Gate) writeEvents(n int) {
	g.api.eventWrites += n
	if !g.legacy && g.qps > 0 {
		g.spend(n)
	}
}

// writeAdmission returns when the job may start. The cycle does not wait for that.
func (g *Gate) writeAdmission() sim.Time {
	done := g.writeStatus() + g.start
	g.writeEvents(admissionEvents)
	g.api.jobWrites += g.cfg.JobWrites
	if g.qps > 0 {
		g.spend(g.cfg.JobWrites)
	}
	return done
}

// writePending records a failed attempt, and reports whether that took any write.
func (g *Gate) writePending(w *workload, message digest) bool {
	g.api.failedAttempts++
	if g.constantMessage {
		message = plainMessage
	}
	if message != w.message && (w.message == 0 || g.api.now-w.written >= g.updateInterval) {
		g.api.now = g.writeStatus() + g.write
		w.message, w.written, w.events = message, g.api.now, 0
	} else if w.events >= g.attemptEvents {
		return false
	}
	if g.attemptEvents > 0 {
		w.events++
		g.writeEvents(1)
	}
	return true
}
