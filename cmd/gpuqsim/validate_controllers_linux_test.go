package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/testbed"
)

const (
	podsPath       = "/api/v1/namespaces/default/pods"
	configMapsPath = "/api/v1/namespaces/default/configmaps"
	jobsPath       = "/apis/batch/v1/namespaces/default/jobs"
	workloadsPath  = "/apis/kueue.x-k8s.io/v1beta2/namespaces/default/workloads"
	workflowsPath  = "/apis/argoproj.io/v1alpha1/namespaces/default/workflows"
)

// controllers plays Kueue with a quota of two jobs, Argo with its semaphore, the
// Job controller, the garbage collector and a kubelet that runs pods as processes.
// It serves only the objects that carry validate's label.
type controllers struct {
	t       *testing.T
	cluster *testbed.Cluster
	// pods has an entry for each Job or Workflow that has been seen, by its name.
	pods map[string]*playedPod
}

type playedPod struct {
	process  *exec.Cmd
	exited   chan struct{}
	started  string
	finished bool
}

// An owner is a Job or a Workflow.
type owner struct {
	APIVersion, Kind string
	Metadata         struct {
		Name, UID, CreationTimestamp string
		Labels                       map[string]string
	}
	Spec struct {
		Shutdown string
		Template struct {
			Spec struct{ Containers []json.RawMessage }
		}
		Templates []struct {
			Container       json.RawMessage
			Synchronization struct {
				Semaphores []struct{ ConfigMapKeyRef struct{ Name, Key string } }
			}
		}
	}
}

func playControllers(t *testing.T, cluster *testbed.Cluster) {
	c := &controllers{t: t, cluster: cluster, pods: map[string]*playedPod{}}
	kubelet := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pod := filepath.Base(filepath.Dir(r.URL.Path)) // /containerLogs/NAMESPACE/POD/CONTAINER
		http.ServeFile(w, r, filepath.Join(cluster.Dir, pod+".out"))
	}))
	c.call("POST", "/api/v1/nodes", `{"metadata": {"name": "node"}, "status": {"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
		"daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}}}`, kubelet.Listener.Addr().(*net.TCPAddr).Port)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ; t.Context().Err() == nil; time.Sleep(50 * time.Millisecond) {
			c.reconcile()
		}
		for _, pod := range c.pods {
			pod.stop()
		}
	}()
	t.Cleanup(func() {
		<-done
		kubelet.Close()
	})
}

// call sends a request, and returns nil if there is no such object.
func (c *controllers) call(method, path, body string, args ...any) []byte {
	request, _ := http.NewRequest(method, c.cluster.URL+path, strings.NewReader(fmt.Sprintf(body, args...)))
	request.Header.Set("Authorization", "Bearer "+c.cluster.Token)
	request.Header.Set("Content-Type", "application/json")
	if method == "PATCH" {
		request.Header.Set("Content-Type", "application/merge-patch+json")
	}
	response, err := c.cluster.Client.Do(request)
	if err != nil {
		c.t.Error(err)
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(response.Body)
	if response.StatusCode == http.StatusNotFound {
		return nil
	}
	if response.StatusCode >= 300 {
		c.t.Errorf("%s %s: %s", method, path, answer)
	}
	return answer
}

func (c *controllers) reconcile() {
	var owners []owner
	for path, kind := range map[string][2]string{jobsPath: {"batch/v1", "Job"}, workflowsPath: {"argoproj.io/v1alpha1", "Workflow"}} {
		var list struct{ Items []owner }
		_ = json.Unmarshal(c.call("GET", path+"?labelSelector=gpuqsim/run", ""), &list)
		for _, o := range list.Items {
			o.APIVersion, o.Kind = kind[0], kind[1]
			owners = append(owners, o)
		}
	}
	running := 0
	for name, pod := range c.pods {
		if !slices.ContainsFunc(owners, func(o owner) bool { return o.Metadata.Name == name }) {
			pod.stop()
			c.call("DELETE", podsPath+"/"+name+"-pod?gracePeriodSeconds=0", "")
			c.call("DELETE", workloadsPath+"/job-"+name+"-1a2b3", "")
			delete(c.pods, name)
		} else if pod.process != nil && !pod.finished {
			running++
		}
	}
	for _, o := range owners {
		if c.pods[o.Metadata.Name] == nil {
			c.pods[o.Metadata.Name] = &playedPod{exited: make(chan struct{})}
			c.enqueue(&o)
		}
		switch pod := c.pods[o.Metadata.Name]; {
		case pod.finished:
		case o.Spec.Shutdown != "" || pod.hasExited():
			pod.stop()
			c.finish(&o, pod)
		case pod.process == nil && running < c.limit(&o):
			running++
			c.start(&o, pod)
		}
	}
}

func (c *controllers) limit(o *owner) int {
	if o.Kind == "Job" {
		return 2
	}
	reference := o.Spec.Templates[0].Synchronization.Semaphores[0].ConfigMapKeyRef
	var configMap struct{ Data map[string]string }
	_ = json.Unmarshal(c.call("GET", configMapsPath+"/"+reference.Name, ""), &configMap)
	limit, _ := strconv.Atoi(configMap.Data[reference.Key])
	return limit
}

func (o *owner) reference() string {
	return fmt.Sprintf(`"ownerReferences": [{"apiVersion": %q, "kind": %q, "name": %q, "uid": %q, "controller": true}]`,
		o.APIVersion, o.Kind, o.Metadata.Name, o.Metadata.UID)
}

func (o *owner) workloadPath() string { return workloadsPath + "/job-" + o.Metadata.Name + "-1a2b3" }

func stampNow() string { return time.Now().UTC().Format(time.RFC3339) }

func conditions(at string, types ...string) string {
	var all []string
	for _, name := range types {
		all = append(all, fmt.Sprintf(`{"type": %q, "status": "True", "reason": %[1]q, "lastTransitionTime": %q}`, name, at))
	}
	return strings.Join(all, ",")
}

func (c *controllers) enqueue(o *owner) {
	if o.Kind == "Workflow" {
		c.call("PATCH", workflowsPath+"/"+o.Metadata.Name, `{"status": {"phase": "Running", "startedAt": %q}}`, stampNow())
		return
	}
	c.call("POST", workloadsPath, `{"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload",
		"metadata": {"name": %q, "labels": {"kueue.x-k8s.io/job-uid": %q}, %s},
		"spec": {"queueName": %q, "podSets": [{"name": "main", "count": 1, "template": {"spec": {"containers": [%s]}}}]}}`,
		filepath.Base(o.workloadPath()), o.Metadata.UID, o.reference(),
		o.Metadata.Labels["kueue.x-k8s.io/queue-name"], o.Spec.Template.Spec.Containers[0])
}

func (c *controllers) start(o *owner, pod *playedPod) {
	name, label := o.Metadata.Name, "job-name"
	pod.started = stampNow()
	var container json.RawMessage
	if o.Kind == "Job" {
		container = o.Spec.Template.Spec.Containers[0]
		c.call("PATCH", o.workloadPath(), `{"status": {"conditions": [%s],
			"admission": {"clusterQueue": "general", "podSetAssignments": [{"name": "main", "count": 1, "flavors": {"nvidia.com/gpu": "a100"}}]}}}`,
			conditions(pod.started, "QuotaReserved", "Admitted"))
		c.call("PATCH", jobsPath+"/"+name, `{"spec": {"suspend": false}}`)
		c.call("PATCH", jobsPath+"/"+name+"/status", `{"status": {"startTime": %q}}`, pod.started)
	} else {
		container, label = o.Spec.Templates[0].Container, "workflows.argoproj.io/workflow"
		c.call("PATCH", workflowsPath+"/"+name, `{"status": {"nodes": {%q: {"id": %[1]q, "name": %[1]q, "type": "Pod",
			"templateName": "job", "hostNodeName": "node", "phase": "Running", "startedAt": %q}}}}`, name, o.Metadata.CreationTimestamp)
	}
	c.call("POST", podsPath, `{"metadata": {"name": "%s-pod", "annotations": {"workflows.argoproj.io/node-id": %[1]q}, "labels": {%q: %[1]q, "gpuqsim/run": %[3]q}, %s},
		"spec": {"nodeName": "node", "restartPolicy": "Never", "containers": [%s]}}`,
		name, label, o.Metadata.Labels["gpuqsim/run"], o.reference(), container)
	c.setPod(name, "Running", fmt.Sprintf(`"running": {"startedAt": %q}`, pod.started))

	var spec struct{ Command []string }
	_ = json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(container, []byte("$$"), []byte("$")))).Decode(&spec)
	output, err := os.Create(filepath.Join(c.cluster.Dir, name+"-pod.out"))
	pod.process = c.cluster.Command(spec.Command[0], spec.Command[1:]...)
	pod.process.Stdout, pod.process.Stderr = output, output
	if err = cmp.Or(err, pod.process.Start(), output.Close()); err != nil {
		c.t.Error(err)
	}
	go func() {
		_ = pod.process.Wait() // finish reads the exit code
		close(pod.exited)
	}()
}

func (c *controllers) setPod(name, phase, state string) {
	c.call("PATCH", podsPath+"/"+name+"-pod/status", `{"status": {"phase": %q, "containerStatuses": [{"name": "main", "state": {%s}}]}}`, phase, state)
}

func (c *controllers) finish(o *owner, pod *playedPod) {
	name, now, phase := o.Metadata.Name, stampNow(), "Failed"
	pod.finished = true
	if pod.process != nil {
		code := pod.process.ProcessState.ExitCode()
		if code == 0 {
			phase = "Succeeded"
		}
		c.setPod(name, phase, fmt.Sprintf(`"terminated": {"exitCode": %d, "startedAt": %q, "finishedAt": %q}`, code, pod.started, now))
	}
	if o.Kind == "Workflow" {
		c.call("PATCH", workflowsPath+"/"+name, `{"status": {"phase": %q, "finishedAt": %q,
			"nodes": {%q: {"id": %[3]q, "type": "Pod", "templateName": "job", "phase": %[1]q, "finishedAt": %[2]q}}}}`, phase, now, name)
		return
	}
	c.call("PATCH", o.workloadPath(), `{"status": {"conditions": [%s, {"type": "Finished", "status": "True", "reason": %q, "lastTransitionTime": %q}]}}`,
		conditions(pod.started, "QuotaReserved", "Admitted"), phase, now)
	status := fmt.Sprintf(`"succeeded": 1, "completionTime": %q, "conditions": [%s]`, now, conditions(now, "SuccessCriteriaMet", "Complete"))
	if phase == "Failed" {
		status = fmt.Sprintf(`"failed": 1, "conditions": [%s]`, conditions(now, "FailureTarget", "Failed"))
	}
	c.call("PATCH", jobsPath+"/"+name+"/status", `{"status": {%s}}`, status)
}

func (p *playedPod) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

func (p *playedPod) stop() {
	if p.process != nil && p.process.Process != nil {
		_ = p.process.Process.Signal(syscall.SIGTERM) // it may have ended
		<-p.exited
	}
}
