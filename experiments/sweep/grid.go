package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxRuns bounds the points of a grid.
const maxRuns = 100_000

// A Grid is every combination of the values of its axes. The last axis moves fastest.
type Grid []Axis

// CheckPaths refuses a grid with no axis, or with two for one setting.
func (g Grid) CheckPaths() error {
	if len(g) == 0 {
		return errors.New("name a setting and its values, as in --vary lock.limit=1..8")
	}
	for i, axis := range g {
		if slices.ContainsFunc(g[:i], func(a Axis) bool { return a.Path == axis.Path }) {
			return fmt.Errorf("%s is varied twice; give all its values in one --vary", axis.Path)
		}
	}
	return nil
}

// Check also refuses a grid of more than 100,000 points.
func (g Grid) Check() error {
	if g.Len() > maxRuns {
		sizes := words.Each(g, func(axis Axis) string { return units.HumanNumber(float64(axis.Len())) })
		return fmt.Errorf("a grid of %s runs is past the limit of %s; take larger steps, or let gpuqsim plan search it",
			strings.Join(sizes, " x "), units.HumanNumber(maxRuns))
	}
	return g.CheckPaths()
}

// Len returns the number of points, or 100,001 for any grid that [Grid.Check] finds too large.
func (g Grid) Len() int {
	n := int64(1)
	for _, axis := range g {
		n = min(n*int64(axis.Len()), maxRuns+1)
	}
	return int(n)
}

// Indexes returns which value each axis has at a point.
func (g Grid) Indexes(point int) []int {
	indexes := make([]int, len(g))
	for i, axis := range slices.Backward(g) {
		indexes[i], point = point%axis.Len(), point/axis.Len()
	}
	return indexes
}

// Settings returns the settings that give each axis the value of its index.
func (g Grid) Settings(indexes []int) compare.Settings {
	set := make(compare.Settings, len(g))
	for i, axis := range g {
		set[i] = axis.Setting(indexes[i])
	}
	return set
}

func (g Grid) at(point int) compare.Settings { return g.Settings(g.Indexes(point)) }

// Expand replaces each axis whose path has a * with one for each entry that the
// inputs have there. An entry that has an axis of its own keeps that.
func (g Grid) Expand(inputs *scenario.Inputs, common []scenario.Setting) (each Grid, err error) {
	for _, axis := range g {
		if !strings.Contains(axis.Path, "*") {
			each = append(each, axis)
			continue
		}
		s, err := inputs.Resolve(common...)
		if err != nil {
			return nil, err
		}
		paths, err := s.Paths(axis.Path)
		if err != nil {
			return nil, err
		}
		for _, axis.Path = range paths {
			if !slices.ContainsFunc(g, func(own Axis) bool { return own.Path == axis.Path }) {
				each = append(each, axis)
			}
		}
	}
	return each, each.CheckPaths()
}
