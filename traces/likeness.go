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
		id, rest := cutPlainID(text)
		submit, rest := cutSeconds(rest)
		duration, rest := cutSeconds(rest)
		tail, hash, whole := cutTail(rest)
		if !whole {
			return nil
		}
		like := &l.byHash[hash%uint32(len(l.byHash))]
		if like.job == nil || !bytes.Equal(like.tail, tail) {
			like.tail, like.job = append(like.tail[:0], tail...), nil
			l.unknown, l.credit = like, l.credit-1
			return nil
		}
		rows.Skip(len(text) - len(rest) + len(tail))
		job, err := p.push(p.f.at(rows.Line), like.job)
		if err != nil {
			return err
		}
		job.ID, job.Submit, job.Duration = p.text(id), submit, duration
		p.f.latest = max(p.f.latest, submit)
		p.numbered++
		l.credit++
	}
}

// learn keeps the job that the row after addLikeRows gave.
func (l *likenesses) learn(job *sim.Job) {
	if like := l.unknown; like != nil && job.Details == nil && !bytes.ContainsAny(bytes.TrimSuffix(like.tail, []byte("\r\n")), "\"\r") {
		like.job = new(*job)
	}
}

// cutPlainID cuts off an id that needs no tidying, being ASCII with a digit at
// its end. Like cutSeconds, it leaves the comma, and returns no rest if it fails.
func cutPlainID(text []byte) (id, rest []byte) {
	n := 0
	for n < len(text) && text[n]-'-' <= 'z'-'-' {
		n++
	}
	if n == 0 || text[0] == '`' || text[n-1]-'0' > 9 {
		return nil, nil
	}
	return text[:n], text[n:]
}

func cutSeconds(text []byte) (t sim.Time, rest []byte) {
	if len(text) == 0 || text[0] != ',' {
		return 0, nil
	}
	micros, n := cell.LeadingMillionths(text[1:])
	if n == 0 {
		return 0, nil
	}
	return sim.Time(micros), text[1+n:]
}

// cutTail cuts off what is left of the line, with its end, after a whole cell.
func cutTail(text []byte) (tail []byte, hash uint32, whole bool) {
	if len(text) == 0 || text[0] != ',' && text[0] != '\r' && text[0] != '\n' {
		return nil, 0, false
	}
	for n, c := range text {
		if hash = (hash + uint32(c)) * 0x9e3779b1; c == '\n' {
			return text[:n+1], hash >> 16, true
		}
	}
	return nil, 0, false
}
