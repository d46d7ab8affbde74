package volcano

import "github.com/gpuqsim/gpuqsim/sim"

// chance makes the choices that Volcano leaves to Go's maps and to math/rand. When it is
// off, the first in order wins.
type chance struct {
	on     bool
	stream sim.Stream
	draws  int
	pods   []*pod
}

// pick returns a number below n.
func (c *chance) pick(n int) int {
	c.draws++
	return int(c.stream.Uniform(c.draws) * float64(n))
}

func shuffle[T any](c *chance, list []T) {
	for i := len(list) - 1; c.on && i > 0; i-- {
		j := c.pick(i + 1)
		list[i], list[j] = list[j], list[i]
	}
}

// shuffledPods returns a copy that is good until the next call.
func (c *chance) shuffledPods(pods []*pod) []*pod {
	c.pods = append(c.pods[:0], pods...)
	shuffle(c, c.pods)
	return c.pods
}
