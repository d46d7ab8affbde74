package sim

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Time is an instant or a duration in whole microseconds.
type Time = units.Time

// A Job is one piece of work as it was submitted. A run never changes it, so
// runs may share jobs. What many jobs have in common, or few have at all, is
// behind pointers to keep a million of them small.
type Job struct {
	ID     string
	Submit Time
	// Duration is the job's own work at speed 1. A reader sets a negative one
	// where it is unknown; a run needs it to be known.
	Duration Time
	// Limit ends an attempt as failed this long after its start; 0 is no limit.
	Limit Time
	// Priority orders jobs, highest first.
	Priority int32
	// Fails is the number of attempts that fail before one succeeds.
	Fails int32
	// Shape and Owner are never nil. Equal ones should share a pointer, which
	// gates use as the key of their classes of like jobs.
	Shape *Shape
	Owner *Owner
	// Details may be nil.
	Details *Details
}

// An Owner says whom a job belongs to. Any field may be empty.
type Owner struct {
	Queue, User, Account, QOS string
	// Namespace and PriorityClass are those of a Kubernetes object.
	Namespace, PriorityClass string
	// Reservation names the one that the job asks to run in.
	Reservation string
}

// Queues lists the queues that the job may run in, in the order written. Slurm
// lets it name several, which Queue joins with "|" or ",".
func (o *Owner) Queues() []string {
	return strings.FieldsFunc(o.Queue, func(r rune) bool { return r == '|' || r == ',' })
}

// A Stamp is a time that may be absent.
type Stamp struct {
	At    Time
	Known bool
}

// At returns the stamp for a known time.
func At(t Time) Stamp { return Stamp{At: t, Known: true} }

// Details holds what only some jobs have.
type Details struct {
	// Cancel is the time of a cancel request.
	Cancel Stamp
	// Eligible keeps the job before the gates until then, as a dependency does.
	Eligible Time
	// After lists the ids of jobs that must end first.
	After []string
	// AfterOK lists those of After that must also succeed. If one does not, the job
	// waits for ever, or with KillInvalid is cancelled.
	AfterOK []string
	// Singleton is a name under which the jobs of one user run in turn.
	Singleton string
	// Array is the Slurm job array of which the job is a task, if any.
	Array *Array
	// Step places the job in an Argo Workflow that has several.
	Step *Step
	// Locks lists the named locks that the job holds.
	Locks []string
	// Container is the job's own container start-up time, if it was measured.
	Container Stamp
	// Hold is the last part of Duration, in which the job keeps its GPU idle.
	Hold Time
	// Checkpoint, if set, replaces the work between two checkpoints that the run has for all jobs.
	Checkpoint Time
	// SLA is the job's own waiting time for Volcano's sla plugin.
	SLA Time
	// MaxRestarts, if set, makes Volcano fail the job at that eviction. With KeepsAge
	// an eviction does not cost it its place, and if Protected, Volcano never evicts it.
	MaxRestarts         int32
	KeepsAge, Protected bool
	// KillInvalid goes with AfterOK. RanInFull says that the job is known to have had all its
	// Duration, so that a default time limit must not cut it short.
	KillInvalid, RanInFull bool
	// FirstFlavor, as in "a" or "a+b", limits the flavors of the job's first admission to a quota.
	FirstFlavor string
	// Source is the "file:line" that defined the job, for messages.
	Source string
	// Recorded is what really happened. The simulation never reads it.
	Recorded Recorded
}

// Depends reports whether the job waits for other jobs before it meets the gates.
func (d *Details) Depends() bool { return len(d.After) > 0 || d.Singleton != "" }

// An Array is a set of like jobs that were submitted as one.
type Array struct {
	Name string
	// Limit is the most that run at once; 0 is no limit.
	Limit int
}

// A Step is a job's place in its Workflow. Names in it count within the Workflow.
type Step struct {
	Workflow string
	// Holder, if set, is shared by jobs that hold their locks as one: from before
	// the first starts until the last has ended.
	Holder string
	// Caps lists the parallelism limits over the job, outermost first.
	Caps []Cap
}

// A Cap lets at most Limit of its members be under way at once.
type Cap struct {
	Name  string
	Limit int
	// Member is shared by jobs that count as one. Without it the job counts alone.
	Member string
}

// Recorded is a job's history on a real system. Start and End belong to the
// last attempt; Created, Admitted and ContainerStarted to the first.
type Recorded struct {
	// Created is when its pod was made, and Admitted when it was given quota or a node.
	Created, Admitted, ContainerStarted Stamp
	FirstStart, Start, End              Stamp
	// Outcome is Unsubmitted where none was recorded.
	Outcome     Outcome
	Preemptions int32
	Flavor      string
	// NodeList names the nodes that it last ran on, as its export writes them.
	NodeList string
}

var noDetails Details

// More returns the job's details, all zero if it has none. They are read-only.
func (j *Job) More() *Details {
	if j.Details == nil {
		return &noDetails
	}
	return j.Details
}

// SortJobs puts jobs in the order that a run needs: by submit time, ties as they stand.
func SortJobs(jobs []Job) {
	if inSubmitOrder(jobs) {
		return
	}
	// Sorting small keys and then moving each job once beats a stable sort of jobs.
	type key struct {
		submit Time
		from   int
	}
	keys := make([]key, len(jobs))
	for i := range jobs {
		keys[i] = key{jobs[i].Submit, i}
	}
	slices.SortFunc(keys, func(a, b key) int {
		if a.submit != b.submit {
			return cmp.Compare(a.submit, b.submit)
		}
		return a.from - b.from
	})
	for i := range keys {
		first, to := jobs[i], i
		for keys[to].from != i {
			from := keys[to].from
			jobs[to], keys[to].from, to = jobs[from], to, from
		}
		jobs[to], keys[to].from = first, to
	}
}

func inSubmitOrder(jobs []Job) bool {
	for i := 1; i < len(jobs); i++ {
		if jobs[i].Submit < jobs[i-1].Submit {
			return false
		}
	}
	return true
}

// An Outcome is the state in which a job, or the run, left it.
type Outcome uint8

// The outcomes. A job has ended if its outcome is Succeeded or later.
const (
	Unsubmitted Outcome = iota
	Pending
	Running
	Succeeded
	Failed
	Cancelled
	Rejected
)

var outcomeNames = [...]string{"unsubmitted", "pending", "running", "succeeded", "failed", "cancelled", "rejected"}

func (o Outcome) String() string { return outcomeNames[o] }

// Ended reports whether the job is over.
func (o Outcome) Ended() bool { return o >= Succeeded }
