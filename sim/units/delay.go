package units

import (
	"fmt"
	"regexp"
)

// A Delay is a fixed or random length of time. The zero value is no delay.
type Delay struct {
	fixed   Time
	seconds Distribution
	text    string
}

// Fixed returns the delay that is always t.
func Fixed(t Time) Delay { return Delay{fixed: t} }

// clockInChoice finds an option such as 01:30:00, which would be 90 seconds with a weight of 0.
var clockInChoice = regexp.MustCompile(`(?is)^\s*choice\s*\(.*:[^,]*:`)

// ParseDelay reads a duration or a distribution of durations.
func ParseDelay(text string) (Delay, error) {
	if clockInChoice.MatchString(text) {
		return Delay{}, fmt.Errorf("%q is ambiguous, as a colon in a choice starts a weight; write units, as in choice(1h30m:70, 4h:30)", text)
	}
	d, err := ParseDistribution(text, func(argument string) (float64, error) {
		t, err := ParseTime(argument)
		return t.Seconds(), err
	})
	if err != nil || !d.Random() {
		return Fixed(FromSeconds(d.Mean())), err
	}
	return Delay{seconds: d, text: text}, nil
}

// Random reports whether draws can differ.
func (d *Delay) Random() bool { return d.seconds.Random() }

// Quantile returns the draw for a uniform number u in (0, 1).
func (d *Delay) Quantile(u float64) Time {
	if !d.Random() {
		return d.fixed
	}
	return FromSeconds(d.seconds.Quantile(u))
}

// Mean returns the mean delay.
func (d *Delay) Mean() Time {
	if !d.Random() {
		return d.fixed
	}
	return FromSeconds(d.seconds.Mean())
}

// String writes d in a form that ParseDelay reads back.
func (d *Delay) String() string {
	if d.Random() {
		return d.text
	}
	return d.fixed.String()
}

// MarshalText implements encoding.TextMarshaler.
func (d *Delay) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Delay) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDelay(string(text))
	return err
}
