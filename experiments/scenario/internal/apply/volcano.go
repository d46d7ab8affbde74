package apply

import (
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	manifests "github.com/gpuqsim/gpuqsim/experiments/scenario/internal/volcano"
)

var volcano = system{file: "volcano.yaml", render: renderVolcano, finish: finishVolcano}

func renderVolcano(s *Site, scenario *keys.Node) (objects []fields) {
	section := scenario.Get("volcano")
	if section == nil {
		return nil
	}
	if own := ownVolcanoConf(s); writesVolcanoConf(s, own) {
		objects = append(objects, fields{
			"apiVersion": "v1", "kind": "ConfigMap", "metadata": fields{"name": own.name, "namespace": own.namespace},
			"data": fields{manifests.ConfKey: own.changed(renderConf(s.Have), renderConf(scenario))},
		})
	}
	for name, queue := range section.Get("queues").Entries() {
		spec := fields{}
		for _, f := range manifests.QueueFields {
			value := scalarOrAmounts(queue.Get(f.Key))
			outer, inner, nested := strings.Cut(f.Name, ".")
			if nested {
				value = compact(fields{inner: value})
			}
			spec[outer] = value
		}
		spec["parent"] = queue.TextAt("parent") // text, even if it looks like a number
		objects = append(objects, fields{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": fields{"name": name}, "spec": compact(spec)})
	}
	for name, class := range section.Get("priority_classes").Entries() {
		object := fields{
			"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": fields{"name": name},
			"value": scalar(class.Get("value")), "globalDefault": scalar(class.Get("default")),
		}
		if class.TextAt("never_preempts") == "true" {
			object["preemptionPolicy"] = "Never"
		}
		objects = append(objects, compact(object).(fields))
	}
	return objects
}

func scalarOrAmounts(n *keys.Node) any {
	if n == nil || n.Kind != keys.Map {
		return scalar(n)
	}
	amounts := fields{}
	for name, amount := range n.Entries() {
		amounts[resourceName(name)] = quantity(amount.Text)
	}
	return compact(amounts)
}

func finishVolcano(s *Site, f *Folder) {
	have, want := s.Have.Get("volcano"), s.Want.Get("volcano")
	if want == nil {
		return
	}
	if own := ownVolcanoConf(s); writesVolcanoConf(s, own) {
		f.Covered = append(f.Covered, []string{"volcano", "tiers"}, []string{"volcano", "plugins"})
		if own.text == "" {
			f.note("The ConfigMap %s replaces the scheduler's whole configuration. Give gpuqsim your own, and it changes only what must change.", own.name)
		}
	}
	for name, queue := range want.Get("queues").Entries() {
		switch was, is := have.TextAt("queues", name, "closed"), queue.TextAt("closed"); {
		case was == is:
		case is == "true":
			f.note("Close a queue: vcctl queue operate --action close --name %s", name)
		default:
			f.note("Open a queue: vcctl queue operate --action open --name %s", name)
		}
	}
	for name, class := range want.Get("priority_classes").Entries() {
		if was := have.Get("priority_classes", name); was != nil && (was.TextAt("value") != class.TextAt("value") || was.TextAt("never_preempts") != class.TextAt("never_preempts")) {
			f.note("Delete PriorityClass %s first: Kubernetes does not let its value or its preemptionPolicy change.", name)
		}
	}
}
