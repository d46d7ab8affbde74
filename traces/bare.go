package traces

import (
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// isBare reports whether a table starts with an id, and has only a submit time and
// a duration beside its shape and owner, as large synthetic traces do.
func (p *rowParser) isBare() bool {
	id, submit, duration := p.of[fieldID], p.of[fieldSubmit], p.of[fieldDuration]
	return len(p.plainColumns) == 3 && !p.recorded && id != nil && id.index == 0 &&
		submit != nil && submit.time == units.Second && duration != nil && duration.time == units.Second
}

// addBare is a short cut through addRow for a row of a bare table whose cells need
// no tidying. It reports false, having done nothing, for any other row.
func (p *rowParser) addBare(cells [][]byte, at place) (added bool, err error) {
	if len(cells) != len(p.names) || p.clock == "" || p.f.dated {
		return false, nil
	}
	id := cells[0]
	submit, plainSubmit := p.f.parser.PlainSeconds(cells[p.of[fieldSubmit].index])
	duration, plainDuration := p.f.parser.PlainSeconds(cells[p.of[fieldDuration].index])
	if !plainSubmit || !plainDuration || !isNumeral(id) {
		return false, nil
	}
	job := sim.Job{ID: p.text(id), Submit: submit, Duration: duration, Owner: p.ownerOf(cells)}
	if job.Shape, err = p.shapeOf(cells); err != nil {
		return false, err
	}
	p.numbered++
	p.f.latest = max(p.f.latest, submit)
	return true, p.add(at, &job)
}

func isNumeral(text []byte) bool {
	for _, c := range text {
		if c-'0' > 9 {
			return false
		}
	}
	return len(text) > 0
}
