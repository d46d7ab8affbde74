package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Plan returns the answer to "what is the least that meets the goals?".
func Plan(r *plan.Result) *Document {
	d := &Document{}
	chosen := cmp.Or(r.Best, r.Closest)
	goals := mapped(chosen.Goals, func(c compare.Check) string { return c.Goal.String() })
	if r.Best != nil {
		d.add(section{
			heading:    fmt.Sprintf("%s: %s is the %s that meets %s", chosen.Summary.Name, chosen.Name, r.Prefer, listed(goals)),
			paragraphs: planNotes(r),
		})
	} else {
		d.add(section{heading: fmt.Sprintf("%s: none of the %d settings tried meets %s", chosen.Summary.Name, len(r.Runs), listed(goals)), bullets: PlanObstacles(r)})
	}
	d.add(section{heading: "With " + chosen.Name, table: overview(chosen.Summary)})
	if len(r.Choices) > 1 {
		d.add(probeSection("Other ways to meet the goals", r.Choices[1:], maxGroupRows, nil))
	}
	heading := "Settings tried"
	if len(r.Grid) > 1 {
		heading += " along " + r.Grid[r.Along].Path
	}
	d.add(probeSection(heading, r.Line(), maxRunRows, r.Best))
	d.addFindings("Findings", chosen.Summary)
	if len(chosen.Expect) > 0 {
		d.add(expectationsOf(chosen.Run))
	}
	return d
}

func expectationsOf(r compare.Run) section {
	t := &table{header: []string{"expectation", "value", "verdict"}, align: "lrl"}
	for _, c := range r.Expect {
		t.addRow(c.Goal.String(), c.Human(), verdictWord(c.Met))
	}
	return section{heading: "Expectations (with " + r.Name + ")", table: t}
}

func planNotes(r *plan.Result) (notes []string) {
	if _, ordered := r.Grid[r.Along].Ascending(); ordered {
		notes = neighbourNotes(r)
	}
	if n := r.Best.Summary.Replications; n > 1 {
		notes = append(notes, fmt.Sprintf("Each goal is held against the bad end of its 95%% interval over %d replications.", n))
	}
	return notes
}

// neighbourNotes says how the values on either side of the best one fare.
func neighbourNotes(r *plan.Result) (notes []string) {
	line := r.Line()
	if r.Prefer == plan.Most {
		slices.Reverse(line)
	}
	at := slices.Index(line, r.Best)
	index := func(i int) int { return line[i].At[r.Along] }
	missing := 0
	for i := at - 1; i >= 0 && !line[i].Met && max(index(i)-index(i+1), index(i+1)-index(i)) == 1; i-- {
		missing++
	}
	switch {
	case at == 0:
		notes = append(notes, fmt.Sprintf("The range of %s ends there, so a value beyond it may do too.", r.Grid[r.Along].Path))
	case missing > 0:
		note := fmt.Sprintf("%s misses: %s.", line[at-1].Name, missWords(line[at-1]))
		if missing == at && at > 1 {
			note += " So does every value before it."
		} else if missing > 1 {
			note += fmt.Sprintf(" So do the %d values before it; the rest were bisected.", missing-1)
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
		parts = append(parts, counted(float64(p.Unserved), "job")+" cannot start")
	}
	return listed(parts)
}

// checkValue gives more digits where a miss would round to the bound itself.
func checkValue(c compare.Check) string {
	metric := c.Goal.Metric
	if c.Met || c.Value == nil || c.Human() != metric.Human(c.Goal.Bound) {
		return c.Human()
	}
	if metric.IsTime() {
		return units.HumanNumber(*c.Value) + " s"
	}
	return exact(*c.Value)
}

// PlanObstacles says what keeps a plan with no answer from its goals: at least one sentence.
func PlanObstacles(r *plan.Result) (sentences []string) {
	closest := r.Closest
	if closest.TooManyUnserved {
		text := fmt.Sprintf("Even with %s, %s cannot start (--tolerate %d would overlook that).", closest.Name, counted(float64(closest.Unserved), "job"), closest.Unserved)
		for _, f := range closest.Summary.Findings {
			if f.Kind == "never_fits" {
				text += " " + f.Message
				break
			}
		}
		sentences = append(sentences, text)
	}
	for _, b := range r.Binds {
		text := fmt.Sprintf("The closest is %s, where %s is %s.", closest.Name, b.Goal.Metric, checkValue(b.Check))
		if cause, ok := causeNamed(b.Cause); ok {
			text += fmt.Sprintf(" What binds is %s (%s): %s of the waiting, %s a job.", cause, causeMeanings[cause], percent(b.Share), units.HumanSeconds(b.Seconds))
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

func probeSection(heading string, probes []*plan.Probe, most int, best *plan.Probe) section {
	if len(probes) > most {
		heading += fmt.Sprintf(": the first %d of %d", most, len(probes))
		probes = probes[:most]
	}
	runs := probeRuns(probes)
	t := &table{}
	for _, setting := range probes[0].Set {
		t.header = append(t.header, setting.Path)
	}
	for _, c := range probes[0].Goals {
		t.header = append(t.header, c.Goal.Metric.String())
	}
	further := slices.DeleteFunc([]measure{utilizationMeasure, costMeasure}, func(m measure) bool {
		return !m.occursIn(runs) || slices.Contains(t.header, m.Name)
	})
	t.align = strings.Repeat("r", len(t.header)+len(further)) + "l"
	t.header = slices.Concat(t.header, mapped(further, measure.heading), []string{"verdict"})
	for _, p := range probes {
		var row []string
		for _, setting := range p.Set {
			row = append(row, setting.Value)
		}
		for _, c := range p.Goals {
			row = append(row, checkValue(c))
		}
		t.addRow(slices.Concat(row, mapped(further, func(m measure) string { return m.cell(p.Summary) }), []string{probeVerdict(p, best)})...)
	}
	return section{heading: heading, table: t}
}

func probeVerdict(p, best *plan.Probe) string {
	switch {
	case p == best:
		return "met: best"
	case p.Met:
		return "met"
	case p.TooManyUnserved:
		return "missed: " + counted(float64(p.Unserved), "job") + " cannot start"
	}
	return "missed"
}

func probeRuns(probes []*plan.Probe) []compare.Run {
	return mapped(probes, func(p *plan.Probe) compare.Run { return p.Run })
}
