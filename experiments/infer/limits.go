package infer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// With weaker evidence, users' habits would be taken for limits.
const (
	// An owner was at a limit if jobsAtLimit of its jobs each waited there for timeAtLimit.
	jobsAtLimit, timeAtLimit = 10, 30 * units.Minute
	// A limit per user or account needs ownersAtLimit owners at the same value.
	ownersAtLimit = 3
)

// A scope is one place in a scenario where a limit can stand.
type scope struct {
	// section and key give its path, as in scheduler.queues.NAME.per_user.
	section, key string
	name         func(*sim.Owner) string
	// each names the owners that are counted apart; nil counts all jobs together.
	each func(*sim.Owner) string
}

func queueOf(o *sim.Owner) string   { return o.Queue }
func userOf(o *sim.Owner) string    { return o.User }
func accountOf(o *sim.Owner) string { return o.Account }

// qosOf gives a job without a QOS "normal", as the scheduler does.
func qosOf(o *sim.Owner) string {
	return cmp.Or(o.QOS, "normal")
}

// scopes go from the rule that explains the most jobs at once to the narrowest.
var scopes = []scope{
	{"qos", "per_user", qosOf, userOf},
	{"qos", "per_account", qosOf, accountOf},
	{"queues", "per_user", queueOf, userOf},
	{"queues", "limit", queueOf, nil},
	{"accounts", "limit", accountOf, nil},
	{"qos", "limit", func(o *sim.Owner) string { return o.QOS }, nil},
}

// A measure is what a limit counts, in thousandths.
type measure struct {
	key  string
	size func(*history.Run) int64
}

var measures = []measure{{"jobs", history.Jobs}, {"gpu", history.GPUs}}

// A limit is a cap that the log shows.
type limit struct {
	scope
	measure
	holder string
	value  int64
	// rooms holds what each owner had left under it.
	rooms map[string]*history.Room
}

func (l *limit) path() []string {
	return []string{"scheduler", l.section, l.holder, l.scope.key, l.measure.key}
}

func (l *limit) text() string { return strconv.FormatInt(history.WholeGPUs(l.value), 10) }

func (s *scope) owner(r *history.Run) string {
	if s.each == nil {
		return "all"
	}
	return s.each(r.Job.Owner)
}

// below returns the parts of holes in which r could have started within the limit.
func (l *limit) below(r *history.Run, holes []history.Span) []history.Span {
	if len(holes) == 0 {
		return nil
	}
	room := l.rooms[l.owner(r)]
	if room == nil || l.name(r.Job.Owner) != l.holder {
		return holes
	}
	return history.Intersect(holes, room.Fits(l.size(r), history.Span{From: holes[0].From, To: holes[len(holes)-1].To}))
}

func (m *model) withinLimits(r *history.Run, holes []history.Span) []history.Span {
	for _, l := range m.limits {
		holes = l.below(r, holes)
	}
	return holes
}

// findLimits keeps each cap that no owner ever passed, and at which jobs waited beside free GPUs.
func (m *model) findLimits() {
	holes := m.holes
	for _, s := range scopes {
		holders := history.GroupBy(m.runs, func(r *history.Run) string { return s.name(r.Job.Owner) })
		for _, holder := range slices.Sorted(maps.Keys(holders)) {
			if !longInHoles(holders[holder], holes) {
				continue
			}
			owners := history.GroupBy(holders[holder], s.owner)
			for _, by := range measures {
				l := &limit{scope: s, measure: by, holder: holder}
				if m.scenario.Configured("scheduler."+s.section+"["+holder+"]."+s.key) || !l.measureFrom(owners, holes) {
					continue
				}
				m.limits = append(m.limits, l)
				for _, r := range holders[holder] {
					holes[r.Index] = l.below(&r, holes[r.Index])
				}
			}
		}
	}
}

// longInHoles reports whether enough jobs sat in holes for any limit to show.
func longInHoles(runs []history.Run, holes [][]history.Span) bool {
	jobs := 0
	for i := 0; i < len(runs) && jobs < jobsAtLimit; i++ {
		if history.Total(holes[runs[i].Index]) > timeAtLimit {
			jobs++
		}
	}
	return jobs == jobsAtLimit
}

// measureFrom sets the limit to the most that any owner used. It reports whether enough owners waited at it.
func (l *limit) measureFrom(owners map[string][]history.Run, holes [][]history.Span) bool {
	uses := map[string]*history.Curve{}
	for owner, runs := range owners {
		uses[owner] = history.Use(runs, l.size)
		l.value = max(l.value, history.Ceiling(runs, uses[owner], l.size))
	}
	l.rooms = map[string]*history.Room{}
	sitting := 0
	for owner, runs := range owners {
		l.rooms[owner] = history.NewRoom(uses[owner], l.value, nil)
		if l.heldBack(runs, holes) {
			sitting++
		}
	}
	return sitting >= ownersAtLimit || sitting > 0 && l.each == nil
}

// heldBack reports whether the limit explains half of one owner's time in holes.
func (l *limit) heldBack(runs []history.Run, holes [][]history.Span) bool {
	var inHoles, atLimit sim.Time
	jobs := 0
	for i := range runs {
		own := holes[runs[i].Index]
		at := history.Total(own) - history.Total(l.below(&runs[i], own))
		inHoles, atLimit = inHoles+history.Total(own), atLimit+at
		if at > timeAtLimit {
			jobs++
		}
	}
	return jobs >= jobsAtLimit && 2*atLimit >= inHoles
}
