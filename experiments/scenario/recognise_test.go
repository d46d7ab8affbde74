package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

const twoNodes = "SchedulerType=sched/builtin\nNodeName=n[1-2] CPUs=8 Gres=gpu:4\nPartitionName=p Nodes=ALL Default=YES\n"

func loadText(t *testing.T, name, text string) (*scenario.Scenario, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return scenario.Load(path)
}

func TestConfigurationSurvivesEditorsAndWebPages(t *testing.T) {
	manglings := map[string]func(string) string{
		"CR":              func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"no-break spaces": func(text string) string { return strings.ReplaceAll(text, " ", "\u00a0") },
		"a fence":         func(text string) string { return "```text\n" + text + "```\n" },
	}
	for file, text := range map[string]string{"slurm.conf": twoNodes, "s.yaml": "nodes:\n  n1-2:\n    count: 2\n    gpu: 4\n"} {
		for name, mangle := range manglings {
			s, err := loadText(t, file, mangle(text))
			if err != nil || s.Value("nodes.n1-2.count") != "2" || s.Value("nodes.n1-2.gpu") != "4" {
				t.Errorf("%s with %s is misread (%v)", file, name, err)
			}
		}
	}
}

func TestSlipsInSlurmConfAreNamed(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"SchedulerType", "SchedulrType", "slurm.conf:1: SchedulrType is not a Slurm setting and is left out; did you mean SchedulerType?"},
		{"Gres", "Gers", "did you mean Gres?"},
		{"n[1-2]", "", `slurm.conf:2: NodeName: "CPUs=8" is not a name`},
		{"p Nodes=ALL", `"p Nodes=ALL"`, "slurm.conf:3: PartitionName"},
		{"CPUs=8", "CPUs=8 TmpDisk=1", ""},
	} {
		var got string
		if s, err := loadText(t, "slurm.conf", strings.Replace(twoNodes, c.from, c.to, 1)); err != nil {
			got = err.Error()
		} else {
			got = strings.Join(s.Warnings, "\n")
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.to, got, c.want)
		}
	}
}

func TestJobsAreNotTakenForConfiguration(t *testing.T) {
	for _, text := range []string{
		`{"name": "a", "gpus": 1, "submit": 0}` + "\n" + `{"name": "b", "gpus": 1, "submit": 0}`,
		"name|priority|arrival|runtime\na|1|0|5\nb|1|0|5\n",
	} {
		if s, err := loadText(t, "jobs", text); err != nil || len(s.Trace().Jobs) != 2 {
			t.Errorf("%q does not give 2 jobs (%v)", text, err)
		}
	}
}
