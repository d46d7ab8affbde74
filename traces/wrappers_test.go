package traces

import (
	"fmt"
	"strings"
	"testing"
)

func wantWarning(t *testing.T, trace *Trace, want string) {
	t.Helper()
	if got := strings.Join(trace.Warnings, "\n"); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("warnings %q, want %q", got, want)
	}
}

func TestPartialLists(t *testing.T) {
	pods := func(next, name string) string {
		return fmt.Sprintf(`{"items": [%s], "kind": "PodList", "metadata": {"resourceVersion": "9", "continue": %q}}`, podJSON(name, "", 0, 1, 2, 3), next)
	}
	actions := func(id int) string {
		return `{"total_count": 2, "jobs": [` + githubJSON(id, "completed", "success", "r", 20) + `]}`
	}
	wantWarning(t, mustRead(t, pods("x", "a")), "partial")
	wantWarning(t, mustRead(t, "kind: PodList\nitems: []\nmetadata: {continue: x}\n"), "partial")
	wantWarning(t, mustRead(t, pods("", "b"), pods("x", "a")), "")
	wantWarning(t, mustRead(t, actions(1)), "1 of a list of 2")
	wantWarning(t, mustRead(t, `{"status": 200, "data": `+actions(1)+`}`), "1 of a list of 2")
	wantWarning(t, mustRead(t, actions(1), actions(2)), "")
}

func TestWrappedExports(t *testing.T) {
	pod := strings.Join(strings.Fields(podJSON("p", "", 0, 1, 2, 9)), " ")
	for _, text := range []string{
		`{"ok": true, "response": {"result": [` + pod + `]}}`,
		`[{"status": 200, "data": {"items": [` + pod + `]}}]`,
		`{"count": 1, "results": [{"submit": 0, "duration": 8, "gpu": 2}]}`,
		`{"submit": 0, "duration": 8, "gpu": 2, "steps": [{"name": "a"}]}`,
		"# saved\n" + pod,
		"--- " + pod,
		pod + "\n---\nkind: Namespace\napiVersion: v1\n",
		"kind: Namespace\napiVersion: v1\n---\n" + pod,
		"---\n{\n  apiVersion: \"v1\",\n  kind: \"List\",\n  items: [" + pod + "],\n}\n",
		"Pulled: example.com/chart:1\nDigest: sha256:ab12\n---\n" + pod,
		"Release \"q\" does not exist. Installing it now.\nNAME: q\nUSER-SUPPLIED VALUES:\nkind: x\nHOOKS:\n---\n" + pod + "\nMANIFEST:\n---\nkind: Namespace\napiVersion: v1\n\nNOTES:\nRun this: kubectl: get\n",
	} {
		if trace, err := readTexts(Options{}, text); err != nil || gpuSeconds(trace.Jobs) != 16 {
			t.Errorf("%.70q: %v", text, err)
		}
	}
}

func TestWhatAPodAsksFor(t *testing.T) {
	with := func(spec string) *Trace {
		return mustRead(t, strings.Replace(podJSON("p", "", 0, 1, 2, 9), `{"containers"`, `{`+spec+`, "containers"`, 1))
	}
	if got := with(`"resources": {"limits": {"cpu": 4, "memory": "2Gi"}, "requests": {"cpu": 3}}, "overhead": {"cpu": 1}`).Jobs[0].Shape; got.Amount("cpu") != 4000 || got.Amount("memory") != 2<<30 {
		t.Errorf("requests %v", got.Requests)
	}
	wantWarning(t, with(`"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [{}]}}`), "podAntiAffinity")
	wantWarning(t, with(`"topologySpreadConstraints": [{"whenUnsatisfiable": "ScheduleAnyway"}]`), "")
}
