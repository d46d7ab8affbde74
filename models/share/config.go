// Package share models jobs that share a GPU by time slicing: those that are
// busy on one card divide its throughput equally. A job is not busy while it
// starts up, nor in its hold.
package share

import (
	"maps"
	"slices"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	maxSharers                   = 10_000
	minThroughput, maxThroughput = 0.001, 10_000
)

// Config is the scenario's sharing section.
type Config struct {
	// Cards spreads all GPU jobs over this many cards. Without it, jobs share the
	// cards that the scheduler has split among them, or with no scheduler one card.
	Cards int `key:"cards,omitzero" max:"4096"`
	// Throughput gives, for a number of busy jobs, what a card gets done in all,
	// where one job alone gets 1 done. Between the numbers given it is linear, and
	// past the last it is level.
	Throughput map[string]float64 `key:"throughput"`
}

// Check refuses a curve that cannot be read.
func (c *Config) Check() error {
	for _, key := range slices.Sorted(maps.Keys(c.Throughput)) {
		fault := ""
		if jobs, err := strconv.Atoi(key); err != nil || jobs < 2 || jobs > maxSharers || key != strconv.Itoa(jobs) {
			fault = "a key is a number of jobs from 2 to 10000, as in {2: 1.8, 4: 2}"
		} else if total := c.Throughput[key]; !(total >= minThroughput && total <= maxThroughput) {
			fault = "give the card's total throughput from 0.001 to 10000, where one job alone is 1"
		}
		if fault != "" {
			return &units.KeyError{Path: []string{"throughput", key}, Message: fault}
		}
	}
	return nil
}

// A curve holds a card's throughput for 0, 1, 2... busy jobs.
type curve []float64

func newCurve(points map[string]float64) curve {
	byJobs := map[int]float64{}
	for key, total := range points {
		jobs, _ := strconv.Atoi(key) // Check has read it
		byJobs[jobs] = total
	}
	c := curve{0, 1}
	for _, jobs := range slices.Sorted(maps.Keys(byJobs)) {
		for n := len(c); n <= jobs; n++ {
			c = append(c, c[n-1]+(byJobs[jobs]-c[n-1])/float64(jobs-n+1))
		}
	}
	return c
}

// speed returns the rate of each of n busy jobs.
func (c curve) speed(n int) float64 { return c[min(n, len(c)-1)] / float64(n) }
