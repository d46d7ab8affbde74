package fleet

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A bill adds up a pool's node time from the first submit on.
type bill struct {
	present, idle int
	until         sim.Time
	// The sums are in nodes times microseconds, cost also times the hourly price.
	nodeTime, idleTime, cost float64
	priced                   bool
}

// accrue brings the pool's bill up to now. It goes before any change to it.
func (c *Cluster) accrue(p *Pool) {
	b, now := &p.bill, c.port.Now()
	length := float64(max(0, now-max(b.until, c.port.FirstSubmit())))
	b.until = now
	// The conversions keep each product from being fused, which rounds differently.
	nodeTime := float64(float64(b.present) * length)
	b.nodeTime += nodeTime
	if gpus := p.Config.GPUs; gpus != nil {
		nodeTime *= float64(*gpus) // its price is per GPU
	}
	b.idleTime += float64(float64(b.idle) * length)
	if price := p.Config.Cost; price != nil {
		b.cost += float64(nodeTime * *price)
		b.priced = true
	}
}

// Report gives each pool's machine hours, idle hours and, if it has a price, cost.
func (c *Cluster) Report() (figures []sim.Figure) {
	if c.nameless {
		return nil
	}
	for _, p := range c.pools {
		c.accrue(p)
		add := func(key string, sum float64) {
			figures = append(figures, sim.Figure{Section: "pools", Name: p.Config.Name, Key: key, Value: sum / float64(units.Hour)})
		}
		if !c.undivided {
			add("machine_hours", p.bill.nodeTime)
			add("idle_hours", p.bill.idleTime)
		}
		if p.bill.priced {
			add("cost", p.bill.cost)
		}
	}
	return figures
}
