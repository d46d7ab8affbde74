package lock

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Config is the scenario's lock section.
type Config struct {
	// Limit is the size of the lock that every job takes.
	Limit   Slots      `key:"limit"`
	Level   string     `key:"level" enum:"template,workflow,step"`
	Requeue units.Time `key:"requeue"`
	Notify  units.Time `key:"notify"`
	Cancel  string     `key:"cancel" enum:"terminate,stop,delete"`
	// Named holds the locks that only some jobs take.
	Named map[string]Slots `key:"named"`
	// Parallelism caps the Workflows that are open, and NamespaceParallelism those of each namespace; 0 is no cap.
	Parallelism          int `key:"parallelism,omitzero"`
	NamespaceParallelism int `key:"namespace_parallelism,omitzero"`
	// Namespaces gives some namespaces a cap of their own.
	Namespaces map[string]int `key:"namespaces"`
	// Handoff replaces Argo's timers with a plain delay.
	Handoff *units.Delay `key:"handoff"`
}

// Defaults sets Argo's own defaults.
func (c *Config) Defaults() {
	*c = Config{Limit: 1, Level: "template", Requeue: 10 * units.Second, Notify: units.Second, Cancel: "terminate"}
}

func (c *Config) parallelismOf(namespace string) int {
	if own, isSet := c.Namespaces[namespace]; isSet {
		return own
	}
	return c.NamespaceParallelism
}

// Slots is the size of a lock.
type Slots int

// Unlimited is the size of a lock that holds nobody back.
const Unlimited Slots = math.MaxInt32

// MarshalText implements encoding.TextMarshaler.
func (s Slots) MarshalText() ([]byte, error) {
	if s == Unlimited {
		return []byte("none"), nil
	}
	return []byte(strconv.Itoa(int(s))), nil
}

// UnmarshalText reads a whole number, or "none" for a lock that holds nobody back.
func (s *Slots) UnmarshalText(text []byte) error {
	if string(text) == "none" {
		*s = Unlimited
		return nil
	}
	n, err := strconv.ParseFloat(string(text), 64)
	if err != nil || n < 0 || n > 1e9 || n != math.Trunc(n) {
		return fmt.Errorf("%q is not a number of slots; write a whole number from 0 to 1000000000, or none", text)
	}
	*s = Slots(n)
	return nil
}

// A Gate is a lock for one run.
type Gate interface {
	sim.Gate
	// Plan checks a later configuration, and returns the function that applies it.
	Plan(next *Config) (apply func(), err error)
}

// New returns the gate that cfg describes, for the given jobs.
func New(cfg *Config, jobs []sim.Job) (Gate, error) {
	for i := range jobs {
		for _, name := range jobs[i].More().Locks {
			if _, defined := cfg.Named[name]; !defined {
				return nil, undefinedLock(&jobs[i], name)
			}
		}
	}
	if cfg.Handoff != nil {
		g := &plain{}
		g.init(cfg, g, jobs)
		return g, nil
	}
	g := &argo{}
	g.init(cfg, g, jobs)
	return g, nil
}

func undefinedLock(job *sim.Job, name string) error {
	message := fmt.Sprintf("job %q asks for the lock %q, which is not defined; add it with --set 'lock.named[%s]=1'", job.ID, name, name)
	if source := job.More().Source; source != "" {
		message = source + ": " + message
	}
	return errors.New(message)
}
