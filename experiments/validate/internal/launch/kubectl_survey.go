package launch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Survey implements Launcher. It also fixes the context and the namespace, so
// that a later change of kubectl's own cannot send jobs elsewhere.
func (k *Kubectl) Survey(jobs []Job) (Site, error) {
	text, err := k.call("", "config", "view", "--minify", "--output=json")
	if err != nil {
		return Site{}, err
	}
	var config struct {
		Contexts []struct {
			Name    string
			Context struct{ Namespace string }
		}
	}
	if json.Unmarshal([]byte(text), &config) != nil || len(config.Contexts) != 1 {
		return Site{}, errors.New("kubectl has no current context; choose one with --context")
	}
	k.Context = config.Contexts[0].Name
	k.Namespace = cmp.Or(k.Namespace, config.Contexts[0].Context.Namespace, "default")
	site := Site{Name: fmt.Sprintf("the Kubernetes context %q, namespace %q", k.Context, k.Namespace)}
	if k.Argo != nil {
		err = k.surveyArgo(&site)
	} else {
		err = k.surveyKueue(&site, jobs)
	}
	return site, err
}

func (k *Kubectl) surveyArgo(site *Site) error {
	others, err := k.get(workflowsResource)
	site.Others = countOpen(others)
	if err != nil || k.ownsSemaphore() {
		return err
	}
	maps, err := k.get("configmaps", "--field-selector=metadata.name="+k.Argo.ConfigMap)
	switch {
	case err != nil:
		return err
	case len(maps) == 0 || maps[0].Data[k.Argo.Key] == "":
		return fmt.Errorf("%s has no ConfigMap %q with the key %q", site.Name, k.Argo.ConfigMap, k.Argo.Key)
	}
	if limit := strings.TrimSpace(maps[0].Data[k.Argo.Key]); limit != strconv.Itoa(k.Argo.Limit) {
		site.Warnings = append(site.Warnings, fmt.Sprintf("the semaphore's limit is %q, but the prediction takes lock.limit, which is %d", limit, k.Argo.Limit))
	}
	return nil
}

func (k *Kubectl) surveyKueue(site *Site, jobs []Job) error {
	queues, err := k.get("localqueues.kueue.x-k8s.io")
	if err != nil {
		return err
	}
	k.localQueues = map[string]string{}
	var known []string
	for _, q := range slices.Backward(queues) {
		k.localQueues[q.Spec.ClusterQueue] = q.Metadata.Name
	}
	for _, q := range queues {
		name := q.Metadata.Name
		k.localQueues[name], known = name, append(known, name)
		if name == "default" || len(queues) == 1 {
			k.localQueues[""] = name
		}
	}
	// Reading beyond the namespace may be forbidden, and the run can do without it.
	classes, _ := k.get("workloadpriorityclasses.kueue.x-k8s.io")
	k.priorityClasses = map[int32]string{}
	for _, class := range slices.Backward(classes) {
		k.priorityClasses[class.Value] = class.Metadata.Name
	}
	mixed := slices.ContainsFunc(jobs, func(job Job) bool { return job.Priority != jobs[0].Priority })
	for _, job := range jobs {
		if queue := cmp.Or(k.Queue, job.Owner.Queue); k.localQueues[queue] == "" {
			return fmt.Errorf("%s has no LocalQueue for job %q of the queue %q; choose one of %q with --queue", site.Name, job.ID, queue, known)
		}
		if mixed && job.Priority != 0 && k.queueLabels(job)[priorityClassLabel] == nil {
			return fmt.Errorf("job %q has the priority %d, and no WorkloadPriorityClass has that value; add one, or change the priority", job.ID, job.Priority)
		}
	}
	others, err := k.get(workloadsResource, "--all-namespaces")
	if err != nil {
		others, err = k.get(workloadsResource)
	}
	site.Others = countOpen(others)
	return err
}
