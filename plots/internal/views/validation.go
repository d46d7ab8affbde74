package views

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/validate"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A terminal's timeline has this many columns, and at most this many jobs.
const timelineColumns, timelineJobs = 50, 20

// Validation returns the answer to "do real jobs behave as predicted?".
func Validation(r *validate.Result) *document.Document {
	d := replayDocument(r.Comparison, measured)
	d.Add(textTimeline(r.Jobs))
	d.Add(calibrationSection(r))
	return d
}

// ValidationReport is a [ReplayReport] with the calibration, and with the warnings of the whole run.
func ValidationReport(r *validate.Result, warnings []string) *render.Report {
	report := replayReport(r.Comparison, measured)
	report.Document.Add(calibrationSection(r))
	report.Warnings = warnings
	return report
}

// textTimeline draws each job twice, one line above the other.
func textTimeline(pairs []replay.Pair) document.Section {
	heading := "Timeline"
	if len(pairs) > timelineJobs {
		heading, pairs = fmt.Sprintf("Timeline of the first %d jobs", timelineJobs), pairs[:timelineJobs]
	}
	last := sim.Time(1)
	for _, p := range pairs {
		last = max(last, p.Recorded.End, p.Predicted.End)
	}
	column := func(t sim.Time) int { return int(t.Scale(timelineColumns / float64(last))) }
	t := &document.Table{Header: []string{"job", "", "| 0 to " + last.Human() + ": - waits, = runs", "start", "end", ""}, Align: "lllrrl"}
	for _, p := range pairs {
		for side, life := range []replay.Life{p.Recorded, p.Predicted} {
			line, start, width := []rune("|"), "never", column(life.End)
			if life.Start != units.Never {
				start = life.Start.Human()
				width = max(width, column(life.Start)+1) // the shortest run still gets a mark
			}
			for at := range width {
				switch {
				case at < column(p.Job.Submit):
					line = append(line, ' ')
				case life.Start == units.Never || at < column(life.Start):
					line = append(line, '-')
				default:
					line = append(line, '=')
				}
			}
			outcome := life.Outcome.String()
			if life.Outcome == sim.Succeeded {
				outcome = ""
			}
			t.AddRow([]string{p.Job.ID, ""}[side], []string{measured, "predicted"}[side], string(line), start, life.End.Human(), outcome)
		}
	}
	return document.Section{Heading: heading, Table: t}
}

func calibrationSection(r *validate.Result) document.Section {
	c, t := r.Calibration, &document.Table{}
	t.AddRow("Back end", c.Backend+": "+cmp.Or(c.Device, "the job names no device"))
	if c.PerRepeat > 0 {
		t.AddRow("One product of size "+strconv.Itoa(c.Size), units.HumanNumber(c.PerRepeat*1000)+" ms")
	}
	t.AddRow("Spread of equal probes", words.Percent(c.Spread))
	for _, path := range metrics.Labels(r.Set) {
		t.AddRow(path, r.Set[path])
	}
	return document.Section{Heading: "Calibrated on " + words.Counted(float64(c.Probes), "probe"), Table: t}
}
