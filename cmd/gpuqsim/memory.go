package main

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

// Nearly all that a run allocates lives to its end, so collecting early is waste.
// Decoding a large export leaves mostly garbage, which would set the peak.
const runningGCPercent, readingGCPercent = 150, 35

// collector holds the GC percent to use. While collection is postponed, it is not applied.
var collector = struct {
	sync.Mutex
	percent   int
	postponed bool
}{percent: runningGCPercent}

func setGCPercent(percent int) {
	collector.Lock()
	defer collector.Unlock()
	collector.percent = percent
	if os.Getenv("GOGC") == "" && !collector.postponed {
		debug.SetGCPercent(percent)
	}
}

// collectEagerlyIfSlow starts to keep the heap small after a second, until stop is called.
func collectEagerlyIfSlow() (stop func()) {
	timer := time.AfterFunc(time.Second, func() { setGCPercent(readingGCPercent) })
	return func() {
		if !timer.Stop() {
			setGCPercent(runningGCPercent)
		}
	}
}

var postponeOnce sync.Once

// postponeCollecting lets the heap grow to what the first long table and its run are likely to
// take. Collections up to then would scan all its jobs, and free nothing.
func postponeCollecting(rows int) {
	const perRow, least, most = 1 << 10, 32 << 20, 384 << 20
	heap := min(int64(rows)*perRow, most)
	if heap < least || os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	postponeOnce.Do(func() {
		setPostponed(true, heap)
		// The first collection frees this marker, which lifts the limit again.
		runtime.AddCleanup(new([64]byte), func(noLimit int64) { setPostponed(false, noLimit) }, math.MaxInt64)
	})
}

func setPostponed(postponed bool, memoryLimit int64) {
	collector.Lock()
	defer collector.Unlock()
	collector.postponed = postponed
	percent := collector.percent
	if postponed {
		percent = -1
	}
	debug.SetMemoryLimit(memoryLimit)
	debug.SetGCPercent(percent)
}
