package nodes

import (
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Span is some of the machines for some time. With none of Hosts, Nodes, Pools
// and GPUs, it is all of them.
type Span struct {
	Name string `key:",name"`
	At   Offset `key:"at"`
	// Duration is for ever when 0. Every, if not 0, repeats the span.
	Duration units.Time `key:"duration,omitzero"`
	Every    units.Time `key:"every,omitzero"`

	Hosts Hosts `key:"hosts"`
	// Nodes takes so many nodes of each pool.
	Nodes map[string]int `key:"nodes" max:"1000000"`
	// Pools takes those pools whole, or with GPUs so many of their GPUs. On a pool
	// of nodes, GPUs are rounded up to whole nodes.
	Pools []string `key:"pools"`
	GPUs  *int     `key:"gpus" max:"1000000000"`
}

// Check refuses a span that contradicts itself.
func (s *Span) Check() error {
	switch {
	case s.Every > 0 && (s.Duration == 0 || s.Duration >= s.Every):
		return units.BadKey("every", "what repeats every %s needs a duration that is shorter than that", s.Every)
	case s.Every > 0 && s.Every < units.Minute:
		return units.BadKey("every", "give at least 1m")
	case s.GPUs != nil && len(s.Hosts)+len(s.Nodes) > 0:
		return units.BadKey("gpus", "give either gpus, or nodes and hosts")
	}
	return s.Hosts.check("hosts")
}

// NamesMachines reports whether the span is for certain pools or nodes.
func (s *Span) NamesMachines() bool { return len(s.Hosts)+len(s.Nodes)+len(s.Pools) > 0 }

// Next returns the first occurrence that ends after t, or [units.Never] twice.
func (s *Span) Next(t units.Time) (from, to units.Time) {
	from = units.Time(s.At)
	switch {
	case s.Duration == 0:
		return from, units.Never
	case from+s.Duration > t:
	case s.Every == 0 || t >= units.Never:
		return units.Never, units.Never
	default:
		from += ((t-from-s.Duration)/s.Every + 1) * s.Every
	}
	return from, from + s.Duration
}

// An Outage takes capacity away without notice.
type Outage struct {
	Span
	// Kind is drain, the default, which lets running jobs finish, or down, which evicts them.
	Kind string `key:"kind" enum:"drain,down"`
}

// A Reservation keeps nodes for some jobs, or for none. It is known in advance.
type Reservation struct {
	Span
	// Accounts and Users say who may use it. A job with no account goes by its queue.
	Accounts []string `key:"accounts"`
	Users    []string `key:"users"`
	// Magnetic lets those jobs in without naming it, and is true when absent.
	Magnetic *bool `key:"magnetic"`
	// Flex lets the jobs that name it use other nodes and times too.
	Flex bool `key:"flex,omitzero"`
	// Maint is Slurm's flag MAINT.
	Maint bool `key:"maint,omitzero"`
}

// An Offset is an instant that may lie before second 0.
type Offset units.Time

// MarshalText implements encoding.TextMarshaler.
func (o Offset) MarshalText() ([]byte, error) { return []byte(units.Time(o).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (o *Offset) UnmarshalText(text []byte) error {
	length, before := strings.CutPrefix(string(text), "-")
	t, err := units.ParseTime(length)
	if before {
		t = -t
	}
	*o = Offset(t)
	return err
}
