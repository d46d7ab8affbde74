package replay

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An ascent is the recorded steps from a job's turn to its first start: the lock is
// handed over, it is admitted, its container is up. A step that was not recorded
// takes no time.
type ascent struct {
	job                                      int
	handedOver, admitted, containerUp, start sim.Time
	// locked means that the pod came first, as it does when a lock has been taken.
	locked bool
}

func ascentOf(index int, j *sim.Job, start sim.Time) ascent {
	h := &j.Details.Recorded
	before := func(s sim.Stamp, next sim.Time) sim.Time {
		if s.Known {
			return max(j.Submit, min(s.At, next))
		}
		return next
	}
	a := ascent{job: index, start: start, containerUp: before(h.ContainerStarted, start)}
	a.locked = h.Created.Known && h.Created.At > j.Submit && (!h.Admitted.Known || h.Created.At <= h.Admitted.At)
	if a.admitted = before(h.Admitted, a.containerUp); !h.Admitted.Known && a.locked {
		a.admitted = before(h.Created, a.containerUp)
	}
	if a.handedOver = a.admitted; a.locked {
		a.handedOver = before(h.Created, a.admitted)
	}
	return a
}

// ascentsAndEnds lists, each in time order, the jobs' ascents and their ends.
func ascentsAndEnds(jobs []sim.Job, records []sim.Record) (ascents []ascent, ends []sim.Time) {
	for i := range records {
		if r := &records[i]; r.Start != units.Never {
			ascents, ends = append(ascents, ascentOf(i, &jobs[i], r.FirstStart)), append(ends, r.End)
		}
	}
	slices.SortFunc(ascents, func(a, b ascent) int { return cmp.Or(cmp.Compare(a.handedOver, b.handedOver), a.job-b.job) })
	slices.Sort(ends)
	return ascents, ends
}

// measureGaps pairs each waiting job with the end that made room for it, as a
// run does: a lock's slots pass on in the order in which they were left, and
// anything else follows the latest end. It returns the parts that it could time.
func measureGaps(r *sim.Result, records []sim.Record, counted []bool) []string {
	ascents, ends := ascentsAndEnds(r.Jobs, records)
	var handoff, admission, container, process bool
	for _, a := range ascents {
		j := &r.Jobs[a.job]
		first := sort.Search(len(ends), func(i int) bool { return ends[i] > j.Submit })
		last := sort.Search(len(ends), func(i int) bool { return ends[i] > a.handedOver }) - 1
		if first > last {
			continue
		}
		if !a.locked {
			first = last
		}
		from := ends[first]
		if ends = ends[first+1:]; !counted[a.job] {
			continue
		}
		h := &j.Details.Recorded
		hidden, hides := hiddenStartup(j)
		handoff, admission = handoff || a.locked, admission || h.Admitted.Known
		container = container || h.ContainerStarted.Known && (a.locked || h.Admitted.Known) && hidden != sim.CauseContainer
		process = process || h.ContainerStarted.Known && !hides
		gap := sim.Gap{Admission: a.admitted - from, Container: a.containerUp - a.admitted, Process: a.start - a.containerUp}
		if a.locked {
			gap.Handoff, gap.Admission = a.handedOver-from, a.admitted-a.handedOver
		}
		r.Gaps = append(r.Gaps, gap)
	}
	parts := []string{}
	for i, known := range []bool{handoff, admission, container, process} {
		if known {
			parts = append(parts, [...]string{"handoff", "admission", "container", "process"}[i])
		}
	}
	return parts
}
