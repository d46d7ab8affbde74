package launch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

const parallelLogs = 8

// An item holds the few fields of an object that a run needs. Times come from package traces.
type item struct {
	Kind     string
	Metadata struct {
		Name, UID, CreationTimestamp string
		Labels                       map[string]string
	}
	Spec   struct{ ClusterQueue, Shutdown string }
	Status struct {
		Phase, Message string
		Conditions     []struct{ Type, Status string }
	}
	Value int32
	Data  map[string]string

	raw json.RawMessage
}

func (it *item) outcome() sim.Outcome {
	switch phase := it.Status.Phase; {
	case phase == "Succeeded":
		return sim.Succeeded
	case (phase == "Failed" || phase == "Error") && it.Spec.Shutdown != "":
		return sim.Cancelled
	case phase == "Failed" || phase == "Error":
		return sim.Failed
	}
	for _, c := range it.Status.Conditions {
		if c.Status == "True" && (c.Type == "Complete" || c.Type == "Finished") {
			return sim.Succeeded
		}
		if c.Status == "True" && c.Type == "Failed" {
			return sim.Failed
		}
	}
	return sim.Pending
}

func countOpen(items []item) (open int) {
	for i := range items {
		if !items[i].outcome().Ended() {
			open++
		}
	}
	return open
}

func (k *Kubectl) get(args ...string) ([]item, error) {
	text, err := k.call("", append([]string{"get", "--output=json"}, args...)...)
	if err != nil {
		return nil, err
	}
	var list struct{ Items []json.RawMessage }
	err = json.Unmarshal([]byte(text), &list)
	items := make([]item, len(list.Items))
	for i, raw := range list.Items {
		items[i].raw, err = raw, cmp.Or(err, json.Unmarshal(raw, &items[i]))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read kubectl's list of %s: %w", args[0], err)
	}
	return items, nil
}

// snapshot returns the run's objects, and an export of them all.
func (k *Kubectl) snapshot() (items []item, export []byte, err error) {
	if items, err = k.get(k.resource()+",pods", k.ours()); err != nil {
		return nil, nil, err
	}
	var uids []string
	for _, it := range items {
		if it.Kind == "Job" {
			uids = append(uids, it.Metadata.UID)
		}
	}
	// A Workload has none of its Job's labels, but one that points to it.
	for some := range slices.Chunk(uids, 100) {
		workloads, err := k.get(workloadsResource, "--selector=kueue.x-k8s.io/job-uid in ("+strings.Join(some, ",")+")")
		if err != nil {
			return nil, nil, err
		}
		items = append(items, workloads...)
	}
	raws := make([]json.RawMessage, len(items))
	for i := range items {
		raws[i] = items[i].raw
	}
	export, err = json.MarshalIndent(object{"apiVersion": "v1", "kind": "List", "items": raws}, "", " ")
	return items, export, err
}

// Collect implements Launcher.
func (k *Kubectl) Collect(jobs []Job) ([]Observation, []byte, error) {
	items, export, err := k.snapshot()
	if err != nil {
		return nil, nil, err
	}
	seen := make([]Observation, len(jobs))
	if slices.ContainsFunc(items, func(it item) bool { return it.Kind != "Pod" }) {
		err = importTimes(export, jobs, seen)
	}
	// A cancel waits for these logs, so they are fetched side by side.
	var fetches sync.WaitGroup
	turns := make(chan struct{}, parallelLogs)
	defer fetches.Wait()
	for i, job := range jobs {
		if before, known := k.final[job.Name]; known {
			seen[i] = before
			continue
		}
		own := slices.IndexFunc(items, func(it item) bool { return it.Metadata.Name == job.Name && it.Kind != "Pod" })
		if own < 0 {
			continue
		}
		seen[i].Outcome = items[own].outcome()
		if !seen[i].Outcome.Ended() && !seen[i].Started.IsZero() {
			seen[i].Outcome = sim.Running
		}
		turns <- struct{}{}
		fetches.Go(func() {
			seen[i].Output = strings.TrimSpace(k.logs(items, job) + "\n" + items[own].Status.Message)
			<-turns
		})
	}
	return seen, export, err
}

// logs returns the output of the job's newest pod, or why there is none.
func (k *Kubectl) logs(items []item, job Job) string {
	var newest *item
	for i := range items {
		pod, labels := &items[i], items[i].Metadata.Labels
		if pod.Kind == "Pod" && pod.Status.Phase != "Pending" &&
			cmp.Or(labels["workflows.argoproj.io/workflow"], labels["job-name"]) == job.Name &&
			(newest == nil || pod.Metadata.CreationTimestamp > newest.Metadata.CreationTimestamp) {
			newest = pod
		}
	}
	if newest == nil {
		return ""
	}
	output, err := k.call("", "logs", newest.Metadata.Name, "--container="+mainContainer, "--tail=200")
	if err != nil {
		return err.Error()
	}
	return output[max(0, len(output)-maxOutput):]
}

// importTimes fills seen with what the importers make of an export.
func importTimes(export []byte, jobs []Job, seen []Observation) error {
	source, err := traces.NewSource("kubectl's export", bytes.NewReader(export))
	if err != nil {
		return err
	}
	trace, err := traces.Read([]*traces.Source{source}, traces.Options{KeepCPU: true})
	if err != nil {
		return err
	}
	at := func(stamps ...sim.Stamp) time.Time {
		if first := cmp.Or(stamps...); first.Known {
			return trace.Origin.Add(Duration(first.At))
		}
		return time.Time{}
	}
	for _, imported := range slices.Concat(trace.Jobs, trace.Unfinished) {
		// A Workload may go by its own name, which holds its Job's.
		if i := slices.IndexFunc(jobs, func(job Job) bool { return strings.Contains(imported.ID, job.Name) }); i >= 0 {
			r := imported.More().Recorded
			seen[i] = Observation{
				Granted: at(r.Admitted, r.Created), Started: at(r.Start, r.ContainerStarted), Exited: at(r.End),
				Preemptions: r.Preemptions, Flavor: r.Flavor,
			}
		}
	}
	return nil
}
