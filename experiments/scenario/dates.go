package scenario

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// An earlyRule says what becomes of a date before second 0.
type earlyRule int

const (
	earlyIsError earlyRule = iota
	earlyIsZero
	earlyIsKept
)

// instants lists the settings that may be dates. In a path, * stands for each entry of
// a map, and # for its keys.
var instants = []struct {
	path  string
	early earlyRule
}{
	{"until", earlyIsError},
	{"warmup", earlyIsZero},
	{"events.*.at", earlyIsZero},
	{"reservations.*.at", earlyIsKept},
	{"outages.*.at", earlyIsKept},
	{"windows.*.at", earlyIsError},
	{"services.*.at", earlyIsZero},
	{"services.*.until", earlyIsError},
	{"services.*.times", earlyIsError},
	{"workload.generate.*.at", earlyIsError},
	{"workload.generate.*.until", earlyIsError},
	{"workload.generate.*.cancel", earlyIsError},
	{"nodes.*.autoscale.cloud.#", earlyIsError},
	{"nodes.*.autoscale.sources.*.cloud.#", earlyIsError},
}

var dateStart = regexp.MustCompile(`^\s*\d{4}-\d\d-\d\d`)

// A dateReader rewrites dates as the time since second 0.
type dateReader struct {
	origin time.Time
	early  earlyRule
	err    error
}

// withoutDates returns the tree with every date that stands for an instant rewritten.
func withoutDates(tree *keys.Node, origin time.Time) (*keys.Node, error) {
	r := &dateReader{origin: origin}
	for _, instant := range instants {
		r.early = instant.early
		tree = r.rewrite(tree, strings.Split(instant.path, "."), nil)
	}
	return tree, r.err
}

// originOf returns the wall clock at second 0: the trace's, or else the scenario's.
func originOf(tree *keys.Node, trace *traces.Trace) time.Time {
	var given instant
	if n := tree.Get("origin"); n == nil || !trace.Origin.IsZero() || keys.Decode(n, &given) != nil {
		return trace.Origin
	}
	return given.at
}

func (r *dateReader) rewrite(n *keys.Node, pattern, path []string) *keys.Node {
	copied := *n
	if len(pattern) == 0 && n.Kind == keys.Scalar {
		copied.Text = r.read(n.Text, n, path)
		return &copied
	}
	copied.Keys, copied.Items = slices.Clone(n.Keys), slices.Clone(n.Items)
	for i, item := range n.Items {
		switch {
		case len(pattern) == 0:
			copied.Items[i] = r.rewrite(item, nil, path)
		case n.Kind != keys.Map:
		case pattern[0] == "#":
			copied.Keys[i] = r.read(n.Keys[i], item, path)
		case pattern[0] == "*" || pattern[0] == n.Keys[i]:
			copied.Items[i] = r.rewrite(item, pattern[1:], append(slices.Clip(path), n.Keys[i]))
		}
	}
	return &copied
}

func (r *dateReader) read(text string, n *keys.Node, path []string) string {
	if r.err != nil || !dateStart.MatchString(text) {
		return text
	}
	at, err := (&traces.Trace{Origin: r.origin}).ParseTime(text)
	switch {
	case r.origin.IsZero():
		r.err = n.Errorf(path, "%q is a date, but the jobs have none; set origin to the date of second 0, or write a time such as 36h", text)
	case err != nil:
		r.err = n.Errorf(path, "%v", err)
	case at > units.MaxTime || at < -units.MaxTime:
		r.err = n.Errorf(path, "%q is more than 1000 years from second 0", text)
	case at < 0 && r.early == earlyIsZero:
		return "0s"
	case at < 0 && r.early == earlyIsError || at == 0 && path[len(path)-1] == "until":
		r.err = n.Errorf(path, "%q is not after second 0, which is %s", text, r.origin.Format(time.RFC3339))
	}
	return at.String()
}

// An instant is a wall-clock time. One without a zone is UTC.
type instant struct{ at time.Time }

// MarshalText implements encoding.TextMarshaler.
func (i *instant) MarshalText() ([]byte, error) { return i.at.MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *instant) UnmarshalText(text []byte) (err error) {
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		i.at, err = time.Parse(layout, string(text))
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is not a time; write it as 2026-03-02T00:00:00Z", text)
}
