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
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

const million = 1_000_000

var standard = mix{jobs: million, gpus: 512, load: 0.9}

type model struct {
	name string
	mix  mix
	args []string
}

func siteModel(name, kind string, jobs, nodes int, load float64, args ...string) model {
	return model{name, mix{columns: kind, jobs: jobs, gpus: nodes * nodeGPUs, load: load}, append(args, "--no-findings")}
}

var sites = []model{
	siteModel("Kueue, fair sharing", kubernetesSite, 10_000, 128, 1.5, "fair.yaml"),
	siteModel("Kueue, best effort", kubernetesSite, 100_000, 128, 1.5, "best-effort.yaml"),
	siteModel("Slurm", slurmSite, 100_000, 128, 0.9, "slurm-128.conf"),
	siteModel("Slurm, 2,048 nodes", slurmSite, 100_000, 2048, 1.5, "slurm-2048.conf"),
	siteModel("conservative backfill", kubernetesSite, 100_000, 128, 1.5, "nodes.yaml", "--set", "scheduler.backfill=conservative"),
	siteModel("EASY backfill, 2,048 nodes that differ in memory", kubernetesSite, 100_000, 2048, 1.5, "unlike.csv", "--set", "scheduler.backfill=easy"),
}

// overNodes place the same jobs on the same nodes.
var overNodes = []model{
	siteModel("Kueue over nodes, with preemption", kubernetesSite, 100_000, 128, 1.5, "over-nodes.yaml"),
	siteModel("Kueue with topology", kubernetesSite, 100_000, 128, 1.5, "topology.yaml"),
	siteModel("Volcano", kubernetesSite, 100_000, 128, 1.5, "volcano.yaml"),
}

var models = []model{
	{"FIFO on 512 GPUs", standard, []string{"--gpus", "512"}},
	{"Kueue: 30 queues in cohorts, 2 flavors, preemption", mix{"queues", million, 512, 0.9, false}, []string{"testdata/kueue.yaml"}},
	{"1,000 nodes, `easy` backfill, fair share", mix{"accounts", million, 8000, 0.9, false}, []string{"testdata/backfill.yaml"}},
	{"Argo lock of 512 slots", mix{"", million, 512, 0.9, true}, []string{"--set", "lock.limit=512"}},
	{"cluster-autoscaler, up to 64 nodes", mix{"pods", million, 512, 0.9, false}, []string{"testdata/autoscale.yaml"}},
}

func summaryOf(c cost) (s metrics.Summary, err error) {
	err = json.Unmarshal([]byte(c.output), &s)
	return s, err
}

func (b *bench) siteTable() error {
	header("Sites", "case", "CPU (s)", "peak MiB", "the earlier build (s)", "times as fast")
	if err := b.besideEarlier(sites); err != nil {
		return err
	}
	const name = "reading 300,000 rows of `sacct`"
	if !strings.Contains(name, b.only) {
		return nil
	}
	if err := writeFile("sacct.txt", func(w *bufio.Writer) { writeSacct(w, 300_000) }); err != nil {
		return err
	}
	return b.rowBesideEarlier(name, once(b.program, "run", "sacct.txt", "--format", "json"))
}

func (b *bench) kept(all []model) []model {
	return slices.DeleteFunc(slices.Clone(all), func(m model) bool { return !strings.Contains(m.name, b.only) })
}

func (b *bench) besideEarlier(all []model) error {
	for _, m := range b.kept(all) {
		if err := b.rowBesideEarlier(fmt.Sprintf("%s; %s jobs at load %g", m.name, words.Count(float64(m.mix.jobs)), m.mix.load), b.simulation(m.mix, m.args...)); err != nil {
			return err
		}
	}
	return nil
}

// rowBesideEarlier measures one command, which the earlier build also runs if there is one.
func (b *bench) rowBesideEarlier(name string, now trial) error {
	trials := []trial{now}
	if b.earlier != "" {
		trials = append(trials, once(append([]string{b.earlier}, now.command[1:]...)...))
	}
	costs, err := b.measure(min(b.runs, 3), trials...)
	if err != nil {
		return err
	}
	before := "| |"
	if len(costs) > 1 {
		before = fmt.Sprintf("%.2f | %.2f |", costs[1].cpu.Seconds(), costs[1].times(costs[0]))
	}
	fmt.Printf("| %s | %.2f | %.0f | %s\n", name, costs[0].cpu.Seconds(), costs[0].mebibytes, before)
	return nil
}

func (b *bench) besideTable() error {
	header("Beside a like run", "case", "CPU (s)", "times the first of its kind")
	recorded := b.simulation(mix{columns: slurmSite, jobs: 10_000, gpus: 128 * nodeGPUs, load: 1.5}, "slurm-128.conf", "--no-findings")
	if _, err := b.measure(1, once(append(recorded.command, "--out", "recorded")...)); err != nil {
		return err
	}
	rows := func(names []string, trials ...trial) error {
		costs, err := b.measure(min(b.runs, 3), trials...)
		for i, c := range costs {
			fmt.Printf("| %s | %.2f | %.1f |\n", names[i], c.cpu.Seconds(), c.times(costs[0]))
		}
		return err
	}
	fit := once(b.program, "replay", "recorded/jobs.csv", "slurm-128.conf", "--fit")
	if err := rows([]string{"Slurm, 10,000 jobs", "`replay --fit` of the same"}, recorded, fit); err != nil {
		return err
	}
	names := words.Each(overNodes, func(m model) string { return m.name })
	return rows(names, words.Each(overNodes, func(m model) trial { return b.simulation(m.mix, m.args...) })...)
}

// peerTable also checks that every program gives the same answer.
func (b *bench) peerTable() error {
	header("One million jobs, FIFO on 512 GPUs", "program", "CPU (s)", "jobs a second", "peak MiB", "times gpuqsim's CPU")
	trace, floor := b.trace(standard), "./floor"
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
	header("Plain jobs", "model", "CPU (s)", "peak MiB", "the earlier build (s)", "times as fast")
	withOut := model{"FIFO with `--out`", standard, []string{"--gpus", "512", "--out", "out"}}
	return b.besideEarlier(append(slices.Clone(models), withOut))
}

func (b *bench) overloadTable() error {
	header("At load 1.5: 100,000 jobs against one million", "model", "peak backlog", "CPU (s)", "peak MiB", "time ratio", "memory ratio")
	for _, m := range b.kept(slices.Concat(models, sites, overNodes)) {
		var trials []trial
		for _, jobs := range []int{million / 10, million} {
			m.mix.jobs, m.mix.load = jobs, 1.5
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
		path := "pods.json"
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
