package traces

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// A kubeJob is what is kept of a Pod, Job, Workload or Workflow until all files
// are read, since each may turn out to be a part of another.
type kubeJob struct {
	sim.Job
	at   place
	kind string
	// key names the object, and owners those that own it.
	key    string
	owners []string
	// latest is the last time in the object. Of two copies, the later one counts.
	latest sim.Stamp

	hasPriority bool
	// runtimeClass is that of a template whose overhead only the cluster knows.
	runtimeClass string
	// node is a Pod's key among Argo's nodes; main holds the times of its main container.
	node               string
	mainStart, mainEnd sim.Stamp
	workflow           *workflow
	// partOf is set for an object that another one stands for.
	partOf *kubeJob
}

// kubeObjects holds the objects in the order they were read.
type kubeObjects struct {
	all   []*kubeJob
	byKey map[string]*kubeJob
	// routes gives the ClusterQueue that admitted the Workloads of a LocalQueue.
	routes map[localQueue]route
}

func objectKey(uid, kind, namespace, name string) string {
	return cmp.Or(uid, kind+"/"+namespace) + "/" + name
}

var formatOfKind = map[string]string{"Pod": "Kubernetes Pods", "Job": "Kubernetes Jobs", "Workload": "Kueue Workloads", "Workflow": "Argo Workflows"}

func (r *reader) newKubeJob(f *input, it *stream.Item, kind string, meta *kube.Meta) *kubeJob {
	f.holds(formatOfKind[kind])
	f.dated, f.parser.Zoned = true, true
	k := &kubeJob{at: f.at(it.Line), kind: kind, key: objectKey(meta.UID, kind, meta.Namespace, meta.Name), latest: meta.CreationTimestamp.Stamp()}
	k.Job = sim.Job{ID: meta.Name, Submit: k.latest.At, Duration: unknown, Details: &sim.Details{}}
	for _, o := range meta.OwnerReferences {
		k.owners = append(k.owners, objectKey(o.UID, o.Kind, meta.Namespace, o.Name))
	}
	if k.ID == "" {
		k.ID, k.key = fmt.Sprint(len(r.kube.all)+1), fmt.Sprint(len(r.kube.all)+1)
	}
	return k
}

// hold keeps an object for the join.
func (r *reader) hold(k *kubeJob) error {
	f, h := r.files[k.at.file], &k.Details.Recorded
	for _, s := range [...]sim.Stamp{h.Admitted, h.ContainerStarted, h.Start, h.End} {
		k.latest = kube.Later(k.latest, s)
	}
	f.saw(k.latest)
	switch earlier := r.kube.byKey[k.key]; {
	case k.Submit == 0:
		f.skip(noSubmit, 1)
	case len(r.kube.all) >= maxJobs:
		return r.tooMany(k.at)
	case earlier == nil || earlier.Submit != k.Submit:
		if r.kube.byKey == nil {
			r.kube.byKey = map[string]*kubeJob{}
		}
		r.kube.all, r.kube.byKey[k.key] = append(r.kube.all, k), k
	case k.latest.At > earlier.latest.At:
		r.files[earlier.at.file].skip(repeated, 1)
		*earlier = *k
	default:
		f.skip(repeated, 1)
	}
	return nil
}

func podSetOf(spec *kube.PodSpec, pods int32) (sim.PodSet, error) {
	amounts, err := spec.Requests()
	return sim.PodSet{Pods: int(pods), Requests: requestsOf(amounts), Constraints: spec.Constraints()}, err
}

// describe fills in what a job takes from its pods' spec and from Kueue's labels.
func (r *reader) describe(k *kubeJob, meta *kube.Meta, spec *kube.PodSpec, pods int32) error {
	k.Owner = r.owner(sim.Owner{
		Queue: string(meta.Labels.Queue), Namespace: meta.Namespace,
		PriorityClass: cmp.Or(string(meta.Labels.PriorityClass), spec.PriorityClassName),
	})
	if k.hasPriority = spec.Priority != nil && meta.Labels.PriorityClass == ""; k.hasPriority {
		k.Priority = *spec.Priority
	}
	set, err := podSetOf(spec, pods)
	if err == nil {
		k.Shape, err = r.shape(set)
	}
	return err
}

func seconds(n int64) sim.Time { return units.FromSeconds(float64(max(n, 0))) }

func (r *reader) readPod(f *input, it *stream.Item) error {
	var pod kube.Pod
	if err := it.Decode(&pod); err != nil {
		return err
	}
	meta, status := &pod.Metadata, &pod.Status
	k := r.newKubeJob(f, it, "Pod", meta)
	if err := r.describe(k, meta, &pod.Spec, 1); err != nil {
		return err
	}
	h := &k.Details.Recorded
	h.Created, k.Limit = meta.CreationTimestamp.Stamp(), seconds(pod.Spec.ActiveDeadlineSeconds)
	h.Admitted, _ = status.Conditions.Since("PodScheduled")
	h.Start = cmp.Or(h.Admitted, status.StartTime.Stamp())
	h.ContainerStarted, h.End = pod.Ran("")
	k.latest = kube.Later(k.latest, status.Conditions.Latest())
	if h.Outcome = outcomeWords[normalName(status.Phase)]; h.Outcome.Ended() {
		h.End = cmp.Or(h.End, k.latest) // an evicted pod may list no container
	} else if status.Phase != "" {
		h.End = sim.Stamp{} // its containers will restart
	}
	if meta.Labels.Workflow != "" {
		k.node = meta.Namespace + "/" + cmp.Or(string(meta.Annotations.Node), meta.Name)
		k.mainStart, k.mainEnd = pod.Ran("main")
	}
	return r.hold(k)
}

func (r *reader) readJob(f *input, it *stream.Item) error {
	var job kube.Job
	if err := it.Decode(&job); err != nil {
		return err
	}
	k, spec, status := r.newKubeJob(f, it, "Job", &job.Metadata), &job.Spec, &job.Status
	pods := int32(1)
	if spec.Parallelism != nil {
		pods = *spec.Parallelism
	}
	if spec.Completions != nil {
		pods = min(pods, *spec.Completions)
	}
	if err := r.describe(k, &job.Metadata, &spec.Template.Spec, max(pods, 1)); err != nil {
		return err
	}
	r.warnOfKueueFeatures(f, it.JSON)
	k.runtimeClass = spec.Template.UnknownOverhead()
	h := &k.Details.Recorded
	k.Limit, k.latest = seconds(spec.ActiveDeadlineSeconds), kube.Later(k.latest, status.Conditions.Latest())
	complete, _ := status.Conditions.Since("Complete")
	if h.End = cmp.Or(status.CompletionTime.Stamp(), complete); h.End.Known {
		h.Outcome = sim.Succeeded
	} else if h.End, _ = status.Conditions.Since("Failed"); h.End.Known {
		h.Outcome = sim.Failed
	}
	if h.End.Known || !spec.Suspend {
		h.Start = status.StartTime.Stamp()
	}
	return r.hold(k)
}

func (r *reader) readWorkload(f *input, it *stream.Item) error {
	var w kube.Workload
	if err := it.Decode(&w); err != nil {
		return err
	}
	k, spec, conditions := r.newKubeJob(f, it, "Workload", &w.Metadata), &w.Spec, w.Status.Conditions
	if owners := w.Metadata.OwnerReferences; len(owners) == 1 && owners[0].Name != "" {
		k.ID = owners[0].Name
	}
	k.Owner = r.owner(sim.Owner{Queue: spec.QueueName, Namespace: w.Metadata.Namespace, PriorityClass: cmp.Or(spec.PriorityClassRef.Name, spec.PriorityClassName)})
	if k.hasPriority = spec.Priority != nil; k.hasPriority {
		k.Priority = *spec.Priority
	}
	k.Limit, k.latest = seconds(spec.MaximumExecutionTimeSeconds), kube.Later(k.latest, conditions.Latest())
	r.warnOfKueueFeatures(f, it.JSON)
	r.kube.learnRoute(localQueue{w.Metadata.Namespace, spec.QueueName}, route{w.Status.Admission.ClusterQueue, k.at})
	h := &k.Details.Recorded
	if err := r.setWorkloadShape(k, &w); err != nil {
		return err
	}
	for _, e := range w.Status.SchedulingStats.Evictions {
		if e.Reason == "Preempted" {
			h.Preemptions = min(h.Preemptions+int32(e.Count), maxFails)
		}
	}
	h.Admitted, _ = conditions.Since("QuotaReserved")
	if h.Start, _ = conditions.Since("Admitted"); h.Preemptions == 0 {
		h.Admitted = cmp.Or(h.Admitted, h.Start)
	}
	var reason string
	switch h.End, reason = conditions.Since("Finished"); {
	case h.End.Known && (reason == "Succeeded" || reason == "JobFinished"):
		h.Outcome = sim.Succeeded
	case h.End.Known:
		h.Outcome = sim.Failed
	case spec.Active != nil && !*spec.Active:
		h.Outcome = sim.Cancelled
	}
	return r.hold(k)
}

// setWorkloadShape prefers the totals that Kueue counted, which include defaults that a template lacks.
func (r *reader) setWorkloadShape(k *kubeJob, w *kube.Workload) (err error) {
	type usage struct {
		count  *int32
		totals kube.Resources
	}
	counted, flavors := map[string]usage{}, map[string]bool{}
	for _, asked := range w.Status.ResourceRequests {
		counted[asked.Name] = usage{totals: asked.Resources}
	}
	for _, given := range w.Status.Admission.PodSetAssignments {
		counted[given.Name] = usage{given.Count, given.ResourceUsage}
		for _, name := range given.Flavors {
			flavors[name] = true
		}
	}
	var sets []sim.PodSet
	for i := range w.Spec.PodSets {
		from := &w.Spec.PodSets[i]
		used := counted[cmp.Or(from.Name, "main")]
		pods := *cmp.Or(used.count, from.Count, new(int32(1)))
		if pods == 0 {
			continue
		}
		set, err := podSetOf(&from.Template.Spec, pods)
		if err == nil && len(used.totals) > 0 {
			set.Requests, err = sharesOf(used.totals, int64(pods))
		} else {
			k.runtimeClass = cmp.Or(k.runtimeClass, from.Template.UnknownOverhead())
		}
		if err != nil {
			return err
		}
		sets = append(sets, set)
	}
	if len(sets) == 0 {
		sets = []sim.PodSet{{Pods: 1}}
	}
	k.Details.Recorded.Flavor = strings.Join(slices.Sorted(maps.Keys(flavors)), "+")
	k.Shape, err = r.shape(sets...)
	return err
}

func sharesOf(totals kube.Resources, pods int64) ([]sim.Request, error) {
	amounts, err := totals.Amounts()
	delete(amounts, "pods") // the quota adds these itself
	for name := range amounts {
		amounts[name] /= pods
	}
	return requestsOf(amounts), err
}
