package views

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// ownedFacts starts a table of facts with the GPUs and their cost.
func ownedFacts(s *metrics.Summary) *document.Table {
	facts := &document.Table{}
	if s.GPUs != nil {
		facts.AddRow("GPUs", gpuWords(s))
	}
	if s.CostPerMonth != nil {
		facts.AddRow("Cost", money(s, *s.CostPerMonth)+" a month; "+money(s, *s.Cost)+" for this run")
	}
	return facts
}

// mainFacts is the table of a first page: GPUs, cost, teams, main cause and trust.
func mainFacts(s *metrics.Summary, teams metrics.Teams) *document.Table {
	facts := ownedFacts(s)
	if len(teams.List) > 0 {
		facts.AddRow(teamsTitle(teams), teamWords(teams))
	}
	if cause := rootCauseWords(s); cause != "" {
		facts.AddRow("Main cause", cause)
	}
	if s.WithoutHolds != nil {
		addWithoutHolds(facts, waitWithoutHolds(s), units.HumanSeconds(s.Wait.Mean))
	}
	facts.AddRow("Trust", trustWords(s))
	return facts
}

func addWithoutHolds(facts *document.Table, without, with string) {
	facts.AddRow("Without holds", "mean wait "+without+"; it is "+with+" with the holds that were inferred, which may be wrong")
}

func teamsTitle(teams metrics.Teams) string {
	if len(teams.List) == 1 {
		return "Target"
	}
	return "Teams"
}

func gpuWords(s *metrics.Summary) string {
	text := words.Count(*s.GPUs)
	if s.UtilizationOf == "quota" {
		text += " in the quota"
	} else if isAutoscaled(s) {
		text = words.Count(math.Round(*s.GPUs)) + " at the peak"
	}
	if s.Goodput != nil {
		text += "; " + words.Percent(*s.Goodput) + " of their time is goodput, work that is kept"
	}
	return text
}

func isAutoscaled(s *metrics.Summary) bool {
	for _, pool := range s.Models["pools"] {
		if _, scaled := pool["peak_machines"]; scaled {
			return true
		}
	}
	return false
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

// passWords counts the teams that pass.
func passWords(teams metrics.Teams) string {
	switch n, failed := len(teams.List), len(failing(teams)); {
	case n == 1:
		return resultWord(failed == 0)
	case n == 2 && failed == 0:
		return "both pass"
	case failed == 0:
		return fmt.Sprintf("all %d pass", n)
	default:
		return fmt.Sprintf("%d of %d pass", n-failed, n)
	}
}

func resultWord(pass bool) string {
	if pass {
		return "pass"
	}
	return "FAIL"
}

func teamWords(teams metrics.Teams) string {
	if len(teams.List) == 1 && !teams.List[0].Pass {
		return "FAIL; " + words.Listed(teams.List[0].Misses) + ", and the bar is " + teams.Bar
	}
	return passWords(teams) + "; the bar is " + teams.Bar
}

// rootCauses falls back on the causes for results that an earlier release saved.
func rootCauses(roots, causes map[string]float64) map[string]float64 {
	if roots == nil {
		return causes
	}
	return roots
}

func mainCause(s *metrics.Summary) string {
	return metrics.MainCause(rootCauses(s.WaitByRootCause, s.WaitByCause))
}

func mainCauseOf(g *metrics.Group) string {
	return metrics.MainCause(rootCauses(g.WaitByRootCause, g.WaitByCause))
}

// namesMainBlocker reports whether a finding names who is behind most of the waiting. A
// first page names only a service, or the job that blocks a stuck holder.
func namesMainBlocker(f metrics.Finding, s *metrics.Summary) bool {
	return f.Kind == "root_cause" && f.Behind != "" || float64(f.Jobs) > s.Jobs.Total/2 && strings.HasPrefix(f.Behind, "service ")
}

func rootCauseWords(s *metrics.Summary) string {
	roots := rootCauses(s.WaitByRootCause, s.WaitByCause)
	ranked, total := metrics.RankCauses(roots)
	if total == 0 {
		return ""
	}
	root := ranked[0]
	text := fmt.Sprintf("%s; %s of the waiting", root, words.Percent(roots[root.String()]/total))
	i := slices.IndexFunc(s.Findings, func(f metrics.Finding) bool { return namesMainBlocker(f, s) })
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

func addTeams(d *document.Document, s *metrics.Summary, teams metrics.Teams) {
	if len(teams.List) < 2 {
		return
	}
	measures := []measure{p95WaitMeasure, turnaroundMeasure, monthlyMeasure}
	if hasDependencies(s) {
		measures[0] = measureOf("queued.p95")
	}
	measures = slices.DeleteFunc(measures, func(m measure) bool { return m.cell(s) == "-" })
	t := &document.Table{
		Header: slices.Concat([]string{teams.Dimension, "result", "jobs", "share of use"}, words.Each(measures, measure.heading), []string{"main cause"}),
		Align:  "llrr" + strings.Repeat("r", len(measures)) + "l",
	}
	section := document.Section{Kind: document.Answer, Heading: "Each team", Table: t}
	if len(teams.List) > maxTeamRows {
		section.Heading = fmt.Sprintf("The first %d of %d teams", maxTeamRows, len(teams.List))
	}
	for _, team := range teams.List[:min(len(teams.List), maxTeamRows)] {
		g := s.Groups(teams.Dimension)[team.Name]
		cells := words.Each(measures, func(m measure) string { return m.of(teams.Dimension, team.Name).cell(s) })
		t.AddRow(slices.Concat([]string{team.Name, resultWord(team.Pass), words.Count(g.Jobs.Total), shareOfUse(g, s)}, cells, []string{mainCauseOf(g)})...)
		// A miss that the table shows needs no sentence.
		if misses := slices.DeleteFunc(team.Misses, func(miss string) bool { return strings.HasSuffix(miss, " is "+cells[0]) }); len(misses) > 0 {
			section.Bullets = append(section.Bullets, team.Name+": "+words.Listed(misses)+".")
		}
	}
	d.Add(section)
}

func shareOfUse(g *metrics.Group, s *metrics.Summary) string {
	if s.GPUSeconds == 0 {
		return "-"
	}
	return words.Percent(g.GPUSeconds / s.GPUSeconds)
}

func hasDependencies(s *metrics.Summary) bool { return s.WaitByCause[sim.CauseDependency.String()] > 0 }

// isLongTrace reports whether arrivals go on so long that the drain mostly tells when they end.
func isLongTrace(s *metrics.Summary) bool { return s.Arrivals >= units.Day.Seconds() }
