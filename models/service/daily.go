package service

import (
	"fmt"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A TimeOfDay is the time since midnight, written 08:30 or 8h30m.
type TimeOfDay units.Time

func timeOfDay(t time.Time) TimeOfDay {
	hour, minute, second := t.Clock()
	return TimeOfDay(sim.Time(hour)*units.Hour + sim.Time(minute)*units.Minute + sim.Time(second)*units.Second)
}

// MarshalText implements encoding.TextMarshaler.
func (d TimeOfDay) MarshalText() ([]byte, error) { return []byte(units.Time(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *TimeOfDay) UnmarshalText(text []byte) error {
	if clock, err := time.Parse("15:04", string(text)); err == nil {
		*d = timeOfDay(clock)
		return nil
	}
	// A bare 8 would be read as seconds.
	t, err := units.ParseTime(string(text))
	if err != nil || t >= units.Day || t > 0 && !strings.ContainsAny(string(text), "hm") {
		return fmt.Errorf("%q is not a time of day; write it as 08:30 or 8h30m", text)
	}
	*d = TimeOfDay(t)
	return nil
}

// replicasAt returns how many replicas the service should have, and when that may next change.
func (c *Config) replicasAt(now sim.Time, start TimeOfDay) (replicas int, until sim.Time) {
	replicas, until = c.Replicas, units.Never
	latest := units.Day
	for from, count := range c.Daily {
		ago := (now + sim.Time(start-from) + units.Day) % units.Day
		if ago < latest {
			latest, replicas = ago, count
		}
		until = min(until, now-ago+units.Day)
	}
	return replicas, until
}
