package views

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// addFirstPage opens a document for whoever decides: the answer in a sentence, the GPUs, the
// cost, each team's pass or fail under the goals, and how far to trust it all.
func addFirstPage(d *document.Document, title string, s *metrics.Summary, goals []metrics.Goal) {
	teams, facts := metrics.JudgeTeams(s, goals), &document.Table{}
	if s.GPUs != nil {
		facts.AddRow("GPUs", gpuWords(s))
	}
	if s.CostPerMonth != nil {
		facts.AddRow("Cost", money(s, *s.CostPerMonth)+" a month; "+money(s, *s.Cost)+" for this run")
	}
	if len(teams.List) > 1 {
		facts.AddRow("Teams", teamWords(teams))
	} else if len(teams.List) == 1 {
		facts.AddRow("Target", teamWords(teams))
	}
	if cause := rootCauseWords(s); cause != "" {
		facts.AddRow("Main cause", cause)
	}
	if s.WithoutHolds != nil {
		facts.AddRow("Without holds", fmt.Sprintf("mean wait %s; it is %s with the holds that were inferred, which may be wrong",
			waitWithoutHolds(s), units.HumanSeconds(s.Wait.Mean)))
	}
	facts.AddRow("Trust", trustWords(s))
	d.Add(document.Section{Kind: document.Answer, Heading: title, Table: facts})
	if len(teams.List) > 1 {
		d.Add(teamSection(s, teams))
	}
}

func gpuWords(s *metrics.Summary) string {
	text := words.Count(*s.GPUs)
	if s.UtilizationOf == "quota" {
		text += " in the quota"
	}
	if s.Goodput != nil {
		text += "; " + words.Percent(*s.Goodput) + " of their time is goodput, work that is kept"
	}
	return text
}

func money(s *metrics.Summary, amount float64) string {
	return strings.TrimSpace(costMeasure.human(amount) + " " + s.Currency)
}

func failing(teams metrics.Teams) (names []string) {
	for _, team := range teams.List {
		if !team.Pass {
			names = append(names, team.Name)
		}
	}
	return names
}

func teamWords(teams metrics.Teams) string {
	n, failed := len(teams.List), len(failing(teams))
	text := fmt.Sprintf("%d of %d pass", n-failed, n)
	switch {
	case n == 1 && failed == 1:
		return "FAIL; " + words.Listed(teams.List[0].Misses) + ", and the bar is " + teams.Bar
	case n == 1:
		text = "pass"
	case failed == 0:
		text = fmt.Sprintf("all %d pass", n)
	}
	return text + "; the bar is " + teams.Bar
}

// rootCauses falls back on the causes for results that an earlier release saved.
func rootCauses(roots, causes map[string]float64) map[string]float64 {
	if roots == nil {
		return causes
	}
	return roots
}

func rootCauseWords(s *metrics.Summary) string {
	roots := rootCauses(s.WaitByRootCause, s.WaitByCause)
	ranked, total := metrics.RankCauses(roots)
	if total == 0 {
		return ""
	}
	root := ranked[0]
	text := fmt.Sprintf("%s; %s of the waiting", root, words.Percent(roots[root.String()]/total))
	i := slices.IndexFunc(s.Findings, func(f metrics.Finding) bool { return f.Kind == "root_cause" && f.Behind != "" })
	if i >= 0 {
		text += ", behind " + s.Findings[i].Behind
	} else {
		text += ": " + causeMeanings[root]
	}
	if seen := metrics.MainCause(s.WaitByCause); seen != root.String() {
		text += "; it shows as " + seen
	}
	return text
}

func trustWords(s *metrics.Summary) string {
	text := "unchecked; gpuqsim replay holds the model against a real history"
	if s.Trust != nil {
		text = s.Trust.Level + "; " + strings.TrimSuffix(strings.Join(s.Trust.Reasons, " "), ".")
	}
	if s.Replications > 1 {
		text += fmt.Sprintf(". Figures are means of %d runs", s.Replications)
	}
	return text
}

// waitWithoutHolds gives the mean wait of a run that has inferred holds as if it had none.
func waitWithoutHolds(s *metrics.Summary) string {
	if s.WithoutHolds == nil {
		return "-"
	}
	return units.HumanSeconds(s.WithoutHolds.Wait.Mean)
}

// maxTeamRows bounds the teams of a first page. Those that fail come first.
const maxTeamRows = 20

func teamSection(s *metrics.Summary, teams metrics.Teams) document.Section {
	measures := []measure{p95WaitMeasure, turnaroundMeasure, gpusMeasure, monthlyMeasure}
	if hasDependencies(s) {
		measures[0] = measureOf("queued.p95")
	}
	measures = slices.DeleteFunc(measures, func(m measure) bool { return m.cell(s) == "-" })
	t := &document.Table{
		Header: slices.Concat([]string{teams.Dimension, "result", "jobs"}, words.Each(measures, measure.partHeading), []string{"main cause"}),
		Align:  "llr" + strings.Repeat("r", len(measures)) + "l",
	}
	section := document.Section{Kind: document.Answer, Heading: "Each team", Table: t}
	if len(teams.List) > maxTeamRows {
		section.Heading = fmt.Sprintf("The first %d of %d teams", maxTeamRows, len(teams.List))
	}
	for _, team := range teams.List[:min(len(teams.List), maxTeamRows)] {
		g, result := s.Groups(teams.Dimension)[team.Name], "pass"
		if !team.Pass {
			result = "FAIL"
		}
		cells := words.Each(measures, func(m measure) string { return m.of(teams.Dimension, team.Name).cell(s) })
		t.AddRow(slices.Concat([]string{team.Name, result, words.Count(g.Jobs.Total)}, cells, []string{metrics.MainCause(rootCauses(g.WaitByRootCause, g.WaitByCause))})...)
		// A miss that the table shows needs no sentence.
		if misses := slices.DeleteFunc(team.Misses, func(miss string) bool { return strings.HasSuffix(miss, " is "+cells[0]) }); len(misses) > 0 {
			section.Bullets = append(section.Bullets, team.Name+": "+words.Listed(misses)+".")
		}
	}
	return section
}

func hasDependencies(s *metrics.Summary) bool { return s.WaitByCause[sim.CauseDependency.String()] > 0 }

// isLongTrace reports whether the drain says little but when the arrivals end.
func isLongTrace(s *metrics.Summary) bool { return s.Arrivals >= units.Day.Seconds() }
