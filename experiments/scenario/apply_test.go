package scenario

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
	"github.com/gpuqsim/gpuqsim/sim"
)

const recordings = "../accuracy/testdata/"

func changedBy(t *testing.T, settings string, files ...string) *Scenario {
	t.Helper()
	in, err := Read(files...)
	if err != nil {
		t.Fatal(err)
	}
	set, _ := ParseSettings(settings) // none is no fault
	s, err := in.Resolve(set...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// applied writes a scenario's folder, and checks that it gives the same run with the files of jobs.
func applied(t *testing.T, s *Scenario, jobs ...string) (files map[string]string) {
	t.Helper()
	dir, files := t.TempDir(), map[string]string{}
	err := s.Apply(func(name string, write func(io.Writer) error) error {
		var text bytes.Buffer
		if err := write(&text); err != nil {
			return err
		}
		files[name] = text.String()
		return os.WriteFile(filepath.Join(dir, name), text.Bytes(), 0o600)
	})
	if err != nil {
		t.Fatal(err)
	}
	want, err := s.Run(0)
	if err != nil {
		t.Fatal(err)
	}
	got, err := changedBy(t, "", append(jobs, dir)...).Run(0)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(got.Records, want.Records, func(a, b sim.Record) bool { return a.Start == b.Start && a.End == b.End }) {
		t.Errorf("the folder runs otherwise than the scenario:\n%s", strings.Join(slices.Sorted(maps.Values(files)), "\n====\n"))
	}
	return files
}

func TestEveryExampleRunsTheSameFromItsAppliedFolder(t *testing.T) {
	for _, name := range examples.Names() {
		for _, v := range append([]Variant{{}}, changedBy(t, "", "example:"+name).Variants...) {
			t.Run(name+"/"+v.Name, func(t *testing.T) {
				in, _ := Read("example:" + name)
				s, err := in.Resolve(v.Set...)
				if err != nil {
					t.Fatal(err)
				}
				applied(t, s)
			})
		}
	}
}

func TestEveryRecordedClusterRunsTheSameFromItsAppliedFolder(t *testing.T) {
	manifests, _ := filepath.Glob(recordings + "*/*/cluster.yaml")
	for _, manifest := range manifests {
		t.Run(strings.TrimPrefix(manifest, recordings), func(t *testing.T) {
			jobs := filepath.Join(filepath.Dir(manifest), "jobs.csv")
			nodes, _ := filepath.Glob(filepath.Join(filepath.Dir(manifest), "nodes.json*"))
			files := append([]string{manifest, jobs}, nodes...)
			own, _ := os.ReadFile(manifest)
			s := changedBy(t, "", files...)
			if got := applied(t, s, jobs)["cluster.yaml"]; got != string(own) {
				t.Errorf("with no change, the manifest became\n%s", got)
			}
			if s.Given("volcano") {
				applied(t, changedBy(t, "volcano.queues.*.weight=2, volcano.actions=[allocate, reclaim], volcano.plugins.sla={tier: 1, waiting_time: 20s}, "+
					"volcano.plugins.binpack={weight: 3, resources: {gpu: 2, cpu: 0}}", files...), jobs)
			}
			if s.Given("quota") {
				applied(t, changedBy(t, "quota.queues.*.weight=2, quota.queues.*.strategy=strict, preemption.policy=priority", files...), jobs)
			}
		})
	}
	if len(manifests) < 20 {
		t.Errorf("only %d recordings were found", len(manifests))
	}
}

func TestOnlyTheValuesOfOwnManifestsChange(t *testing.T) {
	const manifest = `# Owned by the platform team.
apiVersion: kueue.x-k8s.io/v1beta1
kind: ClusterQueue
metadata: {name: vision, labels: {team: "vision"}}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: ["nvidia.com/gpu"]
    flavors:
    - name: a100
      resources:
      - name: "nvidia.com/gpu"
        nominalQuota: 8   # agreed in March
---
apiVersion: kueue.x-k8s.io/v1beta1
kind: ResourceFlavor
metadata: {name: a100}
`
	dir := t.TempDir()
	own, jobs := filepath.Join(dir, "queues.yaml"), filepath.Join(dir, "jobs.csv")
	for path, text := range map[string]string{own: manifest, jobs: "id,submit,duration,gpu,queue\na,0,60,8,vision\nb,0,60,8,vision\n"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := applied(t, changedBy(t, "quota.queues.vision.nominal.a100.gpu=16, quota.queues.vision.cohort=all", own, jobs), jobs)["queues.yaml"]
	if want := strings.NewReplacer("Quota: 8", "Quota: 16", "  resourceGroups", "  cohort: all\n  resourceGroups").Replace(manifest); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSlurmGetsLinesAndCommands(t *testing.T) {
	const dir = recordings + "slurm/account-limit/"
	files := applied(t, changedBy(t, "scheduler.slurm.bf_window=3d, scheduler.queues.gpu.max_time=36h, scheduler.accounts[r&d].limit.gpu=12",
		dir+"scenario.yaml"), dir+"jobs.csv")
	for name, lines := range map[string][]string{
		"slurm.conf.diff": {"-SchedulerParameters=", ",bf_window=4320", "-PartitionName=gpu ", " MaxTime=1-12:00:00"},
		"sacctmgr.sh":     {"sacctmgr -i modify account where name='r&d' set GrpTRES=gres/gpu=12\n"},
	} {
		for _, line := range lines {
			if !strings.Contains(files[name], line) {
				t.Errorf("%s lacks %q:\n%s", name, line, files[name])
			}
		}
	}
}

func TestVolcanosConfigurationKeepsWhatIsNotModelled(t *testing.T) {
	const manifest = `apiVersion: v1
kind: ConfigMap
metadata: {name: ours, namespace: batch}
data:
  volcano-scheduler.conf: |
    actions: "enqueue, allocate, shuffle"
    tiers:
    - plugins:
      - name: gang  # never without
      - name: deviceshare
      - name: overcommit
        arguments:
          overcommit-factor: 1.2
      - name: proportion
---
# The default team.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata: {name: default}
spec:
  weight: 1
`
	dir := t.TempDir()
	own, jobs := filepath.Join(dir, "own.yaml"), filepath.Join(dir, "jobs.csv")
	for path, text := range map[string]string{own: manifest, jobs: "id,submit,duration,gpu\na,0,60,8\nb,0,60,8\n"} {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	got := applied(t, changedBy(t, "gpus=16, volcano.plugins.overcommit.factor=1.5, volcano.actions=[enqueue, allocate, reclaim], "+
		"volcano.queues.default.capability.gpu=8", own, jobs), jobs)["own.yaml"]
	want := strings.NewReplacer("1.2", "1.5", "shuffle", "shuffle, reclaim", "  weight", "  capability: {nvidia.com/gpu: 8}\n  weight").Replace(manifest)
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	got = applied(t, changedBy(t, "gpus=16, volcano.plugins.sla={tier: 1, waiting_time: 2d}", own, jobs), jobs)["own.yaml"]
	for _, part := range []string{"# The default team.", "name: deviceshare", "shuffle", "- name: sla", "sla-waiting-time: 48h0m0s"} {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from\n%s", part, got)
		}
	}
}
