package main

import (
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/outdir"
	"github.com/gpuqsim/gpuqsim/plots"
)

const summaryFile = "summary.json"

// outFlag is the value of --out.
type outFlag struct {
	path string
	// ownSignals is set by a command that catches interrupts itself, and then
	// returns through its deferred close.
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
	signals chan os.Signal
}

// open returns nil without --out. It belongs before the simulation, since it refuses
// a folder in which summary.json or one of the named files would replace an input
// or a stranger's file.
func (o *outFlag) open(inputs []string, names ...string) (*folder, error) {
	if o.path == "" {
		return nil, nil
	}
	// Caught, a closed pipe is an error like any other, which lets close run.
	f := &folder{signals: make(chan os.Signal, 4)}
	for _, s := range []os.Signal{syscall.SIGPIPE, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(s) && (s == syscall.SIGPIPE || !o.ownSignals) {
			signal.Notify(f.signals, s)
		}
	}
	var err error
	if f.Dir, err = outdir.Open(o.path, inputs, append([]string{summaryFile}, names...)...); err != nil {
		signal.Stop(f.signals)
		return nil, err
	}
	go f.discardOnSignal()
	return f, nil
}

func (f *folder) discardOnSignal() {
	for s := range f.signals {
		if number, _ := s.(syscall.Signal); number != syscall.SIGPIPE {
			f.Close()
			os.Exit(128 + int(number))
		}
	}
}

// close discards what was not finished. It does nothing on nil.
func (f *folder) close() {
	if f != nil {
		f.Close()
		signal.Stop(f.signals)
		close(f.signals)
	}
}

// finish adds summary.json and the report, and puts all the files in place. It
// belongs before any write to standard output, which may be a closed pipe.
func (f *folder) finish(c *console, a answer, report *plots.Report) error {
	if err := f.Create(summaryFile, func(w io.Writer) error { return new(format("json")).write(w, a) }); err != nil {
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
