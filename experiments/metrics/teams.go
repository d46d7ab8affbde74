package metrics

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Teams says for each team whether it is served well enough.
type Teams struct {
	// Dimension is the grouping that stands for teams: queue, account or user.
	Dimension string `json:"dimension"`
	// Bar says in words what a team must meet, besides that all its jobs can run.
	Bar string `json:"bar"`
	// Default is set if no goal is about the teams, so that starvation.after gives the bar.
	Default bool `json:"default"`
	// List has those that fail first.
	List []Team `json:"teams"`
}

// A Team is one queue, account or user.
type Team struct {
	Name string `json:"name"`
	Pass bool   `json:"pass"`
	// Misses says what it fails in.
	Misses []string `json:"misses,omitempty"`
}

// JudgeTeams holds each team to the goals that name it, and a team that has none to the goals
// on the waits or turnarounds of all jobs. With no such goal either, 95% of its jobs must queue
// no longer than starvation.after.
func JudgeTeams(s *Summary, goals []Goal) Teams {
	teams := Teams{Dimension: teamDimension(s, goals)}
	own := slices.DeleteFunc(slices.Clone(goals), func(g Goal) bool { return g.Metric.Dimension != teams.Dimension })
	common := slices.DeleteFunc(slices.Clone(goals), func(g Goal) bool {
		row := g.Metric.row() // a name with a dot is a statistic, such as wait.p95
		return g.Metric.Dimension != "" || row.of == nil || !strings.Contains(row.name, ".")
	})
	teams.Default = len(own)+len(common) == 0
	if teams.Default {
		if s.Queued == nil {
			return teams // a result that was saved without it
		}
		common = []Goal{{Metric: Metric{Name: "queued.p95"}, Operator: "<=", Bound: s.StarvedAfter, boundText: units.FromSeconds(s.StarvedAfter).String()}}
	}
	var bars []string
	groups := s.Groups(teams.Dimension)
	for _, name := range Labels(groups) {
		held := slices.DeleteFunc(slices.Clone(own), func(g Goal) bool { return g.Metric.Group != name && g.Metric.Group != everyGroup })
		if len(held) == 0 {
			held = common
		}
		team := Team{Name: name}
		if n := groups[name].Jobs.Rejected + s.Stranded(groups[name].Jobs); n > 0 {
			team.Misses = []string{words.Counted(n, "job") + " cannot run"}
		}
		for _, g := range held {
			v, err := Metric{g.Metric.Name, teams.Dimension, name}.Value(s)
			if err == nil && !g.Holds(v) {
				team.Misses = append(team.Misses, g.Metric.Title()+" is "+g.Metric.Human(v))
			}
			g.Metric = Metric{Name: g.Metric.Name}
			bars = append(bars, g.String())
		}
		team.Pass = len(team.Misses) == 0
		teams.List = append(teams.List, team)
	}
	teams.Bar = "its own goals"
	bars = words.Distinct(bars)
	if len(bars) <= 2 {
		teams.Bar = words.Listed(bars)
	}
	slices.SortStableFunc(teams.List, func(a, b Team) int { return min(1, len(b.Misses)) - min(1, len(a.Misses)) })
	return teams
}

func teamDimension(s *Summary, goals []Goal) string {
	for _, g := range goals {
		if d := g.Metric.Dimension; d == "queue" || d == "account" || d == "user" {
			return d
		}
	}
	if len(s.ByQueue) < 2 && len(s.ByAccount) > 1 {
		return "account"
	}
	return "queue"
}
