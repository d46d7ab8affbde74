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

// NextTick returns the first multiple of period that is not before t, which must
// not be negative. With a period of 0 every instant is a tick.
func (t Time) NextTick(period Time) Time {
	if period == 0 || t >= Never {
		return min(t, Never)
	}
	return min((t+period-1)/period*period, Never)
}
