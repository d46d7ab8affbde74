package sim

import "github.com/gpuqsim/gpuqsim/sim/units"

type phase uint8

const (
	unused    phase = iota
	blocked         // before the gates, by a dependency
	delayed         // before the gates, by the start delay
	resting         // in backoff or sitting out, about to enter gate stage
	held            // at gate stage
	passing         // granted, about to enter gate stage
	container       // its container is starting
	process         // its process is starting
	running
)

// A Task is a job in the course of one run. Tasks are reused: a pointer to one
// is good until it leaves the gate.
type Task struct {
	*Job

	taskState
	slot uint
	// nextFree links the tasks that are unused.
	nextFree *Task
	account  account

	life, eviction, cancel Timer
}

// taskState is the part of a task that starts from zero for each job.
type taskState struct {
	index int
	// weight is 1 for a job and 0 for background work, which no count includes.
	weight int
	gpus   int64

	phase phase
	// Gates firstStage to stage-1 have granted the task.
	firstStage, stage int
	outcome           Outcome
	misfit, evicted   bool
	booking           bool
	blockers          int32

	attempts, failures, spentFails, preemptions int32

	// The waits that have been filed are at firstShare of the result.
	firstShare uint32
	shareCount uint8

	firstStart, start Stamp
	ran, lost         Time
	// deadline is when the running attempt times out.
	deadline Time
	// length is the job's duration plus the time that its checkpoints take.
	length Time
	// work was done by workSince; saved is the part of it in a checkpoint, and
	// resumed the part that the attempt began with. All count as length does.
	work, saved, resumed, workSince Time
	speed                           float64
	flavor                          string

	evictStage, evictedBy        int
	sitOut                       Time
	byFailure, cancels, requeues bool

	// whole is the job as it was submitted, while gate shrunkAt has shrunk it.
	whole    *Job
	shrunkAt int

	gapFrom                          Stamp
	handedOver, granted, containerUp Time
}

// Index returns the job's place in submit order, which is unique and so settles
// any tie. Background tasks are numbered on from the last job.
func (t *Task) Index() int { return t.index }

// GPUs returns the job's total of GPUs, in thousandths.
func (t *Task) GPUs() int64 { return t.gpus }

// Background reports whether t came from [Port.Spawn].
func (t *Task) Background() bool { return t.weight == 0 }

// Booking reports whether the task came from [Port.Book], and so only keeps room for a job.
func (t *Task) Booking() bool { return t.booking }

// Outcome returns how the job ended, during its last Leave; before that, Pending.
func (t *Task) Outcome() Outcome { return t.outcome }

// Evicting reports whether t has been told to go and is in its grace period.
func (t *Task) Evicting() bool { return t.eviction.When() != units.Never }

// Evicted reports whether the last attempt of t to end was ended by an eviction.
func (t *Task) Evicted() bool { return t.evicted }

// Preemptions returns how often t has been evicted.
func (t *Task) Preemptions() int { return int(t.preemptions) }

// Speed returns the rate at which the present attempt works.
func (t *Task) Speed() float64 { return t.speed }

// Flavor returns what SetFlavor gave.
func (t *Task) Flavor() string { return t.flavor }

// SetFlavor names what t was granted, for later gates and for the results.
// Several flavors are sorted and joined by "+".
func (t *Task) SetFlavor(flavor string) { t.flavor = flavor }

func (t *Task) workAt(now Time) Time {
	if t.phase != running {
		return t.work
	}
	done := now - t.workSince
	if t.speed != 1 {
		done = done.Scale(t.speed)
	}
	return min(t.length, t.work+done)
}

// timeFor returns how long the given work takes at the task's speed.
func (t *Task) timeFor(work Time) Time {
	if t.speed == 1 || t.Duration == units.Never {
		return work
	}
	return work.Scale(1 / t.speed)
}

func (e *engine) newTask(job *Job, index int) *Task {
	if e.free == nil {
		e.growPool()
	}
	t := e.free
	e.free = t.nextFree
	t.Job = job
	t.taskState = taskState{}
	t.index, t.weight, t.gpus, t.outcome, t.speed = index, 1, job.Shape.GPUs(), Pending, 1
	t.length = job.Duration
	if e.cfg.Preemption.CheckpointCost > 0 {
		t.length += e.checkpointsCost(t)
	}
	return t
}

func (e *engine) growPool() {
	tasks := new([tableChunk]Task)
	for i := len(tasks) - 1; i >= 0; i-- {
		t := &tasks[i]
		t.slot = uint(len(e.tasks)*tableChunk + i)
		t.life.Fire = func() { e.step(t) }
		t.nextFree, e.free = e.free, t
	}
	e.tasks = append(e.tasks, tasks)
}

func (e *engine) draw(d *units.Delay, t *Task, purpose string) Time {
	if !d.Random() {
		return d.Mean()
	}
	s := e.cfg.Random.Key(purpose).Key(t.ID)
	if t.Background() {
		s = s.Index(t.index)
	}
	return d.Quantile(s.Uniform(int(t.failures + t.preemptions)))
}
