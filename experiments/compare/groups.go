package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// DistinctDimensions leaves out a grouping that splits the jobs as an earlier one does.
func DistinctDimensions(s *metrics.Summary) (dimensions []string) {
	seen := map[string]bool{}
	for _, dimension := range Dimensions() {
		var marks []string
		for _, g := range s.Groups(dimension) {
			marks = append(marks, fmt.Sprint(g.Jobs.Total, g.Wait.Mean, g.GPUSeconds))
		}
		slices.Sort(marks)
		if split := strings.Join(marks, ";"); len(marks) > 1 && !seen[split] {
			seen[split] = true
			dimensions = append(dimensions, dimension)
		}
	}
	return dimensions
}

// A Move is what a variant does to one group: how many more of its jobs go unserved,
// and how much longer its mean turnaround is, or 0 if that change is not clear.
type Move struct {
	Dimension  string  `json:"dimension"`
	Group      string  `json:"group"`
	Unserved   float64 `json:"unserved"`
	Turnaround float64 `json:"turnaround_s"`
}

// findMoves fills Wins and Pays. A group whose jobs are turned away pays, however short its waits then are.
func (r *Run) findMoves(baseline *Run) {
	unserved := func(s *metrics.Summary, g *metrics.Group) float64 { return g.Jobs.Rejected + s.Stranded(g.Jobs) }
	for _, dimension := range DistinctDimensions(baseline.Summary) {
		before, after := baseline.Summary.Groups(dimension), r.Summary.Groups(dimension)
		moves := words.Each(metrics.Labels(before), func(label string) Move {
			move := Move{Dimension: dimension, Group: label}
			if after[label] != nil {
				move.Unserved = unserved(r.Summary, after[label]) - unserved(baseline.Summary, before[label])
			}
			if own := (metrics.Metric{Name: turnaround.Name, Dimension: dimension, Group: label}); r.Direction(baseline, own) != 0 {
				move.Turnaround = r.Change[own.String()].Difference
			}
			return move
		})
		slices.SortStableFunc(moves, func(a, b Move) int {
			return cmp.Or(cmp.Compare(math.Abs(b.Unserved), math.Abs(a.Unserved)), cmp.Compare(math.Abs(b.Turnaround), math.Abs(a.Turnaround)))
		})
		for _, move := range moves {
			switch by := cmp.Or(move.Unserved, move.Turnaround); {
			case by < 0:
				r.Wins = append(r.Wins, move)
			case by > 0:
				r.Pays = append(r.Pays, move)
			}
		}
	}
}

// Jobs names the group's jobs.
func (m Move) Jobs() string {
	switch {
	case m.Dimension == "size" && m.Group == "0":
		return "jobs without GPUs"
	case m.Dimension == "size":
		return m.Group + "-GPU jobs"
	}
	return "jobs of " + m.Dimension + " " + m.Group
}
