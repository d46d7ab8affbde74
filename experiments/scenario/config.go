package scenario

import (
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

// config is a whole scenario. A saved one has its keys in this order.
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

// treeOf returns every setting of a config or a section, defaults included.
func treeOf(settings any) *keys.Node {
	tree, _ := keys.Encode(settings, "") // what was decoded always encodes
	return tree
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
