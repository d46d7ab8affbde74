package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/sim"
)

// The full names keep other projects' resources of the same short name out.
const (
	jobsResource      = "jobs.batch"
	workloadsResource = "workloads.kueue.x-k8s.io"
	workflowsResource = "workflows.argoproj.io"
)

// Kubectl submits Jobs to Kueue, or Workflows to Argo.
type Kubectl struct {
	// Run labels every object. No other object may have it.
	Run string
	// Context and Namespace are kubectl's own when empty.
	Context, Namespace string
	Image              string
	// Queue, if set, replaces each job's own.
	Queue string
	// Argo is nil for Kueue.
	Argo *Argo

	// Survey fills these in: a LocalQueue for each name of a queue, and a class for each priority.
	localQueues     map[string]string
	priorityClasses map[int32]string

	begun bool
	// final holds the last observation of each job that was cancelled by deletion.
	final map[string]Observation
}

// Argo says how Workflows take their lock.
type Argo struct {
	// ConfigMap and Key name a semaphore that exists. Without them, the run makes one of size Limit.
	ConfigMap, Key string
	Limit          int
	WorkflowLevel  bool
	// Cancel is terminate, stop or delete.
	Cancel         string
	ServiceAccount string
	// UnderKueue labels the pods for a LocalQueue.
	UnderKueue bool
}

func (k *Kubectl) call(input string, args ...string) (string, error) {
	var where []string
	if k.Context != "" {
		where = append(where, "--context="+k.Context)
	}
	if k.Namespace != "" {
		where = append(where, "--namespace="+k.Namespace)
	}
	return call(input, "kubectl", append(where, args...)...)
}

func (k *Kubectl) resource() string {
	if k.Argo != nil {
		return workflowsResource
	}
	return jobsResource
}

func (k *Kubectl) ours() string { return "--selector=" + runLabel + "=" + k.Run }

// Script implements Launcher.
func (k *Kubectl) Script(jobs []Job) (string, error) {
	var script strings.Builder
	write := func(comment string, o object) error {
		script.WriteString("---\n" + comment)
		encoder := yaml.NewEncoder(&script)
		encoder.SetIndent(2)
		return errors.Join(encoder.Encode(o), encoder.Close())
	}
	if k.ownsSemaphore() {
		if err := write("", k.semaphore()); err != nil {
			return "", err
		}
	}
	for _, job := range jobs {
		if err := write(heading(job), k.manifest(job)); err != nil {
			return "", err
		}
	}
	return script.String(), nil
}

// Submit implements Launcher.
func (k *Kubectl) Submit(jobs []Job) error {
	var items []object
	if !k.begun && k.ownsSemaphore() {
		items = append(items, k.semaphore())
	}
	k.begun = true
	for _, job := range jobs {
		items = append(items, k.manifest(job))
	}
	list, err := json.Marshal(object{"apiVersion": "v1", "kind": "List", "items": items})
	if err == nil {
		// Fetching the schema would only make the submit late; the server checks anyway.
		_, err = k.call(string(list), "create", "--validate=false", "--filename=-")
	}
	return err
}

// Cancel implements Launcher.
func (k *Kubectl) Cancel(jobs []Job) error {
	if k.Argo == nil || k.Argo.Cancel == "delete" {
		return k.delete(jobs)
	}
	items, err := k.get(k.resource(), k.ours())
	var open []string
	for _, it := range items {
		if !it.outcome().Ended() && slices.ContainsFunc(jobs, func(job Job) bool { return job.Name == it.Metadata.Name }) {
			open = append(open, it.Metadata.Name)
		}
	}
	if len(open) == 0 {
		return err
	}
	patch := `{"spec": {"shutdown": "Terminate"}}`
	if k.Argo.Cancel == "stop" {
		patch = `{"spec": {"shutdown": "Stop"}}`
	}
	_, err = k.call("", append([]string{"patch", k.resource(), "--type=merge", "--patch=" + patch}, open...)...)
	return err
}

// delete reads the jobs before it deletes them, since that leaves no record.
func (k *Kubectl) delete(jobs []Job) error {
	seen, _, err := k.Collect(jobs)
	if err != nil {
		return err
	}
	var open []string
	for i, job := range jobs {
		if outcome := seen[i].Outcome; outcome == sim.Pending || outcome == sim.Running {
			open = append(open, job.Name)
		}
	}
	if len(open) > 0 {
		if _, err := k.call("", append([]string{"delete", k.resource(), "--ignore-not-found", "--wait=false"}, open...)...); err != nil {
			return err
		}
	}
	if k.final == nil {
		k.final = map[string]Observation{}
	}
	for i, job := range jobs {
		if slices.Contains(open, job.Name) {
			seen[i].Outcome, seen[i].Exited = sim.Cancelled, time.Now()
		}
		k.final[job.Name] = seen[i]
	}
	return nil
}

// Open implements Launcher.
func (k *Kubectl) Open() (int, error) {
	items, err := k.get(k.resource(), k.ours())
	return countOpen(items), err
}

// Clean implements Launcher. Pods and Workloads go with the objects that own them.
func (k *Kubectl) Clean() error {
	k.begun, k.final = false, nil
	resources := k.resource()
	if k.ownsSemaphore() {
		resources += ",configmaps"
	}
	if _, err := k.call("", "delete", resources, k.ours(), "--wait=false"); err != nil {
		return fmt.Errorf("%w; remove what may be left with: kubectl delete %s %s", err, resources, k.ours())
	}
	return nil
}

// PollEvery implements Launcher.
func (*Kubectl) PollEvery() time.Duration { return time.Second }
