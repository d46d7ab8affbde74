// Bench measures the built program as a whole process, and prints the tables of
// docs/performance.md. Run it with "make bench".
package main

import (
	"bufio"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type bench struct {
	program, peers, scratch string
	runs                    int
	// only, if not empty, keeps the overload rows whose name has it.
	only string
	fifo cost
}

func main() {
	b := &bench{}
	flag.StringVar(&b.program, "gpuqsim", "bin/gpuqsim", "the program to measure")
	flag.StringVar(&b.peers, "peers", "", "a folder with floor/main.go and simpy_fifo.py")
	flag.IntVar(&b.runs, "runs", 3, "runs of each command, of which the median counts")
	flag.StringVar(&b.only, "only", "", "keep the overload rows whose name has this text")
	tables := flag.String("tables", "peers,models,overload,scale", "the tables to print")
	flag.Parse()
	if err := b.run(*tables); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(tables string) (err error) {
	if b.scratch, err = os.MkdirTemp("", "gpuqsim-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch) //nolint:errcheck // only scratch files are left if it fails
	if b.fifo, err = b.simulate(3*b.runs, standard, "--gpus", "512"); err != nil {
		return err
	}
	printers := map[string]func() error{"peers": b.peerTable, "models": b.modelTable, "overload": b.overloadTable, "scale": b.scaleTable}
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
func (b *bench) trace(m mix) (string, error) {
	path := filepath.Join(b.scratch, fmt.Sprintf("%s-%d-%d-%g-%t.csv", m.columns, m.jobs, m.gpus, m.load, m.slots))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, writeFile(path, func(w *bufio.Writer) { m.writeCSV(w) })
}

func (b *bench) simulate(runs int, m mix, args ...string) (cost, error) {
	trace, err := b.trace(m)
	if err != nil {
		return cost{}, err
	}
	return measure(runs, nil, append([]string{b.program, "run", trace, "--format", "json"}, args...)...)
}

func header(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n| %s |\n|---|%s\n", title, strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)-1))
}
