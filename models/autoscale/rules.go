package autoscale

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// rules are a pool's settings with the preset filled in.
type rules struct {
	edge, ephemeral              bool
	scan, delay                  sim.Time
	threshold, batch, maxBooting int
	boot, setup                  units.Delay
	bootTimeout, patience        sim.Time
	min, spare, max              int
	idleAge, downScan, downHold  sim.Time
	backoff                      backoff
	retries                      int
	sweep, sweepAge              sim.Time
	loss, stretch                float64
	supplies                     []supply
}

type backoff struct {
	first, cap, reset sim.Time
	factor            float64
}

// after returns the wait that follows so many failures in a row.
func (b *backoff) after(failures int) sim.Time {
	growth := min(math.Pow(b.factor, float64(failures-1)), float64(units.MaxTime))
	return min(b.first.Scale(growth), b.cap)
}

// presets holds each real system's defaults, or for pytorch those of its deployment.
var presets = map[string]func(*rules){
	"pytorch": func(r *rules) {
		r.edge, r.ephemeral = true, true
		r.idleAge, r.downScan = 10*units.Minute, 15*units.Minute
		r.backoff.first, r.backoff.factor, r.retries = units.Minute, 2, 10
		r.sweep, r.sweepAge = 10*units.Minute, 30*units.Minute
	},
	"arc": func(r *rules) {
		r.ephemeral, r.idleAge = true, 0
		r.backoff.first, r.patience = 30*units.Second, units.Day
	},
	"cluster-autoscaler": func(r *rules) {
		r.scan, r.delay, r.batch, r.bootTimeout = 10*units.Second, 30*units.Second, 1000, 15*units.Minute
		r.idleAge, r.downScan, r.downHold = 10*units.Minute, 10*units.Second, 10*units.Minute
		r.backoff = backoff{first: 5 * units.Minute, factor: 2, cap: 30 * units.Minute, reset: 3 * units.Hour}
	},
	"karpenter": func(r *rules) {
		// It checks again after 15 s before it removes an empty node (pkg/controllers/disruption).
		r.delay, r.bootTimeout, r.idleAge = units.Second, 15*units.Minute, 15*units.Second
		r.backoff.first = 3 * units.Minute
	},
}

func (c *Config) rules() rules {
	const never, none = units.Never, int(unlimited)
	r := rules{
		threshold: 1, batch: none, maxBooting: none, max: none,
		bootTimeout: never, idleAge: never, sweep: never, patience: never,
		backoff: backoff{factor: 1, cap: never, reset: never},
		min:     c.Min, spare: c.Spare, setup: c.Setup, stretch: c.Stretch, loss: c.Loss,
	}
	if preset := presets[c.Preset]; preset != nil {
		preset(&r)
	}
	if c.Trigger != "" {
		r.edge = c.Trigger == "edge"
	}
	override(&r.scan, c.Scan)
	override(&r.delay, c.Delay)
	override(&r.threshold, c.Threshold)
	override(&r.batch, (*int)(c.Batch))
	override(&r.maxBooting, (*int)(c.MaxBooting))
	override(&r.boot, c.Boot)
	override(&r.bootTimeout, (*sim.Time)(c.BootTimeout))
	override(&r.max, (*int)(c.Max))
	override(&r.ephemeral, c.Ephemeral)
	override(&r.idleAge, (*sim.Time)(c.Idle))
	override(&r.downScan, c.DownScan)
	override(&r.downHold, c.DownHold)
	override(&r.backoff.first, c.Backoff.First)
	override(&r.backoff.factor, c.Backoff.Factor)
	override(&r.backoff.cap, (*sim.Time)(c.Backoff.Cap))
	override(&r.backoff.reset, (*sim.Time)(c.Backoff.Reset))
	override(&r.retries, c.Retries)
	override(&r.sweep, (*sim.Time)(c.Sweep))
	override(&r.sweepAge, c.SweepAge)
	override(&r.patience, (*sim.Time)(c.Patience))
	// As for scan and delay, 0 switches these off.
	r.sweep, r.bootTimeout = cmp.Or(r.sweep, never), cmp.Or(r.bootTimeout, never)
	for i := range c.Sources {
		r.supplies = append(r.supplies, c.Sources[i].supply(c.Sources[i].Name))
	}
	if len(c.Sources) == 0 {
		r.supplies = []supply{c.supply("")}
	}
	return r
}

func override[T any](value, given *T) {
	if given != nil {
		*value = *given
	}
}

func (s *Supply) supply(name string) supply {
	steps := []step{{0, int(unlimited)}}
	override(&steps[0].most, (*int)(s.Cloud.Limit))
	for _, at := range slices.Sorted(maps.Keys(s.Cloud.Steps)) {
		if at == 0 {
			steps = steps[:0]
		}
		steps = append(steps, step{at, int(s.Cloud.Steps[at])})
	}
	return supply{name: name, silent: s.Silent, steps: steps}
}

func (r *rules) anySilent() bool {
	return slices.ContainsFunc(r.supplies, func(s supply) bool { return s.silent })
}

// warnings names the settings that will not do what they seem to.
func (c *Config) warnings() (warnings []string) {
	r := c.rules()
	unused := func(why string, given map[string]bool) {
		maps.DeleteFunc(given, func(_ string, is bool) bool { return !is })
		if len(given) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: no effect %s", strings.Join(slices.Sorted(maps.Keys(given)), ", "), why))
		}
	}
	if r.edge {
		unused("with the edge trigger", map[string]bool{
			"scan": c.Scan != nil, "delay": c.Delay != nil, "threshold": c.Threshold != nil,
			"batch": c.Batch != nil, "max_booting": c.MaxBooting != nil, "backoff.reset": c.Backoff.Reset != nil,
		})
	} else {
		unused("with the level trigger", map[string]bool{
			"retries": c.Retries != nil, "sweep": c.Sweep != nil, "sweep_age": c.SweepAge != nil, "loss": c.Loss > 0,
		})
	}
	if r.idleAge == units.Never {
		unused("without idle", map[string]bool{"down_scan": c.DownScan != nil, "down_hold": c.DownHold != nil})
	}
	if c.Preset != "" && c.Boot == nil && (r.min < r.max || r.ephemeral) {
		warnings = append(warnings, "boot is not set, so machines are ready at once; no preset knows how long yours take")
	}
	if r.boot.Mean() > r.bootTimeout {
		warnings = append(warnings, fmt.Sprintf("launches will fail, since boot (%s) is longer than boot_timeout (%s)", &r.boot, r.bootTimeout))
	}
	return warnings
}
