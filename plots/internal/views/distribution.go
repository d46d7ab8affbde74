package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// waitBounds holds the longest wait of each class but the last. They are round
// numbers, since waits span too many orders of magnitude for even steps.
var waitBounds = []sim.Time{
	0, units.Second, 5 * units.Second, 15 * units.Second, 30 * units.Second,
	units.Minute, 2 * units.Minute, 5 * units.Minute, 15 * units.Minute, 30 * units.Minute,
	units.Hour, 2 * units.Hour, 4 * units.Hour, 8 * units.Hour, units.Day, 2 * units.Day, 7 * units.Day, 30 * units.Day, 90 * units.Day,
}

// A waitClass counts the jobs whose waits lie between two bounds.
type waitClass struct {
	jobs int
	// byCause counts each job under the cause that it waited longest for.
	byCause []int
}

func classifyWaits(o *run.Outcome) (classes []waitClass, jobs, unfinished int) {
	r, rules := o.First, o.Rules()
	classes = make([]waitClass, len(waitBounds)+1)
	for i := range classes {
		classes[i].byCause = make([]int, len(sim.Causes()))
	}
	for i := range r.Records {
		record := &r.Records[i]
		if !rules.Counts(r, i) || record.Outcome == sim.Rejected {
			continue
		}
		class, _ := slices.BinarySearch(waitBounds, record.Wait)
		classes[class].jobs++
		jobs++
		if record.Outcome == sim.Pending {
			unfinished++
		}
		if waits := r.Waits(i); len(waits) > 0 {
			classes[class].byCause[longestCause(waits)]++
		}
	}
	return classes, jobs, unfinished
}

func waitClassName(class int) string {
	spaced := strings.NewReplacer("s", " s", "m", " min", "h", " h", "d", " d")
	bound := func(i int) string { return spaced.Replace(waitBounds[i].String()) }
	switch class {
	case 0:
		return "no wait"
	case 1:
		return "up to " + bound(1)
	case len(waitBounds):
		return "over " + bound(class-1)
	}
	return bound(class-1) + " – " + bound(class)
}

// distributionChart returns nil if no job is in the figures.
func distributionChart(o *run.Outcome) *chart.Chart {
	classes, jobs, unfinished := classifyWaits(o)
	if jobs == 0 {
		return nil
	}
	c := &chart.Chart{Name: distributionName, Title: "Wait distribution", Note: "No job waited."}
	if prompt := classes[0].jobs; prompt < jobs {
		c.Note = "Jobs by the length of their wait, in the colour of each one's main cause."
		if prompt > 0 {
			c.Note = fmt.Sprintf("%s (%s) did not wait. The others are counted by the length of their wait, in the colour of each one's main cause.",
				words.Counted(float64(prompt), "job"), words.Percent(float64(prompt)/float64(jobs)))
		}
	}
	if unfinished > 0 {
		c.Note += " Jobs still waiting at the end (" + words.Count(float64(unfinished)) + ") count with their wait so far."
	}
	// Most jobs often do not wait, and their bar would dwarf the rest.
	first, last := 0, 0
	for class := 1; class < len(classes); class++ {
		if classes[class].jobs > 0 {
			first, last = cmp.Or(first, class), class
		}
	}
	panel := &chart.Rows{X: chart.Axis{Title: "jobs", Unit: chart.Count}}
	for class := first; class <= last; class++ {
		n := float64(classes[class].jobs)
		row := chart.Row{Label: waitClassName(class), Note: words.Count(n) + " (" + words.Percent(n/float64(jobs)) + ")"}
		if class == 0 {
			row.Stack(n, chart.Running)
		}
		for cause, jobs := range classes[class].byCause {
			if jobs > 0 {
				row.Stack(float64(jobs), chart.CauseColor(sim.Cause(cause)))
			}
		}
		panel.Rows = append(panel.Rows, row)
	}
	c.Legend, c.Panels = causeKeys(panel.Rows), []chart.Panel{panel}
	return c
}
