package plots

import (
	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
)

// cutEndlessWaits shortens the bars of runs that never drain, where they would dwarf
// the rest: their length says only when the run was stopped. rows run beside runs.
func cutEndlessWaits(rows []chart.Row, runs []compare.Run) {
	const dwarfing, overshoot = 10, 3
	longest, drained := 0.0, 0
	for i, row := range rows {
		if n := len(row.Bars); n > 0 && runs[i].Summary.Drain != nil {
			longest, drained = max(longest, row.Bars[n-1].To, -row.Bars[0].From), drained+1
		}
	}
	if drained < 2 {
		return // there is nothing to tell apart
	}
	for i := range rows {
		row := &rows[i]
		if len(row.Bars) == 0 {
			continue
		}
		if length := row.Bars[len(row.Bars)-1].To; length > dwarfing*longest {
			for k := range row.Bars {
				row.Bars[k].From *= overshoot * longest / length
				row.Bars[k].To *= overshoot * longest / length
			}
			row.Marks, row.Note = nil, row.Note+" (off scale)"
		}
	}
}
