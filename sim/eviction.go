package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

func (e *engine) evict(t *Task, stage int, ev Eviction) {
	at := e.now + ev.Delay
	if !ev.NoGrace && !ev.Failure && t.stage == len(e.gates) {
		at += e.draw(&e.cfg.Preemption.Grace, t, "grace")
	}
	if at >= t.eviction.When() {
		t.evictStage = min(t.evictStage, stage)
		return
	}
	if t.Evicting() {
		stage = min(stage, t.evictStage)
	}
	t.evictStage, t.sitOut, t.evictedBy, t.byFailure, t.cancels = stage, ev.SitOut, -1, ev.Failure, ev.Cancel
	t.requeues = ev.Requeue
	if ev.By != nil {
		t.evictedBy = ev.By.index
	}
	if t.eviction.Fire == nil {
		t.eviction.Fire = func() { e.completeEviction(t) }
	}
	e.agenda.set(&t.eviction, at, rankLife)
}

func (e *engine) completeEviction(t *Task) {
	if t.phase == running && t.life.When() == e.now {
		return // it exits at this very instant
	}
	t.evicted = true
	e.countEviction(t)
	if t.phase == running {
		e.loseWork(t)
	}
	if t.cancels && !t.Background() {
		e.finish(t, Cancelled)
		return
	}
	fails := e.cfg.Preemption.Fail && !t.requeues
	if then := e.cfg.Preemption.OnFailure; t.byFailure && then != "" {
		fails = then == "fail"
	}
	if fails || t.Background() {
		e.failAttempt(t)
		return
	}
	e.stopAttempt(t)
	e.withdraw(t, t.evictStage)
	e.pause(t, resting, CauseRetry, t.sitOut)
}

func (e *engine) countEviction(t *Task) {
	t.preemptions++
	e.futileEvictions++
	e.result.Evictions = append(withRoom(e, e.result.Evictions, 1), Evicted{At: e.now, Job: t.index, By: t.evictedBy})
	e.log(t, EventEvict)
}

// loseWork winds an evicted task back to its last checkpoint.
func (e *engine) loseWork(t *Task) {
	work, lost := t.workAt(e.now), e.now-t.start.At
	if t.Background() {
		return
	}
	if every := e.checkpointInterval(t); every > 0 {
		t.saved = max(t.resumed, work-work%(every+e.cfg.Preemption.CheckpointCost))
	}
	if t.saved > t.resumed {
		lost = min(lost, t.timeFor(work-t.saved))
		e.progressed()
	}
	t.lost += lost
	total := &e.result.GPUTime.LostToPreemptions
	if t.byFailure {
		total = &e.result.GPUTime.LostToFailures
	}
	*total += e.gpuSeconds(t, lost)
}

// gpuSeconds returns the GPU time of the task's last stretch of some length, less what fell in the warm-up.
func (e *engine) gpuSeconds(t *Task, length Time) float64 {
	return float64(float64(t.gpus) / float64(units.OneGPU) * max(0, min(length, e.now-e.meter.from)).Seconds())
}

func (e *engine) checkpointInterval(t *Task) Time {
	if own := t.More().Checkpoint; own > 0 {
		return own
	}
	return e.cfg.Preemption.Checkpoint
}

// checkpointsCost returns the time that all of a task's saves take. None follows its last piece of work.
func (e *engine) checkpointsCost(t *Task) Time {
	every := e.checkpointInterval(t)
	if every == 0 || t.Duration == units.Never || t.Duration == 0 {
		return 0
	}
	return e.cfg.Preemption.CheckpointCost.Scale(float64((t.Duration - 1) / every))
}

// countCheckpoints adds the saves that a running task has completed in this attempt to the result.
func (e *engine) countCheckpoints(t *Task) {
	cost := e.cfg.Preemption.CheckpointCost
	period := e.checkpointInterval(t) + cost
	saves := t.workAt(e.now)/period - t.resumed/period
	if ran := e.now - t.start.At; ran > 0 {
		share := float64(t.timeFor(saves*cost)) / float64(ran)
		e.result.GPUTime.Checkpoints += float64(share * e.gpuSeconds(t, ran))
	}
}
