package machines

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

func describe(c *Cluster) string {
	var pools []string
	for _, p := range c.Pools {
		pools = append(pools, fmt.Sprintf("%s %dx%s %s", p.Name, *p.Count-p.Drained, p.Resources[units.GPU], p.GPUType))
	}
	return strings.Join(pools, "; ")
}

func objectsOf(texts ...string) (objects []traces.Object) {
	for i, text := range texts {
		objects = append(objects, traces.Object{File: "nodes.json", Line: i + 1, JSON: []byte(text)})
	}
	return objects
}

func gpuNode(name, spec string) string {
	return fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"kubernetes.io/hostname": %[1]q, "nvidia.com/gpu.product": "NVIDIA-A100-80GB"}}, "spec": {%s},
		"status": {"capacity": {"nvidia.com/gpu": "8"}, "allocatable": {"nvidia.com/gpu": "7", "example.com/nic": 1, "cpu": "7910m"}}}`, name, spec)
}

func TestNodes(t *testing.T) {
	var c Cluster
	err := c.AddNodes(objectsOf(gpuNode("a", ""), gpuNode("b", ""), gpuNode("b", ""),
		gpuNode("c", `"unschedulable": true, "taints": [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]`),
		gpuNode("d", `"taints": [{"key": "spot", "effect": "NoSchedule"}]`), `{"status": {"allocatable": {"cpu": "2"}}}`))
	want := "a100-7gpu 2x7 NVIDIA-A100-80GB|a100; a100-7gpu-2 1x7 NVIDIA-A100-80GB|a100; cpu 1x0 "
	if err != nil || describe(&c) != want || len(c.Warnings) != 2 {
		t.Fatalf("got %q, %v, warnings %q", describe(&c), err, c.Warnings)
	}
	if nics, listed := c.Pools[2].Resources["example.com/nic"]; !listed || nics != 0 {
		t.Error("a node without a device would have any number of it")
	}
	if err := c.AddNodes(objectsOf(`{"status": {"allocatable": {"cpu": "many"}}}`)); err == nil || !strings.HasPrefix(err.Error(), "nodes.json:1:") {
		t.Errorf("a bad quantity gave %v", err)
	}
}

var lists = map[string]string{
	"node,gpus,gpu_type\na,4,T4\nb,0,\nc,4,T4\n":              "t4-4gpu 2x4 T4; cpu 1x0 ",
	"0123456789abcdef01234567,P100,64,512,2\n":                "p100-2gpu 1x2 P100",
	"machineId, number of GPUs, single GPU mem\nx, 8, 32GB\n": "32gb-8gpu 1x8 unknown",
	"Our nodes\n\nHost Name;# GPUs;GPU Type;Rack\ng[01-03],x;8,0;A100;r1\nHost Name;# GPUs;GPU Type;Rack\nx;8;A100;r1;\nc;;;\nTotal;32;;\n": "a100-8gpu 4x8 A100; cpu 1x0 ",
	"gpu_type\tnodes\tgpus\nh100\t1,024\t8\n":                              "h100-8gpu 1024x8 h100",
	`[{"node": "n[1-2]", "gpu": 4}, {"node": "m", "gpu": 4, "rack": 1}]`:   "4gpu 3x4 unknown",
	"node,gpu\nn[1-2],4\nm,8\n,16\nAll 3 nodes,16\n":                       "4gpu 2x4 unknown; 8gpu 1x8 unknown",
	"vc,node num\nred,3\n":                                                 "red 3x8 unknown",
	"date,red,total\n2020-01-01,8,8\n2020-02-01,16,16\n2020-03-01,24,24\n": "red 2x8 unknown",
}

func TestLists(t *testing.T) {
	for text, want := range lists {
		var c Cluster
		if err := c.AddList("list.csv", []byte(text), time.Date(2020, 2, 9, 0, 0, 0, 0, time.UTC)); err != nil || !IsList([]byte(text)) || describe(&c) != want {
			t.Errorf("%q: got %q, %v; want %q", text, describe(&c), err, want)
		}
	}
	for _, header := range []string{"node,gpu,submit", "node,gpu,queued,minutes", "name,nodes,gpus,when,length"} {
		if IsList([]byte(header + "\n")) {
			t.Errorf("jobs with %s are taken for machines", header)
		}
	}
	for text, want := range map[string]string{"node,gpu\na,1\nb,x\n": "list.csv:3: gpu", "node,gpu\na,0.5\n": "whole number", "node,gpu\na\n": "list.csv:2", "node,gpu\n": "no machines", "node,gpu\na,n/a\n": "list.csv:2: gpu", "node,gpu,count\nn[1-2],8,3\n": "names 2 nodes", "node,gpu\nn[1-,8\n": "brackets"} {
		if err := new(Cluster).AddList("list.csv", []byte(text), time.Time{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestRealLists(t *testing.T) {
	for file, want := range map[string][2]int{
		"alibaba-gpu-v2023/openb_node_list_all_node.csv": {1523, 6212},
		"alibaba-gpu-v2020/pai_machine_spec.csv":         {1897, 6742},
		"philly/cluster_machine_list.csv":                {552, 2490},
		"philly/philly_vc.csv":                           {352, 352 * 8},
		"kubernetes/gke-2-nodes.json":                    {2, 8},
		"kubernetes/gke-8-nodes.json":                    {8, 4},
	} {
		text, err := os.ReadFile("../../../../../shared/traces/" + file)
		if err != nil {
			t.Skip("the public lists are not beside the checkout")
		}
		var c Cluster
		var list struct{ Items []json.RawMessage }
		if IsList(text) {
			err = c.AddList(file, text, time.Time{})
		} else if err = json.Unmarshal(text, &list); err == nil {
			var objects []traces.Object
			for _, item := range list.Items {
				objects = append(objects, objectsOf(string(item))...)
			}
			err = c.AddNodes(objects)
		}
		var got [2]int
		for _, p := range c.Pools {
			got = [2]int{got[0] + *p.Count, got[1] + *p.Count*int(p.Resources[units.GPU])}
		}
		if err != nil || got != want {
			t.Errorf("%s: nodes and GPUs %v, %v; want %v", file, got, err, want)
		}
	}
}

func checkPools(t *testing.T, c *Cluster) {
	t.Helper()
	for _, p := range c.Pools {
		if err := p.Check(); err != nil || p.Name == "" {
			t.Fatalf("pool %q: %v", p.Name, err)
		}
	}
}

func FuzzList(f *testing.F) {
	for text := range lists {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var c Cluster
		if IsList(text) && c.AddList("list.csv", text, time.Time{}) == nil {
			checkPools(t, &c)
		}
	})
}

func FuzzNodes(f *testing.F) {
	f.Add(gpuNode("a", `"taints": [{"key": "spot", "value": "1", "effect": "NoSchedule"}]`))
	f.Fuzz(func(t *testing.T, text string) {
		var c Cluster
		if c.AddNodes(objectsOf(gpuNode("b", ""), text)) == nil {
			checkPools(t, &c)
		}
	})
}
