package metrics

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A stage is a part of a job's way from its submit to its start.
type stage uint8

const (
	beforeGates stage = iota
	atLock
	atWindow
	atQuota
	atNodes
	startingUp
)

// A tracer follows waits for a lock or a quota to the holders that were themselves waiting.
// It takes a job's waits to lie in the order of the gates, which is exact for a job
// that started once; the later waits of an evicted job count as if they had come first.
type tracer struct {
	r *sim.Result
	// stageOf is indexed by cause.
	stageOf []stage
	// roots is nil for a job whose root causes are its causes.
	roots []byCause
	// quotaRoots has the part of those that the waits for quota came to.
	quotaRoots map[int]byCause
}

// traceRoots returns each job's wait by root cause, or nil if no holder was ever stuck.
func traceRoots(r *sim.Result) []byCause {
	total := make(byCause, len(causes))
	for i := range r.Records {
		for _, share := range r.Waits(i) {
			total[share.Cause] += float64(share.Time)
		}
	}
	t := &tracer{r: r, stageOf: stagesOf(total), quotaRoots: map[int]byCause{}}
	// The later gate goes first, so that a chain of waits is followed to its end.
	for _, cause := range []sim.Cause{sim.CauseQuota, sim.CauseLock} {
		stuckLater := func(c sim.Cause) bool {
			return total[c] > 0 && t.stageOf[c] > t.stageOf[cause] && t.stageOf[c] < startingUp
		}
		if total[cause] > 0 && slices.ContainsFunc(causes, stuckLater) {
			t.trace(cause)
		}
	}
	return t.roots
}

// RootWaits returns the seconds that each of some jobs waited, by root cause.
func RootWaits(r *sim.Result, jobs ...int) []map[string]float64 {
	t := &tracer{r: r, roots: traceRoots(r)}
	return words.Each(jobs, func(job int) map[string]float64 { return t.rootsOf(job).named() })
}

func stagesOf(total byCause) []stage {
	stageOf := slices.Repeat([]stage{atNodes}, len(causes))
	for stage, some := range map[stage][]sim.Cause{
		beforeGates: {sim.CauseDependency}, atLock: {sim.CauseLock, sim.CauseHandoff}, atWindow: {sim.CauseWindow},
		atQuota:    {sim.CauseQuota, sim.CauseControlPlane},
		startingUp: {sim.CauseContainer, sim.CauseProcess, sim.CauseRetry},
	} {
		for _, cause := range some {
			stageOf[cause] = stage
		}
	}
	// A quota and a scheduler both keep jobs in order. It is put down to the one that blocks more.
	blockedAtNodes := 0.0
	for cause, length := range total {
		if stageOf[cause] == atNodes && cause != int(sim.CauseOrder) {
			blockedAtNodes += length
		}
	}
	if total[sim.CauseQuota] >= blockedAtNodes {
		stageOf[sim.CauseOrder] = atQuota
	}
	return stageOf
}

// rootsOf returns a job's wait by root cause, as far as it has been traced.
func (t *tracer) rootsOf(job int) byCause {
	if t.roots != nil && t.roots[job] != nil {
		return t.roots[job]
	}
	own := make(byCause, len(causes))
	for _, share := range t.r.Waits(job) {
		own[share.Cause] = float64(share.Time)
	}
	return own
}

// A turn is a moment at which a job begins or ends to wait, to hold, or to be stuck while it holds.
type turn struct {
	at   sim.Time
	job  int32
	role role
	sign int8
}

type role uint8

const (
	waiting role = iota
	holding
	stuck
)

// leaves returns when a job was through a stage.
func (t *tracer) leaves(job int, last stage) sim.Time {
	at := t.r.Jobs[job].Submit
	for _, share := range t.r.Waits(job) {
		if t.stageOf[share.Cause] <= last {
			at += share.Time
		}
	}
	return at
}

func (t *tracer) turns(cause sim.Cause) (turns []turn) {
	gate := t.stageOf[cause]
	for job := range t.r.Records {
		add := func(role role, from, to sim.Time) {
			if from < to {
				turns = append(turns, turn{from, int32(job), role, 1}, turn{to, int32(job), role, -1})
			}
		}
		granted := t.leaves(job, gate)
		if slices.ContainsFunc(t.r.Waits(job), func(share sim.Share) bool { return share.Cause == cause }) {
			add(waiting, t.leaves(job, gate-1), granted)
		}
		add(holding, granted, t.r.Jobs[job].Submit+t.r.Records[job].Wait+t.r.Records[job].Ran)
		add(stuck, granted, t.leaves(job, atNodes))
	}
	slices.SortFunc(turns, func(a, b turn) int {
		if a.at != b.at {
			return cmp.Compare(a.at, b.at)
		}
		return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.role, b.role))
	})
	return turns
}

// holders follows the jobs that hold one lock or one queue's quota.
type holders struct {
	// held is their total weight. stuckJobs of them wait at a later gate, with the weight in stuck, by root cause.
	held, stuckJobs int64
	stuck           byCause
	// clock is what a job would have been charged up to since, had it always waited behind them.
	clock byCause
	since sim.Time
	// others is the clock of all holders at that time.
	others byCause
}

func newHolders() *holders {
	return &holders{stuck: make(byCause, len(causes)), clock: make(byCause, len(causes)), others: make(byCause, len(causes))}
}

// advance runs the clock up to now. While these hold nothing, their waiters are charged as if behind all holders.
func (h *holders) advance(now sim.Time, cause sim.Cause, all *holders) {
	length := float64(now - h.since)
	switch {
	case length == 0:
		return
	case h.held > 0:
		h.clock.add(h.stuck, length/float64(h.held))
		h.clock[cause] += float64(length * max(0, 1-floats.Sum(h.stuck)/float64(h.held)))
	case h != all:
		h.clock.add(all.clock, 1)
		h.clock.add(h.others, -1)
	case cause == sim.CauseQuota:
		h.clock[cause] += length // a service holds it; a lock that no job holds is being handed over
	}
	h.since = now
	copy(h.others, all.clock)
}

// trace shares out each wait for cause among the states that the holders were in meanwhile.
func (t *tracer) trace(cause sim.Cause) {
	if t.roots == nil {
		t.roots = make([]byCause, len(t.r.Records))
	}
	all, byName, joined := newHolders(), map[string]*holders{}, map[int]byCause{}
	for _, turn := range t.turns(cause) {
		index := int(turn.job)
		job := &t.r.Jobs[index]
		name, weight := job.Owner.Queue, max(1, job.Shape.GPUs())
		if cause == sim.CauseLock {
			name, weight = strings.Join(job.More().Locks, "\x00"), 1
		}
		if byName[name] == nil {
			byName[name] = newHolders()
		}
		own := byName[name]
		all.advance(turn.at, cause, all)
		own.advance(turn.at, cause, all)
		weight *= int64(turn.sign)
		switch {
		case turn.role == holding:
			own.held, all.held = own.held+weight, all.held+weight
		case turn.role == stuck:
			mix := t.stuckOn(index, cause)
			own.stick(mix, weight)
			all.stick(mix, weight)
		case turn.sign > 0:
			joined[index] = slices.Clone(own.clock)
		default:
			t.charge(index, cause, floats.SubTo(joined[index], own.clock, joined[index]))
			delete(joined, index)
		}
	}
}

func (h *holders) stick(mix byCause, weight int64) {
	h.stuck.add(mix, float64(weight))
	h.stuckJobs += int64(cmp.Compare(weight, 0))
	if h.stuckJobs == 0 {
		clear(h.stuck) // rounding leaves crumbs
	}
}

// stuckOn returns the shares of the root causes in a job's waits after a gate.
func (t *tracer) stuckOn(job int, gate sim.Cause) byCause {
	mix := make(byCause, len(causes))
	for _, share := range t.r.Waits(job) {
		if at := t.stageOf[share.Cause]; at > t.stageOf[gate] && at < startingUp {
			mix[share.Cause] = float64(share.Time)
		}
	}
	if moved := t.quotaRoots[job]; gate == sim.CauseLock && moved != nil {
		mix[sim.CauseQuota] = 0
		mix.add(moved, 1)
	}
	floats.Scale(1/floats.Sum(mix), mix)
	return mix
}

// charge splits a job's wait for cause in the proportions of behind.
func (t *tracer) charge(job int, cause sim.Cause, behind byCause) {
	total := floats.Sum(behind)
	if total-behind[cause] < 1 {
		return
	}
	roots := t.rootsOf(job)
	floats.Scale(roots[cause]/total, behind)
	roots[cause] = 0
	roots.add(behind, 1)
	t.roots[job] = roots
	if cause == sim.CauseQuota {
		t.quotaRoots[job] = behind
	}
}
