package stream

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
)

// A Time is a timestamp, as time since 1970. Null is an unknown one.
type Time sim.Stamp

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(text []byte) error {
	text = bytes.Trim(text, `"`)
	// The kubelet gives the zero time, or 1970, to a container that never started.
	if cell.Absent(text) || bytes.HasPrefix(text, []byte("0001-")) {
		return nil
	}
	at, dated, err := new(cell.Parser).Instant(text, units.Second)
	if err != nil || !dated {
		err = fmt.Errorf("%.60q is not a timestamp; write it as in 2026-03-02T14:30:00Z", text)
	}
	*t = Time{At: at, Known: at > 0}
	return err
}

// Stamp returns t as the simulation keeps it.
func (t Time) Stamp() sim.Stamp { return sim.Stamp(t) }

// Text is a string, which YAML may have turned into a number or a boolean.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(text []byte) error {
	switch {
	case string(text) == "null":
	case text[0] != '"':
		*t = Text(text)
	case bytes.IndexByte(text, '\\') < 0:
		*t = Text(text[1 : len(text)-1])
	default:
		return json.Unmarshal(text, (*string)(t))
	}
	return nil
}
