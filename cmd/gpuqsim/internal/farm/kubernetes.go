package farm

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// mountPath is a pod's working directory, where the volume is mounted.
const mountPath = "/work"

// An IndexedJob is work for Kubernetes. Its files and results are on one volume.
type IndexedJob struct {
	Work
	// Name may be any text. The Job's name is made from it.
	Name string
	// Image has the program on its PATH, and Claim names the PersistentVolumeClaim.
	Image, Claim string
}

type object = map[string]any

// Write prints the manifest. The pods need no shell: Kubernetes itself fills in the index.
func (j *IndexedJob) Write(w io.Writer) error {
	// A pod's host name is the Job's name and an index, in 63 characters.
	name := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower("gpuqsim-"+j.Name), "-")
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
func literal(args []string) []string {
	return words.Each(args, func(arg string) string { return strings.ReplaceAll(arg, "$", "$$") })
}
