package plots

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A measure is one figure in a table of several runs.
type measure struct {
	metrics.Metric
	title string
}

func measureOf(name, title string) measure { return measure{metrics.Metric{Name: name}, title} }

var (
	drainMeasure       = measureOf("drain", "drain")
	meanWaitMeasure    = measureOf("wait.mean", "mean wait")
	p95WaitMeasure     = measureOf("wait.p95", "p95 wait")
	utilizationMeasure = measureOf("utilization", "utilization")
	apiWritesMeasure   = measureOf("api_writes", "API writes")
	costMeasure        = measureOf("cost", "cost")

	// optionalMeasures are shown where some run has any.
	optionalMeasures = []measure{
		measureOf("starved", "starved"), measureOf("unfinished", "unfinished"), measureOf("rejected", "rejected"),
		measureOf("preemptions", "evictions"), apiWritesMeasure, utilizationMeasure, costMeasure,
	}
)

// measuresOf picks the columns that say something about these runs.
func measuresOf(runs []compare.Run) []measure {
	var measures []measure
	if slices.ContainsFunc(runs, func(r compare.Run) bool { return r.Summary.Drain != nil }) {
		measures = append(measures, drainMeasure)
	}
	measures = append(measures, meanWaitMeasure, p95WaitMeasure)
	for _, m := range optionalMeasures {
		if m.occursIn(runs) {
			measures = append(measures, m)
		}
	}
	return measures
}

func (m measure) occursIn(runs []compare.Run) bool {
	return slices.ContainsFunc(runs, func(r compare.Run) bool {
		v, _ := compare.Value(r.Summary, m.Metric)
		return v > 0
	})
}

func (m measure) of(dimension, group string) measure {
	m.Dimension, m.Group = dimension, group
	return m
}

func (m measure) human(v float64) string {
	switch {
	case m.Name == "gap.p50":
		return units.HumanSeconds(v)
	case m.IsTime() || m.Name == "utilization" || m.Name == "cost" && v < 100:
		return m.Human(v)
	}
	return count(v)
}

func (m measure) cell(s *metrics.Summary) string {
	if v, ok := compare.Value(s, m.Metric); ok {
		return m.human(v)
	}
	if v, err := m.Value(s); err == nil {
		return m.Human(v)
	}
	return "-"
}

// interval returns the 95% interval of one run's own figure, if it varied.
func (m measure) interval(s *metrics.Summary) (low, high float64, ok bool) {
	path := []string{m.Name}
	if statistic, isWait := strings.CutPrefix(m.Name, "wait."); isWait {
		path = []string{"wait_s", statistic}
	} else if m.Name == "drain" {
		path = []string{"drain_s"}
	}
	if m.Dimension != "" {
		path = append([]string{"by_" + m.Dimension, m.Group}, path...)
	}
	return s.Interval(path...)
}

// cellWithMargin adds the half-width of the interval to a time.
func (m measure) cellWithMargin(s *metrics.Summary) string {
	if low, high, ok := m.interval(s); ok && m.IsTime() {
		return withMargin(m.cell(s), m.human((high-low)/2))
	}
	return m.cell(s)
}

// withMargin writes a unit that both have only once: "81 ± 2.1 s".
func withMargin(value, margin string) string {
	if number, unit, ok := strings.Cut(value, " "); ok && strings.HasSuffix(margin, " "+unit) {
		value = number
	}
	return value + " ± " + margin
}

// change writes a difference with its margin, and marks one that is within noise.
func (m measure) change(r compare.Run) string {
	c, ok := r.Change[m.String()]
	if !ok {
		return ""
	}
	size := func(v float64) string { return strings.Replace(m.human(v), "%", " pt", 1) }
	text := size(math.Abs(c.Difference))
	switch {
	case c.Difference == 0 && c.Margin() == 0:
		return "same"
	case c.Difference < 0:
		text = "-" + text
	default:
		text = "+" + text
	}
	if c.Margin() > 0 {
		text = withMargin(text, size(c.Margin()))
	}
	if c.Noise {
		text = "(" + text + ")"
	}
	return text
}

func titles(measures []measure) []string {
	names := make([]string, len(measures))
	for i, m := range measures {
		names[i] = m.title
	}
	return names
}

func cells(measures []measure, cell func(measure) string) []string {
	row := make([]string, len(measures))
	for i, m := range measures {
		row[i] = cell(m)
	}
	return row
}

// listed joins words as a sentence would.
func listed(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// waitPerJob returns what each cause adds to the mean wait.
func waitPerJob(s *metrics.Summary) map[string]float64 {
	perJob := map[string]float64{}
	// Over replications, a sum divided by a count is not quite the mean of the means.
	causes, total := causesByWait(s.WaitByCause)
	for _, cause := range causes {
		perJob[cause.String()] = s.Wait.Mean * s.WaitByCause[cause.String()] / total
	}
	return perJob
}

func verdictWord(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}

// RunRows returns a CSV header and a row for each run: its name, its settings, its
// figures, any changes from the baseline, and its expectations.
func RunRows(runs []compare.Run) [][]string {
	var paths, goals []string
	summaries, compared := make([]*metrics.Summary, len(runs)), false
	for i, r := range runs {
		summaries[i], compared = r.Summary, compared || r.Change != nil
		for _, s := range r.Set {
			paths = appendNew(paths, s.Path)
		}
		for _, c := range r.Expect {
			goals = appendNew(goals, c.Goal.String())
		}
	}
	rows := SummaryRows(summaries...)
	rows[0] = slices.Concat(rows[0][:1], mapCells(paths, func(path string) string { return settingColumn(path, rows[0]) }), rows[0][1:])
	for i, r := range runs {
		values := map[string]string{}
		for _, s := range r.Set {
			values[s.Path] = s.Value
		}
		rows[i+1] = slices.Concat([]string{r.Name}, mapCells(paths, func(path string) string { return values[path] }), rows[i+1][1:])
	}
	addIntervalColumns(rows, runs, compared)
	rows[0] = append(rows[0], goals...)
	for i, r := range runs {
		met := map[string]string{}
		for _, c := range r.Expect {
			met[c.Goal.String()] = strings.ToLower(verdictWord(c.Met))
		}
		rows[i+1] = append(rows[i+1], mapCells(goals, func(goal string) string { return met[goal] })...)
	}
	return rows
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func settingColumn(path string, taken []string) string {
	if slices.Contains(taken, path) {
		return "set_" + path
	}
	return path
}

// addIntervalColumns adds the paired changes of a comparison, or else each run's own intervals.
func addIntervalColumns(rows [][]string, runs []compare.Run, compared bool) {
	number := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	for _, m := range []measure{drainMeasure, meanWaitMeasure, p95WaitMeasure, utilizationMeasure, costMeasure} {
		name := strings.ReplaceAll(m.Name, ".", "_")
		if m.IsTime() {
			name += "_s"
		}
		if compared {
			name += "_change"
			rows[0] = append(rows[0], name)
		}
		rows[0] = append(rows[0], name+"_low", name+"_high")
		for i, r := range runs {
			bounds := make([]string, 2)
			c, changed := r.Change[m.Name]
			if low, high, ok := m.interval(r.Summary); ok && !compared {
				bounds = []string{number(low), number(high)}
			} else if c.CI95 != nil {
				bounds = []string{number(c.CI95[0]), number(c.CI95[1])}
			}
			if changed {
				rows[i+1] = append(rows[i+1], number(c.Difference))
			} else if compared {
				rows[i+1] = append(rows[i+1], "")
			}
			rows[i+1] = append(rows[i+1], bounds...)
		}
	}
}
