package units

import "fmt"

// A Timeout is a length of time that may be written "never", and is then [Never].
type Timeout Time

// MarshalText implements encoding.TextMarshaler.
func (t Timeout) MarshalText() ([]byte, error) {
	if Time(t) >= Never {
		return []byte("never"), nil
	}
	return Time(t).MarshalText()
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Timeout) UnmarshalText(text []byte) error {
	switch string(text) {
	case "never", "none", "off":
		*t = Timeout(Never)
		return nil
	}
	if err := (*Time)(t).UnmarshalText(text); err != nil {
		return fmt.Errorf("%w; or write never", err)
	}
	return nil
}
