package views

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/explain"
	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/plan"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// SummaryRows returns a CSV header and one row for each summary. A figure that
// does not apply is an empty cell.
func SummaryRows(summaries ...*metrics.Summary) [][]string {
	header := strings.Fields(`name jobs succeeded failed cancelled rejected running pending drain_s last_end_s
		throughput_per_min gap_p50_s wait_mean_s wait_p50_s wait_p95_s wait_p99_s wait_max_s peak_queue starved
		preemptions lost_gpu_s gpu_s utilization cost api_writes`)
	for _, cause := range sim.Causes() {
		header = append(header, "wait_"+cause.String()+"_s")
	}
	further := slices.DeleteFunc(metrics.All(), func(m metrics.Metric) bool { return slices.Contains(header, columnOf(m)) })
	rows := [][]string{append(header, words.Each(further, columnOf)...)}
	for _, s := range summaries {
		j, w := &s.Jobs, &s.Wait
		values := []*float64{&j.Total, &j.Succeeded, &j.Failed, &j.Cancelled, &j.Rejected, &j.Running, &j.Pending, s.Drain, s.LastEnd,
			&s.Throughput, &s.Gap.P50, &w.Mean, &w.P50, &w.P95, &w.P99, &w.Max, &s.PeakQueue, &s.Starved,
			&s.Preemptions, &s.LostGPU, &s.GPUSeconds, s.Utilization, s.Cost, s.APIWrites}
		for _, cause := range sim.Causes() {
			values = append(values, new(s.WaitByCause[cause.String()]))
		}
		for _, m := range further {
			values = append(values, nil)
			if v, known := compare.Value(s, m); known {
				values[len(values)-1] = &v
			}
		}
		rows = append(rows, append([]string{s.Name}, words.Each(values, exactOrEmpty)...))
	}
	return rows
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
	rows[0] = slices.Concat(rows[0][:1], words.Each(paths, func(path string) string { return settingColumn(path, rows[0]) }), rows[0][1:])
	for i, r := range runs {
		values := map[string]string{}
		for _, s := range r.Set {
			values[s.Path] = s.Value
		}
		rows[i+1] = slices.Concat([]string{r.Name}, words.Each(paths, func(path string) string { return values[path] }), rows[i+1][1:])
	}
	addIntervalColumns(rows, runs, compared)
	if compared {
		rows[0] = append(rows[0], "effect")
		for i, r := range runs {
			rows[i+1] = append(rows[i+1], r.Effect)
		}
	}
	rows[0] = append(rows[0], goals...)
	for i, r := range runs {
		met := map[string]string{}
		for _, c := range r.Expect {
			met[c.Goal.String()] = strings.ToLower(verdictWord(c.Met))
		}
		rows[i+1] = append(rows[i+1], words.Each(goals, func(goal string) string { return met[goal] })...)
	}
	return rows
}

func settingColumn(path string, taken []string) string {
	if slices.Contains(taken, path) {
		return "set_" + path
	}
	return path
}

// addIntervalColumns adds the paired changes of a comparison, or else each run's own intervals.
func addIntervalColumns(rows [][]string, runs []compare.Run, compared bool) {
	for _, m := range []measure{drainMeasure, meanWaitMeasure, p95WaitMeasure, utilizationMeasure, costMeasure, turnaroundMeasure} {
		name := columnOf(m.Metric)
		if compared {
			name += "_change"
			rows[0] = append(rows[0], name)
		}
		rows[0] = append(rows[0], name+"_low", name+"_high")
		for i, r := range runs {
			bounds := make([]string, 2)
			c, changed := r.Change[m.Name]
			if low, high, ok := m.Interval(r.Summary); ok && !compared {
				bounds = []string{exact(low), exact(high)}
			} else if c.CI95 != nil {
				bounds = []string{exact(c.CI95[0]), exact(c.CI95[1])}
			}
			if changed {
				rows[i+1] = append(rows[i+1], exact(c.Difference))
			} else if compared {
				rows[i+1] = append(rows[i+1], "")
			}
			rows[i+1] = append(rows[i+1], bounds...)
		}
	}
}

// PlanRows returns a CSV header and a row for each setting that was tried.
func PlanRows(r *plan.Result) [][]string {
	rows := RunRows(probeRuns(r.Runs))
	rows[0] = append(rows[0], "unserved", "met", "best")
	for i, p := range r.Runs {
		rows[i+1] = append(rows[i+1], strconv.Itoa(p.Unserved), strconv.FormatBool(p.Met), strconv.FormatBool(p == r.Best))
	}
	return rows
}

// StoryRows returns a CSV header and a row for each interval of each story.
func StoryRows(r *explain.Result) [][]string {
	rows := [][]string{{"id", "outcome", "from_s", "to_s", "cause", "mixed", "detail", "holders", "evicted_by"}}
	for _, job := range r.Jobs {
		intervals := job.Intervals
		if len(intervals) == 0 {
			intervals = []explain.Interval{{From: job.Submit, To: job.Submit, Detail: job.NeverFits}}
		}
		for _, in := range intervals {
			var by []string
			for _, e := range in.Evictions {
				by = appendNew(by, e.By)
			}
			rows = append(rows, []string{job.ID, job.Outcome, exact(in.From), exact(in.To), in.Cause,
				strconv.FormatBool(in.Mixed), in.Detail, strings.Join(in.Holders, " "), strings.Join(by, " ")})
		}
	}
	return rows
}

// ReplayRows returns a CSV header and one row for each figure: first those of all
// jobs, with an empty queue, then those of each queue.
func ReplayRows(c *replay.Comparison) [][]string {
	rows := [][]string{{"queue", "figure", "recorded", "predicted", "error", "error_fraction"}}
	add := func(queue string, figures []pairedFigure) {
		for _, f := range figures {
			var off *float64
			if f.recorded != nil && f.predicted != nil {
				off = new(math.Round((*f.predicted-*f.recorded)*1e6) / 1e6)
			}
			rows = append(rows, []string{queue, f.key, exactOrEmpty(f.recorded), exactOrEmpty(f.predicted), exactOrEmpty(off), exactOrEmpty(f.fraction)})
		}
	}
	add("", overallFigures(c))
	for _, queue := range metrics.Labels(c.Error.ByQueue) {
		add(queue, pairedFigures(c.Recorded.ByQueue[queue], c.Predicted.ByQueue[queue], c.Error.ByQueue[queue]))
	}
	return rows
}

// ForecastRows returns a CSV header and one row for each job. What never comes is an empty cell.
func ForecastRows(r *forecast.Result) [][]string {
	rows := [][]string{strings.Fields(`id state queue gpus start_in_s start_p10_s start_p90_s start_at
		end_in_s end_p10_s end_p90_s end_at cause run_time_from`)}
	for _, j := range r.Forecast.Jobs {
		row := []string{j.ID, string(j.State), j.Queue, exact(j.GPUs)}
		for _, when := range []forecast.Range{j.Start, j.End} {
			at := ""
			if !when.At.IsZero() {
				at = when.At.Format(time.RFC3339)
			}
			row = append(row, exactOrEmpty(when.Median), exactOrEmpty(when.Low), exactOrEmpty(when.High), at)
		}
		rows = append(rows, append(row, j.Cause, string(j.Basis)))
	}
	return rows
}

// exact writes a number with all its digits.
func exact(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

func exactOrEmpty(v *float64) string {
	if v == nil {
		return ""
	}
	return exact(*v)
}

// columnOf names a metric's column. The name gpus is left to the setting.
func columnOf(m metrics.Metric) string {
	name := strings.ReplaceAll(m.Name, ".", "_")
	switch {
	case m.IsTime():
		return name + "_s"
	case m == gpusMeasure.Metric:
		return "peak_gpus"
	}
	return name
}
