package sim

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Port is a gate's side of the kernel.
type Port struct {
	e     *engine
	stage int
}

// Now returns the simulated time.
func (p *Port) Now() Time { return p.e.now }

// FirstSubmit returns the time of the first arrival, which may be far from 0.
func (p *Port) FirstSubmit() Time { return p.e.firstSubmit }

// Waiting returns how many jobs are being charged to a cause.
func (p *Port) Waiting(cause Cause) int { return p.e.waiting.jobs[cause] }

// Set makes timer fire at the given time, or now if that has passed. It replaces
// any earlier setting.
func (p *Port) Set(timer *Timer, at Time) { p.e.agenda.set(timer, max(at, p.e.now), rankGate) }

// RequestPass asks for one call of Pass, after all other events of this instant.
func (p *Port) RequestPass() { p.e.passes |= 1 << p.stage }

// SkipTo moves the clock on to a later time if nothing else happens up to and at
// that time, and reports whether it did. It spares a gate that would have itself
// passed again then the cost of a timer. Only Pass may call it.
func (p *Port) SkipTo(at Time) bool {
	e := p.e
	last := e.cfg.Until
	if last == 0 {
		last = e.lastActive + Horizon
	}
	if at <= e.now || at > min(last, maxClock) || e.live == 0 || e.passes != 0 || len(e.actions) > 0 || e.err != nil {
		return false
	}
	if min(e.agenda.next, e.nextSubmit) <= at {
		return false
	}
	e.moveTo(at)
	return true
}

// Shared returns what the run's gates keep together under a key, such as their
// machines. The first gate to ask creates it. Use a key of a type of your own.
func (p *Port) Shared(key any, create func() any) any {
	if p.e.shared[key] == nil {
		p.e.shared[key] = create()
	}
	return p.e.shared[key]
}

// Stream returns the run's random stream for a purpose.
func (p *Port) Stream(purpose string) Stream { return p.e.cfg.Random.Key(purpose) }

// Draw returns the length of a delay for the present attempt of t.
func (p *Port) Draw(d *units.Delay, t *Task, purpose string) Time { return p.e.draw(d, t, purpose) }

// Hold charges the wait of t to one cause from now on.
func (p *Port) Hold(t *Task, cause Cause) {
	if p.holds(t) {
		p.e.hold(t, cause)
	}
}

// Join charges the wait of t to whatever c charges from now on.
func (p *Port) Join(t *Task, c *Clock) {
	if p.holds(t) {
		p.e.join(t, c)
	}
}

// Charge sets the cause for every task that has joined c.
func (p *Port) Charge(c *Clock, cause Cause) { p.e.charge(c, cause) }

func (p *Port) holds(t *Task) bool { return t.phase == held && t.stage == p.stage }

// Grant lets a held task go on to the next gate.
func (p *Port) Grant(t *Task) {
	if !p.holds(t) {
		p.e.fail(fmt.Errorf("gate %d granted job %q, which it does not hold", p.stage+1, t.ID))
		return
	}
	p.e.closeAccount(t) // so that Waiting no longer counts it
	t.phase = passing
	t.stage++
	p.e.later(t, Pending)
}

// End ends a job with the given outcome wherever it is, and with no retry.
func (p *Port) End(t *Task, outcome Outcome) {
	if !outcome.Ended() {
		p.e.fail(fmt.Errorf("gate %d ended job %q as %s", p.stage+1, t.ID, outcome))
		return
	}
	p.e.later(t, outcome)
}

// NeverFits records that no state of this gate admits t. why is a clause that
// like jobs share: "needs 16 GPUs and the cluster has 8". The task stays held
// unless the gate also ends it as Rejected.
func (p *Port) NeverFits(t *Task, why string) {
	if t.misfit || t.Background() {
		return
	}
	t.misfit = true
	r := p.e.result
	i, seen := p.e.misfits[why]
	if !seen {
		i = len(r.Misfits)
		p.e.misfits[why] = i
		r.Misfits = append(r.Misfits, Misfit{Why: why})
	}
	r.Misfits[i].Jobs = append(r.Misfits[i].Jobs, t.index)
}

// An Eviction takes back what a gate granted.
type Eviction struct {
	// By is the task that wants the room, if there is one.
	By *Task
	// Delay passes, as well as the run's grace period, before the victim stops.
	Delay Time
	// NoGrace leaves the grace period out.
	NoGrace bool
	// SitOut passes before a requeued victim enters the gate again.
	SitOut Time
	// Failure says that a node has failed. It implies NoGrace.
	Failure bool
	// Cancel ends the victim as Cancelled, and Requeue requeues it, whatever the run does with others.
	Cancel, Requeue bool
}

// Evict stops a task that this gate granted. The task runs on through the grace
// period, and may finish in it. Then it leaves this gate and the later ones, and
// is requeued here or fails its attempt. Of two evictions the earlier counts.
func (p *Port) Evict(t *Task, ev Eviction) {
	if t.stage <= p.stage {
		p.e.fail(fmt.Errorf("gate %d evicted job %q, which it has not granted", p.stage+1, t.ID))
		return
	}
	p.e.evict(t, p.stage, ev)
}

// Spawn starts background work, such as a served model, as if this gate had
// granted it. The task is never counted as a job, runs until [Port.End] if its
// duration is [units.Never], and ends as Failed when it is evicted.
func (p *Port) Spawn(job *Job) *Task {
	e := p.e
	t := e.newTask(job, len(e.jobs)+len(e.result.Background))
	e.result.Background = append(e.result.Background, job)
	t.weight, t.phase = 0, passing
	t.firstStage, t.stage = p.stage, p.stage+1
	e.log(t, EventSubmit)
	e.later(t, Pending)
	return t
}

// Book is Spawn for work that only keeps room for a job to come. It never starts: once it has
// passed every gate, the gate's [Observer] is told that its container has, and it waits for [Port.End].
func (p *Port) Book(job *Job) *Task {
	t := p.Spawn(job)
	t.booking = true
	return t
}

// Displace counts an eviction of a task that this gate holds, and goes on holding. by may be nil.
func (p *Port) Displace(t, by *Task) {
	t.evictedBy = -1
	if by != nil {
		t.evictedBy = by.index
	}
	p.e.countEviction(t)
}

// SetSpeed makes the present attempt of t work at speed times its normal rate.
func (p *Port) SetSpeed(t *Task, speed float64) {
	if !(speed > 0) {
		p.e.fail(fmt.Errorf("gate %d gave job %q the speed %v", p.stage+1, t.ID, speed))
		return
	}
	p.e.setSpeed(t, speed)
}

// SetDeadline replaces the time at which the attempt of t that has just started times out.
func (p *Port) SetDeadline(t *Task, at Time) {
	if t.phase == running && at != t.deadline {
		t.deadline = max(at, p.e.now)
		p.e.scheduleExit(t)
	}
}

// Follow has f hear of every job, in place of any earlier follower.
func (p *Port) Follow(f Follower) { p.e.follower = f }

// KillInvalid says whether every job is to be treated as if it had [Details.KillInvalid].
func (p *Port) KillInvalid(all bool) { p.e.killsInvalid = all }

// WorkLeft returns the work that t still has to do, at speed 1, its checkpoints included.
func (p *Port) WorkLeft(t *Task) Time { return t.length - t.workAt(p.e.now) }

// Follows says that t was granted the very slot whose last job ended at the
// given time, from which the gap between the two is measured.
func (p *Port) Follows(t *Task, end Time) { t.gapFrom, t.handedOver = At(end), p.e.now }

// SetCapacity tells the kernel how much there is to use from now on, in
// thousandths of a GPU or of a slot.
func (p *Port) SetCapacity(basis Basis, amount int64) { p.e.meter.set(basis, amount) }

// SetOwned tells the kernel how many GPUs there are from now on, usable or not, and
// how many of those are out of service, in thousandths.
func (p *Port) SetOwned(gpus, down int64) { p.e.meter.own(gpus, down) }

// Await keeps a run from ending at the [Horizon] before the time that until then
// returns, such as the end of a long repair.
func (p *Port) Await(until func() Time) { p.e.awaited = append(p.e.awaited, until) }

// Logging reports whether the run keeps its events, and each job's nodes.
func (p *Port) Logging() bool { return p.e.cfg.Log }

// SetNodeList records where t runs, as each node with its number of pods: "n1:2+n2:1".
func (p *Port) SetNodeList(t *Task, list string) {
	if r := p.e.result; p.e.cfg.Log && !t.Background() {
		if r.nodeLists == nil {
			r.nodeLists = make([]string, len(r.Jobs))
		}
		r.nodeLists[t.index] = list
	}
}

// SetStranded tells the kernel how many GPUs, in thousandths, are free from now on
// while jobs wait only because they do not lie together.
func (p *Port) SetStranded(gpus int64) {
	r := p.e.result
	if n := len(r.Stranded); n > 0 && r.Stranded[n-1].At == p.e.now {
		r.Stranded = r.Stranded[:n-1]
	}
	if n := len(r.Stranded); p.e.cfg.Log && (n == 0 && gpus > 0 || n > 0 && r.Stranded[n-1].GPUs != gpus) {
		r.Stranded = append(r.Stranded, Level{p.e.now, gpus})
	}
}

// Shrink gives a task that has not started a smaller shape, until it leaves this gate.
func (p *Port) Shrink(t *Task, shape *Shape) {
	if t.whole == nil {
		t.whole, t.shrunkAt = t.Job, p.stage
	}
	job := *t.whole
	job.Shape = shape
	t.Job, t.gpus = &job, shape.GPUs()
}

// Warn adds a message to the result, once.
func (p *Port) Warn(message string) {
	if r := p.e.result; !slices.Contains(r.Warnings, message) {
		r.Warnings = append(r.Warnings, message)
	}
}
