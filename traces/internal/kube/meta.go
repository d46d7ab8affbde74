// Package kube declares the few fields that are read of Kubernetes, Kueue and Argo objects.
package kube

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// Meta is an object's metadata.
type Meta struct {
	Name, Namespace, UID string
	CreationTimestamp    Time
	Labels               struct {
		Queue         Text `json:"kueue.x-k8s.io/queue-name"`
		PriorityClass Text `json:"kueue.x-k8s.io/priority-class"`
		Workflow      Text `json:"workflows.argoproj.io/workflow"`
		Creator       Text `json:"workflows.argoproj.io/creator"`
	}
	Annotations struct {
		Node Text `json:"workflows.argoproj.io/node-id"`
	}
	OwnerReferences []struct{ Kind, Name, UID string }
}

// A Time is a timestamp, as time since 1970. Null is an unknown one.
type Time sim.Stamp

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(text []byte) error {
	text = bytes.Trim(text, `"`)
	// The kubelet gives the zero time, or 1970, to a container that never started.
	if cell.Absent(text) || bytes.HasPrefix(text, []byte("0001-")) {
		return nil
	}
	at, dated, err := new(cell.Parser).Instant(text, units.Second)
	if err != nil || !dated {
		err = fmt.Errorf("%.60q is not a timestamp; write it as in 2026-03-02T14:30:00Z", text)
	}
	*t = Time{At: at, Known: at > 0}
	return err
}

// Stamp returns t as the simulation keeps it.
func (t Time) Stamp() sim.Stamp { return sim.Stamp(t) }

// Text is a string, which YAML may have turned into a number or a boolean.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(text []byte) error {
	switch {
	case string(text) == "null":
	case text[0] != '"':
		*t = Text(text)
	case bytes.IndexByte(text, '\\') < 0:
		*t = Text(text[1 : len(text)-1])
	default:
		return json.Unmarshal(text, (*string)(t))
	}
	return nil
}

// isParameter reports whether Argo fills the text in when it makes a pod.
func (t Text) isParameter() bool { return strings.Contains(string(t), "{{") }

// Conditions is an object's status.conditions.
type Conditions []struct {
	Type, Reason       string
	Status             Text
	LastTransitionTime Time
}

// Since returns when a condition became true, and why. The stamp is unknown if it is not true.
func (cs Conditions) Since(kind string) (sim.Stamp, string) {
	for _, c := range cs {
		if c.Type == kind && (c.Status == "True" || c.Status == "true") {
			return c.LastTransitionTime.Stamp(), c.Reason
		}
	}
	return sim.Stamp{}, ""
}

// Latest returns the last change of any condition.
func (cs Conditions) Latest() sim.Stamp {
	var latest sim.Stamp
	for _, c := range cs {
		latest = Later(latest, c.LastTransitionTime.Stamp())
	}
	return latest
}

// Later returns the later of the stamps that are known.
func Later(a, b sim.Stamp) sim.Stamp {
	if !a.Known || b.Known && b.At > a.At {
		return b
	}
	return a
}

// Earlier returns the earlier of the stamps that are known.
func Earlier(a, b sim.Stamp) sim.Stamp {
	if !a.Known || b.Known && b.At < a.At {
		return b
	}
	return a
}
