package main

import (
	"bufio"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
)

// A mix describes a synthetic trace: Poisson arrivals of jobs with log-normal
// durations (median 10 minutes, sigma 1.5) and 1 to 16 GPUs.
type mix struct {
	// columns is "", "queues", "pods" or "accounts" (see header), or a kind of site.
	columns string
	jobs    int
	// The arrival rate puts load on a cluster of this many GPUs.
	gpus int
	load float64
	// slots makes every job count as one GPU in the load, as a lock does.
	slots bool
}

const (
	medianSeconds = 600
	sigma         = 1.5
	meanGPUs      = 3.1
	nodeGPUs      = 8

	kubernetesSite, slurmSite = "kubernetes", "slurm"
)

func drawGPUs(u float64) int {
	gpus := 1
	for _, upTo := range []float64{0.5, 0.7, 0.85, 0.95} {
		if u >= upTo {
			gpus *= 2
		}
	}
	return gpus
}

func (m mix) header() string {
	return "id,submit,duration,gpu" + map[string]string{"queues": ",queue,priority", "pods": ",pods", "accounts": ",pods,limit,user,account"}[m.columns]
}

func (m mix) writeCSV(w *bufio.Writer) {
	if m.columns == kubernetesSite || m.columns == slurmSite {
		m.writeSiteJobs(w)
		return
	}
	fmt.Fprintln(w, m.header())
	gap := medianSeconds * math.Exp(sigma*sigma/2) / (m.load * float64(m.gpus))
	if !m.slots {
		gap *= meanGPUs
	}
	submit := 0.0
	for id := 1; id <= m.jobs; id++ {
		draw := sim.NewStream(1, 0).Index(id).Uniform
		submit -= gap * math.Log(draw(0))
		duration := max(0.001, medianSeconds*math.Exp(sigma*math.Sqrt2*math.Erfinv(2*draw(1)-1)))
		gpus := drawGPUs(draw(2))
		pods := (gpus + nodeGPUs - 1) / nodeGPUs
		fmt.Fprintf(w, "%d,%.3f,%.3f,", id, submit, duration)
		switch user := int(draw(3) * 50); m.columns {
		case "queues":
			fmt.Fprintf(w, "%d,q%d,%d\n", gpus, int(draw(3)*30), int(draw(4)*3))
		case "pods":
			fmt.Fprintf(w, "%d,%d\n", gpus/pods, pods)
		case "accounts":
			fmt.Fprintf(w, "%d,%d,%.0f,u%d,a%d\n", gpus/pods, pods, 60*math.Ceil(duration*(1+2*draw(4))/60), user, user%10)
		default:
			fmt.Fprintf(w, "%d\n", gpus)
		}
	}
}

// writePods writes a kubectl list of finished Pods, each padded to the given size.
func writePods(w *bufio.Writer, pods, size int) {
	const stamp = `"2026-03-%02dT%02d:%02d:%02dZ"`
	at := func(s int) string { return fmt.Sprintf(stamp, 1+s/86400, s/3600%24, s/60%60, s%60) }
	fmt.Fprint(w, `{"apiVersion": "v1", "kind": "List", "items": [`)
	for i := range pods {
		if i > 0 {
			fmt.Fprint(w, ",")
		}
		fmt.Fprintf(w, `
{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod-%d", "namespace": "lab", "creationTimestamp": %[2]s},
 "spec": {"containers": [{"name": "main", "args": ["%0[4]*[5]d"], "resources": {"limits": {"nvidia.com/gpu": "1"}}}]},
 "status": {"phase": "Succeeded", "conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": %[2]s}],
  "containerStatuses": [{"name": "main", "state": {"terminated": {"exitCode": 0, "startedAt": %[2]s, "finishedAt": %[3]s}}}]}}`,
			i, at(10*i), at(10*i+600), max(1, size-550), 0)
	}
	fmt.Fprint(w, "]}\n")
}

func writeFile(path string, write func(*bufio.Writer)) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(file)
	write(w)
	return errors.Join(w.Flush(), file.Close())
}

// writeSacct writes a listing of finished jobs, as sacct --parsable2 does.
func writeSacct(w *bufio.Writer, rows int) {
	fmt.Fprintln(w, "JobID|User|Account|Partition|QOS|Submit|Eligible|Start|End|Timelimit|State|NNodes|ReqTRES|AllocTRES|NodeList")
	at := func(s int) string { return time.Date(2026, 3, 1, 0, 0, s, 0, time.UTC).Format("2006-01-02T15:04:05") }
	for i := range rows {
		draw := sim.NewStream(1, 0).Index(i).Uniform
		user, gpus, start := int(draw(0)*500), min(drawGPUs(draw(1)), nodeGPUs), 20*i+int(draw(2)*600)
		tres := fmt.Sprintf("billing=%d,cpu=%[1]d,gres/gpu=%d,mem=%dG,node=1", gpus*(2+user%12), gpus, gpus*(8+user%100))
		fmt.Fprintf(w, "%d|u%d|a%d|p%d|normal|%s|%[5]s|%s|%s|04:00:00|COMPLETED|1|%s|%[8]s|n%04d\n",
			i+1, user, user%50, user%4, at(20*i), at(start), at(start+5+int(draw(3)*7200)), tres, 1+i%128)
	}
}
