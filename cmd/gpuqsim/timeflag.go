package main

import (
	"time"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A timeFlag is a flag that takes a duration as a scenario does.
type timeFlag units.Time

func (t *timeFlag) Type() string { return "duration" }

func (t *timeFlag) Set(text string) error { return (*units.Time)(t).UnmarshalText([]byte(text)) }

func (t *timeFlag) String() string {
	if *t == 0 {
		return "0"
	}
	return units.Time(*t).String()
}

// wallTime converts a flag's time. The cap keeps time.Duration from overflowing.
func wallTime(t units.Time) time.Duration {
	return time.Duration(min(t, 100*units.Year)) * time.Microsecond
}
