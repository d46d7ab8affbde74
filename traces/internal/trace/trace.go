package trace

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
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

// ParseTime reads an instant of the trace: a date such as "2026-03-02" or
// "2026-03-02T14:00:00Z", or the time since second 0, such as "36h". A date
// without a zone is in the zone of Origin.
func (t *Trace) ParseTime(text string) (sim.Time, error) {
	parser := cell.Parser{Zone: t.Origin.Location(), Decimal: '.'}
	at, dated, err := parser.Instant([]byte(strings.TrimSpace(text)), units.Second)
	switch {
	case err != nil || strings.TrimSpace(text) == "":
		return 0, fmt.Errorf("%q is neither a date such as 2026-03-02T14:00:00Z nor a time since second 0 such as 36h", text)
	case !dated:
		return at, nil
	case t.Origin.IsZero():
		return 0, fmt.Errorf("%q is a date, but the trace has none; write the time since second 0, as in 36h, or set origin", text)
	}
	return at - sim.Time(t.Origin.UnixMicro()), nil
}

// TakesSemaphore reports whether the jobs' main lock has its limit in a ConfigMap.
func (t *Trace) TakesSemaphore() bool {
	return slices.ContainsFunc(t.Locks, func(l Lock) bool { return l.Main && l.ConfigMap != "" })
}

func (t *Trace) warnf(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(t.Warnings, text) {
		t.Warnings = append(t.Warnings, text)
	}
}
