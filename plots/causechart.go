package plots

import (
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/sim"
)

// causeBar returns a row whose length is the mean wait of some jobs, split by cause.
func causeBar(label string, byCause map[string]float64, jobs float64) chart.Row {
	row, total := chart.Row{Label: label}, 0.0
	for _, cause := range sim.Causes() {
		if length := byCause[cause.String()]; length > 0 && jobs > 0 {
			row.Stack(length/jobs, chart.CauseColor(cause))
			total += length / jobs
		}
	}
	row.Note = chart.Seconds.Format(total)
	return row
}

// causeKeys returns the legend for the causes that colour any bar of the rows.
func causeKeys(rows []chart.Row) (keys []chart.Key) {
	used := map[any]bool{}
	for _, row := range rows {
		for _, bar := range row.Bars {
			used[bar.Color] = true
		}
	}
	for _, cause := range sim.Causes() {
		if c := chart.CauseColor(cause); used[c] {
			keys = append(keys, chart.Key{Name: cause.String(), Color: c})
		}
	}
	return keys
}
