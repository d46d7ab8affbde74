package infer

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// An outage shows as a stall, in which nothing starts, or a lull, in which little runs.
	shortestStall, shortestLull = 30 * units.Minute, units.Hour
	// lullRestart is how long after a lull the jobs that it delayed may take to start.
	lullRestart = 3 * units.Hour
)

// findOutages returns the times in which the whole pool took no jobs.
func (p *pool) findOutages() []history.Outage {
	byStart := make([]*history.Run, len(p.runs))
	for i := range p.runs {
		byStart[i] = &p.runs[i]
	}
	slices.SortStableFunc(byStart, func(a, b *history.Run) int { return cmp.Compare(a.Start, b.Start) })
	signs := outageSigns{pool: p, byStart: byStart, room: history.NewRoom(p.use, p.capacity, slices.Concat(p.stated, p.eras)), deadlines: make([]sim.Time, len(byStart))}
	for i, r := range byStart {
		signs.deadlines[i] = max(r.Start+r.Limit, signs.deadlines[max(i-1, 0)])
	}
	return words.Each(history.Union(append(signs.stalls(), signs.lulls()...)), signs.outage)
}

type outageSigns struct {
	*pool
	room    *history.Room
	byStart []*history.Run
	// deadlines[i] is the latest start plus time limit of byStart[:i+1].
	deadlines []sim.Time
}

// restarted returns the jobs that start in a span and were ready before some time.
func (o *outageSigns) restarted(during history.Span, readyBefore sim.Time) (runs []*history.Run) {
	for _, r := range o.byStart[o.starts.UpTo(during.From-1):o.starts.UpTo(during.To-1)] {
		if r.Ready < readyBefore && !r.Explained {
			runs = append(runs, r)
		}
	}
	return runs
}

// firstChance returns when a job first had room during a span, or else the span's end.
func (o *outageSigns) firstChance(r *history.Run, during history.Span) sim.Time {
	if fits := o.room.Fits(min(r.GPUs, o.capacity), history.Span{From: max(during.From, r.Ready), To: during.To}); len(fits) > 0 {
		return fits[0].From
	}
	return during.To
}

// stalls finds gaps without starts, after which jobs started that had room all along,
// although no job had just ended.
func (o *outageSigns) stalls() (found []history.Span) {
	for i := 1; i < len(o.starts); i++ {
		gap := history.Span{From: o.starts[i-1], To: o.starts[i]}
		if gap.Length() < shortestStall || o.promptedByAnEnd(gap.To) {
			continue
		}
		delayed := o.restarted(history.Span{From: gap.To, To: gap.To + history.LongWait}, gap.To-shortestStall)
		if !severalUsers(delayed) && (o.use.Value[o.use.Piece(gap.To-1)] > 0 || !mayBeSeveralUsers(delayed)) {
			continue
		}
		first, last := gap.To, gap.From
		for _, r := range delayed {
			chance := o.firstChance(r, gap)
			first, last = min(first, chance), max(last, chance)
		}
		if gap.To-last >= shortestStall {
			// It began between the last start and the first missed one; take the middle.
			found = append(found, history.Span{From: (gap.From + first) / 2 / units.Second * units.Second, To: gap.To})
		}
	}
	return found
}

// promptedByAnEnd reports whether the jobs that start at t may just be replacing others,
// as under a limit. On a large cluster some job has always just ended, so a jump in use overrides that.
func (o *outageSigns) promptedByAnEnd(t sim.Time) bool {
	before, after := history.Span{From: t - history.Reaction, To: t}, history.Span{From: t, To: t + history.LongWait}
	return o.ends.Between(before.From, t) > 0 && 2*(o.use.Peak(after)-o.use.Peak(before)) < o.capacity
}

// severalUsers tells an outage from a hold on one user's jobs.
func severalUsers(runs []*history.Run) bool {
	return slices.ContainsFunc(runs, func(r *history.Run) bool { return r.Job.Owner.User != runs[0].Job.Owner.User })
}

// mayBeSeveralUsers also accepts a log without users. That is enough if the pool was nearly idle.
func mayBeSeveralUsers(runs []*history.Run) bool {
	return severalUsers(runs) || len(runs) > 0 && runs[0].Job.Owner.User == ""
}

// lulls finds where use stayed under a tenth of the capacity while much work waited.
func (o *outageSigns) lulls() (found []history.Span) {
	for _, lull := range o.lowUse(o.capacity / 10) {
		// If a job's end closes the lull, the pool was only draining for a large job.
		if lull.Length() < shortestLull || o.ends.Between(lull.To-history.Reaction, lull.To) > 0 {
			continue
		}
		if slices.ContainsFunc(o.stated, func(g history.Outage) bool {
			return 2*g.GPUs > o.capacity && g.From < lull.To && g.To > lull.To-shortestLull
		}) {
			continue
		}
		delayed := o.restarted(history.Span{From: lull.To, To: lull.To + lullRestart}, lull.To-shortestLull)
		var work int64
		for _, r := range delayed {
			work += r.GPUs
		}
		if 10*work >= 3*o.capacity && mayBeSeveralUsers(delayed) && o.starts.Between(lull.From, lull.To-1) <= max(5, len(delayed)) {
			found = append(found, lull)
		}
	}
	return found
}

// outage decides whether an outage was announced. If so, it begins when the earlier jobs'
// time limits ran out. It was not if it delayed jobs that would have ended by then.
func (o *outageSigns) outage(s history.Span) history.Outage {
	sudden, from := history.Outage{Span: s, GPUs: o.capacity}, max(s.From, o.cleared(s.From))
	if !o.hasLimits || from >= s.To-history.LongWait {
		return sudden
	}
	short := slices.DeleteFunc(o.restarted(history.Span{From: s.To, To: s.To + lullRestart}, from), func(r *history.Run) bool {
		return o.firstChance(r, s)+r.Limit > from
	})
	if len(short) > 1 {
		return sudden
	}
	return history.Outage{Span: history.Span{From: from, To: s.To}, GPUs: o.capacity, Announced: true}
}

// cleared returns when the jobs that started up to t had reached their time limits,
// ignoring the last twentieth of the capacity.
func (o *outageSigns) cleared(t sim.Time) sim.Time {
	first := sort.Search(len(o.deadlines), func(i int) bool { return o.deadlines[i] > t })
	runs := slices.Clone(o.byStart[first:max(first, o.starts.UpTo(t))])
	slices.SortStableFunc(runs, func(a, b *history.Run) int { return cmp.Compare(b.Start+b.Limit, a.Start+a.Limit) })
	var gpus int64
	for _, r := range runs {
		gpus += r.GPUs
		if 20*gpus > o.capacity {
			return r.Start + r.Limit
		}
	}
	return t
}

// lowUse returns the spans from the first start to the last in which at most so much was in use.
func (p *pool) lowUse(most int64) []history.Span {
	var low []history.Span
	for i := 1; i < len(p.use.At)-1; i++ {
		if p.use.Value[i] <= most {
			low = append(low, p.use.Span(i))
		}
	}
	return history.Union(low)
}
