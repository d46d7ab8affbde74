package collect

import (
	"cmp"
	"io"

	"go.yaml.in/yaml/v3"
)

// Manifest writes a Deployment that runs the watch from an image with gpuqsim and kubectl, its
// volume, and the right to list and watch. It lives in the watched namespace, or else in one of its own.
func (w *Watch) Manifest(out io.Writer, image string) error {
	type object = map[string]any
	const name, rbac, nobody = "gpuqsim-collect", "rbac.authorization.k8s.io", 65534
	namespace := cmp.Or(w.Namespace, "gpuqsim")
	named, labels := object{"name": name, "namespace": namespace}, object{"app.kubernetes.io/name": name}
	command, role, roleName := []string{"gpuqsim", "collect", "--out=/history/history.jsonl"}, "Role", named
	var all, rules []object
	if w.Namespace == "" {
		role, roleName = "ClusterRole", object{"name": name}
		all = append(all, object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": namespace}})
	} else {
		command = append(command, "--namespace="+w.Namespace)
	}
	if w.KeepCPU {
		command = append(command, "--keep-cpu")
	}
	for i := range kinds {
		rules = append(rules, object{"apiGroups": []string{groupOf(&kinds[i])}, "resources": []string{resourceOf(&kinds[i])}, "verbs": []string{"list", "watch"}})
	}
	pod := object{
		"serviceAccountName": name,
		"securityContext":    object{"runAsNonRoot": true, "runAsUser": nobody, "fsGroup": nobody, "seccompProfile": object{"type": "RuntimeDefault"}},
		"volumes":            []object{{"name": "history", "persistentVolumeClaim": object{"claimName": name}}},
		"containers": []object{{
			"name": "collect", "image": image, "command": command,
			"volumeMounts":    []object{{"name": "history", "mountPath": "/history"}},
			"resources":       object{"requests": object{"cpu": "50m", "memory": "256Mi"}},
			"securityContext": object{"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": object{"drop": []string{"ALL"}}},
		}},
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	for _, one := range append(all,
		object{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": named},
		object{"apiVersion": rbac + "/v1", "kind": role, "metadata": roleName, "rules": rules},
		object{
			"apiVersion": rbac + "/v1", "kind": role + "Binding", "metadata": roleName,
			"roleRef":  object{"apiGroup": rbac, "kind": role, "name": name},
			"subjects": []object{{"kind": "ServiceAccount", "name": name, "namespace": namespace}},
		},
		object{
			"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": named,
			"spec": object{"accessModes": []string{"ReadWriteOnce"}, "resources": object{"requests": object{"storage": "10Gi"}}},
		},
		object{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": named, "spec": object{
			"replicas": 1, "strategy": object{"type": "Recreate"}, "selector": object{"matchLabels": labels},
			"template": object{"metadata": object{"labels": labels}, "spec": pod},
		}},
	) {
		if err := encoder.Encode(one); err != nil {
			return err
		}
	}
	return encoder.Close()
}
