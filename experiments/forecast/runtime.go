package forecast

import (
	"slices"
	"sort"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Basis says where a job's run time came from.
type Basis string

// The bases, from the best to the weakest.
const (
	FromTrace   Basis = "given"
	FromHistory Basis = "like jobs"
	FromAssumed Basis = "assumed"
	FromLimit   Basis = "time limit"
	FromAnyJobs Basis = "other jobs"
	// FromOverrun is for a job that has already outrun every estimate.
	FromOverrun Basis = "overdue"
)

// enoughJobs is the fewest similar jobs that are preferred to a larger, less similar group.
const enoughJobs = 5

// A similarityKey holds the fields that one tier of like jobs shares.
type similarityKey struct {
	owner       sim.Owner
	gpus, limit int64
	step        string
}

// A tier is one sense in which jobs are alike.
type tier struct {
	of func(*sim.Job) similarityKey
	// byShare compares the part of its limit that a job used, not its run time.
	byShare bool
}

func sameUser(j *sim.Job) sim.Owner {
	return sim.Owner{User: j.Owner.User, Account: j.Owner.Account, Namespace: j.Owner.Namespace, Queue: j.Owner.Queue}
}

// stepOf returns the name of a Workflow's step, without any loop item: ".train" for "run-7.train(2:b)".
func stepOf(j *sim.Job) string {
	at := strings.IndexAny(j.ID, ".[")
	if at < 0 || j.Owner.Namespace == "" {
		return ""
	}
	step, _, _ := strings.Cut(j.ID[at:], "(")
	return step
}

// tiers go from the most similar jobs to the least; the last takes in every job.
var tiers = []tier{
	{of: func(j *sim.Job) similarityKey {
		return similarityKey{*j.Owner, j.Shape.GPUs(), int64(j.Limit), stepOf(j)}
	}},
	{of: func(j *sim.Job) similarityKey { return similarityKey{owner: sameUser(j), limit: int64(j.Limit)} }},
	{of: func(j *sim.Job) similarityKey { return similarityKey{owner: sameUser(j)} }, byShare: true},
	{of: func(j *sim.Job) similarityKey {
		return similarityKey{sim.Owner{Queue: j.Owner.Queue}, j.Shape.GPUs(), int64(j.Limit), ""}
	}},
	{of: func(j *sim.Job) similarityKey { return similarityKey{owner: sim.Owner{Queue: j.Owner.Queue}} }, byShare: true},
	{of: func(*sim.Job) similarityKey { return similarityKey{} }},
}

// runTimes estimates run times from the jobs that have finished.
type runTimes struct {
	// samples holds, for each tier, sorted run times or shares of the limit.
	samples []map[similarityKey][]float64
	assumed *units.Delay
}

func newRunTimes(finished []sim.Job, assumed *units.Delay) *runTimes {
	h := &runTimes{assumed: assumed}
	for _, t := range tiers {
		samples := map[similarityKey][]float64{}
		for i := range finished {
			if j := &finished[i]; !t.byShare || j.Limit > 0 {
				key := t.of(j)
				samples[key] = append(samples[key], float64(j.Duration)/t.unit(j))
			}
		}
		for _, list := range samples {
			slices.Sort(list)
		}
		h.samples = append(h.samples, samples)
	}
	return h
}

func (t tier) unit(j *sim.Job) float64 {
	if t.byShare {
		return float64(j.Limit)
	}
	return 1
}

// An estimate gives a job's whole run time for a uniform number in (0, 1).
type estimate struct {
	basis  Basis
	random bool
	at     func(u float64) sim.Time
}

func fixed(basis Basis, t sim.Time) estimate {
	return estimate{basis: basis, at: func(float64) sim.Time { return t }}
}

// estimate estimates the run time of a job that has run for elapsed. ok is false if there is no basis.
func (h *runTimes) estimate(j *sim.Job, elapsed sim.Time) (e estimate, ok bool) {
	if j.Duration >= elapsed {
		return fixed(FromTrace, j.Duration), true
	}
	if j.Duration >= 0 {
		return fixed(FromOverrun, elapsed), true
	}
	e, ok = h.guess(j, elapsed)
	draw, most := e.at, units.MaxTime
	if j.Limit > 0 {
		most = max(j.Limit, elapsed)
	}
	e.at = func(u float64) sim.Time { return max(elapsed, min(draw(u), most)) }
	return e, ok
}

func (h *runTimes) guess(j *sim.Job, elapsed sim.Time) (estimate, bool) {
	anyJobs := len(tiers) - 1
	// One run of the same step says more than many of other steps.
	if e, ok := h.sample(0, j, elapsed, 1); ok && stepOf(j) != "" && h.assumed == nil {
		return e, true
	}
	for tier := range anyJobs {
		if e, ok := h.sample(tier, j, elapsed, enoughJobs); ok {
			return e, true
		}
	}
	if e, ok := h.assume(elapsed); ok {
		return e, true
	}
	if e, ok := h.sample(0, j, elapsed, 1); ok {
		return e, true
	}
	if j.Limit > elapsed {
		return fixed(FromLimit, j.Limit), true
	}
	if e, ok := h.sample(anyJobs, j, elapsed, 1); ok {
		e.basis = FromAnyJobs
		return e, true
	}
	if j.Limit > 0 || h.assumed != nil {
		return fixed(FromOverrun, elapsed), true
	}
	// It has run longer than any finished job. Assume that the snapshot falls at a
	// uniformly random point of its run.
	return estimate{FromOverrun, true, func(u float64) sim.Time { return elapsed.Scale(1 / (1 - u)) }}, len(h.samples[anyJobs]) > 0
}

// sample draws from the like jobs that ran for longer than this one has so far.
func (h *runTimes) sample(tier int, j *sim.Job, elapsed sim.Time, least int) (estimate, bool) {
	t := tiers[tier]
	if t.byShare && j.Limit == 0 {
		return estimate{}, false
	}
	unit, values := t.unit(j), h.samples[tier][t.of(j)]
	if elapsed > 0 {
		values = values[sort.Search(len(values), func(i int) bool { return values[i]*unit > float64(elapsed) }):]
	}
	if len(values) < least {
		return estimate{}, false
	}
	return estimate{FromHistory, values[0] != values[len(values)-1], func(u float64) sim.Time {
		return units.Microsecond.Scale(values[int(u*float64(len(values)))] * unit)
	}}, true
}

// assume draws from the part of the assumed distribution that lies beyond elapsed.
func (h *runTimes) assume(elapsed sim.Time) (estimate, bool) {
	const steps = 1 << 30
	if h.assumed == nil {
		return estimate{}, false
	}
	outlived := 0
	if elapsed > 0 {
		outlived = sort.Search(steps, func(i int) bool { return h.assumed.Quantile((float64(i)+0.5)/steps) >= elapsed })
	}
	return estimate{FromAssumed, h.assumed.Random(), func(u float64) sim.Time {
		return h.assumed.Quantile((float64(outlived) + 0.5 + float64(u*float64(steps-1-outlived))) / steps)
	}}, outlived < steps
}
