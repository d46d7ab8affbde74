package scenario

import (
	"fmt"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/models/lock"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/models/service"
	"github.com/gpuqsim/gpuqsim/models/share"
	"github.com/gpuqsim/gpuqsim/models/volcano"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// formatVersion is the version of the scenario format that this program writes.
const formatVersion = 1

// config is a whole scenario. The order of its fields is that of a saved one.
type config struct {
	Version      int            `key:"version" min:"1" max:"1"`
	Name         string         `key:"name"`
	Trust        *metrics.Trust `key:"trust"`
	Seed         uint64         `key:"seed"`
	Replications int            `key:"replications,omitzero" min:"1" max:"100000"`
	Until        units.Time     `key:"until,omitzero"`
	Warmup       units.Time     `key:"warmup,omitzero"`
	Origin       *instant       `key:"origin"`
	Currency     string         `key:"currency,omitzero"`
	Include      []string       `key:"include"`
	Workload     workloadKeys   `key:"workload"`

	Lock    *lock.Config    `key:"lock"`
	Retry   sim.Retry       `key:"retry"`
	Quota   *quota.Config   `key:"quota"`
	Volcano *volcano.Config `key:"volcano"`
	schedulerKeys
	fleetKeys
	Preemption preempt.Config   `key:"preemption"`
	Startup    sim.Startup      `key:"startup"`
	Services   []service.Config `key:"services"`
	Windows    []service.Window `key:"windows"`
	Sharing    *share.Config    `key:"sharing"`

	Events     []eventKeys `key:"events"`
	Starvation struct {
		After units.Time `key:"after"`
	} `key:"starvation"`
	Variants *keys.Node     `key:"variants"`
	Expect   []metrics.Goal `key:"expect"`
}

// Defaults sets what a scenario leaves out.
func (c *config) Defaults() {
	c.Version, c.Seed, c.Starvation.After = formatVersion, 1, 15*units.Minute
}

// Check refuses settings that contradict each other.
func (c *config) Check() error {
	if c.Until > 0 && c.Warmup >= c.Until {
		return units.BadKey("warmup", "%s leaves nothing to measure before until (%s); shorten it", c.Warmup, c.Until)
	}
	return c.checkSize()
}

type eventKeys struct {
	Name string      `key:",name"`
	At   *units.Time `key:"at"`
	Set  *keys.Node  `key:"set"`
}

// Check refuses an event with no time or no change.
func (e *eventKeys) Check() error {
	if e.At == nil {
		return units.BadKey("at", "the event needs a time, as in at: 1h")
	}
	if e.Set == nil || len(e.Set.Keys) == 0 {
		return units.BadKey("set", "the event needs a change, as in set: {lock.limit: 4}")
	}
	return nil
}

// An instant is a wall-clock time. One without a zone is UTC.
type instant struct{ at time.Time }

// MarshalText implements encoding.TextMarshaler.
func (i *instant) MarshalText() ([]byte, error) { return i.at.MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *instant) UnmarshalText(text []byte) (err error) {
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if i.at, err = time.Parse(layout, string(text)); err == nil {
			return nil
		}
	}
	return fmt.Errorf("%q is not a time; write it as 2026-03-02T00:00:00Z", text)
}
