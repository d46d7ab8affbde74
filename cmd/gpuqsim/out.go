package main

import (
	"io"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/outdir"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/plots"
)

const (
	summaryFile  = "summary.json"
	jobsFile     = "jobs.csv"
	scenarioFile = "scenario.yaml"
	eventsFile   = "events.csv"
	// runsFile holds what --format csv prints for a command of many runs.
	runsFile = "runs.csv"
)

// outFlag is the value of --out.
type outFlag struct {
	path string
	// ownSignals is set by a command that handles interrupts itself, because it has
	// more to clean up than the folder.
	ownSignals bool
}

func addOutFlag(flags *pflag.FlagSet) *outFlag {
	o := &outFlag{}
	flags.Var(o, "out", "write the results, charts and report.html into this `folder`")
	return o
}

func (o *outFlag) String() string { return o.path }
func (o *outFlag) Type() string   { return "folder" }

func (o *outFlag) Set(path string) error {
	if path == "" || path == "-" {
		return usagef("name a folder")
	}
	o.path = path
	return nil
}

// A folder is an open --out folder.
type folder struct {
	*outdir.Dir
	// unwatch has the functions that stop watching for signals.
	unwatch []func()
}

// open returns nil without --out. Call it before the simulation: it refuses a folder in
// which summary.json or a named file would replace an input or someone else's file.
func (o *outFlag) open(inputs []string, names ...string) (*folder, error) {
	return o.openFor(inputs, append([]string{summaryFile}, names...))
}

// openFor is open for the named files alone.
func (o *outFlag) openFor(inputs, names []string) (*folder, error) {
	if o.path == "" {
		return nil, nil
	}
	// Opening writes a trial file, so an interrupt must already be watched for, and wait for it.
	var f *folder
	opened := make(chan struct{})
	defer close(opened)
	unwatch := exitOnInterrupt(func() {
		<-opened
		f.discard()
	})
	dir, err := outdir.Open(o.path, inputs, names...)
	if err != nil {
		unwatch()
		return nil, err
	}
	f = &folder{Dir: dir, unwatch: []func(){surviveClosedPipe()}}
	if o.ownSignals {
		unwatch()
	} else {
		f.unwatch = append(f.unwatch, unwatch)
	}
	return f, nil
}

// discard removes what was not finished. It does nothing on nil.
func (f *folder) discard() {
	if f != nil {
		f.Close()
	}
}

// close also stops watching for signals. It does nothing on nil.
func (f *folder) close() {
	if f == nil {
		return
	}
	f.discard()
	for _, stop := range f.unwatch {
		stop()
	}
}

// finish adds summary.json and the report, and puts all the files in place. Call it
// before any write to standard output, which may be a closed pipe.
func (f *folder) finish(c *console, a answer, report *plots.Report) error {
	report.Warn(c.warnings...)
	if err := f.Create(summaryFile, func(w io.Writer) error { return c.writeJSON(w, a) }); err != nil {
		return err
	}
	if err := report.Save(f.Create); err != nil {
		return err
	}
	if err := f.Commit(); err != nil {
		return err
	}
	c.note("wrote " + f.Path(plots.ReportFile))
	return nil
}

// addApply writes each scenario's manifests to apply/NAME, or to apply if its name is empty.
func (f *folder) addApply(names []string, scenarios []*scenario.Scenario) error {
	for i, place := range outdir.Folders("apply", names) {
		err := scenarios[i].Apply(func(name string, write func(io.Writer) error) error { return f.Create(place+name, write) })
		if err != nil {
			return err
		}
	}
	return nil
}

// openTable is open for a command that ends with finishTable.
func (o *outFlag) openTable(inputs, names []string) (*folder, error) {
	return o.open(inputs, append(names, runsFile)...)
}

// finishTable is finish with the answer's rows as one more file.
func (f *folder) finishTable(c *console, a answer, report *plots.Report) error {
	if err := f.Create(runsFile, func(w io.Writer) error { return writeCSV(w, a.rows) }); err != nil {
		return err
	}
	return f.finish(c, a, report)
}
