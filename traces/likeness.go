package traces

import (
	"bytes"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

// A likenesses is a short cut through a large table that starts with the columns
// id, submit and duration. The rest of a row, its tail, mostly repeats that of an
// earlier one, and then the job is that row's with another id and other times.
type likenesses struct {
	byHash [4096]likeness
	// unknown is the entry whose row is being read the long way.
	unknown *likeness
	// credit runs out if too few tails repeat for the short cut to pay.
	credit int
}

type likeness struct {
	tail []byte
	// job is nil until a row with this tail has given one.
	job *sim.Job
}

// newLikenesses returns nil for a table that the short cut does not suit.
func (p *rowParser) newLikenesses(layout table.Layout) *likenesses {
	for index, f := range []field{fieldID, fieldSubmit, fieldDuration} {
		if c := p.of[f]; c == nil || c.index != index || f != fieldID && c.time != units.Second {
			return nil
		}
	}
	if p.recorded || layout.Separator != "," || p.f.parser.Decimal != '.' {
		return nil
	}
	return &likenesses{credit: 10_000}
}

// addLikeRows takes rows for as long as they are like earlier ones.
func (p *rowParser) addLikeRows(rows *table.Reader, l *likenesses) error {
	if l.unknown = nil; l.credit < 0 {
		return nil
	}
	for {
		text := rows.Ahead()
		idEnd := plainIDEnd(text)
		submit, submitEnd := cell.Millionths(text, idEnd+1)
		duration, at := cell.Millionths(text, submitEnd+1)
		// A step that fails skips to the end of text, where there is no tail.
		tail, hash := tailFrom(text, at)
		if tail == nil || text[idEnd] != ',' || text[submitEnd] != ',' {
			return nil
		}
		like := &l.byHash[hash%uint32(len(l.byHash))]
		if like.job == nil || !bytes.Equal(like.tail, tail) {
			like.tail, like.job = append(like.tail[:0], tail...), nil
			l.unknown, l.credit = like, l.credit-1
			return nil
		}
		rows.Skip(at + len(tail))
		job, err := p.push(p.f.at(rows.Line), like.job)
		if err != nil {
			return err
		}
		job.ID, job.Submit, job.Duration = p.text(text[:idEnd]), sim.Time(submit), sim.Time(duration)
		p.f.latest = max(p.f.latest, job.Submit)
		p.numbered++
		l.credit++
	}
}

// learn keeps the job that the row after addLikeRows gave, unless a quote may have made the row longer.
func (l *likenesses) learn(job *sim.Job) {
	if like := l.unknown; like != nil && job.Details == nil && bytes.IndexByte(like.tail, '"') < 0 {
		like.job = new(*job)
	}
}

// plainIDEnd returns where an id ends that needs no tidying, being ASCII with a
// digit at its end. For any other it returns len(text).
func plainIDEnd(text []byte) int {
	for n, c := range text {
		if c-'-' > 'z'-'-' {
			if n > 0 && text[0] != '`' && text[n-1]-'0' <= 9 {
				return n
			}
			break
		}
	}
	return len(text)
}

// tailFrom returns the rest of the line, with its LF. It returns nil if no cell ends at
// text[at], or if the line ends in a bare CR, after which an LF may be far off.
func tailFrom(text []byte, at int) (tail []byte, hash uint32) {
	if text = text[at:]; len(text) == 0 || text[0] != ',' && text[0] != '\r' && text[0] != '\n' {
		return nil, 0
	}
	for n, c := range text {
		switch hash = (hash + uint32(c)) * 0x9e3779b1; {
		case c > '\r':
		case c == '\n':
			return text[:n+1], hash >> 16
		case c == '\r' && (n+1 == len(text) || text[n+1] != '\n'):
			return nil, 0
		}
	}
	return nil, 0
}
