package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

// An action is a grant (outcome Pending) or an end that a gate has asked for.
type action struct {
	task    *Task
	index   int
	outcome Outcome
}

func (e *engine) later(t *Task, outcome Outcome) {
	e.actions = append(e.actions, action{t, t.index, outcome})
}

func (e *engine) act() {
	for i := 0; i < len(e.actions); i++ { //nolint:intrange // an action may add more
		a := e.actions[i]
		switch t := a.task; {
		case t.index != a.index || t.phase == unused:
			// An earlier action ended the job.
		case a.outcome != Pending:
			e.finish(t, a.outcome)
		case t.phase == passing:
			e.enter(t)
		}
	}
	e.actions = e.actions[:0]
}

func (e *engine) arrive() {
	index := e.arrived
	e.arrived++
	e.awaitArrival()
	if err := e.check(&e.jobs[index]); err != nil {
		e.fail(err)
		return
	}
	t := e.newTask(&e.jobs[index], index)
	e.live++
	e.progressed()
	e.log(t, EventSubmit)
	if e.watch != nil {
		e.watch.arrived(t)
	}
	if e.follower != nil {
		e.follower.Submitted(t, e.jobs[e.arrived:])
	}
	if d := t.Details; d != nil {
		if d.Cancel.Known {
			if t.cancel.Fire == nil {
				t.cancel.Fire = func() { e.requestCancel(t) }
			}
			e.agenda.set(&t.cancel, max(d.Cancel.At, e.now), rankCancel)
		}
		if e.block(t) {
			return
		}
	}
	e.approach(t)
}

// approach takes a task that nothing holds back to the first gate, after the start delay.
func (e *engine) approach(t *Task) {
	delay := Time(0)
	if e.delaysStart {
		delay = e.draw(&e.cfg.Startup.Delay, t, "delay")
	}
	if delay <= 0 {
		e.enter(t)
		return
	}
	t.phase = delayed
	e.hold(t, CauseDispatch)
	e.lastActive = max(e.lastActive, e.now+delay)
	e.agenda.set(&t.life, e.now+delay, rankChange)
}

// enter takes t to gate t.stage, or past the last gate to its start-up.
func (e *engine) enter(t *Task) {
	if t.stage == len(e.gates) {
		e.startContainer(t)
		return
	}
	t.phase = held
	e.closeAccount(t)
	e.gates[t.stage].Enter(t)
	if t.phase == held && !t.account.open {
		e.hold(t, CauseCapacity)
	}
}

// step runs when the task's own timer fires.
func (e *engine) step(t *Task) {
	switch t.phase {
	case blocked:
		e.approach(t)
	case delayed, resting:
		e.enter(t)
	case container:
		e.startProcess(t)
	case process:
		e.startWork(t)
	case running:
		e.exit(t)
	case unused, held, passing:
	}
}

func (e *engine) startContainer(t *Task) {
	if t.booking {
		t.phase = container
		e.gates[t.firstStage].(Observer).ContainerStarted(t)
		return
	}
	t.attempts++
	t.granted = e.now
	if shrunk := e.result.shrunk; t.whole != nil {
		shrunk[t.index] = t.Shape
	} else if len(shrunk) > 0 {
		delete(shrunk, t.index)
	}
	e.findPredecessor(t)
	delay := t.More().Container.At
	if d := e.cfg.Startup.Container; d != nil {
		delay = e.draw(d, t, "container")
	}
	if delay == 0 {
		e.startProcess(t)
		return
	}
	e.log(t, EventGrant)
	e.pause(t, container, CauseContainer, delay)
}

func (e *engine) startProcess(t *Task) {
	t.containerUp = e.now
	for _, o := range e.observers {
		if o.stage >= t.firstStage {
			o.ContainerStarted(t)
		}
	}
	delay := Time(0)
	if e.processTakesTime {
		delay = e.draw(&e.cfg.Startup.Process, t, "process")
	}
	if delay <= 0 {
		e.startWork(t)
		return
	}
	if t.granted == e.now {
		e.log(t, EventGrant)
	}
	e.pause(t, process, CauseProcess, delay)
}

func (e *engine) pause(t *Task, p phase, cause Cause, length Time) {
	t.phase = p
	e.hold(t, cause)
	e.agenda.set(&t.life, e.now+length, rankLife)
}

func (e *engine) startWork(t *Task) {
	e.closeAccount(t)
	t.phase, t.start, t.workSince, t.resumed = running, At(e.now), e.now, t.saved
	if !t.firstStart.Known {
		t.firstStart = t.start
		if t.account.used != 0 {
			e.fileWaits(t)
		}
	}
	e.meter.use(t, 1)
	e.measureGap(t)
	e.log(t, EventStart)
	t.deadline = units.Never
	if t.Limit > 0 {
		t.deadline = e.now + t.Limit
	}
	e.scheduleExit(t)
	for _, o := range e.observers {
		if o.stage >= t.firstStage {
			o.ProcessStarted(t)
		}
	}
}

func (e *engine) scheduleExit(t *Task) {
	e.agenda.set(&t.life, min(t.workEnd(), t.deadline), rankLife)
}

func (t *Task) workEnd() Time { return t.workSince + t.timeFor(t.length-t.work) }

func (e *engine) setSpeed(t *Task, speed float64) {
	t.work, t.workSince, t.speed = t.workAt(e.now), e.now, speed
	if t.phase == running {
		e.scheduleExit(t)
	}
}

// exit ends an attempt that has done its work or reached its time limit.
func (e *engine) exit(t *Task) {
	t.evicted = false
	timedOut := t.deadline <= e.now && t.workEnd() > e.now
	if !timedOut && t.spentFails >= t.Fails {
		e.finish(t, Succeeded)
		return
	}
	if !timedOut {
		t.spentFails++
	}
	t.saved = 0
	e.failAttempt(t)
}

func (e *engine) failAttempt(t *Task) {
	if t.Background() || int(t.failures) >= e.cfg.Retry.Limit {
		e.finish(t, Failed)
		return
	}
	backoff := e.draw(&e.cfg.Retry.Backoff, t, "retry")
	t.failures++
	e.stopAttempt(t)
	if !t.evicted {
		e.log(t, EventFail)
	}
	if e.supervisor == nil {
		e.withdraw(t, 0)
		e.pause(t, resting, CauseRetry, backoff)
		return
	}
	e.withdraw(t, 1)
	t.phase, t.stage = held, 0
	e.hold(t, CauseRetry)
	e.supervisor.Retry(t, backoff)
}

func (e *engine) requestCancel(t *Task) {
	e.log(t, EventCancel)
	if e.supervisor != nil && t.phase != blocked && t.phase != delayed {
		e.supervisor.Cancel(t)
		return
	}
	e.finish(t, Cancelled)
}

// stopAttempt stops whatever t is doing, and readies it for another attempt.
func (e *engine) stopAttempt(t *Task) {
	if t.phase == running {
		t.ran += e.now - t.start.At
		e.meter.use(t, -1)
		if t.length > t.Duration {
			e.countCheckpoints(t)
		}
		if !t.Background() {
			e.lastExit, e.lastActive = At(e.now), max(e.lastActive, e.now)
		}
	}
	t.work, t.speed, t.gapFrom = t.saved, 1, Stamp{}
	t.life.Stop()
	t.eviction.Stop()
}

// withdraw takes t out of gate from and all later ones, last gate first.
func (e *engine) withdraw(t *Task, from int) {
	wasHeld, stage := t.phase == held, t.stage
	t.phase, t.stage = resting, from
	if wasHeld && stage >= from {
		e.gates[stage].Leave(t, false)
	}
	for stage--; stage >= from; stage-- {
		e.gates[stage].Leave(t, true)
	}
	if t.whole != nil && from <= t.shrunkAt {
		t.Job, t.gpus, t.whole = t.whole, t.whole.Shape.GPUs(), nil
	}
}

func (e *engine) finish(t *Task, outcome Outcome) {
	e.stopAttempt(t)
	t.cancel.Stop()
	t.outcome = outcome
	e.withdraw(t, t.firstStage)
	e.log(t, EventEnd)
	e.record(t)
	if !t.Background() {
		e.live--
		e.progressed()
		if e.cfg.Ended != nil {
			e.cfg.Ended(&e.result.Jobs[t.index], &e.result.Records[t.index])
		}
		if e.follower != nil {
			e.follower.Ended(t)
		}
		if e.dependencies != nil {
			e.releaseDependents(t)
		}
	}
	t.phase = unused
	t.nextFree, e.free = e.free, t
}
