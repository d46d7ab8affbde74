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
	for name, queue := range entries(section.Get("queues")) {
		spec := fields{}
		for _, f := range manifests.QueueFields {
			value := scalarOrAmounts(queue.Get(f.Key))
			outer, inner, nested := strings.Cut(f.Name, ".")
			if spec[outer] = value; nested {
				spec[outer] = compact(fields{inner: value})
			}
		}
		spec["parent"] = text(queue, "parent") // a name, whatever it looks like
		objects = append(objects, fields{"apiVersion": "scheduling.volcano.sh/v1beta1", "kind": "Queue", "metadata": fields{"name": name}, "spec": compact(spec)})
	}
	for name, class := range entries(section.Get("priority_classes")) {
		object := fields{
			"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": fields{"name": name},
			"value": scalar(class.Get("value")), "globalDefault": scalar(class.Get("default")),
		}
		if text(class, "never_preempts") == "true" {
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
	for name, amount := range entries(n) {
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
	for name, queue := range entries(want.Get("queues")) {
		switch was, is := text(have, "queues", name, "closed"), text(queue, "closed"); {
		case was == is:
		case is == "true":
			f.note("Close a queue: vcctl queue operate --action close --name %s", name)
		default:
			f.note("Open a queue: vcctl queue operate --action open --name %s", name)
		}
	}
	for name, class := range entries(want.Get("priority_classes")) {
		if was := have.Get("priority_classes", name); was != nil && (text(was, "value") != text(class, "value") || text(was, "never_preempts") != text(class, "never_preempts")) {
			f.note("Delete PriorityClass %s first: Kubernetes does not let its value or its preemptionPolicy change.", name)
		}
	}
}
