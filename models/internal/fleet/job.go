package fleet

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

// Failed reports whether any of a job's nodes has failed.
func Failed(claims []Claim) bool {
	return slices.ContainsFunc(claims, func(c Claim) bool { return c.Node.Failed() })
}

// Speed returns the pace of a job's slowest node, or 1 if it has none.
func Speed(claims []Claim) float64 {
	speed := 1.0
	for i := range claims {
		if own := claims[i].Node.Pool.speed(); i == 0 || own < speed {
			speed = own
		}
	}
	return speed
}

// Dispatch returns how long a job takes to reach the farthest of its pools. A booking travels nowhere.
func (c *Cluster) Dispatch(t *sim.Task, claims []Claim) (delay sim.Time) {
	for i := range claims {
		if d := claims[i].Node.Pool.Config.Dispatch; d != nil && !t.Booking() {
			delay = max(delay, c.port.Draw(d, t, "dispatch"))
		}
	}
	return delay
}

// Record puts a job's nodes in the run's result.
func (c *Cluster) Record(t *sim.Task, claims []Claim) {
	if c.nameless || len(claims) == 0 || !c.port.Logging() {
		return
	}
	pods := map[int]int{}
	for i := range claims {
		pods[claims[i].Node.ID] += claims[i].Pods
	}
	var list []string
	for _, id := range slices.Sorted(maps.Keys(pods)) {
		list = append(list, c.nodes[id].Name()+":"+strconv.Itoa(pods[id]))
	}
	c.port.SetNodeList(t, strings.Join(list, "+"))
}

// pins holds the placements that a gate ahead of the scheduler has made.
type pins map[*sim.Task][]Claim

// Pin says that a gate ahead of the scheduler has placed a task and looks after its
// claims. The scheduler grants it without placing, freeing or evicting it.
func (c *Cluster) Pin(t *sim.Task, claims []Claim) {
	if c.pins == nil {
		c.pins = pins{}
	}
	c.pins[t] = claims
}

// Unpin undoes Pin.
func (c *Cluster) Unpin(t *sim.Task) { delete(c.pins, t) }

// Pinned returns what Pin was given for a task.
func (c *Cluster) Pinned(t *sim.Task) (claims []Claim, pinned bool) {
	if len(c.pins) > 0 {
		claims, pinned = c.pins[t]
	}
	return claims, pinned
}
