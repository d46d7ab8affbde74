package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/sweep"
	"github.com/gpuqsim/gpuqsim/plots"
)

// runsFile holds what --format csv prints for a command of many runs.
const runsFile = "runs.csv"

// openTable is open for a command that ends with finishTable.
func (o *outFlag) openTable(inputs, names []string) (*folder, error) {
	return o.open(inputs, append(names, runsFile)...)
}

// finishTable is finish with the answer's rows as one more file.
func (f *folder) finishTable(c *console, a answer, report *plots.Report) error {
	if err := f.Create(runsFile, func(w io.Writer) error { return plots.WriteCSV(w, a.rows) }); err != nil {
		return err
	}
	return f.finish(c, a, report)
}

// missedBy returns the error for the expectations that runs did not meet, or nil.
func missedBy(runs []compare.Run) error {
	const named = 5
	var misses []string
	for _, r := range runs {
		for _, check := range r.Expect {
			if !check.Met {
				misses = append(misses, fmt.Sprintf("%s (it is %s with %s)", check.Goal, check.Human(), r.Name))
			}
		}
	}
	if len(misses) > named {
		misses = append(misses[:named], fmt.Sprintf("and %d more", len(misses)-named))
	}
	if len(misses) == 0 {
		return nil
	}
	return missedf("missed: %s", strings.Join(misses, "; "))
}

// varyFlag is the value of --vary.
type varyFlag sweep.Grid

func addVaryFlag(flags *pflag.FlagSet) *varyFlag {
	v := &varyFlag{}
	flags.Var(v, "vary", "a setting and its values, as `path=values`: 1,2,4 or 1..8 or 8..64:8 or 1..64:x2; may be repeated")
	return v
}

func (v *varyFlag) String() string { return "" }
func (v *varyFlag) Type() string   { return "path=values" }

func (v *varyFlag) Set(text string) error {
	axis, err := sweep.ParseAxis(text)
	if err == nil {
		*v = append(*v, axis)
	}
	return err
}

// A progress bar shows on a terminal only. On nil, its methods do nothing.
type progress struct{ bar *progressbar.ProgressBar }

// startProgress counts runs up to total, or without an end if that is -1.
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
