package sim

// A Gate holds jobs until it can grant them something: a lock, quota, nodes.
// It serves one run, and acts through the [Port] that it is given.
//
// The kernel never calls a gate from inside a call to its port: grants, ends and
// evictions take effect once the gate's own method or timer has returned.
type Gate interface {
	// Open is called once, at time 0.
	Open(p *Port)
	// Enter hands the gate a task to hold until [Port.Grant]. The gate should name
	// the cause of the wait with [Port.Hold] or [Port.Join]; until it does, the
	// cause is capacity. An evicted or retried task enters again.
	Enter(t *Task)
	// Leave takes back a task that is held, or was granted and has now exited,
	// been evicted or been cancelled. The gate may free what it granted in its
	// own time, but must forget t: it will be reused for another job.
	Leave(t *Task, granted bool)
	// Pass is the scheduling pass that [Port.RequestPass] asked for.
	Pass()
}

// An Observer is a gate that hears how the tasks that it granted start up.
type Observer interface {
	ContainerStarted(t *Task)
	ProcessStarted(t *Task)
}

// A Supervisor is a gate that owns the jobs that have entered it, as a workflow
// controller does. Only the first gate may be one.
type Supervisor interface {
	// Cancel passes on a cancel request. The job goes on until [Port.End].
	Cancel(t *Task)
	// Retry takes the place of Leave after a failed attempt with retries left.
	// The task is held here again, and backoff is for the gate to apply.
	Retry(t *Task, backoff Time)
}

// A Follower hears of each job from its submission to its end, even while it waits
// for a dependency and is at no gate.
type Follower interface {
	// Submitted is also given the jobs that are yet to come, in order. They are read-only.
	Submitted(t *Task, coming []Job)
	Ended(t *Task)
}

// An Explainer is a gate that can say why it holds a task. It is asked only
// about watched jobs, and must change nothing.
type Explainer interface {
	Explain(t *Task) Blocker
}

// A Blocker is what stands in a task's way at one instant.
type Blocker struct {
	// Detail gives the numbers as a clause: "needed 8 GPUs, 3 free".
	Detail string
	// Holders hold what the task needs or stand ahead of it, most to blame first.
	Holders []*Task
}

// A Reporter is a gate with figures of its own, which it gives when the run ends.
type Reporter interface {
	Report() []Figure
}

// A Figure is one result of a model, such as the up-time of one service.
type Figure struct {
	// Section, Name and Key place it in the results: services, llm, up_s. A key
	// that ends in "_s" is in seconds. The keys "cost" and "api_writes" are also
	// summed into the run's totals.
	Section, Name, Key string
	Value              float64
}

// A Table keeps a gate's own state for each live task, without allocating for
// each job. An entry keeps its address, and its contents when its task is reused.
type Table[T any] struct {
	chunks []*[tableChunk]T
}

const tableChunk = 128

// At returns the entry of t.
func (table *Table[T]) At(t *Task) *T {
	for t.slot/tableChunk >= uint(len(table.chunks)) {
		table.chunks = append(table.chunks, new([tableChunk]T))
	}
	return &table.chunks[t.slot/tableChunk][t.slot%tableChunk]
}
