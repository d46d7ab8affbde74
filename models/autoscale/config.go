package autoscale

import (
	"fmt"
	"strconv"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Config describes the autoscaler of one pool. A nil field takes the preset's
// value, and without a preset is off. Nothing is filled in, so that a saved
// scenario still follows a change of preset.
type Config struct {
	Preset  string `key:"preset" enum:"pytorch,arc,cluster-autoscaler,karpenter"`
	Trigger string `key:"trigger" enum:"level,edge"`

	Scan       *units.Time `key:"scan"`
	Delay      *units.Time `key:"delay"`
	Threshold  *int        `key:"threshold" min:"1"`
	Batch      *Limit      `key:"batch"`
	MaxBooting *Limit      `key:"max_booting"`

	Boot        *units.Delay   `key:"boot"`
	BootTimeout *units.Timeout `key:"boot_timeout"`
	Setup       units.Delay    `key:"setup"`
	// Stretch multiplies run times.
	Stretch float64 `key:"stretch" min:"0.001" max:"1000"`

	Min       int    `key:"min" max:"1000000"`
	Spare     int    `key:"spare" max:"1000000"`
	Max       *Limit `key:"max"`
	Ephemeral *bool  `key:"ephemeral"`

	Idle     *units.Timeout `key:"idle"`
	DownScan *units.Time    `key:"down_scan"`
	DownHold *units.Time    `key:"down_hold"`

	Backoff  Backoff        `key:"backoff"`
	Retries  *int           `key:"retries" max:"100"`
	Sweep    *units.Timeout `key:"sweep"`
	SweepAge *units.Time    `key:"sweep_age"`
	Loss     float64        `key:"loss,omitzero" max:"1"`
	Patience *units.Timeout `key:"patience"`

	// Supply is that of the only source, where there are no Sources.
	Supply
	Sources []Source `key:"sources"`
}

// Backoff says how long a source, or under the edge trigger a request, waits after a failure.
type Backoff struct {
	First  *units.Time    `key:"first,short"`
	Factor *float64       `key:"factor" min:"1" max:"1000"`
	Cap    *units.Timeout `key:"cap"`
	// Reset is the time after which failures are forgotten.
	Reset *units.Timeout `key:"reset"`
}

// A Source is a zone or a machine type that a pool draws on.
type Source struct {
	Name string `key:",name"`
	Supply
}

// Supply is what a source has to give.
type Supply struct {
	Cloud Cloud `key:"cloud"`
	// Silent takes a launch that it cannot serve, and lets it time out.
	Silent bool `key:"silent,omitzero"`
}

// Cloud gives the most machines that a source lets a pool hold, from each time on.
type Cloud struct {
	// Limit holds before the first step, and is none if nil.
	Limit *Limit               `key:"limit,short"`
	Steps map[units.Time]Limit `key:",rest"`
}

// A Limit is a number of machines, which may be written "none".
type Limit int

const unlimited Limit = nodes.MaxNodes

// MarshalText implements encoding.TextMarshaler.
func (l Limit) MarshalText() ([]byte, error) {
	if l == unlimited {
		return []byte("none"), nil
	}
	return strconv.AppendInt(nil, int64(l), 10), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Limit) UnmarshalText(text []byte) error {
	if word := string(text); word == "none" || word == "unlimited" {
		*l = unlimited
		return nil
	}
	n, err := strconv.Atoi(string(text))
	if err != nil || n < 0 || n > nodes.MaxNodes {
		return fmt.Errorf("%q is not a number of machines; give a whole number up to %d, or none", text, nodes.MaxNodes)
	}
	*l = Limit(n)
	return nil
}

// Defaults sets what a scenario leaves out.
func (c *Config) Defaults() { c.Stretch = 1 }

// Random reports whether it is left to chance which requests are lost.
func (c *Config) Random() bool { return c.Loss > 0 && c.Loss < 1 }

// Check refuses settings that contradict each other, or that would spin in place.
func (c *Config) Check() error {
	r := c.rules()
	switch {
	case r.min > r.max:
		return units.BadKey("min", "%d is more than max (%d)", r.min, r.max)
	case r.batch == 0:
		return units.BadKey("batch", "0 would never launch a machine; write none for no limit")
	case r.maxBooting == 0:
		return units.BadKey("max_booting", "0 would never launch a machine; write none for no limit")
	case r.bootTimeout < units.Second:
		return units.BadKey("boot_timeout", "give at least 1s, or never")
	case r.sweep < units.Second:
		return units.BadKey("sweep", "give at least 1s, or never")
	case r.backoff.first > 0 && r.backoff.after(1) < units.Second:
		return units.BadKey("backoff", "first and cap must be at least 1s; first: 0s switches backoff off")
	case len(c.Sources) > 0 && (c.Cloud.Limit != nil || len(c.Cloud.Steps) > 0 || c.Silent):
		return units.BadKey("sources", "with sources, cloud and silent go inside each source")
	case r.bootTimeout == units.Never && r.anySilent():
		return units.BadKey("boot_timeout", "a silent source needs one to be found out, as in boot_timeout: 15m")
	}
	return nil
}

// Most returns how many machines the pool can ever have. A cloud that never gives
// any is an outage to wait through, not a limit.
func (c *Config) Most() int {
	r, supply := c.rules(), 0
	for _, s := range r.supplies {
		most := 0
		for _, step := range s.steps {
			most = max(most, step.most)
		}
		supply += most
	}
	if supply == 0 {
		return r.max
	}
	return min(r.max, supply)
}
