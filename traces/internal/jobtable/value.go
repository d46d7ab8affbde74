package jobtable

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A value is a parsed cell: a time or a whole number, or else text.
type value struct {
	known bool
	// bare is set for a length that has no unit, either in its cell or in its column.
	bare   bool
	number int64
	text   []byte
	// again is how much later the clocks showed this time a second time, or 0.
	again sim.Time
}

// store puts a value where a field's pointer leads.
func (p *Parser) store(into any, v *value) error {
	switch into := into.(type) {
	case *sim.Stamp:
		*into = sim.At(sim.Time(v.number))
	case *sim.Time:
		*into = sim.Time(v.number)
	case *int32:
		*into = int32(v.number)
	case *int:
		*into = int(v.number)
	case *string:
		*into = p.File.Trace.Text(v.text)
	case *[]string:
		*into = slices.Clip(slices.Collect(strings.FieldsSeq(string(v.text))))
	case *sim.Outcome:
		*into = trace.Outcomes[p.State()]
	case compound:
		return into.parse(p, string(v.text))
	}
	return nil
}

// appendValue appends the cell for what a field's pointer leads to.
func appendValue(out []byte, from any) []byte {
	switch from := from.(type) {
	case *sim.Stamp:
		if from.Known {
			return from.At.AppendSeconds(out)
		}
	case *sim.Time:
		if *from != 0 {
			return from.AppendSeconds(out)
		}
	case *int32:
		return strconv.AppendInt(out, int64(*from), 10)
	case *int:
		return strconv.AppendInt(out, int64(*from), 10)
	case *string:
		return AppendText(out, *from)
	case *[]string:
		return AppendText(out, strings.Join(*from, " "))
	case *sim.Outcome:
		if *from != sim.Unsubmitted {
			return append(out, from.String()...)
		}
	case compound:
		return AppendText(out, from.String())
	}
	return out
}
