package launch

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	runLabel           = "gpuqsim/run"
	queueLabel         = "kueue.x-k8s.io/queue-name"
	priorityClassLabel = "kueue.x-k8s.io/priority-class"
	mainContainer      = "main"
)

// An object is a Kubernetes object, or a part of one, as it is sent.
type object = map[string]any

func (k *Kubectl) metadata(name string, labels object) object {
	labels[runLabel] = k.Run
	return object{"name": name, "labels": labels}
}

// queueLabels sends a job to its Kueue queue, if it has one.
func (k *Kubectl) queueLabels(job Job) object {
	labels := object{runLabel: k.Run}
	if k.Argo != nil && !k.Argo.UnderKueue {
		return labels
	}
	if queue := cmp.Or(k.Queue, job.Owner.Queue); cmp.Or(k.localQueues[queue], queue) != "" {
		labels[queueLabel] = cmp.Or(k.localQueues[queue], queue)
	}
	if class := cmp.Or(job.Owner.PriorityClass, k.priorityClasses[job.Priority]); class != "" {
		labels[priorityClassLabel] = class
	}
	return labels
}

func (k *Kubectl) container(job Job) object {
	amounts := object{}
	for _, r := range job.Shape.Requests {
		name := r.Resource
		if name == units.GPU {
			name = "nvidia.com/gpu"
		}
		amounts[name] = units.QuantityOf(r.Resource, r.Amount).String()
	}
	command := make([]string, len(job.Command))
	for i, word := range job.Command {
		// The kubelet expands $(NAME), and turns $$ into $.
		command[i] = strings.ReplaceAll(word, "$", "$$")
	}
	return object{"name": mainContainer, "image": k.Image, "command": command, "resources": object{"limits": amounts}}
}

// place adds what a pod and a Workflow template have in common: the time limit and the choice of nodes.
func place(spec object, job Job) object {
	if job.Limit > 0 {
		spec["activeDeadlineSeconds"] = int64((job.Limit + units.Second - 1) / units.Second)
	}
	c := cmp.Or(job.Shape.Constraints, &sim.Constraints{})
	if len(c.NodeSelector) > 0 {
		spec["nodeSelector"] = c.NodeSelector
	}
	var terms []object
	for _, term := range c.Affinity {
		var rules []object
		for _, rule := range term {
			rules = append(rules, object{"key": rule.Key, "operator": rule.Operator, "values": rule.Values})
		}
		terms = append(terms, object{"matchExpressions": rules})
	}
	if len(terms) > 0 {
		spec["affinity"] = object{"nodeAffinity": object{"requiredDuringSchedulingIgnoredDuringExecution": object{"nodeSelectorTerms": terms}}}
	}
	var tolerations []object
	for _, t := range c.Tolerations {
		tolerations = append(tolerations, object{"key": t.Key, "operator": t.Operator, "value": t.Value, "effect": t.Effect})
	}
	if len(tolerations) > 0 {
		spec["tolerations"] = tolerations
	}
	return spec
}

func (k *Kubectl) manifest(job Job) object {
	if k.Argo != nil {
		return k.workflow(job, k.container(job))
	}
	return k.batchJob(job, k.container(job))
}

func (k *Kubectl) batchJob(job Job, container object) object {
	return object{
		"apiVersion": "batch/v1", "kind": "Job", "metadata": k.metadata(job.Name, k.queueLabels(job)),
		"spec": object{
			"suspend": true, "backoffLimit": 0, "parallelism": job.Shape.Pods, "completions": job.Shape.Pods,
			"template": object{
				"metadata": object{"labels": object{runLabel: k.Run}},
				"spec":     place(object{"restartPolicy": "Never", "containers": []object{container}}, job),
			},
		},
	}
}

func (k *Kubectl) workflow(job Job, container object) object {
	template := place(object{"name": "job", "container": container}, job)
	spec := object{
		"entrypoint": "job", "templates": []object{template}, "priority": job.Priority,
		"podMetadata": object{"labels": k.queueLabels(job)},
	}
	if k.Argo.ServiceAccount != "" {
		spec["serviceAccountName"] = k.Argo.ServiceAccount
	}
	locked := template
	if k.Argo.WorkflowLevel {
		locked = spec
	}
	reference := object{"name": cmp.Or(k.Argo.ConfigMap, k.Run), "key": cmp.Or(k.Argo.Key, ownKey)}
	locked["synchronization"] = object{"semaphores": []object{{"configMapKeyRef": reference}}}
	return object{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "metadata": k.metadata(job.Name, object{}), "spec": spec}
}

// ownKey holds the limit in the ConfigMap that a run makes for itself.
const ownKey = "limit"

func (k *Kubectl) ownsSemaphore() bool { return k.Argo != nil && k.Argo.ConfigMap == "" }

func (k *Kubectl) semaphore() object {
	return object{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": k.metadata(k.Run, object{}),
		"data": object{ownKey: strconv.Itoa(k.Argo.Limit)},
	}
}
