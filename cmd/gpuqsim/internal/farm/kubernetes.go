package farm

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// mountPath is where a pod has the volume, and works.
const mountPath = "/work"

// An IndexedJob is work for Kubernetes. Its files and results are on one volume.
type IndexedJob struct {
	Work
	// Name is any text; the Job's own is made from it.
	Name string
	// Image has the program on its PATH, and Claim names the PersistentVolumeClaim.
	Image, Claim string
}

type object = map[string]any

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// Write prints the manifest. The pods need no shell: Kubernetes itself fills in the index.
func (j *IndexedJob) Write(w io.Writer) error {
	// A pod's host name is the Job's name and an index, in 63 characters.
	name := notInLabel.ReplaceAllString(strings.ToLower("gpuqsim-"+j.Name), "-")
	name = strings.TrimRight(name[:min(len(name), 52)], "-")
	shard := fmt.Sprintf("--shard=$(JOB_COMPLETION_INDEX)/%d", j.Shards)
	container := object{
		"name": "sweep", "image": j.Image, "workingDir": mountPath,
		"command":      slices.Concat(literal(j.Command), []string{shard, "--"}, literal(j.Files)),
		"resources":    object{"requests": object{"cpu": "1"}},
		"volumeMounts": []object{{"name": "work", "mountPath": mountPath}},
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	err := encoder.Encode(object{
		"apiVersion": "batch/v1", "kind": "Job", "metadata": object{"name": name},
		"spec": object{
			"completionMode": "Indexed", "completions": j.Shards, "parallelism": j.Shards, "backoffLimit": max(6, j.Shards),
			"template": object{"spec": object{
				"restartPolicy": "Never", "containers": []object{container},
				"volumes": []object{{"name": "work", "persistentVolumeClaim": object{"claimName": j.Claim}}},
			}},
		},
	})
	if err != nil {
		return err
	}
	return encoder.Close()
}

// literal keeps Kubernetes from expanding $(NAME) in users' text.
func literal(words []string) []string {
	escaped := make([]string, len(words))
	for i, word := range words {
		escaped[i] = strings.ReplaceAll(word, "$", "$$")
	}
	return escaped
}
