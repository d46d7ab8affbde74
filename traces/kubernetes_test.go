package traces

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// second writes a time as JSON. A negative one is null.
func second(n int) string {
	if n < 0 {
		return "null"
	}
	return `"` + time.Unix(1_800_000_000+int64(n), 0).UTC().Format(time.RFC3339) + `"`
}

const twoGPUs = `{"containers": [{"resources": {"limits": {"nvidia.com/gpu": 2}}}]}`

func ownedBy(job string) string {
	return fmt.Sprintf(`, "ownerReferences": [{"kind": "Job", "name": %q}]`, job)
}

func podJSON(name, meta string, created, scheduled, started, finished int) string {
	phase := "Succeeded"
	if finished < 0 {
		phase = "Running"
	}
	return fmt.Sprintf(`{"kind": "Pod", "metadata": {"name": %q, "creationTimestamp": %s %s}, "spec": %s, "status": {"phase": %q,
		"conditions": [{"type": "PodScheduled", "status": "True", "lastTransitionTime": %s}],
		"containerStatuses": [{"name": "main", "state": {"terminated": {"startedAt": %s, "finishedAt": %s}}}]}}`,
		name, second(created), meta, twoGPUs, phase, second(scheduled), second(started), second(finished))
}

func jobJSON(name string) string {
	return fmt.Sprintf(`{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": %q, "creationTimestamp": %s},
		"spec": {"parallelism": 3, "completions": 2, "template": {"spec": %s}}, "status": {"startTime": %s, "completionTime": %s}}`,
		name, second(0), twoGPUs, second(1), second(60))
}

func workloadJSON(name, meta string, admitted, finished int) string {
	return fmt.Sprintf(`{"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload", "metadata": {"name": %q, "creationTimestamp": %s %s},
		"spec": {"queueName": "q", "priority": 7, "podSets": [{"name": "main", "count": 2, "template": {"spec": %s}}]},
		"status": {"conditions": [{"type": "Admitted", "status": "True", "lastTransitionTime": %s},
			{"type": "Finished", "status": "True", "reason": "Succeeded", "lastTransitionTime": %s}]}}`,
		name, second(0), meta, twoGPUs, second(admitted), second(finished))
}

func list(items ...string) string {
	return `{"kind": "List", "items": [` + strings.Join(items, ",") + `]}`
}

func TestEachPieceOfWorkCountsOnce(t *testing.T) {
	trace := mustRead(t,
		list(jobJSON("queued"), jobJSON("plain"), workloadJSON("job-queued-1a", ownedBy("queued"), 10, 60)),
		list(podJSON("queued-0", ownedBy("queued"), 10, 11, 14, 58), podJSON("plain-0", ownedBy("plain"), 1, 20, 22, 58),
			podJSON("alone", "", 5, 6, 8, 36), podJSON("busy", "", 7, 9, 10, -1)))
	wantJobs(t, trace.Jobs,
		"id,submit,duration,pods,gpu,queue,priority,pod_created,admitted,container_started,start,end,outcome",
		"plain,0,40,2,2,,0,1,20,22,20,60,succeeded",
		"queued,0,50,2,2,q,7,10,10,14,10,60,succeeded",
		"alone,5,30,1,2,,0,5,6,8,6,36,succeeded")
	wantReport(t, trace.Files[0], "a: Kubernetes Jobs and Kueue Workloads, 2 jobs from 3 rows; skipped 1 joined to a Workload")
	if len(trace.Unfinished) != 1 || trace.Unfinished[0].ID != "busy" {
		t.Errorf("unfinished: %v", trace.Unfinished)
	}
}

func TestLaterSnapshotWinsAndNamespacesKeepNamesApart(t *testing.T) {
	trace := mustRead(t, workloadJSON("w", `, "namespace": "x"`, 3, -1), list(workloadJSON("w", `, "namespace": "x"`, 3, 9), workloadJSON("w", `, "namespace": "y"`, -1, -1)))
	if got := asCSV(trace.Jobs) + asCSV(trace.Unfinished); !strings.Contains(got, "\nx/w,0,6,") || !strings.Contains(got, "\ny/w,0,,") || strings.Count(got, "\n") != 4 {
		t.Error(got)
	}
}

func TestWorkloadFromYAML(t *testing.T) {
	trace := mustRead(t, `
apiVersion: kueue.x-k8s.io/v1beta1
kind: Workload
metadata: {name: w, creationTimestamp: 2026-03-02T10:00:00Z}
spec:
  priorityClassName: high
  podSets:
  - name: launcher
    minCount: 1
    template:
      spec:
        nodeSelector: {spot: true}
        overhead: {cpu: 100m}
        initContainers:
        - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1Gi}}}
        - {resources: {requests: {cpu: 4}}}
        containers:
        - {resources: {requests: {cpu: 2}, limits: {cpu: 9, memory: 1Gi}}}
  - {name: workers, count: 8}
status:
  admission:
    podSetAssignments:
    - {name: workers, count: 4, flavors: {nvidia.com/gpu: h100, cpu: default}, resourceUsage: {nvidia.com/gpu: 32, pods: 4}}
  conditions:
  - {type: Admitted, status: "True", lastTransitionTime: "2026-03-02T10:00:05Z"}
  - {type: Finished, status: "True", reason: Failed, lastTransitionTime: "2026-03-02T10:01:05Z"}
---
{apiVersion: kueue.x-k8s.io/v1beta1, kind: WorkloadPriorityClass, metadata: {name: high}, value: 100}
`)
	j := trace.Jobs[0]
	got := fmt.Sprint(j.Shape.Requests, j.Shape.Constraints.NodeSelector, j.Shape.Others[0].Pods, j.Shape.Others[0].Requests, j.Priority, j.Details.Recorded.Outcome, " ", j.Details.Recorded.Flavor)
	if want := "[{cpu 5100} {memory 2147483648}] map[spot:true] 4 [{gpu 8000}] 100 failed default+h100"; got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	if len(trace.Objects) != 1 || trace.Objects[0].Kind != "WorkloadPriorityClass" || trace.Objects[0].Line != 28 {
		t.Errorf("objects: %+v", trace.Objects)
	}
	if len(trace.Warnings) != 0 {
		t.Errorf("warnings: %q", trace.Warnings)
	}
}

func TestUnmodelledKueueFeaturesAreNamed(t *testing.T) {
	for _, c := range []struct{ metadata, podSet, status, want string }{
		{podSet: "topologyRequest: {podIndexLabel: index}", status: "admissionChecks: []"},
		{podSet: "template: {spec: {resourceClaims: [{name: gpu}]}}", want: "resourceClaims"},
		{metadata: `annotations: {kueue.x-k8s.io/elastic-job: "true"}`, want: "elastic jobs"},
		{metadata: `annotations: {kueue.x-k8s.io/priority-boost: "5"}`, want: "priority-boost"},
		{status: "clusterName: worker", want: "MultiKueue"},
	} {
		trace := mustRead(t, fmt.Sprintf(`
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {name: w, creationTimestamp: 2026-03-02T10:00:00Z, %s}
spec: {podSets: [{name: main, %s}]}
status: {%s}
`, c.metadata, c.podSet, c.status))
		got := strings.Join(trace.Warnings, "\n")
		if strings.Contains(got, "not modelled") != (c.want != "") || !strings.Contains(got, c.want) {
			t.Errorf("%+v: the warnings are %q", c, got)
		}
	}
}

func argoRecording(t *testing.T, name string, kinds ...string) *Trace {
	var paths []string
	for _, kind := range kinds {
		paths = append(paths, "testdata/argo/"+name+"-"+kind+".json.gz")
	}
	return readFiles(t, Options{}, paths...)
}

func TestArgoRecordings(t *testing.T) {
	for name, want := range map[string]string{
		"retry-backoff":              "[{retry.limit 2} {retry.backoff 15s} {lock.level template}] fails [1 0 3 0 0] priority 10",
		"retry-outer":                "[{retry.limit 2} {lock.level step}] fails [1 0 3 0 0] priority 10",
		"cancel-stop-workflow-level": "[{lock.level workflow} {lock.cancel stop}] fails [0 0 0 0 0 0] priority 0",
	} {
		trace := argoRecording(t, name, "workflows", "pods")
		var fails []int32
		for _, j := range trace.Jobs {
			fails = append(fails, j.Fails)
			// The recordings' containers take 2.5 s to start.
			if c := j.Details.Container; c.At < 2*units.Second || c.At > 3*units.Second {
				t.Errorf("%s: the container of %s takes %v", name, j.ID, c.At)
			}
		}
		if got := fmt.Sprint(trace.Hints, " fails ", fails, " priority ", trace.Jobs[len(fails)-1].Priority); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
		if got := fmt.Sprint(trace.Locks); got != "[{gpu semaphore gpu true}]" {
			t.Errorf("%s has the locks %s", name, got)
		}
	}
}

func TestArgoJobCancelledWhileWaiting(t *testing.T) {
	j := jobNamed(t, argoRecording(t, "cancel-stop-workflow-level", "workflows", "pods").Jobs, "j03")
	if d := j.Details; d.Recorded.Start.Known || d.Cancel.At != d.Recorded.End.At-9*units.Second || j.Duration <= 0 {
		t.Errorf("duration %v, details %+v", j.Duration, d)
	}
}

func TestArgoWithoutPodsLeavesTheLockWaitOut(t *testing.T) {
	trace := argoRecording(t, "retry-outer", "workflows")
	for _, j := range trace.Jobs {
		// Each ran for 8.5 s, while its node lasted up to 93 s.
		if j.Duration < 8*units.Second || j.Duration > 10*units.Second {
			t.Errorf("%s runs for %v", j.ID, j.Duration)
		}
	}
	if len(trace.Warnings) != 1 || !strings.Contains(trace.Warnings[0], "kubectl get pods") {
		t.Errorf("warnings: %q", trace.Warnings)
	}
}

func nodeJSON(name, kind, template, phase string, start, end int, children ...string) string {
	quoted, _ := strings.CutSuffix(`"`+strings.Join(children, `","`)+`"`, `""`)
	return fmt.Sprintf(`%q: {"name": %q, "type": %q, "templateName": %q, "phase": %q, "boundaryID": "w", "startedAt": %s, "finishedAt": %s, "children": [%s]}`,
		name, name, kind, template, phase, second(start), second(end), quoted)
}

func pipelineJSON(spec string) string {
	return `{"kind": "Workflow", "metadata": {"name": "w", "creationTimestamp": ` + second(0) + `}, "spec": {` + spec + ` "templates": [
		{"name": "cpu", "container": {}},
		{"name": "gpu", "script": {"resources": {"limits": {"nvidia.com/gpu": "4"}}}, "retryStrategy": {"limit": 3}, "synchronization": {"mutex": {"name": "card"}}},
		{"name": "flaky", "container": {}, "retryStrategy": {"limit": 9}}]},
		"status": {"finishedAt": ` + second(99) + `, "nodes": {` + strings.Join([]string{
		strings.Replace(nodeJSON("w", "DAG", "", "Succeeded", 0, 90, "w.prepare"), `"boundaryID": "w",`, "", 1),
		nodeJSON("w.prepare", "Pod", "cpu", "Succeeded", 0, 10, "w.train", "w.skip"),
		nodeJSON("w.skip", "Skipped", "cpu", "Skipped", 10, 10, "w.fetch"),
		nodeJSON("w.fetch", "Retry", "flaky", "Succeeded", 11, 19, "w.fetch(0)", "w.fetch(1)"),
		nodeJSON("w.fetch(0)", "Pod", "flaky", "Failed", 11, 12),
		nodeJSON("w.fetch(1)", "Pod", "flaky", "Succeeded", 15, 19, "w.report(0:a b)"),
		nodeJSON("w.train", "Retry", "gpu", "Succeeded", 10, 80, "w.train(0)", "w.train(1)", "w.report(0:a b)"),
		nodeJSON("w.train(0)", "Pod", "gpu", "Failed", 20, 30),
		nodeJSON("w.train(1)", "Pod", "gpu", "Succeeded", 50, 80),
		nodeJSON("w.report(0:a b)", "Pod", "cpu", "Succeeded", 85, 90),
		nodeJSON("w.onExit", "Pod", "cpu", "Succeeded", 91, 99),
	}, ",") + `}}}`
}

func TestArgoDAG(t *testing.T) {
	trace := mustRead(t, pipelineJSON(""))
	wantJobs(t, trace.Jobs,
		"id,submit,duration,pods,gpu,fails,after,workflow,locks,pod_created,first_start,start,end,outcome",
		"w.prepare,0,10,1,0,0,,w,,0,,0,10,succeeded",
		"w.fetch(0),0,1,1,0,0,w.prepare,w,,11,,11,12,failed",
		"w.fetch(1),0,4,1,0,0,w.prepare w.fetch(0),w,,15,,15,19,succeeded",
		"w.train,0,20,1,4,1,w.prepare,w,card,20,20,50,80,succeeded",
		"w.report(0:a_b),0,5,1,0,0,w.prepare w.train w.fetch(1),w,,85,,85,90,succeeded",
		"w.onExit,0,8,1,0,0,w.report(0:a_b),w,,91,,91,99,succeeded")
	if got := fmt.Sprint(trace.Locks, trace.Hints); got != "[{card   false}] [{retry.limit 3} {lock.level template}]" {
		t.Error(got)
	}
}

func TestArgoStepsUnderOneLockAreOneJob(t *testing.T) {
	trace := mustRead(t, pipelineJSON(`"synchronization": {"semaphore": {"configMapKeyRef": {"name": "limits", "key": "runs"}}},`))
	wantJobs(t, trace.Jobs, "id,submit,duration,pods,gpu,locks,pod_created,start,end,outcome", "w,0,99,1,4,card,0,0,99,succeeded")
}

func TestArgoWorkflowWaitingForItsLock(t *testing.T) {
	trace := mustRead(t, `{"kind": "Workflow", "metadata": {"name": "w", "creationTimestamp": `+second(0)+`},
		"spec": {"priority": 3, "synchronization": {"mutexes": [{"name": "m"}]}}, "status": {"phase": "Pending"}}`)
	wantJobs(t, trace.Unfinished, "id,submit,duration,pods,gpu,priority,outcome", "w,0,,1,1,3,pending")
}

func TestWhatAnExportLeavesOpenIsNamed(t *testing.T) {
	kata := func(object string) string {
		return strings.Replace(object, `{"containers"`, `{"runtimeClassName": "kata", "containers"`, 1)
	}
	withStatus := func(status string) string {
		return strings.Replace(workloadJSON("w", "", 1, 9), `"status": {`, `"status": {`+status+",", 1)
	}
	step := func(template string) string {
		return strings.Replace(pipelineJSON(""), `"name": "cpu", "container": {}`, `"name": "cpu", `+template, 1)
	}
	const apart = `"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{}]}}`
	const meta = `"metadata": {"name": "v", "creationTimestamp": "2026-03-02T10:00:00Z", "annotations": {"scheduling.volcano.sh/group-name": "v"}}`
	const volcanoJob = `{"apiVersion": "batch.volcano.sh/v1alpha1", "kind": "Job", ` + meta + `, "spec": {"tasks": [{"replicas": 2, "template": {"spec": {` + apart + `}}}]}}`
	const podGroup = `{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "PodGroup", ` + meta + `} {"kind": "Pod", ` + meta + `, "spec": {` + apart + `}}`
	for name, c := range map[string]struct{ export, want string }{
		"a Volcano Job's affinity":   {volcanoJob, "podAntiAffinity"},
		"a PodGroup's affinity":      {podGroup, "podAntiAffinity"},
		"a step's affinity":          {step(`"container": {}, ` + apart), "podAntiAffinity"},
		"a Job's runtime class":      {kata(jobJSON("j")), `runtimeClassName "kata"`},
		"a Workload's runtime class": {kata(workloadJSON("w", "", 1, 9)), `runtimeClassName "kata"`},
		"Kueue's own totals":         {kata(withStatus(`"resourceRequests": [{"name": "main", "resources": {"cpu": 4}}]`)), ""},
		"a Pod, which has it all":    {kata(podJSON("p", "", 1, 2, 3, 4)), ""},
		"a plain step":               {pipelineJSON(""), ""},
		"a patched step":             {step(`"container": {}, "podSpecPatch": "{}"`), "podSpecPatch"},
		"a step with a parameter":    {step(`"container": {"resources": {"limits": {"nvidia.com/gpu": "{{inputs.parameters.n}}"}}}`), "a parameter"},
	} {
		if got := strings.Join(mustRead(t, c.export).Warnings, "\n"); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the warnings are %q, want %q", name, got, c.want)
		}
	}
}

func TestArgoStepsTakeTheWorkflowsPlacement(t *testing.T) {
	export := pipelineJSON(`"nodeSelector": {"pool": "any"}, "tolerations": [{"key": "gpu"}],`)
	trace := mustRead(t, strings.Replace(export, `"name": "gpu",`, `"name": "gpu", "nodeSelector": {"pool": "a100"},`, 1))
	for id, pool := range map[string]string{"w.prepare": "any", "w.train": "a100"} {
		if c := jobNamed(t, trace.Jobs, id).Shape.Constraints; c == nil || c.NodeSelector["pool"] != pool || len(c.Tolerations) != 1 {
			t.Errorf("%s has the constraints %+v", id, c)
		}
	}
}

func TestArgoFanOutPastTheLimitIsRefused(t *testing.T) {
	var nodes, later []string
	for i := range 4500 {
		later = append(later, fmt.Sprint("b", i))
		nodes = append(nodes, nodeJSON(fmt.Sprint("a", i), "Pod", "", "Succeeded", 0, 1, "group"), nodeJSON(later[i], "Pod", "", "Succeeded", 2, 3))
	}
	nodes = append(nodes, nodeJSON("group", "StepGroup", "", "Succeeded", 1, 3, later...))
	_, err := readTexts(Options{}, `{"kind": "Workflow", "metadata": {"name": "w", "creationTimestamp": `+second(0)+`}, "status": {"nodes": {`+strings.Join(nodes, ",")+`}}}`)
	wantError(t, err, "a:1:", "20 million pairs")
}
