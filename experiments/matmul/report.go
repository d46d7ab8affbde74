package matmul

import (
	"encoding/json"
	"strings"
	"time"
)

// The outcomes in a report.
const (
	Running   = "running"
	Succeeded = "succeeded"
	Failed    = "failed"
	Cancelled = "cancelled"
)

// A Report is the line of JSON that a job prints.
type Report struct {
	// Launched is the start of the process, Start that of the first product and
	// End the end of the hold, all in seconds since 1970.
	Launched float64 `json:"launched"`
	Start    float64 `json:"start"`
	End      float64 `json:"end,omitempty"`
	Outcome  string  `json:"outcome"`

	Backend string  `json:"backend"`
	Device  string  `json:"device"`
	Size    int     `json:"size"`
	Repeat  int     `json:"repeat"`
	GFLOPS  float64 `json:"gflops"`
	// Error is the worst distance from the reference, relative to its typical entry.
	Error float64 `json:"error"`
	// Note says why the back end Auto did not take the GPU.
	Note string `json:"note,omitempty"`
}

// maxStamp, in the year 2200, is past every stamp in seconds and short of those in milliseconds.
const maxStamp = 7.3e9

// FindReport returns the last report among the lines of a job's output.
func FindReport(output string) (report Report, found bool) {
	for line := range strings.Lines(output) {
		var r Report
		if !strings.Contains(line, `"start"`) || json.Unmarshal([]byte(line), &r) != nil {
			continue
		}
		if r.Start > 0 && r.Start < maxStamp && r.Launched >= 0 && r.Launched <= r.Start &&
			(r.End == 0 || r.End >= r.Start && r.End < maxStamp) {
			report, found = r, true
		}
	}
	return report, found
}

func stamp(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }
