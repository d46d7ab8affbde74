package metrics

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxGroups bounds every dimension but the queue. One with more is left out: a
// recorded Slurm priority, say, differs for every job.
const maxGroups = 200

// unnamed is the group of the jobs that name no queue, account or user.
const unnamed = "default"

// A dimension is one way to group jobs.
type dimension struct {
	name   string
	label  func(*sim.Job) string
	groups func(*Summary) *map[string]*Group
}

var dimensions = []dimension{
	{"queue", func(j *sim.Job) string { return cmp.Or(j.Owner.Queue, unnamed) },
		func(s *Summary) *map[string]*Group { return &s.ByQueue }},
	{"priority", func(j *sim.Job) string { return strconv.Itoa(int(j.Priority)) },
		func(s *Summary) *map[string]*Group { return &s.ByPriority }},
	{"size", func(j *sim.Job) string { return units.QuantityOf(units.GPU, j.Shape.GPUs()).String() },
		func(s *Summary) *map[string]*Group { return &s.BySize }},
	{"account", func(j *sim.Job) string { return cmp.Or(j.Owner.Account, unnamed) },
		func(s *Summary) *map[string]*Group { return &s.ByAccount }},
	{"user", func(j *sim.Job) string { return cmp.Or(j.Owner.User, unnamed) },
		func(s *Summary) *map[string]*Group { return &s.ByUser }},
}

// Dimensions lists the ways in which jobs are grouped.
func Dimensions() []string { return words.Each(dimensions, func(d dimension) string { return d.name }) }

// Label returns the group that a job falls in.
func Label(dimension string, job *sim.Job) string {
	for _, d := range dimensions {
		if d.name == dimension {
			return d.label(job)
		}
	}
	return ""
}

// Labels returns the keys of groups in reading order: numbers by value, then names.
func Labels[T any](groups map[string]T) []string {
	return slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		x, aErr := strconv.ParseFloat(a, 64)
		y, bErr := strconv.ParseFloat(b, 64)
		switch {
		case aErr == nil && bErr == nil:
			return cmp.Or(cmp.Compare(x, y), cmp.Compare(a, b))
		case aErr == nil:
			return -1
		case bErr == nil:
			return 1
		}
		return cmp.Compare(a, b)
	})
}

// group merges cells into the groups of d; nil if they would say nothing.
func (d dimension) group(jobs *grid, all *Group) map[string]*Group {
	if d.name == "priority" && !jobs.byPriority {
		return nil
	}
	members := map[string][]*cell{}
	for _, c := range jobs.cells {
		label := d.label(c.first)
		members[label] = append(members[label], c)
	}
	if d.name != "queue" && (len(members) > maxGroups || len(members) == 1 && members[unnamed] != nil) {
		return nil
	}
	groups := make(map[string]*Group, len(members))
	for label, list := range members {
		groups[label] = all
		if len(members) > 1 {
			groups[label] = merge(list).group()
		}
	}
	return groups
}
