package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The effects that a variant can have.
const (
	Better = "better"
	Worse  = "worse"
	Mixed  = "mixed"
	Same   = "same"
)

// The sizes of a change, as shares of its figure.
const (
	negligible = 0.01 // a smaller one is ignored
	slight     = 0.05 // a smaller one is called small
	large      = 0.1  // a larger one counts for a single group, and is told even if noise hides it
)

var (
	meanWait, turnaround = metrics.Metric{Name: "wait.mean"}, metrics.Metric{Name: "turnaround.mean"}
	gpus, cost, monthly  = metrics.Metric{Name: "gpus"}, metrics.Metric{Name: "cost"}, metrics.Metric{Name: "cost_per_month"}
)

// scale returns what a change is measured against. For turnaround that is the wait, since
// long jobs would make the end of all queueing look negligible.
func (r *Run) scale(baseline *Run, m metrics.Metric) float64 {
	from, _ := Value(baseline.Summary, m)
	if m.Name != turnaround.Name {
		return from
	}
	m.Name = meanWait.Name
	before, _ := Value(baseline.Summary, m)
	after, _ := Value(r.Summary, m)
	return max(before, after, negligible*from)
}

// Direction returns the sign of a change that is neither noise nor negligible, or 0.
func (r *Run) Direction(baseline *Run, m metrics.Metric) int {
	c := r.Change[m.String()]
	if c.Noise || math.Abs(c.Difference) <= negligible*r.scale(baseline, m) {
		return 0
	}
	return cmp.Compare(c.Difference, 0)
}

// NewCause returns the main root cause of waiting if it is clearly not the baseline's, or "".
func (r *Run) NewCause(baseline *Run) string {
	waits := r.Summary.WaitByRootCause
	from, to := metrics.MainCause(baseline.Summary.WaitByRootCause), metrics.MainCause(waits)
	// A cause that is only slightly ahead is not worth telling.
	if baseline.Summary.Wait.Mean == 0 || waits[to] <= 1.5*waits[from] {
		return ""
	}
	return to
}

// A balance collects what speaks for and against a variant, the gravest first.
type balance struct {
	baseline, run *Run
	gains, losses []string
}

func (b *balance) add(sign int, text string) {
	if sign < 0 {
		b.gains = append(b.gains, text)
	} else if sign > 0 {
		b.losses = append(b.losses, text)
	}
}

// weigh counts a figure of which less is better.
func (b *balance) weigh(m metrics.Metric) { b.add(b.run.Direction(b.baseline, m), b.move(m)) }

// move says how a figure changes: "the mean wait falls from 5 min to 2 s".
func (b *balance) move(m metrics.Metric) string {
	from, _ := Value(b.baseline.Summary, m)
	to, _ := Value(b.run.Summary, m)
	verb := "rises"
	if to < from {
		verb = "falls"
	}
	if by := math.Abs(to-from) / from; by >= negligible && math.Abs(to-from) < slight*b.run.scale(b.baseline, m) {
		verb += fmt.Sprintf(" by only %.0f%%,", 100*by)
	}
	text := fmt.Sprintf("the %s %s from %s to %s", m.Title(), verb, m.Human(from), m.Human(to))
	if m == monthly {
		text = strings.TrimSpace(text + " " + b.run.Summary.Currency)
	}
	return text
}

// count weighs a change in a number of jobs.
func (b *balance) count(change float64, what string) {
	more := "more job"
	if change < 0 {
		more = "fewer job"
	}
	if words.Count(math.Abs(change)) == "1" {
		verb, rest, _ := strings.Cut(what, " ")
		what = strings.TrimSpace(verb + "s " + rest)
	}
	b.add(cmp.Compare(change, 0), words.Counted(math.Abs(change), more)+" "+what)
}

// clearChange returns a figure's change, or 0 if that is noise or negligible.
func (b *balance) clearChange(name string) float64 {
	if b.run.Direction(b.baseline, metrics.Metric{Name: name}) == 0 {
		return 0
	}
	return b.run.Change[name].Difference
}

// timeToQuote returns the turnaround, or the more familiar mean wait if both move alike.
func (b *balance) timeToQuote() metrics.Metric {
	ended, waited := b.run.Change[turnaround.Name].Difference, b.run.Change[meanWait.Name].Difference
	if math.Abs(ended-waited) <= large*math.Abs(ended) {
		return meanWait
	}
	return turnaround
}

// weighJobs goes by when jobs end. A shorter wait is no gain if they then run slower.
func (b *balance) weighJobs() {
	b.count(b.clearChange("failed"), "fail")
	later := b.run.Direction(b.baseline, turnaround)
	b.add(later, b.move(b.timeToQuote()))
	if starved := b.clearChange("starved"); starved > 0 || later <= 0 {
		b.count(starved, "starve")
	}
	for _, m := range slices.Concat(b.run.Pays, b.run.Wins) {
		usual, _ := Value(b.baseline.Summary, metrics.Metric{Name: turnaround.Name, Dimension: m.Dimension, Group: m.Group})
		if sign := cmp.Compare(m.Turnaround, 0); sign != later && math.Abs(m.Turnaround) > large*usual {
			ends := map[int]string{-1: "sooner", 1: "later"}[sign]
			b.add(sign, fmt.Sprintf("%s end %s %s", m.Jobs(), units.HumanSeconds(math.Abs(m.Turnaround)), ends))
		}
	}
}

// judge sets the effect of a variant and its reason.
func (r *Run) judge(baseline *Run) {
	b := &balance{baseline: baseline, run: r}
	// Waits cannot be compared between runs that do not serve as many jobs.
	unserved := round(r.Summary.Unserved() - baseline.Summary.Unserved())
	b.count(unserved, "remain unserved")
	if unserved == 0 {
		b.weighJobs()
	}
	b.weigh(metrics.Metric{Name: "delay.mean"})
	// Twice the nodes for half the time cost more a month, but the work costs the same.
	if r.Direction(baseline, cost) == r.Direction(baseline, monthly) {
		b.weigh(monthly)
	}
	// Nothing makes up for jobs that no longer run.
	if unserved > 0 {
		b.gains = nil
	}
	r.Effect, r.Reason = b.conclude()
	from, had := Value(baseline.Summary, gpus)
	to, has := Value(r.Summary, gpus)
	if had && has && r.Direction(baseline, gpus) != 0 && math.Round(to) != math.Round(from) {
		r.Reason += fmt.Sprintf(", with %s in place of %s", words.Counted(math.Round(to), "GPU"), words.Count(math.Round(from)))
	}
}

func (b *balance) conclude() (effect, reason string) {
	r := b.run
	change := r.Change[turnaround.Name]
	r.Uncertain = change.Noise && math.Abs(change.Difference) > large*r.scale(b.baseline, turnaround) && r.Summary.Unserved() == b.baseline.Summary.Unserved()
	switch {
	case len(b.gains) > 0 && len(b.losses) > 0:
		return Mixed, b.gains[0] + ", but " + b.losses[0]
	case r.Uncertain:
		return Mixed, b.move(b.timeToQuote()) + ", a large but uncertain change; more replications would tell"
	case len(b.gains) > 0:
		return Better, b.gains[0]
	case len(b.losses) > 0 && r.Direction(b.baseline, meanWait) < 0 && r.Direction(b.baseline, turnaround) > 0:
		return Worse, b.losses[0] + ", though jobs start sooner"
	case len(b.losses) > 0:
		return Worse, b.losses[0]
	}
	reason = "the mean wait stays near " + units.HumanSeconds(b.baseline.Summary.Wait.Mean)
	if r.Direction(b.baseline, meanWait) != 0 {
		reason = "the mean turnaround stays near " + units.HumanSeconds(b.baseline.Summary.Turnaround.Mean)
	}
	if cause := r.NewCause(b.baseline); cause != "" {
		reason += ", now mostly for " + cause
	}
	return Same, reason
}
