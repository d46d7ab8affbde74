package traces

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
	if span += span / sim.Time(len(jobs)-1); span >= units.Day {
		return nearestDays(span) * units.Day
	}
	return span
}

func nearestDays(span sim.Time) sim.Time { return (span + units.Day/2) / units.Day }

// A Resampling replaces a trace with new weeks that are made of its own days.
// Each user draws each day apart from the others, so that the same people meet
// in new ways, while bursts and times of day stay as they were.
type Resampling struct {
	Weeks int `key:"weeks,short" min:"1" max:"5200"`
}

// Random reports true: each replication draws its own weeks.
func (*Resampling) Random() bool { return true }

// A submitter is a user or, where there are none, an account or a queue.
type submitter struct {
	name string
	// days lists the submitter's jobs on each day of the trace.
	days map[int][]*sim.Job
}

func (r *Resampling) apply(jobs []sim.Job, random sim.Stream) ([]sim.Job, error) {
	first := jobs[0].Submit
	span := jobs[len(jobs)-1].Submit - first
	days := int(nearestDays(span))
	switch {
	case r.Weeks < 1:
		return nil, errors.New("say how many weeks to make, as in resample: 4")
	case days == 0:
		return nil, fmt.Errorf("it draws whole days, and the trace's submits span only %s; use repeat", span.Human())
	}
	submitters := groupBySubmitter(jobs)
	// eachDay visits the draws; the first pass counts, so the limit is met before any copy.
	eachDay := func(visit func(day, from int, jobs []*sim.Job)) {
		for _, s := range submitters {
			draws := random.Key(s.name)
			for day := range 7 * r.Weeks {
				from := likeDay(day, days, draws.Uniform(day))
				visit(day, from, s.days[from])
			}
		}
	}
	if r.Weeks*7*len(submitters) > 20*maxMadeJobs {
		return nil, fmt.Errorf("%d weeks of %d users are too many to draw; make fewer weeks", r.Weeks, len(submitters))
	}
	total := 0
	eachDay(func(_, _ int, jobs []*sim.Job) { total += len(jobs) })
	if total > maxMadeJobs {
		return nil, fmt.Errorf("%w; make fewer weeks", errTooManyMade)
	}
	c, mark := copier{jobs: make([]sim.Job, 0, total)}, unusedMark(jobs)
	eachDay(func(day, from int, jobs []*sim.Job) {
		if len(jobs) > 0 {
			c.suffix = mark + strconv.Itoa(day+1)
		}
		for _, j := range jobs {
			c.add(j, j.Submit+sim.Time(day-from)*units.Day)
		}
	})
	sim.SortJobs(c.jobs)
	return dropLooseDependencies(c.jobs), nil
}

// likeDay picks one of the trace's days: on the same day of the week, if there
// are two or more of each to pick from.
func likeDay(day, days int, u float64) int {
	if days < 14 {
		return int(u * float64(days))
	}
	weekday := day % 7
	return weekday + 7*int(u*float64((days-weekday+6)/7))
}

func groupBySubmitter(jobs []sim.Job) []submitter {
	var all []submitter
	numbers := map[string]int{}
	for i := range jobs {
		j := &jobs[i]
		name := cmp.Or(j.Owner.User, j.Owner.Account, j.Owner.Queue)
		n, known := numbers[name]
		if !known {
			n, numbers[name] = len(all), len(all)
			all = append(all, submitter{name, map[int][]*sim.Job{}})
		}
		day := int((j.Submit - jobs[0].Submit) / units.Day)
		all[n].days[day] = append(all[n].days[day], j)
	}
	return all
}

// unusedMark returns what stands between a copied id and its number: "~", or
// more of them if ids hold that already.
func unusedMark(jobs []sim.Job) string {
	mark := "~"
	for slices.ContainsFunc(jobs, func(j sim.Job) bool { return strings.Contains(j.ID, mark) }) {
		mark += "~"
	}
	return mark
}

// A copier makes jobs that come at other times, or under other ids.
type copier struct {
	jobs []sim.Job
	// suffix is added to each id, and to the ids that it is after.
	suffix string
	spare  []sim.Details
}

// add copies a job to a new submit time. All its other times move with it.
func (c *copier) add(original *sim.Job, submit sim.Time) {
	j := *original
	j.ID, j.Submit = j.ID+c.suffix, submit
	if j.Details != nil {
		if len(c.spare) == 0 {
			c.spare = make([]sim.Details, min(cap(c.jobs)-len(c.jobs)+1, 1024))
		}
		j.Details, c.spare = &c.spare[0], c.spare[1:]
		*j.Details = *original.Details
		moveDetails(j.Details, submit-original.Submit)
		if c.suffix != "" && len(j.Details.After) > 0 {
			j.Details.After = slices.Clone(j.Details.After)
			for i := range j.Details.After {
				j.Details.After[i] += c.suffix
			}
		}
	}
	c.jobs = append(c.jobs, j)
}

func moveDetails(d *sim.Details, by sim.Time) {
	r := &d.Recorded
	for _, s := range []*sim.Stamp{&d.Cancel, &r.Created, &r.Admitted, &r.ContainerStarted, &r.FirstStart, &r.Start, &r.End} {
		if s.Known {
			s.At = max(0, s.At+by)
		}
	}
	if d.Eligible > 0 {
		d.Eligible = max(0, d.Eligible+by)
	}
}
