package volcano

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// unnumbered is the Index of a job that no cycle has seen.
const unnumbered = -1

// ages numbers the jobs by creation time and then by namespace/name, which is how Volcano
// breaks the ties that its plugins leave (Session.JobOrderFn).
type ages map[sim.Time]*ageGroup

// An ageGroup is the jobs that were created in one second. A job that keeps its age on a restart joins it again.
type ageGroup struct {
	// jobs may hold some that are gone, and live counts the others.
	jobs []*job
	live int
}

// number sets the Index of new jobs. Those that had one keep their order.
func (a ages) number(fresh []*job) {
	for _, j := range fresh {
		c := container.At(a, j.age)
		c.jobs, c.live = append(c.jobs, j), c.live+1
	}
	for _, j := range fresh {
		if j.Index == unnumbered {
			a[j.age].number()
		}
	}
}

func (c *ageGroup) number() {
	const bitsPerSecond = 24
	c.jobs = slices.DeleteFunc(c.jobs, func(j *job) bool { return j.phase == gone })
	slices.SortStableFunc(c.jobs, func(x, y *job) int {
		return cmp.Or(strings.Compare(x.Task.Owner.Namespace, y.Task.Owner.Namespace), strings.Compare(x.Task.ID, y.Task.ID))
	})
	for i, j := range c.jobs {
		j.Index = int(j.age/units.Second)<<bitsPerSecond + i
	}
}

func (a ages) forget(j *job) {
	if j.Index == unnumbered {
		return
	}
	a[j.age].live--
	if a[j.age].live == 0 {
		delete(a, j.age)
	}
}
