package lock

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
)

type standing uint8

const (
	closed    standing = iota
	throttled          // behind a parallelism limit, or the leader of its hold
	open               // in no queue, holding nothing
	queued
	holding
)

type podPhase uint8

const (
	noPod podPhase = iota
	podPending
	podRunning
	podFailed // with retries left
	podDone
)

// A workflow is a job as the lock knows it. It outlives the job's task, because
// a slot is freed some time after its job has ended.
type workflow struct {
	workflowState
	// tickets has one entry for each lock of its class.
	tickets []ticket
	// seats lists what it needs under the parallelism limits, and admission is its place in line for the next.
	seats     []*seat
	ownSeat   seat
	admission ticket
	timer     sim.Timer
	creation  sim.Timer
}

// workflowState is the part of a workflow that starts from zero for each job.
type workflowState struct {
	// task is nil once the job has ended.
	task  *sim.Task
	class *class
	hold  *hold
	// seated counts the seats that it has.
	seated    int
	standing  standing
	pod       podPhase
	busy      bool
	cancelled bool
	exited    sim.Time
	backoff   sim.Time

	// What Argo's controller noted when it last looked.
	lastVisit     sim.Time
	waitingVisits int
	seenChanges   int
	seenPod       podPhase
	writeAgain    bool
}

// mayAcquire reports whether w heads the queue of each of its locks, and each has room.
func (w *workflow) mayAcquire() bool {
	for _, s := range w.class.locks {
		if s.head() != w || s.free() <= 0 {
			return false
		}
	}
	return true
}

func (w *workflow) isAmongFirst(n int) bool {
	return slices.ContainsFunc(w.tickets, func(t ticket) bool { return t.index < n })
}

func (w *workflow) lockChanges() int {
	total := 0
	for _, s := range w.class.locks {
		total += s.changes
	}
	return total
}
