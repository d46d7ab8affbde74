package fleet

import "math"

// Allocatable adds up what the nodes have, whether free or not. Those that have failed or
// are booting do not count; drained ones do. A resource that some node does not limit is +Inf.
func (c *Cluster) Allocatable() []float64 {
	total := make([]float64, len(c.resources))
	for _, p := range c.pools {
		count := p.open
		if c.undivided {
			total[0] += float64(p.members[0].limit)
			continue
		}
		for _, n := range p.members {
			if n.present && !n.open && !n.retiring && !n.Failed() {
				count++
			}
		}
		for i, amount := range p.capacity {
			if amount == unlimited && count > 0 {
				total[i] = math.Inf(1)
			} else {
				total[i] += float64(float64(count) * float64(amount))
			}
		}
	}
	return total
}
