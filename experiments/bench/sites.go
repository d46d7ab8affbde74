package main

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
)

// A site has the variety of a real cluster. Each of its users has a few habitual
// requests, and a few users send most of the jobs.
const users, habitsEach, queues, accounts, partitions = 500, 6, 200, 50, 4

func activity(user int) float64 { return 1 / float64(user+10) }

// weighted draws from values, each as often as its weight.
func weighted[T any](r *rand.Rand, values []T, weights ...float64) T {
	total := 0.0
	for _, w := range weights {
		total += w
	}
	left := r.Float64() * total
	for i, w := range weights {
		left -= w
		if left < 0 {
			return values[i]
		}
	}
	return values[len(values)-1]
}

type habit struct {
	// cells are the job table's, from pods on.
	cells         string
	gpus, seconds float64
}

func newHabit(r *rand.Rand, user int, slurm bool) habit {
	gpus, queue := weighted(r, []float64{0.125, 0.25, 0.5, 1, 2, 4, 8, 16, 32}, 5, 5, 5, 50, 13, 10, 9, 2, 1), fmt.Sprint("q", user%queues)
	if slurm {
		gpus, queue = math.Ceil(gpus), fmt.Sprint("p", r.IntN(partitions))
	}
	each := min(gpus, nodeGPUs)
	perGPU := func(least, most int) int { return max(1, int(each*float64(least+r.IntN(most-least+1)))) }
	cells := fmt.Sprintf("%g,%g,%d,%dGi,%s,u%d,a%d,%d", gpus/each, each, perGPU(2, 14), perGPU(8, 110),
		queue, user, user%accounts, weighted(r, []int{0, 100, 1000}, 3, 6, 1))
	return habit{cells, gpus, 900 * math.Exp(r.NormFloat64())}
}

func (m mix) writeSiteJobs(w *bufio.Writer) {
	r := rand.New(rand.NewPCG(1, 0))
	habits, weights := make([][]habit, users), make([]float64, users)
	for user := range users {
		for range habitsEach {
			habits[user] = append(habits[user], newHabit(r, user, m.columns == slurmSite))
		}
		weights[user] = activity(user)
	}
	jobs, work := make([]habit, m.jobs), 0.0
	for i := range jobs {
		jobs[i] = weighted(r, habits, weights...)[r.IntN(habitsEach)]
		jobs[i].seconds = math.Floor(min(max(jobs[i].seconds*math.Exp(r.NormFloat64()), 5), 172_000))
		work += jobs[i].gpus * jobs[i].seconds
	}
	fmt.Fprintln(w, "id,submit,duration,limit,pods,gpu,cpu,memory,queue,user,account,priority")
	limits := []float64{900, 1800, 3600, 7200, 14_400, 28_800, 43_200, 86_400, 172_800}
	submit, gap := 0.0, work/(m.load*float64(m.gpus*m.jobs))
	for i, j := range jobs {
		submit += gap * r.ExpFloat64()
		limit, _ := slices.BinarySearch(limits[:len(limits)-1], j.seconds*(1.2+4.8*r.Float64()))
		fmt.Fprintf(w, "j%d,%.0f,%.0f,%.0f,%s\n", i, submit, j.seconds, limits[limit], j.cells)
	}
}

func lines(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

// eachQueue shares out the GPUs of 128 nodes by the activity of each queue's users.
func eachQueue(entry func(gpus int) string) string {
	shares, total := make([]float64, queues), 0.0
	for user := range users {
		shares[user%queues] += activity(user)
		total += activity(user)
	}
	return "  queues:\n" + lines(queues, func(q int) string {
		return fmt.Sprintf("    q%d: {%s}", q, entry(max(1, int(math.Round(shares[q]/total*128*nodeGPUs)))))
	})
}

func quota(top, rules string) string {
	return "quota:\n" + top + eachQueue(func(gpus int) string {
		return fmt.Sprintf("cohort: all, nominal: {gpu: %d, cpu: %d, memory: %dGi}%s", gpus, 16*gpus, 128*gpus, rules)
	})
}

func slurmConf(nodes int) string {
	return fmt.Sprintf(`SchedulerType=sched/backfill
SchedulerParameters=bf_window=2880
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
PriorityType=priority/multifactor
PriorityWeightAge=1000
PriorityWeightFairshare=10000
PriorityWeightJobSize=1000
GresTypes=gpu
NodeName=n[0001-%04d] CPUs=128 RealMemory=1048576 Gres=gpu:8
`, nodes) + lines(partitions, func(p int) string { return fmt.Sprintf("PartitionName=p%d Nodes=ALL MaxTime=2-00:00:00", p) })
}

// writeSiteConfigs fills the current folder.
func writeSiteConfigs() (err error) {
	const preempts, evictions = ", preemption: {within: lower-priority, reclaim: any}", "preemption: {grace: 30s, checkpoint: 10m}\n"
	const node = "gpu: 8, cpu: 128, memory: 1Ti"
	pools := "nodes:\n  a100: {count: 64, " + node + "}\n  h100: {count: 64, " + node + "}\n"
	for name, text := range map[string]string{
		"nodes.yaml":       pools,
		"unlike.csv":       "node,gpu,cpu,memory\n" + lines(2048, func(i int) string { return fmt.Sprintf("n%d,8,128,%dMi", i, 1<<20-i) }),
		"best-effort.yaml": quota("", ""),
		"fair.yaml":        quota("  fair_sharing: true\n", preempts) + evictions,
		"over-nodes.yaml":  quota("", preempts) + evictions + pools,
		"topology.yaml": quota("  topology: [block, rack, host]\n", preempts) + evictions +
			"nodes:\n  h100: {count: 128, " + node + ", domains: {rack: 8, block: 32}}\n",
		"volcano.yaml":    "volcano:\n" + eachQueue(func(gpus int) string { return fmt.Sprint("weight: ", gpus) }) + pools,
		"slurm-128.conf":  slurmConf(128),
		"slurm-2048.conf": slurmConf(2048),
	} {
		err = errors.Join(err, os.WriteFile(name, []byte(text), 0o600))
	}
	return err
}
