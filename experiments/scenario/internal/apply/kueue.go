package apply

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	kueueVersion = "kueue.x-k8s.io/v1beta2"
	// defaultFlavor stands in where a scenario has none, since Kueue needs one.
	defaultFlavor = "default-flavor"
)

var kueue = system{file: "kueue.yaml", render: renderKueue, finish: finishKueue}

// kueueWords gives Kueue's spelling of each of a scenario's words.
var kueueWords = map[string]string{
	"best-effort": "BestEffortFIFO", "strict": "StrictFIFO", "none": "None", "hold": "Hold", "drain": "HoldAndDrain",
	"never": "Never", "any": "Any", "lower-priority": "LowerPriority", "lower-or-newer-equal": "LowerOrNewerEqualPriority",
	"stop": "MayStopSearch", "next": "TryNextFlavor", "borrowing": "BorrowingOverPreemption", "preemption": "PreemptionOverBorrowing",
}

func kueueObject(kind, name string, spec any) fields {
	return compact(fields{"apiVersion": kueueVersion, "kind": kind, "metadata": fields{"name": name}, "spec": spec}).(fields)
}

func renderKueue(s *Site, scenario *keys.Node) (objects []fields) {
	quota := scenario.Get("quota")
	var flavors []string
	for name, queue := range quota.Get("queues").Entries() {
		for flavor := range byFlavor(queue.Get("nominal")).Entries() {
			flavors = append(flavors, flavor)
		}
		objects = append(objects, kueueObject("ClusterQueue", name, clusterQueue(queue, scenario.TextAt("preemption", "policy"), isV1beta1(s, name))))
	}
	for name, cohort := range quota.Get("cohorts").Entries() {
		objects = append(objects, kueueObject("Cohort", name, compact(quotas(cohort, fields{"parentName": cohort.TextAt("parent")}))))
	}
	slices.Sort(flavors)
	for _, name := range slices.Compact(flavors) {
		if f := quota.Get("flavors", name); f.TextAt("missing") == "" {
			spec := fields{"nodeLabels": plain(f.Get("labels")), "nodeTaints": plain(f.Get("taints")), "tolerations": plain(f.Get("tolerations"))}
			objects = append(objects, kueueObject("ResourceFlavor", name, compact(spec)))
		}
	}
	for name, value := range quota.Get("priority_classes").Entries() {
		if !slices.ContainsFunc(s.Objects, func(o traces.Object) bool { return o.Kind == "PriorityClass" && named(o, name) }) {
			class := kueueObject("WorkloadPriorityClass", name, nil)
			class["value"] = quantity(value.Text)
			objects = append(objects, class)
		}
	}
	return append(objects, localQueues(s, quota)...)
}

func named(o traces.Object, name string) bool {
	var object struct{ Metadata struct{ Name string } }
	return bytes.Contains(o.JSON, []byte(name)) && json.Unmarshal(o.JSON, &object) == nil && object.Metadata.Name == name
}

func isV1beta1(s *Site, queue string) bool {
	return slices.ContainsFunc(s.Objects, func(o traces.Object) bool {
		return o.Kind == "ClusterQueue" && strings.HasSuffix(o.APIVersion, "/v1beta1") && named(o, queue)
	})
}

// localQueues renders the scenario's LocalQueues. A new Kueue setup with none gets one
// for each ClusterQueue, of the same name.
func localQueues(s *Site, quota *keys.Node) (objects []fields) {
	for name, local := range quota.Get("local_queues").Entries() {
		spec := quotas(local, fields{"clusterQueue": local.TextAt("queue"), "stopPolicy": kueueWords[local.TextAt("stop")]})
		object := kueueObject("LocalQueue", name, compact(spec))
		if namespace, bare, found := strings.Cut(name, "/"); found {
			object["metadata"] = fields{"name": bare, "namespace": namespace}
		}
		objects = append(objects, object)
	}
	if len(objects) == 0 && s.Have.Get("quota") == nil {
		for name := range quota.Get("queues").Entries() {
			objects = append(objects, kueueObject("LocalQueue", name, fields{"clusterQueue": name}))
		}
	}
	return objects
}

func clusterQueue(queue *keys.Node, policy string, v1beta1 bool) any {
	word := func(fallback string, path ...string) string {
		return kueueWords[cmp.Or(queue.TextAt(path...), fallback)]
	}
	within, reclaim, borrow := word("never", "preemption", "within"), word("never", "preemption", "reclaim"), word("never", "preemption", "borrow")
	// preemption.policy stands for these rules in every queue.
	switch {
	case policy == "none":
		within, reclaim, borrow = "Never", "Never", "Never"
	case policy == "priority":
		within, reclaim, borrow = "LowerPriority", "LowerPriority", "LowerPriority"
	case (policy == "classic" || policy == "fair-sharing") && queue.Get("preemption") == nil:
		within, reclaim = "LowerPriority", "Any"
	}
	spec := quotas(queue, fields{
		"queueingStrategy": word("best-effort", "strategy"), "stopPolicy": word("none", "stop"), "namespaceSelector": selector(queue.Get("namespaces")),
		"preemption": fields{
			"withinClusterQueue": within, "reclaimWithinCohort": reclaim,
			"borrowWithinCohort": compact(fields{"policy": borrow, "maxPriorityThreshold": quantity(queue.TextAt("preemption", "threshold"))}),
		},
		"flavorFungibility": compact(fields{
			"whenCanBorrow": word("stop", "fungibility", "borrow"), "whenCanPreempt": word("next", "fungibility", "preempt"), "preference": word("", "fungibility", "prefer"),
		}),
	})
	if v1beta1 {
		spec["cohort"] = queue.TextAt("cohort")
	} else {
		spec["cohortName"] = queue.TextAt("cohort")
	}
	if queue.TextAt("usage_based") == "true" {
		spec["admissionScope"] = fields{"admissionMode": "UsageBasedAdmissionFairSharing"}
	}
	return compact(spec)
}

func selector(namespaces *keys.Node) any {
	switch match := namespaces.TextAt("match"); {
	case match == "none":
		return nil
	case match == "all" || namespaces.Get("rules") == nil:
		return fields{}
	}
	return fields{"matchExpressions": plain(namespaces.Get("rules"))}
}

// byFlavor puts amounts that name no flavor under defaultFlavor.
func byFlavor(amounts *keys.Node) *keys.Node {
	if amounts != nil && len(amounts.Items) > 0 && amounts.Items[0].Kind == keys.Scalar {
		return keys.Nest([]string{defaultFlavor}, amounts)
	}
	return amounts
}

// quotas adds the weight and the resource groups of a queue or a cohort to its spec.
// Flavors with the same resources share a group.
func quotas(owner *keys.Node, spec fields) fields {
	var groups []any
	for flavor, amounts := range byFlavor(owner.Get("nominal")).Entries() {
		var covered, resources []any
		for name, nominal := range amounts.Entries() {
			covered = append(covered, resourceName(name))
			resources = append(resources, compact(fields{
				"name": resourceName(name), "nominalQuota": quantity(nominal.Text),
				"borrowingLimit": quantity(byFlavor(owner.Get("borrowing_limit")).TextAt(flavor, name)),
				"lendingLimit":   quantity(byFlavor(owner.Get("lending_limit")).TextAt(flavor, name)),
			}))
		}
		at := slices.IndexFunc(groups, func(g any) bool { return reflect.DeepEqual(dig(g, "coveredResources"), covered) })
		if at < 0 {
			at, groups = len(groups), append(groups, fields{"coveredResources": covered, "flavors": []any{}})
		}
		group := groups[at].(fields)
		group["flavors"] = append(group["flavors"].([]any), fields{"name": flavor, "resources": resources})
	}
	spec["resourceGroups"], spec["fairSharing"] = groups, compact(fields{"weight": quantity(owner.TextAt("weight"))})
	return spec
}

func finishKueue(s *Site, f *Folder) {
	if s.Want.Get("quota") == nil {
		return
	}
	for _, key := range []string{"cohort", "strategy", "nominal", "borrowing_limit", "lending_limit", "weight", "preemption", "fungibility", "namespaces", "stop", "usage_based"} {
		f.Covered = append(f.Covered, []string{"quota", "queues", "*", key})
	}
	f.Covered = append(f.Covered, []string{"quota", "cohorts"}, []string{"quota", "local_queues"}, []string{"quota", "flavors", defaultFlavor})
	fair := func(scenario *keys.Node) bool {
		policy := scenario.TextAt("preemption", "policy")
		return policy == "fair-sharing" || policy != "classic" && scenario.TextAt("quota", "fair_sharing", "enable") == "true"
	}
	switch {
	case fair(s.Want) && !fair(s.Have):
		f.note("Switch fair sharing on in Kueue's own Configuration: fairSharing: {preemptionStrategies: [LessThanOrEqualToFinalShare, LessThanInitialShare]}")
	case fair(s.Have) && !fair(s.Want):
		f.note("Remove fairSharing from Kueue's own Configuration.")
	}
	if s.Have.Get("quota") == nil && s.Want.Get("quota", "local_queues") == nil {
		f.note("Give each LocalQueue the namespace of its team. Kueue also needs a quota for every other resource that pods request, such as cpu and memory.")
	}
}
