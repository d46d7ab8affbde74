package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A site is a case with the variety of a real cluster: 500 users, 3,000 kinds of request and 200 queues.
type site struct {
	name string
	// jobs holds the generator's arguments: jobs, nodes, load and kind. The files in args are the generator's too.
	jobs, args string
}

var sites = []site{
	{"Kueue, fair sharing, 200 queues, load 1.5, 10,000 jobs", "10000 128 1.5 k8s", "kueue-fair-128.yaml"},
	{"Kueue, best effort, load 1.5", "100000 128 1.5 k8s", "kueue-128.yaml"},
	{"Slurm, 128 nodes, load 0.9", "100000 128 0.9 slurm", "slurm-128.conf"},
	{"Slurm, 2,048 nodes, load 1.5", "100000 2048 1.5 slurm", "slurm-2048.conf"},
	{"conservative backfill, 128 nodes, load 1.5", "100000 128 1.5 slurm", "nodes-128.yaml --set scheduler.backfill=conservative"},
	{"EASY backfill, 2,048 nodes that differ in memory, load 0.9", "100000 2048 0.9 slurm", "distinct-2048.csv --set scheduler.backfill=easy"},
}

// generate runs the generator in the scratch folder, and saves what it prints under a name.
func (b *bench) generate(name string, args ...string) (path string, err error) {
	script, _ := filepath.Abs(filepath.Join(b.peers, "sites", "gen.py")) // if this fails, so does the command
	cmd := exec.Command(python(), append([]string{script}, args...)...)
	cmd.Dir, cmd.Stderr, path = b.scratch, os.Stderr, filepath.Join(b.scratch, name)
	out, err := cmd.Output()
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, out, 0o600)
}

func (b *bench) siteTable() error {
	header("Clusters with varied requests; 100,000 jobs unless stated", "case", "CPU (s)", "peak MiB", "the earlier build (s)", "times as fast")
	if _, absent := os.Stat(filepath.Join(b.peers, "sites")); absent != nil {
		fmt.Println("| the generator is not here | | | | |")
		return nil //nolint:nilerr // the other tables do without it
	}
	if _, err := b.generate("configs", "configs"); err != nil {
		return err
	}
	for _, s := range sites {
		jobs, err := b.generate("site.csv", strings.Fields("jobs "+s.jobs)...)
		if err != nil {
			return err
		}
		args := strings.Fields(s.args)
		args[0] = filepath.Join(b.scratch, args[0])
		if err := b.besideEarlier(s.name, append([]string{"run", jobs, "--format", "json"}, args...)...); err != nil {
			return err
		}
	}
	sacct := filepath.Join(b.scratch, "sacct.txt")
	if err := writeFile(sacct, func(w *bufio.Writer) { writeSacct(w, 300_000) }); err != nil {
		return err
	}
	return b.besideEarlier("reading 300,000 rows of `sacct`", "run", sacct, "--format", "json")
}

// besideEarlier prints a row for one command, which the earlier build also runs if there is one.
func (b *bench) besideEarlier(name string, args ...string) error {
	if !strings.Contains(name, b.only) {
		return nil
	}
	trials := []trial{once(append([]string{b.program}, args...)...)}
	if b.earlier != "" {
		trials = append(trials, once(append([]string{b.earlier}, args...)...))
	}
	costs, err := b.measure(min(b.runs, 3), trials...)
	if err != nil {
		return err
	}
	before := "| |"
	if len(costs) > 1 {
		before = fmt.Sprintf("%.2f | %.1f |", costs[1].cpu.Seconds(), costs[1].times(costs[0]))
	}
	fmt.Printf("| %s | %.2f | %.0f | %s\n", name, costs[0].cpu.Seconds(), costs[0].mebibytes, before)
	return nil
}
