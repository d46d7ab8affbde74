// Bench measures the built program as a whole process, and prints the tables of
// docs/performance.md. Run it with "make bench".
package main

import (
	"embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed testdata
var configs embed.FS

// A bench works in a scratch folder, which is the current one.
type bench struct {
	program, earlier, peers string
	runs                    int
	// only, if not empty, keeps the rows whose name has it.
	only string
	// err is the first failure to write a trace.
	err error
}

func main() {
	b := &bench{}
	flag.StringVar(&b.program, "gpuqsim", "bin/gpuqsim", "the program to measure")
	flag.StringVar(&b.earlier, "earlier", "", "an earlier build, to measure beside it")
	flag.StringVar(&b.peers, "peers", "", "a folder with floor/main.go and simpy_fifo.py")
	flag.IntVar(&b.runs, "runs", 5, "rounds of the commands that are compared; the median run of each counts")
	flag.StringVar(&b.only, "only", "", "keep the rows whose name has this text")
	tables := flag.String("tables", "sites,beside,peers,models,overload,scale", "the tables to print")
	flag.Parse()
	if err := b.run(*tables); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(tables string) error {
	if b.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	for _, path := range []*string{&b.program, &b.earlier, &b.peers} {
		if *path != "" {
			*path, _ = filepath.Abs(*path) // if this fails, so does the command
		}
	}
	scratch, err := os.MkdirTemp("", "gpuqsim-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // only scratch files are left if it fails
	if err := os.Chdir(scratch); err != nil {
		return err
	}
	if err := errors.Join(os.CopyFS(".", configs), writeSiteConfigs()); err != nil {
		return err
	}
	printers := map[string]func() error{
		"sites": b.siteTable, "beside": b.besideTable, "peers": b.peerTable, "models": b.modelTable, "overload": b.overloadTable, "scale": b.scaleTable,
	}
	for name := range strings.SplitSeq(tables, ",") {
		if printers[name] == nil {
			return fmt.Errorf("there is no table %q", name)
		}
		if err := printers[name](); err != nil {
			return err
		}
	}
	return nil
}

// trace returns the file of a mix, which it writes on first use.
func (b *bench) trace(m mix) string {
	path := fmt.Sprintf("jobs-%s-%d-%d-%g-%t.csv", m.columns, m.jobs, m.gpus, m.load, m.slots)
	if _, err := os.Stat(path); err != nil && b.err == nil {
		b.err = writeFile(path, m.writeCSV)
	}
	return path
}

func (b *bench) simulation(m mix, args ...string) trial {
	return once(append([]string{b.program, "run", b.trace(m), "--format", "json"}, args...)...)
}

func (b *bench) fifo() trial { return b.simulation(standard, "--gpus", "512").repeated(3) }

func (b *bench) measure(rounds int, trials ...trial) ([]cost, error) {
	if b.err != nil {
		return nil, b.err
	}
	return measure(rounds, trials...)
}

func header(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|---|%s\n", title, strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)-1))
}
