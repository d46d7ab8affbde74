package scenario

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// What becomes of a date before second 0.
const (
	earlyIsError = iota
	earlyIsZero
	earlyIsKept
)

// instants lists the settings that are instants, and so may be dates. In a path, *
// stands for each member, and a last # for the keys of a map.
var instants = []struct {
	path  string
	early int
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
	early  int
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
