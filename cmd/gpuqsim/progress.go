package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A progress bar shows on a terminal only. On nil, its methods do nothing.
type progress struct{ bar *progressbar.ProgressBar }

// startProgress counts runs up to total, which is -1 if it is not known.
func (c *console) startProgress(total int) *progress {
	file, isFile := c.stderr.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" || !isTerminal(file) {
		return nil
	}
	return &progress{progressbar.NewOptions(total,
		progressbar.OptionSetWriter(file), progressbar.OptionSetDescription("runs"), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish(),
	)}
}

func (p *progress) describe(unit string) {
	if p != nil {
		p.bar.Describe(unit)
	}
}

func (p *progress) set(done int) {
	if p != nil {
		_ = p.bar.Set(done) // a bar that cannot be drawn harms nothing
	}
}

func (p *progress) clear() {
	if p != nil {
		_ = p.bar.Clear()
	}
}
