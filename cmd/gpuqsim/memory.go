package main

import (
	"os"
	"runtime/debug"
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
