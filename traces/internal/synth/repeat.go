package synth

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Repetition plays a trace several times, one copy after another.
type Repetition struct {
	Times int `key:"times,short" min:"1" max:"10000000"`
	// Every is the time from one copy's first submit to the next one's.
	Every *sim.Time `key:"every"`
}

func (r *Repetition) apply(jobs []sim.Job) ([]sim.Job, error) {
	every := naturalPeriod(jobs)
	if r.Every != nil {
		every = *r.Every
	}
	switch {
	case r.Times < 1:
		return nil, errors.New("say how many times the trace is played, as in repeat: 3")
	case r.Times == 1 || len(jobs) == 0:
		return jobs, nil
	case r.Times > maxMadeJobs/len(jobs):
		return nil, fmt.Errorf("%w; repeat it fewer times", errTooManyMade)
	case jobs[len(jobs)-1].Submit+every.Scale(float64(r.Times-1)) >= units.MaxTime:
		return nil, errors.New("the copies span more than 1000 years; lower times or every")
	}
	c := copier{jobs: append(make([]sim.Job, 0, r.Times*len(jobs)), jobs...)}
	mark := unusedMark(jobs)
	for n := 1; n < r.Times; n++ {
		c.suffix = mark + strconv.Itoa(n+1)
		for i := range jobs {
			c.add(&jobs[i], jobs[i].Submit+sim.Time(n)*every)
		}
	}
	sim.SortJobs(c.jobs)
	return c.jobs, nil
}

// naturalPeriod keeps the rate of arrivals across copies, and the time of day
// of a trace that has days.
func naturalPeriod(jobs []sim.Job) sim.Time {
	if len(jobs) < 2 {
		return 0
	}
	span := jobs[len(jobs)-1].Submit - jobs[0].Submit
	span += span / sim.Time(len(jobs)-1)
	if span >= units.Day {
		return nearestDays(span) * units.Day
	}
	return span
}

func nearestDays(span sim.Time) sim.Time { return (span + units.Day/2) / units.Day }
