package scenario_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/traces"
)

const twoJobs = "submit,duration\n0,10\n1,10\n"

var (
	namesFiles = regexp.MustCompile(`(?i)include|trace|\\|!!`)
	plain      = regexp.MustCompile(`^[\n -~]*$`)
)

// writeFiles fills a new folder, and makes it the working one.
func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAFileCountsOnceHoweverItIsNamed(t *testing.T) {
	writeFiles(t, map[string]string{"jobs.csv": twoJobs, "s.yaml": "workload: {trace: jobs.csv}"})
	whole, _ := filepath.Abs("jobs.csv")
	for _, files := range [][]string{{"jobs.csv", "./jobs.csv"}, {"s.yaml", "./jobs.csv"}, {"s.yaml", whole}, {".", whole}} {
		if s, err := scenario.Load(files...); err != nil || len(s.Trace().Jobs) != 2 {
			t.Errorf("%q do not give 2 jobs (%v)", files, err)
		}
	}
}

func TestAVariantsTraceIsRelativeToItsScenario(t *testing.T) {
	writeFiles(t, map[string]string{
		"sub/b.csv":  twoJobs,
		"sub/s.yaml": "variants: {dotted: {workload.trace: b.csv}, nested: {workload: {trace: [b.csv]}}}",
	})
	in, err := scenario.Read(filepath.Join("sub", "s.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	base, err := in.Resolve()
	if err != nil || len(base.Variants) != 2 {
		t.Fatal("there are not two variants:", err)
	}
	for _, v := range base.Variants {
		if s, err := in.Resolve(v.Set...); err != nil || len(s.Trace().Jobs) != 2 {
			t.Errorf("%s does not get 2 jobs (%v)", v.Name, err)
		}
	}
}

func TestAVariantsHoldsAreRelativeToItsScenario(t *testing.T) {
	writeFiles(t, map[string]string{"sub/h.csv": "id,held\na,1m\n", "sub/s.yaml": "variants: {held: {workload.holds: h.csv}}"})
	in, err := scenario.Read(filepath.Join("sub", "s.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	base, err := in.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	if s, err := in.Resolve(base.Variants[0].Set...); err != nil || len(s.Holds()) != 1 {
		t.Errorf("the variant does not get its hold (%v)", err)
	}
}

func TestScenariosPastALimitAreRefused(t *testing.T) {
	files := map[string]string{
		"own/s.yaml": "include: [.]",
		"30.yaml":    "gpus: 1",
		"deep.yaml":  "gpus: " + strings.Repeat("[", 100) + strings.Repeat("]", 100),
		"text.yaml":  "name: &a " + strings.Repeat("x", 1<<20) + "\nvariants: {v: {name: [" + strings.Repeat("*a, ", 70) + "]}}",
	}
	for i := range 30 {
		files[fmt.Sprint(i, ".yaml")] = fmt.Sprintf("include: [%d.yaml, %[1]d.yaml]", i+1)
	}
	writeFiles(t, files)
	for file, want := range map[string]string{
		"own/s.yaml": "s.yaml includes itself", "0.yaml": "more than 1000 files are included", "deep.yaml": "64 levels", "text.yaml": "64 MiB",
	} {
		if _, err := scenario.Load(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", file, err, want)
		}
	}
}

// FuzzScenario holds that any file is either refused, or gives settings that read back as they were saved.
func FuzzScenario(f *testing.F) {
	for _, name := range examples.Names() {
		text, _ := examples.Text(name) // it was just listed
		f.Add(string(text), "lock.limit=2, nodes.a={count: 1, gpu: 8}")
	}
	f.Add(twoNodes, "scheduler.order='sjf'")
	f.Add("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: m}\ndata: {gpu: '2'}\n", "origin=2026-03-02, expect=[drain<=3m]")
	f.Fuzz(func(t *testing.T, text, set string) {
		if namesFiles.MatchString(text + set) {
			t.Skip("it may name files outside the test's folder")
		}
		writeFiles(t, map[string]string{"s.yaml": text})
		settings, _ := scenario.ParseSettings(set) // none, if they are refused
		in, err := scenario.Read("s.yaml")
		if err != nil {
			return
		}
		s, err := in.Resolve(settings...)
		if err != nil {
			return
		}
		saved, err := s.YAML()
		if err != nil {
			t.Fatal(err)
		}
		again, err := loadText(t, "saved.yaml", string(saved))
		if err != nil {
			t.Fatalf("%v when reading\n%s", err, saved)
		}
		for _, section := range []string{"workload", "lock", "quota", "nodes", "scheduler", "services", "windows", "startup"} {
			if plain.MatchString(text+set) && again.Value(section) != s.Value(section) {
				t.Fatalf("%s reads back as %s", s.Value(section), again.Value(section))
			}
		}
	})
}

func TestNoPathLeadsOutOfAFileSystem(t *testing.T) {
	onDisk := filepath.Join(t.TempDir(), "extra.conf")
	if err := os.WriteFile(onDisk, []byte("NodeName=b Gres=gpu:8\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{
		"site/jobs.csv": {Data: []byte("submit,duration\n0,5\n")},
		"site/s.yaml":   {Data: []byte("gpus: 1\nworkload: {trace: [jobs.csv]}\n")},
		"include.yaml":  {Data: []byte("include: [" + onDisk + "]\n")},
		"slurm.conf":    {Data: []byte("NodeName=a Gres=gpu:1\nPartitionName=p Nodes=ALL\nInclude " + onDisk + "\n")},
	}
	in, err := scenario.ReadWith(traces.Opener{FS: files}, "site", "slurm.conf")
	if err != nil {
		t.Fatal(err)
	}
	s, err := in.Resolve(scenario.Setting{Path: "gpus", Value: "null"})
	if err != nil || len(s.Trace().Jobs) != 1 || !strings.Contains(strings.Join(s.Warnings, " "), "cannot be read") {
		t.Fatalf("got %v, %v; want one job, and slurm.conf's Include left out", s, err)
	}
	for _, path := range []string{onDisk, "inputs_test.go", "../scenario/inputs_test.go", "-", "include.yaml"} {
		if _, err := scenario.ReadWith(traces.Opener{FS: files}, path); err == nil {
			t.Errorf("%s was read", path)
		}
	}
	if _, err := in.Resolve(scenario.Setting{Path: "workload.trace", Value: onDisk}); err == nil || !strings.Contains(err.Error(), "no file") {
		t.Errorf("workload.trace on the disk gave %v", err)
	}
}
