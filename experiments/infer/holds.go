package infer

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A hold says that a job was not free to start until some time, or until another had ended.
type hold struct {
	until sim.Time
	after *sim.Job
}

// A holdRule says how long a job that was passed over counts as held.
type holdRule int

const (
	noHolds holdRule = iota
	// witnessedHolds end at the last moment for which there is evidence.
	witnessedHolds
	// lastingHolds go on for as long as such a job stayed in holes.
	lastingHolds
)

// released returns when a job was free to start.
func (m *model) released(r *history.Run) sim.Time {
	if m.holds == nil {
		return r.Ready
	}
	return max(r.Ready, m.holds[r.Index].until)
}

// withHolds marks the jobs that were passed over. Sitting beside free GPUs is not
// enough: to call every such job held would copy the recorded waits into the model.
func (m *model) withHolds(rule holdRule) *model {
	return m.with(func(m *model) {
		m.holdRule, m.holds = rule, nil
		if rule == noHolds {
			return
		}
		m.holds = make([]hold, len(m.jobs))
		predecessors := newPredecessors(m.runs)
		for _, p := range m.pools {
			witnesses := newWitnesses(p)
			for i := range p.runs {
				if r := &p.runs[i]; len(m.holes[r.Index]) > 0 {
					m.holds[r.Index] = m.holdOf(r, p, witnesses, predecessors)
				}
			}
		}
	})
}

func (m *model) holdOf(r *history.Run, p *pool, witnesses *witnesses, predecessors predecessors) hold {
	holes := m.holes[r.Index]
	last, until := lastLongHole(holes), r.Start
	// It started after long having room, and no job's end set it off.
	unprompted := last.To == r.Start && p.ends.Between(r.Start-history.Reaction, r.Start) == 0 && 4*history.Total(holes) >= r.Start-r.Ready
	if !unprompted {
		until = witnesses.last(r, holes)
	}
	if until <= r.Ready {
		return hold{}
	}
	if before := predecessors.of(r); before != nil && last.Length() > 0 && r.Start-last.To <= history.Reaction {
		return hold{until: r.Start, after: before}
	}
	if m.holdRule == lastingHolds {
		until = max(until, last.To)
	}
	return hold{until: until}
}

// lastLongHole returns the zero span if there is none.
func lastLongHole(holes []history.Span) history.Span {
	for _, h := range slices.Backward(holes) {
		if h.Length() >= history.LongWait {
			return h
		}
	}
	return history.Span{}
}

// witnesses are the jobs that started on arrival. Each proves that the scheduler was
// working then, and had room for its size.
type witnesses struct {
	runs  []*history.Run // by start
	sizes history.MaxTree
}

func newWitnesses(p *pool) *witnesses {
	w := &witnesses{}
	for i := range p.runs {
		if r := &p.runs[i]; r.Wait() <= history.Reaction && p.ends.Between(r.Job.Submit, r.Start) == 0 {
			w.runs = append(w.runs, r)
		}
	}
	slices.SortStableFunc(w.runs, func(a, b *history.Run) int { return cmp.Compare(a.Start, b.Start) })
	w.sizes = history.NewMaxTree(len(w.runs), func(i int) int64 { return w.runs[i].GPUs })
	return w
}

// last returns when a newer job at least as large last started during r's holes, or 0.
func (w *witnesses) last(r *history.Run, holes []history.Span) sim.Time {
	for _, h := range slices.Backward(holes) {
		i := w.sizes.Last(sort.Search(len(w.runs), func(i int) bool { return w.runs[i].Start >= h.To })-1, r.GPUs)
		if i < 0 {
			break
		}
		if witness := w.runs[i]; witness.Start >= h.From && witness.Job.Submit > r.Ready+units.Minute {
			return witness.Start
		}
	}
	return 0
}

// predecessors lists each user's runs by their end.
type predecessors map[string][]*history.Run

func newPredecessors(runs []history.Run) predecessors {
	byUser := predecessors{}
	for i := range runs {
		if user := runs[i].Job.Owner.User; user != "" {
			byUser[user] = append(byUser[user], &runs[i])
		}
	}
	for _, own := range byUser {
		slices.SortStableFunc(own, func(a, b *history.Run) int { return cmp.Compare(a.End, b.End) })
	}
	return byUser
}

// of returns the earlier job of the same user that ended just before r started, or nil.
func (p predecessors) of(r *history.Run) *sim.Job {
	own := p[r.Job.Owner.User]
	n := sort.Search(len(own), func(i int) bool { return own[i].End > r.Start })
	if n == 0 {
		return nil
	}
	// Only a job that stands earlier in the log qualifies, so no two wait for each other.
	if before := own[n-1]; r.Start-before.End <= history.Reaction && before.End > r.Job.Submit && before.Index < r.Index {
		return before.Job
	}
	return nil
}
