package quota

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A statusMessage is a hash of the message in a pending workload's status, or 0 before the first.
type statusMessage uint64

// The messages that name no numbers.
const (
	plainMessage statusMessage = 1 + iota
	skippedMessage
)

// The subjects of a message, other than the numbers of cells.
const victimsAwaited, podsWithoutNodes = -1, -2

// mention returns the message with one more amount in it.
func (m statusMessage) mention(subject, amount int64) statusMessage {
	const prime = 1099511628211
	return ((m^statusMessage(subject))*prime ^ statusMessage(amount)) * prime
}

// A pendingStatus is what the attempts to admit a workload have left behind.
type pendingStatus struct {
	// message was written to the API server at written, and events have been sent since.
	message statusMessage
	written sim.Time
	events  int32
	// barred is whether the last attempt failed only because it would run into a reservation.
	barred bool
	// unfinished is whether it left a scan of flavors to resume.
	unfinished bool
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
	*tuning
	// now is how far the present cycle has got through its blocking writes.
	now sim.Time
	// spent is the tokens missing from the bucket when it was last filled. Any beyond
	// the burst are debt, which later writes wait for.
	spent  float64
	filled sim.Time

	statusWrites, eventWrites, jobWrites int
	// failedAttempts leaves out the cycles that spinning scopes sit out.
	failedAttempts int
}

// spend takes n tokens.
func (a *api) spend(n int) {
	if a.now > a.filled {
		// The conversion keeps the product from being fused, which rounds differently.
		a.spent -= float64(float64(a.now-a.filled) * (a.qps * 1e-6))
		if a.spent < 0 {
			a.spent = 0
		}
		a.filled = a.now
	}
	a.spent += float64(n)
}

// writeStatus returns when a write to a workload's status may go out.
func (a *api) writeStatus() sim.Time {
	a.statusWrites++
	if a.qps <= 0 {
		return a.now
	}
	a.spend(1)
	if a.spent <= a.burst {
		return a.now
	}
	return a.now + units.FromSeconds((a.spent-a.burst)/a.qps)
}

func (a *api) writeEvents(n int) {
	a.eventWrites += n
	if !a.legacy && a.qps > 0 {
		a.spend(n)
	}
}

// writeAdmission returns when the job may start. The cycle does not wait for that.
func (a *api) writeAdmission() sim.Time {
	done := a.writeStatus() + a.start
	a.writeEvents(admissionEvents)
	a.jobWrites += a.writesPerJob
	if a.qps > 0 {
		a.spend(a.writesPerJob)
	}
	return done
}

// writePending records a failed attempt, and reports whether that took any write.
func (a *api) writePending(s *pendingStatus, message statusMessage) bool {
	a.failedAttempts++
	if a.constantMessage {
		message = plainMessage
	}
	if message != s.message && (s.message == 0 || a.now-s.written >= a.updateInterval) {
		a.now = a.writeStatus() + a.write
		s.message, s.written, s.events = message, a.now, 0
	} else if s.events >= a.attemptEvents {
		return false
	}
	if a.attemptEvents > 0 {
		s.events++
		a.writeEvents(1)
	}
	return true
}
