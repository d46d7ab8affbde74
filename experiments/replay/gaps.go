package replay

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A launch is the recorded steps that lead to a job's first start: the lock is
// handed over, it is admitted, its container is up. A step that was not recorded
// takes no time.
type launch struct {
	job                                      int
	handedOver, admitted, containerUp, start sim.Time
	// locked means that the pod was created after the submit and before any admission, as behind a lock.
	locked bool
}

func launchOf(index int, j *sim.Job, start sim.Time) launch {
	h := &j.Details.Recorded
	before := func(s sim.Stamp, next sim.Time) sim.Time {
		if s.Known {
			return max(j.Submit, min(s.At, next))
		}
		return next
	}
	a := launch{job: index, start: start, containerUp: before(h.ContainerStarted, start)}
	a.locked = h.Created.Known && h.Created.At > j.Submit && (!h.Admitted.Known || h.Created.At <= h.Admitted.At)
	a.admitted = before(h.Admitted, a.containerUp)
	if !h.Admitted.Known && a.locked {
		a.admitted = before(h.Created, a.containerUp)
	}
	a.handedOver = a.admitted
	if a.locked {
		a.handedOver = before(h.Created, a.admitted)
	}
	return a
}

// launchesAndEnds lists, each in time order, the jobs' launches and their ends.
func launchesAndEnds(jobs []sim.Job, records []sim.Record) (launches []launch, ends []sim.Time) {
	for i := range records {
		if r := &records[i]; r.Start != units.Never {
			launches = append(launches, launchOf(i, &jobs[i], r.FirstStart))
			ends = append(ends, r.End)
		}
	}
	slices.SortFunc(launches, func(a, b launch) int { return cmp.Or(cmp.Compare(a.handedOver, b.handedOver), a.job-b.job) })
	slices.Sort(ends)
	return launches, ends
}

// measureGaps pairs each waiting job with the end that made room for it, as a run does.
// A lock's slots pass on in the order in which they were freed. Any other job follows the
// latest end. It returns the parts of a gap that it could time.
func measureGaps(r *sim.Result, records []sim.Record, counted []bool) []string {
	launches, ends := launchesAndEnds(r.Jobs, records)
	var handoff, admission, container, process bool
	for _, a := range launches {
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
		ends = ends[first+1:]
		if !counted[a.job] {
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
