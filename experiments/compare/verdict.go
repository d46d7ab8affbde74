package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Direction returns the sign of a change that is neither noise nor negligible, or 0.
func (r *Run) Direction(baseline *Run, m metrics.Metric) int {
	c := r.Change[m.String()]
	from, _ := Value(baseline.Summary, m)
	if c.Noise || math.Abs(c.Difference) <= negligible*from {
		return 0
	}
	return cmp.Compare(c.Difference, 0)
}

// negligible is the share of a figure below which a change is not put into words.
const negligible = 0.01

var meanWait, starved = metrics.Metric{Name: "wait.mean"}, metrics.Metric{Name: "starved"}

// NewCause returns the main cause of waiting if it is clearly not the baseline's, or "".
func (r *Run) NewCause(baseline *Run) string {
	waits := r.Summary.WaitByCause
	from, to := metrics.MainCause(baseline.Summary.WaitByCause), metrics.MainCause(waits)
	// A cause that only edges ahead is no news.
	if baseline.Summary.Wait.Mean == 0 || waits[to] <= 1.5*waits[from] {
		return ""
	}
	return to
}

// A verdict sorts the variants of a comparison by what they do, each list by mean wait.
type verdict struct {
	baseline Run
	variants []Run
	// Each variant is in one of these five.
	serveMore, serveFewer, cut, raise, alike []Run
	// endStarving has those under which no job starves, if some do in the baseline.
	endStarving []Run
}

func judge(runs []Run) *verdict {
	v := &verdict{baseline: runs[0], variants: slices.SortedStableFunc(slices.Values(runs[1:]), func(a, b Run) int { return cmp.Compare(a.Summary.Wait.Mean, b.Summary.Wait.Mean) })}
	for _, r := range v.variants {
		switch lost, wait := v.lost(r), r.Direction(&v.baseline, meanWait); {
		case lost < 0:
			v.serveMore = append(v.serveMore, r)
		case lost > 0:
			v.serveFewer = append(v.serveFewer, r)
		case wait < 0:
			v.cut = append(v.cut, r)
		case wait > 0:
			v.raise = append(v.raise, r)
		default:
			v.alike = append(v.alike, r)
		}
		if v.lost(r) <= 0 && r.Summary.Starved == 0 && r.Direction(&v.baseline, starved) < 0 {
			v.endStarving = append(v.endStarving, r)
		}
	}
	return v
}

// lost is how many more jobs never run under a variant than in the baseline.
func (v *verdict) lost(r Run) float64 {
	return r.Summary.Unserved() - v.baseline.Summary.Unserved()
}

// headline tells the gravest thing that the variants change: that jobs never run,
// then that they starve, then how long they wait. Of several that do so it names none,
// since the shortest wait need not be the best choice.
func (v *verdict) headline() string {
	base := v.baseline.Summary
	wait := units.HumanSeconds(base.Wait.Mean)
	switch {
	case len(v.serveMore) > 0:
		return fmt.Sprintf("the baseline leaves %s unserved; %s more of them", words.Counted(base.Unserved(), "job"), v.subject(v.serveMore, "serve"))
	case len(v.endStarving) > 0:
		return fmt.Sprintf("the baseline starves %s; %s that", words.Counted(base.Starved, "job"), v.subject(v.endStarving, "end"))
	case len(v.variants) == 1 && len(v.alike) == 0:
		return v.headlineOfOne(v.variants[0])
	case len(v.cut) > 0 && len(v.raise) > 0:
		return fmt.Sprintf("%s the mean wait of %s; %s it", v.subject(v.cut, "cut"), wait, v.subject(v.raise, "raise"))
	case len(v.cut) > 0:
		return fmt.Sprintf("%s the mean wait of %s", v.subject(v.cut, "cut"), wait)
	}
	text := "no variant clearly cuts the mean wait of " + wait
	switch {
	case len(v.serveFewer) > 0:
		text += " and still serves as many jobs"
	case slices.ContainsFunc(v.variants, func(r Run) bool { return r.NewCause(&v.baseline) != "" }):
		text += ", but its main cause changes"
	}
	return text
}

func (v *verdict) headlineOfOne(r Run) string {
	if lost := v.lost(r); lost > 0 {
		return fmt.Sprintf("%s leaves %s unserved", r.Name, words.Counted(lost, "more job"))
	}
	verb, base := "raises", v.baseline.Summary
	if len(v.cut) > 0 {
		verb = "cuts"
	}
	text := fmt.Sprintf("%s %s the mean wait from %s to %s", r.Name, verb, units.HumanSeconds(base.Wait.Mean), units.HumanSeconds(r.Summary.Wait.Mean))
	if len(v.cut) > 0 && r.Direction(&v.baseline, starved) > 0 {
		text += ", but starves " + words.Counted(r.Summary.Starved-base.Starved, "more job")
	}
	return text
}

// subject names or counts some variants, and has the verb agree.
func (v *verdict) subject(some []Run, verb string) string {
	switch n := len(some); {
	case n == 1:
		return some[0].Name + " " + verb + "s"
	case n == len(v.variants):
		return "every variant " + verb + "s"
	}
	return fmt.Sprintf("%d of %d variants %s", len(some), len(v.variants), verb)
}

// lists names the variants of each kind. A single one needs no list.
func (v *verdict) lists() (lines []string) {
	const named = 8
	wait := func(r Run) string { return r.Name + " (" + units.HumanSeconds(r.Summary.Wait.Mean) + ")" }
	jobs := func(r Run) string { return r.Name + " (" + words.Counted(math.Abs(v.lost(r)), "job") + ")" }
	name := func(r Run) string { return r.Name }
	add := func(label string, runs []Run, describe func(Run) string) {
		if len(runs) > 0 && len(v.variants) > 1 {
			lines = append(lines, label+": "+words.FirstListed(words.Each(runs, describe), named)+".")
		}
	}
	add("Serves more jobs", v.serveMore, jobs)
	add("No job starves", v.endStarving, name)
	add("Shorter mean wait", v.cut, wait)
	add("No clear change", v.alike, name)
	add("Longer mean wait", v.raise, wait)
	add("Serves fewer jobs", v.serveFewer, jobs)
	return lines
}
