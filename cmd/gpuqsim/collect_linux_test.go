package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/testbed"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
)

const (
	volcanoJobsPath = "/apis/batch.volcano.sh/v1alpha1/namespaces/default/jobs"
	secretSpec      = `{"restartPolicy": "Never", "containers": [{"name": "main", "image": "secret", "args": ["secret"],
		"env": [{"name": "KEY", "value": "secret"}], "resources": {"limits": {"nvidia.com/gpu": "2"}}}]}`
)

// A watchedCluster has its objects played by the test, at seconds after zero.
type watchedCluster struct {
	controllers
	zero      time.Time
	collector *exec.Cmd
}

func (w *watchedCluster) at(second int) string {
	return w.zero.Add(time.Duration(second) * time.Second).UTC().Format(time.RFC3339)
}

func (w *watchedCluster) history() string {
	text, _ := os.ReadFile(filepath.Join(w.cluster.Dir, "history.jsonl")) // it may not be there yet
	return string(text)
}

// await waits until the history has a line with all the parts.
func (w *watchedCluster) await(parts ...string) {
	w.t.Helper()
	w.cluster.Await(fmt.Sprint(parts), func() (found bool) {
		for line := range strings.Lines(w.history()) {
			missing := !strings.HasSuffix(line, "\n")
			for _, part := range parts {
				missing = missing || !strings.Contains(line, part)
			}
			found = found || !missing
		}
		return found
	})
}

func (w *watchedCluster) startCollector() {
	var log bytes.Buffer
	cmd := w.cluster.Command("gpuqsim", "collect", "--context=collector", "--out=history.jsonl")
	cmd.Stderr, cmd.SysProcAttr.Setpgid, w.collector = &log, true, cmd
	if err := cmd.Start(); err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(func() {
		if cmd.ProcessState == nil {
			w.stopCollector(syscall.SIGKILL)
		}
		w.t.Log(log.String())
	})
}

// stopCollector signals the collector and its kubectls, as the end of a container does.
func (w *watchedCluster) stopCollector(signal syscall.Signal) {
	_ = syscall.Kill(-w.collector.Process.Pid, signal) // Wait tells
	if err := w.collector.Wait(); err != nil && signal != syscall.SIGKILL {
		w.t.Errorf("the collector ended with %v", err)
	}
}

func (w *watchedCluster) admit(name string, second int) {
	if w.call("GET", workloadsPath+"/"+name, "") == nil {
		w.call("POST", workloadsPath, `{"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload", "metadata": {"name": %q},
			"spec": {"queueName": "q", "podSets": [{"count": 1, "template": {"spec": %s}}]}}`, name, secretSpec)
	}
	w.setConditions(name, w.condition("Admitted", "Admitted", second))
}

func (w *watchedCluster) condition(kind, reason string, second int) string {
	return fmt.Sprintf(`{"type": %q, "status": "True", "reason": %q, "message": "secret", "lastTransitionTime": %q}`, kind, reason, w.at(second))
}

func (w *watchedCluster) setConditions(name string, conditions ...string) {
	w.call("PATCH", workloadsPath+"/"+name, `{"status": {"conditions": [%s]}}`, strings.Join(conditions, ","))
}

func (w *watchedCluster) finish(name string, start, end int) {
	w.admit(name, start)
	w.setConditions(name, w.condition("Admitted", "Admitted", start), w.condition("Finished", "Succeeded", end))
}

func (w *watchedCluster) runAndDelete(name string, start, end int) {
	w.finish(name, start, end)
	w.call("DELETE", workloadsPath+"/"+name, "")
}

// playOtherKinds runs and deletes a Pod, a Workflow and a Volcano Job, beside a Pod that wants no GPU.
func (w *watchedCluster) playOtherKinds() {
	w.call("POST", podsPath, `{"metadata": {"name": "web"}, "spec": {"containers": [{"name": "main", "image": "web"}]}}`)
	w.call("POST", podsPath, `{"metadata": {"name": "pod", "annotations": {"note": "secret"}}, "spec": %s}`, secretSpec)
	w.call("PATCH", podsPath+"/pod/status", `{"status": {"phase": "Succeeded", "conditions": [%s],
		"containerStatuses": [{"name": "main", "state": {"terminated": {"exitCode": 0, "startedAt": %q, "finishedAt": %q}}}]}}`,
		w.condition("PodScheduled", "", 1), w.at(2), w.at(11))
	w.call("POST", workflowsPath, `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": {"name": "flow"},
		"spec": {"entrypoint": "t", "arguments": {"parameters": [{"value": "secret"}]}, "templates": [{"name": "t", "script": {"source": "secret"}}]}}`)
	w.call("PATCH", workflowsPath+"/flow", `{"status": {"phase": "Succeeded", "finishedAt": %[2]q, "nodes": {"flow":
		{"name": "flow", "type": "Pod", "templateName": "t", "phase": "Succeeded", "message": "secret", "startedAt": %[1]q, "finishedAt": %[2]q}}}}`, w.at(2), w.at(22))
	w.call("POST", volcanoJobsPath, `{"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", "metadata": {"name": "gang"},
		"spec": {"tasks": [{"replicas": 2, "template": {"spec": %s}}]}}`, secretSpec)
	w.call("PATCH", volcanoJobsPath+"/gang", `{"status": {"state": {"phase": "Completed", "lastTransitionTime": %q},
		"conditions": [{"status": "Running", "lastTransitionTime": %q}]}}`, w.at(33), w.at(3))
	for _, object := range []string{podsPath + "/pod", workflowsPath + "/flow", volcanoJobsPath + "/gang"} {
		w.call("DELETE", object, "")
		w.await("DELETED", `"name":"`+filepath.Base(object))
	}
}

// checkSavedWatch reads what kubectl itself prints of a watch. It exits with an error at its time-out.
func (w *watchedCluster) checkSavedWatch() {
	for _, format := range []string{"json", "yaml"} {
		var saved []byte
		w.cluster.Await("a saved watch", func() bool {
			saved, _ = w.cluster.Command("kubectl", "get", "workloads", "--watch", "--output-watch-events", "--request-timeout=2s", "--output="+format).Output()
			return len(saved) > 0
		})
		if jobs := w.cluster.Output("gpuqsim", "import", w.cluster.WriteFile("saved", string(saved))); !strings.Contains(jobs, "\nearlier,0,5,") {
			w.t.Errorf("a watch saved as %s gives %s", format, jobs)
		}
	}
}

// newWatchedCluster applies the Deployment, and gives its service account to the context "collector".
func newWatchedCluster(t *testing.T) *watchedCluster {
	cluster := testbed.Kubernetes(t)
	cluster.Output("kubectl", "create", "--filename", cluster.WriteFile("setup.yaml", cluster.Output("gpuqsim", "collect", "--emit=kubernetes")+
		definition("argoproj.io", "v1alpha1", "Workflow", "workflows")+
		definition("kueue.x-k8s.io", "v1beta2", "Workload", "workloads")+
		definition("batch.volcano.sh", "v1alpha1", "Job", "jobs")))
	token := cluster.Output("kubectl", "create", "token", "gpuqsim-collect", "--namespace=gpuqsim")
	cluster.Output("kubectl", "config", "set-credentials", "collector", "--token="+strings.TrimSpace(token))
	cluster.Output("kubectl", "config", "set-context", "collector", "--cluster=testbed", "--user=collector")
	cluster.Await("the new kinds", func() bool {
		return cluster.Command("kubectl", "get", "workflows,workloads,jobs.batch.volcano.sh").Run() == nil
	})
	return &watchedCluster{controllers: controllers{t: t, cluster: cluster}, zero: time.Now().Add(time.Hour).Truncate(time.Second)}
}

func TestCollectAcrossRestarts(t *testing.T) {
	t.Parallel()
	w := newWatchedCluster(t)
	w.finish("earlier", 0, 5)
	w.startCollector()
	for _, resource := range []string{"pods", "workloads", "workflows", "jobs.batch.volcano"} {
		w.await("BOOKMARK", resource)
	}
	w.playOtherKinds()
	w.checkSavedWatch()
	w.runAndDelete("plain", 10, 70)
	w.admit("preempted", 20)
	w.setConditions("preempted", w.condition("Evicted", "Preempted", 30))
	w.await("Preempted")

	// The server remembers what happens while the collector is away.
	w.stopCollector(syscall.SIGKILL)
	w.cluster.WriteFile("history.jsonl", w.history()+`{"type":"ADDED","watched":"pods","obj`)
	w.runAndDelete("preempted", 40, 100)
	w.runAndDelete("unseen", 50, 55)
	w.startCollector()
	w.admit("spanning", 60)
	w.await("spanning", "Admitted")
	if strings.Contains(w.history(), "GAP") {
		t.Error("a gap is marked where none is")
	}

	w.cluster.Restart()
	w.finish("spanning", 60, 200)
	w.admit("vanished", 70)
	w.await("vanished", "Admitted")

	// With both away, a job is lost, and so is another's end.
	w.stopCollector(syscall.SIGTERM)
	w.runAndDelete("lost", 80, 90)
	w.call("DELETE", workloadsPath+"/vanished", "")
	w.cluster.Restart()
	w.startCollector()
	w.await("DELETED", "vanished")
	w.runAndDelete("last", 300, 301)
	w.await("DELETED", `"last"`)
	w.stopCollector(syscall.SIGTERM)

	s, err := scenario.Load(filepath.Join(w.cluster.Dir, "history.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	trace, got := s.Trace(), map[string]string{}
	zero := sim.Time(w.zero.Sub(trace.Origin).Microseconds())
	for _, j := range append(trace.Jobs, trace.Unfinished...) {
		h := j.Details.Recorded
		got[j.ID] = fmt.Sprint((h.Start.At - zero).Seconds(), "-", (h.End.At - zero).Seconds())
		if h.FirstStart.Known {
			got[j.ID] += fmt.Sprint(", first at ", (h.FirstStart.At - zero).Seconds(), ", evicted ", h.Preemptions)
		}
	}
	if diff := cmp.Diff(map[string]string{
		"earlier": "0-5", "pod": "1-11", "flow": "2-22", "gang": "3-33", "plain": "10-70",
		"preempted": "40-100, first at 20, evicted 1", "unseen": "50-55", "spanning": "60-200", "last": "300-301",
	}, got); diff != "" {
		t.Errorf("jobs (-want +got):\n%s", diff)
	}
	if warnings := strings.Join(trace.Warnings, "\n"); !strings.Contains(warnings, "in a gap") || !strings.Contains(warnings, "deleted while they ran") {
		t.Errorf("warnings: %s", warnings)
	}
	if text := w.history(); strings.Contains(text, "secret") || strings.Contains(text, `"web"`) {
		t.Errorf("the history holds what is not read:\n%s", text)
	}
}
