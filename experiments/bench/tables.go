package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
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
}

func config(name string) string {
	return filepath.Join("experiments", "bench", "testdata", name+".yaml")
}

var models = []model{
	{"FIFO on 512 GPUs", standard, []string{"--gpus", "512"}},
	{"Kueue: 30 queues in cohorts, 2 flavors, preemption", mix{"queues", million, 512, 0.9, false}, []string{config("kueue")}},
	{"1,000 nodes, `easy` backfill, fair share", mix{"accounts", million, 8000, 0.9, false}, []string{config("backfill")}},
	{"Argo lock of 512 slots", mix{"", million, 512, 0.9, true}, []string{"--set", "lock.limit=512"}},
	{"cluster-autoscaler, up to 64 nodes", mix{"pods", million, 512, 0.9, false}, []string{config("autoscale")}},
}

func summaryOf(c cost) (s metrics.Summary, err error) {
	err = json.Unmarshal([]byte(c.output), &s)
	return s, err
}

// peerTable also checks that every program gives the same answer.
func (b *bench) peerTable() error {
	header("One million jobs, FIFO on 512 GPUs", "program", "CPU (s)", "jobs a second", "peak MiB", "times gpuqsim's CPU")
	trace, floor := b.trace(standard), filepath.Join(b.scratch, "floor")
	names, trials := []string{"gpuqsim"}, []trial{b.fifo()}
	for _, peer := range []struct {
		name       string
		ready, run trial
	}{
		{"hand-tuned Go floor", once("go", "build", "-o", floor, filepath.Join(b.peers, "floor", "main.go")), once(floor, trace).repeated(7)},
		{"SimPy, tuned", once(python(), "-c", "import simpy"), once(python(), filepath.Join(b.peers, "simpy_fifo.py"), "tuned", trace)},
	} {
		_, absent := os.Stat(b.peers)
		if _, err := peer.ready.run(); absent != nil || err != nil {
			fmt.Printf("| %s | not here | | | |\n", peer.name)
			continue
		}
		names, trials = append(names, peer.name), append(trials, peer.run)
	}
	costs, err := b.measure(b.runs, trials...)
	if err != nil {
		return err
	}
	s, err := summaryOf(costs[0])
	if err != nil {
		return err
	}
	for i, c := range costs {
		if want := fmt.Sprintf("mean_wait=%.6f", s.Wait.Mean); i > 0 && !strings.Contains(c.output, want) {
			return fmt.Errorf("%s printed %q, but gpuqsim has %s", names[i], c.output, want)
		}
		fmt.Printf("| %s | %.3f | %.0f | %.0f | %.2f |\n", names[i], c.cpu.Seconds(), million/c.cpu.Seconds(), c.mebibytes, c.times(costs[0]))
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
	header("One million jobs at load 0.9", "model", "CPU (s)", "peak MiB", "the earlier build (s)", "times as fast")
	withOut := model{"FIFO with `--out`", standard, []string{"--gpus", "512", "--out", filepath.Join(b.scratch, "out")}}
	for _, m := range append(slices.Clone(models), withOut) {
		if err := b.besideEarlier(m.name, b.simulation(m.mix, m.args...).command[1:]...); err != nil {
			return err
		}
	}
	return nil
}

func overloaded() []model {
	all := slices.Clone(models)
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
		var trials []trial
		for _, jobs := range []int{million / 10, million} {
			m.mix.jobs, m.mix.load = jobs, 2
			// The findings of a small run simulate it again, which would flatter the ratio.
			trials = append(trials, b.simulation(m.mix, append(m.args, "--no-findings")...))
		}
		costs, err := b.measure(min(b.runs, 3), trials...) // some take a minute
		if err != nil {
			return err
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
	oneCore := once(b.program, "sweep", b.trace(standard), "--vary", "gpus=512..760:8", "--format", "json")
	twoCores := oneCore
	oneCore.env, twoCores.env = []string{"GOMAXPROCS=1"}, []string{"GOMAXPROCS=2"}
	sweeps, err := b.measure(b.runs, oneCore, twoCores)
	if err != nil {
		return err
	}
	row("sweep of 32 runs of a million jobs, 1 core", sweeps[0])
	row(fmt.Sprintf("the same on 2 cores: %.2f times as fast", sweeps[0].wall.Seconds()/sweeps[1].wall.Seconds()), sweeps[1])
	const pods = 100_000
	for _, size := range []int{1000, 10_000} {
		path := filepath.Join(b.scratch, "pods.json")
		if err := writeFile(path, func(w *bufio.Writer) { writePods(w, pods, size) }); err != nil {
			return err
		}
		c, err := once(b.program, "run", path, "--gpus", "64").run()
		if err != nil {
			return err
		}
		row(fmt.Sprintf("100,000 Pods in %d MB of JSON", pods*size/million), c)
	}
	return nil
}
