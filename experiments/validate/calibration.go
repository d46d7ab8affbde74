package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/gpuqsim/gpuqsim/experiments/matmul"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	calibrationVersion  = 1
	maxCalibrationBytes = 1 << 20
)

// A Calibration is all that a prediction knows of the real system. It comes from
// probe jobs alone. Times are in seconds.
type Calibration struct {
	Version int    `json:"calibration_version"`
	Via     string `json:"via"`
	Job     string `json:"job"`
	Backend string `json:"backend"`
	Device  string `json:"device"`
	Size    int    `json:"size"`
	// Reports says that the job prints its own stamps.
	Reports bool `json:"reports"`

	// A job alone works for Fixed, plus PerRepeat for each matrix product.
	Fixed     float64 `json:"fixed_s"`
	PerRepeat float64 `json:"per_repeat_s"`
	// Launch runs from a submit to an idle queue to the start of the process, and
	// Exit from the end of the work to the end of the process.
	Launch float64 `json:"launch_s"`
	Exit   float64 `json:"exit_s"`
	// Levels starts with one job alone, and goes up.
	Levels []Level `json:"levels"`

	Probes int `json:"probes"`
	// Spread is the standard deviation of the lone probes' times, over their mean.
	Spread float64 `json:"spread"`
	// Notes says why the jobs took the CPU, or could not run together.
	Notes []string `json:"notes,omitempty"`
}

// A Level is how a number of jobs do when they run at once.
type Level struct {
	Jobs int `json:"jobs"`
	// Throughput is their total rate of work, relative to one job alone.
	Throughput float64 `json:"throughput"`
	// Startup runs from the start of a process to the start of its work.
	Startup float64 `json:"startup_s"`
}

// ReadCalibration reads what [Calibration.Write] wrote, up to 1 MiB.
func ReadCalibration(r io.Reader) (*Calibration, error) {
	text, err := io.ReadAll(io.LimitReader(r, maxCalibrationBytes))
	if err != nil {
		return nil, err
	}
	var c Calibration
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&c); err == nil {
		err = c.check()
	}
	if err != nil {
		return nil, fmt.Errorf("not a calibration that validate wrote (%w); name a new file to calibrate again", err)
	}
	return &c, nil
}

// Write writes the calibration as JSON.
func (c *Calibration) Write(w io.Writer) error { return writeJSON(w, c) }

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (c *Calibration) check() error {
	if c.Version != calibrationVersion {
		return fmt.Errorf("calibration_version is not %d", calibrationVersion)
	}
	if err := (&matmul.Options{Backend: c.Backend, Size: c.Size, Repeat: 1}).Check(); err != nil {
		return err
	}
	if len(c.Levels) == 0 || c.Levels[0].Jobs != 1 {
		return errors.New("levels does not start with one job")
	}
	times := []float64{c.Fixed, c.PerRepeat, c.Launch, c.Exit}
	for i, level := range c.Levels {
		if i > 0 && level.Jobs <= c.Levels[i-1].Jobs || level.Jobs > maxJobs || level.Throughput < 0.001 || level.Throughput > 2*maxJobs {
			return fmt.Errorf("level %d is out of order or out of range", i+1)
		}
		times = append(times, level.Startup)
	}
	for _, seconds := range times {
		if seconds < 0 || seconds > units.Year.Seconds() {
			return errors.New("a time is out of range")
		}
	}
	return nil
}

// suits returns an error if the calibration was made with other options.
func (c *Calibration) suits(o *Options) error {
	differs := func(what string, was, is any) error {
		return fmt.Errorf("the calibration was made with %s %q, not %q; name a new file to calibrate again", what, fmt.Sprint(was), fmt.Sprint(is))
	}
	switch {
	case c.Via != o.Via:
		return differs("--via", c.Via, o.Via)
	case c.Job != o.jobName():
		return differs("the job", c.Job, o.jobName())
	case o.Backend != matmul.Auto && c.Backend != o.Backend:
		return differs("--backend", c.Backend, o.Backend)
	case o.Size != 0 && c.Size != o.Size:
		return differs("--size", c.Size, o.Size)
	}
	return nil
}

// amountFor returns the work that comes nearest to a busy time, and how long that takes alone.
func (c *Calibration) amountFor(busy sim.Time) (amount, sim.Time) {
	repeat := 1.0
	if c.PerRepeat > 0 {
		repeat = min(max(1, math.Round((busy.Seconds()-c.Fixed)/c.PerRepeat)), matmul.MaxRepeat)
	}
	return amount{backend: c.Backend, size: c.Size, repeat: int(repeat)}, units.FromSeconds(c.Fixed + repeat*c.PerRepeat)
}

// levelFor returns the highest level of at most so many jobs.
func (c *Calibration) levelFor(jobs int) Level {
	level := c.Levels[0]
	for _, l := range c.Levels {
		if l.Jobs <= jobs {
			level = l
		}
	}
	return level
}
