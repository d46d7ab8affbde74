package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

const million = 1_000_000

var standard = mix{jobs: million, gpus: 512, load: 0.9}

type model struct {
	name string
	mix  mix
	args []string
	// bound is the most that it may take, in FIFO runs.
	bound int
}

func config(name string) string {
	return filepath.Join("experiments", "bench", "testdata", name+".yaml")
}

var models = []model{
	{"Kueue: 30 queues in cohorts, 2 flavors, preemption", mix{"queues", million, 512, 0.9, false}, []string{config("kueue")}, 10},
	{"1,000 nodes, `easy` backfill, fair share", mix{"accounts", million, 8000, 0.9, false}, []string{config("backfill")}, 15},
	{"Argo lock of 512 slots", mix{"", million, 512, 0.9, true}, []string{"--set", "lock.limit=512"}, 5},
	{"cluster-autoscaler, up to 64 nodes", mix{"pods", million, 512, 0.9, false}, []string{config("autoscale")}, 5},
}

func summaryOf(c cost) (s metrics.Summary, err error) {
	err = json.Unmarshal([]byte(c.output), &s)
	return s, err
}

// peerTable also checks that every program gives the same answer.
func (b *bench) peerTable() error {
	header("One million jobs, FIFO on 512 GPUs", "program", "CPU (s)", "jobs a second", "peak MiB", "gpuqsim's time in its times")
	row := func(name string, c cost) {
		fmt.Printf("| %s | %.3f | %.0f | %.0f | %.2f |\n", name, c.cpu.Seconds(), million/c.cpu.Seconds(), c.mebibytes, b.fifo.times(c))
	}
	row("gpuqsim", b.fifo)
	s, err := summaryOf(b.fifo)
	if err != nil {
		return err
	}
	trace, _ := b.trace(standard) // it was written for b.fifo
	floor := filepath.Join(b.scratch, "floor")
	for _, peer := range []struct {
		name       string
		runs       int
		ready, run []string
	}{
		{"hand-tuned Go floor", 7 * b.runs, []string{"go", "build", "-o", floor, filepath.Join(b.peers, "floor", "main.go")}, []string{floor, trace}},
		{"SimPy, tuned", b.runs, []string{python(), "-c", "import simpy"}, []string{python(), filepath.Join(b.peers, "simpy_fifo.py"), "tuned", trace}},
	} {
		if _, err := os.Stat(b.peers); err != nil || exec.Command(peer.ready[0], peer.ready[1:]...).Run() != nil {
			fmt.Printf("| %s | not here | | | |\n", peer.name)
			continue
		}
		c, err := measure(peer.runs, nil, peer.run...)
		if err != nil {
			return err
		}
		if want := fmt.Sprintf("mean_wait=%.6f", s.Wait.Mean); !strings.Contains(c.output, want) {
			return fmt.Errorf("%s printed %q, but gpuqsim has %s", peer.name, c.output, want)
		}
		row(peer.name, c)
	}
	return nil
}

func python() string {
	if path := os.Getenv("GPUQSIM_PYTHON"); path != "" {
		return path
	}
	return "python3"
}

func (b *bench) modelTable() error {
	header("One million jobs at load 0.9", "model", "CPU (s)", "peak MiB", "times FIFO", "bound")
	row := func(name string, c cost, bound int) {
		fmt.Printf("| %s | %.2f | %.0f | %.1f | %d |\n", name, c.cpu.Seconds(), c.mebibytes, c.times(b.fifo), bound)
	}
	for _, m := range models {
		c, err := b.simulate(b.runs, m.mix, m.args...)
		if err != nil {
			return err
		}
		row(m.name, c, m.bound)
	}
	out := filepath.Join(b.scratch, "out")
	c, err := b.simulate(b.runs, standard, "--gpus", "512", "--out", out)
	if err != nil {
		return err
	}
	report, err := os.Stat(filepath.Join(out, "report.html"))
	if err == nil {
		row(fmt.Sprintf("FIFO with `--out` (report of %d kB)", report.Size()/1000), c, 10)
	}
	return err
}

func overloaded() []model {
	all := append([]model{{name: "FIFO on 512 GPUs", mix: standard, args: []string{"--gpus", "512"}}}, models...)
	for _, policy := range [][2]string{{"priority", "greedy"}, {"sjf", "easy"}, {"priority", "conservative"}, {"multifactor", "slurm"}} {
		all = append(all, model{
			name: fmt.Sprintf("64 nodes, `%s` backfill, `%s` order", policy[1], policy[0]),
			mix:  mix{columns: "accounts", gpus: 512},
			args: []string{"--set", fmt.Sprintf("nodes.a={count: 64, gpu: 8}, scheduler.order=%s, scheduler.backfill=%s", policy[0], policy[1])},
		})
	}
	return all
}

func (b *bench) overloadTable() error {
	header("Twice the load that can be served: 100,000 jobs against one million", "model", "peak backlog", "CPU (s)", "peak MiB", "time ratio", "memory ratio")
	for _, m := range slices.DeleteFunc(overloaded(), func(m model) bool { return !strings.Contains(m.name, b.only) }) {
		var costs [2]cost
		for i, jobs := range []int{million / 10, million} {
			var err error
			m.mix.jobs, m.mix.load = jobs, 2
			// The findings of a small run simulate it again, which would flatter the ratio.
			if costs[i], err = b.simulate(b.runs, m.mix, append(m.args, "--no-findings")...); err != nil {
				return err
			}
		}
		small, large := costs[0], costs[1]
		s, err := summaryOf(large)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.0f | %.2f, %.2f | %.0f, %.0f | %.1f | %.1f |\n", m.name, s.PeakQueue,
			small.cpu.Seconds(), large.cpu.Seconds(), small.mebibytes, large.mebibytes, large.times(small), large.mebibytes/small.mebibytes)
	}
	return nil
}

func (b *bench) scaleTable() error {
	header("Cores and large files", "work", "wall (s)", "CPU (s)", "peak MiB")
	row := func(name string, c cost) {
		fmt.Printf("| %s | %.2f | %.2f | %.0f |\n", name, c.wall.Seconds(), c.cpu.Seconds(), c.mebibytes)
	}
	trace, _ := b.trace(standard) // it was written for b.fifo
	var sweeps [2]cost
	for i := range sweeps {
		var err error
		if sweeps[i], err = measure(b.runs, []string{fmt.Sprintf("GOMAXPROCS=%d", i+1)}, b.program, "sweep", trace, "--vary", "gpus=512..760:8", "--format", "json"); err != nil {
			return err
		}
	}
	row("sweep of 32 runs of a million jobs, 1 core", sweeps[0])
	row(fmt.Sprintf("the same on 2 cores: %.2f times as fast", sweeps[0].wall.Seconds()/sweeps[1].wall.Seconds()), sweeps[1])
	const pods = 100_000
	for _, size := range []int{1000, 10_000} {
		path := filepath.Join(b.scratch, "pods.json")
		if err := writeFile(path, func(w *bufio.Writer) { writePods(w, pods, size) }); err != nil {
			return err
		}
		c, err := measure(1, nil, b.program, "run", path, "--gpus", "64")
		if err != nil {
			return err
		}
		row(fmt.Sprintf("100,000 Pods in %d MB of JSON", pods*size/million), c)
	}
	return nil
}
