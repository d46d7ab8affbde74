package plots

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/replay"
	"github.com/gpuqsim/gpuqsim/experiments/validate"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A terminal's timeline has this many columns, and at most this many jobs.
const timelineColumns, timelineJobs = 50, 20

// Validation returns the answer to "do real jobs behave as predicted?".
func Validation(r *validate.Result) *Document {
	d := replayDocument(r.Comparison, measured)
	d.add(textTimeline(r.Jobs))
	d.add(calibrationSection(r))
	return d
}

// ValidationReport is a [ReplayReport] with the calibration, and with the warnings of the whole run.
func ValidationReport(r *validate.Result, warnings []string) *Report {
	report := replayReport(r.Comparison, measured)
	report.document.add(calibrationSection(r))
	report.warnings = warnings
	return report
}

// textTimeline draws each job twice, one line above the other.
func textTimeline(pairs []replay.Pair) section {
	heading := "Timeline"
	if len(pairs) > timelineJobs {
		heading, pairs = fmt.Sprintf("Timeline of the first %d jobs", timelineJobs), pairs[:timelineJobs]
	}
	last := sim.Time(1)
	for _, p := range pairs {
		last = max(last, p.Recorded.End, p.Predicted.End)
	}
	column := func(t sim.Time) int { return int(t.Scale(timelineColumns / float64(last))) }
	t := &table{header: []string{"job", "", "| 0 to " + last.Human() + ": - waits, = runs", "start", "end", ""}, align: "lllrrl"}
	for _, p := range pairs {
		for side, life := range []replay.Life{p.Recorded, p.Predicted} {
			line, start := []rune("|"), "never"
			if life.Start != units.Never {
				start = life.Start.Human()
			}
			width := column(life.End)
			if life.Start != units.Never {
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
			t.addRow([]string{p.Job.ID, ""}[side], []string{measured, "predicted"}[side], string(line), start, life.End.Human(), outcome)
		}
	}
	return section{heading: heading, table: t}
}

func calibrationSection(r *validate.Result) section {
	c, t := r.Calibration, &table{}
	t.addRow("Back end", c.Backend+": "+cmp.Or(c.Device, "the job names no device"))
	if c.PerRepeat > 0 {
		t.addRow("One product of size "+strconv.Itoa(c.Size), units.HumanNumber(c.PerRepeat*1000)+" ms")
	}
	t.addRow("Spread of equal probes", percent(c.Spread))
	for _, path := range metrics.Labels(r.Set) {
		t.addRow(path, r.Set[path])
	}
	return section{heading: "Calibrated on " + counted(float64(c.Probes), "probe"), table: t}
}
