package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

func groupName(dimension, label string) string {
	switch {
	case dimension == "size" && label == "0":
		return "jobs without GPUs"
	case dimension == "size":
		return label + "-GPU jobs"
	}
	return dimension + " " + label
}

// distinctDimensions leaves out a grouping that splits the jobs as an earlier one does.
func distinctDimensions(s *metrics.Summary) (dimensions []string) {
	seen := map[string]bool{}
	for _, dimension := range compare.Dimensions() {
		var marks []string
		for _, g := range s.Groups(dimension) {
			marks = append(marks, fmt.Sprint(g.Jobs.Total, g.Wait.Mean, g.GPUSeconds))
		}
		slices.Sort(marks)
		if split := strings.Join(marks, ";"); len(marks) > 1 && !seen[split] {
			seen[split], dimensions = true, append(dimensions, dimension)
		}
	}
	return dimensions
}

// A groupMove is what a variant does to one group: how many more of its jobs go
// unserved, and how much longer its mean wait clearly is.
type groupMove struct {
	name       string
	lost, wait float64
}

// sign is positive if the group pays. One whose jobs are turned away does, however short its waits then are.
func (m groupMove) sign() int { return cmp.Compare(cmp.Or(m.lost, m.wait), 0) }

func (m groupMove) String() string {
	switch {
	case m.lost > 0:
		return fmt.Sprintf("%s (%s unserved)", m.name, counted(m.lost, "more job"))
	case m.lost < 0:
		return fmt.Sprintf("%s (%s served)", m.name, counted(-m.lost, "more job"))
	}
	return fmt.Sprintf("%s (%s)", m.name, secondsOff(m.wait))
}

// groupMoves lists the groups of one grouping, those that moved most first.
func groupMoves(baseline, r compare.Run, dimension string) []groupMove {
	moves := mapped(metrics.Labels(baseline.Summary.Groups(dimension)), func(label string) groupMove {
		move := groupMove{name: groupName(dimension, label)}
		if r.Summary.Groups(dimension)[label] != nil {
			move.lost = unservedIn(r.Summary, dimension, label) - unservedIn(baseline.Summary, dimension, label)
		}
		if m := meanWaitMeasure.of(dimension, label); direction(baseline, r, m) != 0 {
			move.wait = r.Change[m.String()].Difference
		}
		return move
	})
	slices.SortStableFunc(moves, func(a, b groupMove) int {
		return cmp.Or(cmp.Compare(math.Abs(b.lost), math.Abs(a.lost)), cmp.Compare(math.Abs(b.wait), math.Abs(a.wait)))
	})
	return moves
}

// groupsMoved names, for each grouping, the groups that went furthest one way.
func groupsMoved(baseline, r compare.Run, sign int) string {
	dimensions, named := distinctDimensions(baseline.Summary), 2
	if len(dimensions) > 2 {
		named = 1
	}
	var parts []string
	for _, dimension := range dimensions {
		moves := slices.DeleteFunc(groupMoves(baseline, r, dimension), func(m groupMove) bool { return m.sign() != sign })
		if len(moves) > 0 {
			parts = append(parts, firstListed(mapped(moves, groupMove.String), named))
		}
	}
	return strings.Join(parts, "; ")
}
