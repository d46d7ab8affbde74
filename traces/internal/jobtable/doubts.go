package jobtable

import (
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// Bare numbers past these are more likely in another unit.
const (
	leastMemory     = 32 << 20
	mostCores       = 1000
	longestDuration = 60 * units.Day
)

func quoted(argument string) string { return shellescape.Quote(argument) }

// mapEntry returns the argument of --map that names a column.
func mapEntry(f Field, name string) string { return quoted(f.String() + "=" + name) }

// warnOfGuess tells how a column was read, unless its unit was given.
func (p *Parser) warnOfGuess(c *Column, text []byte, guess cell.Guess) {
	if c.told == guess || c.unit != "" && guess != cell.AsRounded || p.Slurm && guess == cell.AsMinutes {
		return
	}
	c.told = guess
	// One warning serves for all the times of a row.
	if c.kind != asInstant || !p.tally.guessed[guess] {
		p.File.Warnf("%s: values such as %.40q were read as %s", c.Name, text, strings.Replace(string(guess), "COLUMN", mapEntry(c.Field, c.Name), 1))
	}
	p.tally.guessed[guess] = true
}

// checkAmount warns of a bare number that no job asks for in the default unit.
func (p *Parser) checkAmount(c *Column, text []byte, q units.Quantity) {
	switch bare := text[len(text)-1] <= '9'; {
	case bare && c.Field.perPod() == Memory && q > 0 && q < leastMemory:
		p.warnOfGuess(c, text, cell.AsBytes)
	case bare && c.Field == cpuField && q >= mostCores:
		p.warnOfGuess(c, text, cell.AsCores)
	}
}

var cpuField = Named("cpu")

// A tally sums up the rows so far, to tell a row of totals and a unit that cannot be right.
type tally struct {
	// rows counts the jobs; submit and duration are their sums in seconds.
	rows             int
	submit, duration float64
	lastSubmit       sim.Time
	// Of the rows with a bare number for a duration, long ones are past longestDuration,
	// and misfits are far from the time between their start and their end.
	timed, long, spanned, misfits int
	// Of the rows with a bare number for a limit, overrun ones ran longer.
	limited, overrun int
	early            int
	wraps            bool
	guessed          map[cell.Guess]bool
}

func (t *tally) add(p *Parser, cells [][]byte) {
	submit, ran := p.time(Submit), p.time(Duration)
	if submit < t.lastSubmit-12*units.Hour && t.lastSubmit < units.Day && !t.wraps {
		t.wraps = cell.IsTimeOfDay(cell.Trim(cells[p.Of[Submit].Index]))
	}
	t.rows, t.submit, t.duration, t.lastSubmit = t.rows+1, t.submit+submit.Seconds(), t.duration+ran.Seconds(), submit
	if p.Has(Start) && p.time(Start) < submit-units.Minute && !p.Slurm {
		t.early++
	}
	span := p.time(End) - p.time(Start)
	spanned := p.Has(Start) && p.Has(End) && span > 0
	if p.Has(Duration) && p.row[Duration].bare {
		t.timed++
		t.long += count(ran > longestDuration)
		t.spanned += count(spanned)
		t.misfits += count(spanned && ran > 0 && (ran/20 > span || span/20 > ran))
	} else if !p.Has(Duration) && spanned {
		ran = span
	}
	if p.row[Limit].bare && p.time(Limit) > 0 && ran > 0 {
		t.limited++
		t.overrun += count(ran > p.time(Limit)+p.time(Limit)/2)
	}
}

func count(so bool) int {
	if so {
		return 1
	}
	return 0
}

// warnOfUnits tells what only the rows together show.
func (p *Parser) warnOfUnits() {
	t, f := &p.tally, p.File
	if c := p.Of[Duration]; t.timed > 0 {
		fix := "give its unit, as in --map " + mapEntry(Duration, c.Name)
		switch {
		case 2*t.misfits > t.spanned:
			f.Warnf("%s: read as seconds, it is far from the time between start and end for %d of %d jobs; %s:min", c.Name, t.misfits, t.spanned, fix)
		case 2*t.long > t.timed:
			f.Warnf("%s: read as seconds, %d of %d jobs run for over %s; %s:ms", c.Name, t.long, t.timed, longestDuration, fix)
		case t.spanned == 0 && t.guessed[cell.AsMilliseconds]:
			f.Warnf("%s was read as seconds, though the times are in milliseconds; %s:ms", c.Name, fix)
		}
	}
	if c := p.Of[Limit]; 2*t.overrun > t.limited {
		f.Warnf("%s: read as seconds, the limit of %d of %d jobs is far below their run time; if it is in minutes, give --map %s:min",
			c.Name, t.overrun, t.limited, mapEntry(Limit, c.Name))
	}
	if t.wraps {
		f.Warnf("%s: the times of day seem to pass midnight, but were read as those of one day; add a column named date", p.Of[Submit].Name)
	}
	if t.early > 0 {
		f.Warnf("the start is before the submit for %s; check the columns, and give --zone if the clocks changed", trace.Plural(t.early, "job"))
	}
}
