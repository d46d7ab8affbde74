package views

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// planNotes says how sure the answer is.
func planNotes(r *plan.Result) (notes []string) {
	_, ordered := r.Grid[r.Along].Ascending()
	switch effort := r.Search; {
	case r.Growth != nil:
		notes = append(notes, "Each month adds copies of today's jobs, so their sizes, owners and rushes stay as they are. What is bought is kept.")
	case effort.Method == plan.Descent:
		notes = append(notes, descentNote(effort))
	case effort.Method == plan.Exhaustive:
		notes = append(notes, fmt.Sprintf("Every one of the %s was tried.", words.Counted(float64(effort.Tried), "setting")))
	case r.Minimize != "":
		notes = append(notes, fmt.Sprintf("%s were tried, ever closer around the best; a narrow dip elsewhere in the range may be missed.", words.Counted(float64(effort.Tried), "setting")))
	case ordered && r.Best != nil:
		notes = neighbourNotes(r)
	}
	if r.WithoutHolds != nil {
		notes = append(notes, "Without the inferred holds, "+planHeadline(r.WithoutHolds)+".")
	}
	if r.Best == nil {
		return notes
	}
	if len(r.Weeks) > 0 {
		notes = append(notes, weekNote(r.Weeks))
	}
	if n := r.Best.Summary.Replications; n > 1 && len(r.Goals) > 0 {
		notes = append(notes, fmt.Sprintf("Each goal is held against the bad end of its 95%% interval over %d replications.", n))
	}
	return notes
}

func descentNote(effort plan.Effort) string {
	text := fmt.Sprintf("Of %s tried, %d were stopped early as hopeless. ", words.Counted(float64(effort.Tried), "setting"), effort.StoppedEarly)
	since := effort.Tried - effort.FoundAfter
	switch {
	case !effort.OutOfBudget:
		return text + "No change of one setting, and no trade between two, that was tried improves on this; a better one may lie further away."
	case since < effort.Tried/3:
		return text + fmt.Sprintf("The search was still improving after %d, so a larger --budget may well find better.", effort.FoundAfter)
	}
	return text + fmt.Sprintf("The last %d found nothing better, so a larger --budget would probably gain little.", since)
}

// neighbourNotes says how the values on either side of the best one fare.
func neighbourNotes(r *plan.Result) (notes []string) {
	line, further, end := r.Line(), "before", 0
	if r.Prefer == plan.Most {
		slices.Reverse(line)
		further, end = "after", r.Grid[r.Along].Len()-1
	}
	at := slices.Index(line, r.Best)
	index := func(i int) int { return line[i].At[r.Along] }
	missing := 0
	for i := at - 1; i >= 0 && !line[i].Met && max(index(i)-index(i+1), index(i+1)-index(i)) == 1; i-- {
		missing++
	}
	switch {
	case at == 0 && index(0) != end:
		notes = append(notes, "The values that were tried "+further+" it are impossible.")
	case at == 0:
		notes = append(notes, fmt.Sprintf("The range of %s ends there, so a value beyond it may do too.", r.Grid[r.Along].Path))
	case missing > 0:
		note := fmt.Sprintf("%s misses: %s.", line[at-1].Name, missWords(line[at-1]))
		if missing == at && at > 1 {
			note += " So does every value " + further + " it."
		} else if missing > 1 {
			note += fmt.Sprintf(" So do the %d values %s it; the rest were bisected.", missing-1, further)
		}
		notes = append(notes, note)
	}
	if i := slices.IndexFunc(line[at:], func(p *plan.Probe) bool { return !p.Met }); i >= 0 {
		notes = append(notes, fmt.Sprintf("Going further is not always safe: %s misses again.", line[at+i].Name))
	}
	return notes
}

func missWords(p *plan.Probe) string {
	var parts []string
	for _, c := range p.Goals {
		if !c.Met {
			parts = append(parts, fmt.Sprintf("%s is %s", c.Goal.Metric, checkValue(c)))
		}
	}
	if p.TooManyUnserved {
		parts = append(parts, words.Counted(float64(p.Unserved), "job")+" cannot start")
	}
	return words.Listed(parts)
}

func weekNote(weeks []plan.Week) string {
	met := len(slices.DeleteFunc(slices.Clone(weeks), func(w plan.Week) bool { return !w.Met }))
	if met == len(weeks) {
		return fmt.Sprintf("The goals on waits also hold in each of the %d weeks, taken alone.", met)
	}
	return fmt.Sprintf("The goals hold over the whole period, but in only %d of its %d weeks taken alone. To size for a bad week, plan for it with workload.from and workload.to.", met, len(weeks))
}

// PlanObstacles says what keeps a plan with no answer from its goals: at least one sentence.
func PlanObstacles(r *plan.Result) (sentences []string) {
	closest := r.Closest
	if closest.TooManyUnserved {
		text := fmt.Sprintf("Even with %s, %s cannot start (--tolerate %d would overlook that).", probeName(closest), words.Counted(float64(closest.Unserved), "job"), closest.Unserved)
		if i := slices.IndexFunc(closest.Summary.Findings, func(f metrics.Finding) bool { return f.Kind == "never_fits" }); i >= 0 {
			text += " " + closest.Summary.Findings[i].Message
		}
		sentences = append(sentences, text)
	}
	for _, b := range r.Binds {
		text := fmt.Sprintf("The closest is %s, where %s is %s.", probeName(closest), b.Goal.Metric, checkValue(b.Check))
		if cause, ok := causeNamed(b.Cause); ok {
			text += fmt.Sprintf(" What binds is %s (%s): %s of the waiting, %s a job.", cause, causeMeanings[cause], words.Percent(b.Share), units.HumanSeconds(b.Seconds))
		}
		if b.Goal.Metric.Name == "drain" && b.Value != nil && closest.Summary.Wait.Max < *b.Value-b.Goal.Bound {
			text += fmt.Sprintf(" But no job waits more than %s: the jobs' own arrivals and lengths set the drain.", units.HumanSeconds(closest.Summary.Wait.Max))
		}
		switch {
		case b.MetBy != "":
			text += fmt.Sprintf(" %s meets this goal, but misses another.", b.MetBy)
		case b.Improving:
			text += " It still improves at the end of the range, so a wider one may reach it."
		}
		sentences = append(sentences, text)
	}
	return sentences
}
