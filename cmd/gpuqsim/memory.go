package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// Nearly all that a run allocates lives to its end, so collecting early is waste.
// Decoding a large export leaves mostly garbage, which would set the peak.
const runningGCPercent, readingGCPercent = 150, 35

func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// collectEagerlyIfSlow keeps the heap small from a second on, until stop is called.
func collectEagerlyIfSlow() (stop func()) {
	timer := time.AfterFunc(time.Second, func() { setGCPercent(readingGCPercent) })
	return func() {
		if !timer.Stop() {
			setGCPercent(runningGCPercent)
		}
	}
}

// postponeCollecting leaves out the collections that a job CSV of up to a million
// rows would start: they would scan all its jobs and free nothing.
func postponeCollecting(files []string) {
	const least, most, heap = 4 << 20, 40 << 20, 384 << 20
	worthwhile := func(file string) bool {
		info, err := os.Stat(file)
		return err == nil && strings.HasSuffix(file, ".csv") && info.Size() >= least && info.Size() <= most
	}
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" || !slices.ContainsFunc(files, worthwhile) {
		return
	}
	debug.SetMemoryLimit(heap)
	debug.SetGCPercent(-1)
	// The first collection frees this marker, which restores the usual settings.
	runtime.AddCleanup(new([64]byte), func(struct{}) {
		debug.SetGCPercent(runningGCPercent)
		debug.SetMemoryLimit(math.MaxInt64)
	}, struct{}{})
}
