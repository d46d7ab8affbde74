package traces

import (
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A Trace is what a set of files held.
type Trace struct {
	// Jobs are in submit order, with unique ids. A Duration is negative where the
	// files do not give it.
	Jobs []sim.Job
	// Unfinished holds the jobs that were still waiting or running when they were
	// exported. Recorded.Outcome tells which; they are not among Jobs, and may
	// date from before second 0. One that is held has an Eligible of units.Never.
	Unfinished []sim.Job
	// Origin is the wall clock at second 0. It is zero if the files have no dates.
	Origin time.Time
	// Latest is the latest time that any file mentions.
	Latest sim.Time

	Files []FileReport
	// Objects holds the Kubernetes objects that are not jobs, for others to read.
	Objects []Object
	// Locks lists the Argo locks that the jobs take.
	Locks []Lock
	// Hints are the scenario settings that the export itself implies.
	Hints    []Hint
	Warnings []string
}

// An Object is one Kubernetes object, from YAML or JSON, alone or in a list.
type Object struct {
	File             string
	Line             int
	APIVersion, Kind string
	JSON             []byte
}

// A Lock is an Argo semaphore or mutex.
type Lock struct {
	Name string
	// ConfigMap and Key say where a semaphore's limit is. A mutex has neither.
	ConfigMap, Key string
	// Main marks the one lock that every job takes, if there is one. Jobs list
	// only the others, by Name, in Details.Locks.
	Main bool
}

// A Hint is a scenario setting, as for --set: "lock.level", "workflow".
type Hint struct {
	Path, Value string
}
