package jobtable

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// course lists the times of a job that must follow each other.
var course = [...]Field{Submit, Eligible, Start, End}

// settleTimes reads the present row's times together, where one alone leaves its meaning open.
func (p *Parser) settleTimes() {
	repeated, sinceEpoch := false, p.time(Submit) > cell.FirstEpoch
	for _, f := range course {
		v := &p.row[f]
		// Databases write what has not happened as 0, or as its date in their zone.
		if sinceEpoch && sim.Time(v.number) < units.Day {
			v.known = false
		}
		repeated = repeated || v.known && v.again > 0
	}
	if repeated {
		p.settleRepeatedHour()
	}
	if parser := &p.File.Parser; parser.Unzoned && parser.Zone == nil && p.Has(Start) && p.Has(End) && p.Has(Duration) {
		if off := distance(p.time(End)-p.time(Start), p.time(Duration)); distance(off, units.Hour) <= units.Second {
			p.File.Warnf("the start and the end of some jobs are an hour off their run time, as when the clocks change; " +
				"the times were read as UTC, so give their zone, as in --zone Europe/Oslo")
		}
	}
}

func distance(a, b sim.Time) sim.Time { return max(a-b, b-a) }

// settleRepeatedHour reads the times that fall in the hour that comes twice when the clocks go back.
// It tries both passes of that hour for each, and takes the reading that costOf ranks first.
func (p *Parser) settleRepeatedHour() {
	var best [len(course)]sim.Time
	var bestCost []sim.Time
	open := false
	for secondPasses := range 1 << len(course) {
		times, possible := best, true
		for i, f := range course {
			times[i] = p.time(f)
			if secondPasses>>i&1 == 1 {
				times[i], possible = times[i]+p.row[f].again, possible && p.Has(f) && p.row[f].again > 0
			}
		}
		if !possible {
			continue
		}
		cost := p.costOf(times)
		if bestCost != nil && slices.Equal(cost[:2], bestCost[:2]) {
			open = true
		} else if bestCost == nil || slices.Compare(cost, bestCost) < 0 {
			open = false
		}
		if bestCost == nil || slices.Compare(cost, bestCost) < 0 {
			best, bestCost = times, cost
		}
	}
	for i, f := range course {
		p.row[f].number = int64(best[i])
	}
	if open {
		p.File.Warnf("some times fall in the hour that repeats when the clocks go back, and may be an hour off; export with offsets or in UTC to settle them")
	}
}

// costOf ranks one reading of the course's times: by how far they run backwards, miss the
// duration, and fall before the last row's submit, and then by how long they take.
func (p *Parser) costOf(times [len(course)]sim.Time) []sim.Time {
	var backwards, misfit sim.Time
	last := times[0]
	for i, f := range course {
		if p.Has(f) {
			backwards, last = backwards+max(last-times[i], 0), times[i]
		}
	}
	if p.Has(Start) && p.Has(End) && p.Has(Duration) {
		misfit = distance(times[3]-times[2], p.time(Duration))
	}
	return []sim.Time{backwards, misfit, max(p.tally.lastSubmit-times[0], 0), last - times[0]}
}
