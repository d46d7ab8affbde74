// Package service models on-demand services, such as a served model that a
// request wakes and a reaper stops, and the windows in which none may be up.
//
// A service is background work: it takes quota and nodes at the later gates as a
// job does, but is never counted as one.
package service

import (
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Config describes one service.
type Config struct {
	Name string `key:",name"`

	Queue         string `key:"queue"`
	Namespace     string `key:"namespace"`
	Priority      int32  `key:"priority" min:"-2147483648"`
	PriorityClass string `key:"priority_class"`
	// Resources is per pod, and one GPU if it is empty.
	Resources map[string]units.Quantity `key:",resources"`
	Pods      int                       `key:"pods" min:"1" max:"1000000"`
	GPUType   string                    `key:"gpu_type"`

	// Requests is the gap between requests, the first of which comes at At.
	Requests *units.Delay `key:"requests"`
	At       *units.Time  `key:"at"`
	// Until ends the stream of Requests.
	Until *units.Time `key:"until"`
	// Times lists further requests.
	Times []units.Time `key:"times"`

	// Load passes between the start of the process and its first answer.
	Load units.Delay `key:"load"`
	// Idle is how long it stays up with no request, and Tick how often that is checked.
	Idle units.Timeout `key:"idle"`
	Tick units.Time    `key:"tick"`
	// Shutdown is how long it holds on once it has been told to stop.
	Shutdown units.Time `key:"shutdown"`
	// Evicted says whether it then waits for a request, or queues again by itself.
	Evicted string `key:"evicted" enum:"sleep,requeue"`
	// Replicas is how many copies run while it is up. With 0 it takes no requests.
	Replicas int `key:"replicas" max:"1000"`
	// Daily gives the replicas from each time of day on. They need no request, and are never reaped.
	Daily map[TimeOfDay]int `key:"daily" max:"1000"`
}

// Defaults sets what a scenario leaves out.
func (c *Config) Defaults() {
	c.Pods, c.Replicas, c.Idle, c.Evicted = 1, 1, units.Timeout(units.Hour), "sleep"
}

// Check refuses a service that cannot exist.
func (c *Config) Check() error {
	for _, name := range slices.Sorted(maps.Keys(c.Resources)) {
		amount, err := c.Resources[name].Amount(name)
		if err != nil {
			return units.BadKey(name, "%v", err)
		}
		if amount > units.MaxAmount/int64(max(1, c.Pods)) {
			return units.BadKey(name, "the total for %d pods is too large", c.Pods)
		}
	}
	switch {
	case len(c.Daily) > 0 && c.Replicas > 1:
		return units.BadKey("replicas", "daily already gives the number of replicas; leave one of them out")
	case c.Requests != nil && c.Requests.Mean() <= 0:
		return units.BadKey("requests", "this is the gap between requests and must be above zero, as in exp(20m)")
	case c.Until != nil && c.Requests == nil:
		return units.BadKey("until", "it ends the stream of requests, and there is none; add one, as in requests: 20m")
	case c.Until != nil && c.At != nil && *c.Until <= *c.At:
		return units.BadKey("until", "%s leaves no request, since the first would come at %s", *c.Until, *c.At)
	}
	return nil
}

// LastFixed returns the latest time that the settings name.
func (c *Config) LastFixed() (last sim.Time) {
	for _, t := range []*units.Time{c.At, c.Until} {
		if t != nil {
			last = max(last, *t)
		}
	}
	for _, t := range c.Times {
		last = max(last, t)
	}
	return last
}

func (c *Config) resources() map[string]units.Quantity {
	if len(c.Resources) == 0 {
		return map[string]units.Quantity{units.GPU: 1}
	}
	return c.Resources
}

func (c *Config) job() *sim.Job {
	set, resources := sim.PodSet{Pods: c.Pods, GPUType: c.GPUType}, c.resources()
	for _, name := range slices.Sorted(maps.Keys(resources)) {
		amount, _ := resources[name].Amount(name) // Check has seen it
		if amount > 0 {
			set.Requests = append(set.Requests, sim.Request{Resource: name, Amount: amount})
		}
	}
	return &sim.Job{
		ID: c.Name, Duration: units.Never, Priority: c.Priority, Shape: &sim.Shape{PodSet: set},
		Owner: &sim.Owner{Queue: c.Queue, Namespace: c.Namespace, PriorityClass: c.PriorityClass},
	}
}

// A Window keeps every service down from its first tick until it closes.
type Window struct {
	Name     string     `key:",name"`
	At       units.Time `key:"at"`
	Duration units.Time `key:"duration"`
	Tick     units.Time `key:"tick"`
	// Queue, if given, has the window to itself: other jobs wait while it is open.
	Queue string `key:"queue"`
}

// Check refuses a window of no length.
func (w *Window) Check() error {
	if w.Duration == 0 {
		return units.BadKey("duration", "the window needs a length, as in duration: 30m")
	}
	return nil
}

// Closes returns the end of the window.
func (w *Window) Closes() sim.Time { return w.At + w.Duration }

func (w *Window) firstTick() sim.Time { return w.At.NextTick(w.Tick) }
