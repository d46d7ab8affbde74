package traces

import (
	"fmt"
	"strings"
	"testing"
)

// watched writes an event as kubectl does or, with a time, as collect does.
func watched(kind string, at int, object string) string {
	if at < 0 {
		return fmt.Sprintf("{\"type\": %q, \"object\": %s}\n", kind, object)
	}
	return fmt.Sprintf("{\"type\": %q, \"at\": %s, \"object\": %s}\n", kind, second(at), object)
}

func admittedAt(at int) string {
	return strings.Replace(workloadJSON("w", "", at, -1), `"Finished", "status": "True"`, `"Finished", "status": "False"`, 1)
}

func evictedAt(at int, reason string) string {
	text := strings.Replace(workloadJSON("w", "", at, at), `"Admitted", "status": "True"`, `"Admitted", "status": "False"`, 1)
	return strings.NewReplacer("Finished", "Evicted", "Succeeded", reason).Replace(text)
}

var (
	openJob     = strings.Replace(jobJSON("j"), second(60), "null", 1)
	unscheduled = strings.Replace(podJSON("p", ownedBy("j"), 1, 1, -1, -1), `"True"`, `"False"`, 1)
	preempted   = watched("ADDED", -1, admittedAt(5)) + watched("MODIFIED", -1, evictedAt(20, "Preempted")) + watched("MODIFIED", -1, admittedAt(30))
)

func TestWatches(t *testing.T) {
	for name, c := range map[string]struct{ text, want, warning string }{
		"preempted, finished and deleted": {preempted + watched("DELETED", -1, workloadJSON("w", "", 30, 70)), "30 70 succeeded, first 5, preempted 1", ""},
		"deleted while it ran":            {watched("ADDED", 5, admittedAt(5)) + watched("DELETED", 50, admittedAt(5)), "5 50 cancelled", ""},
		"deleted at no known time":        {watched("ADDED", -1, admittedAt(5)) + watched("DELETED", -1, admittedAt(5)), "", "deleted while they ran"},
		"evicted and then deleted":        {watched("ADDED", 5, admittedAt(5)) + watched("DELETED", 90, evictedAt(20, "Deactivated")), "5 20 cancelled", ""},
		"a Job whose Pod shows its end":   {watched("DELETED", -1, openJob) + watched("DELETED", -1, podJSON("p", ownedBy("j"), 1, 3, 4, 44)), "3 44 cancelled", ""},
		"a Job that never got a node":     {watched("DELETED", 50, openJob) + watched("DELETED", 50, unscheduled), "", ""},
		"cut within the last event":       {watched("ADDED", 70, workloadJSON("w", "", 30, 70)) + `{"type": "ADDED", "obj`, "30 70 succeeded", "cut short"},
		"broken off":                      {watched("ERROR", -1, `{"kind": "Status", "code": 410}`), "", "gap"},
		"gaps that overlap": {
			fmt.Sprintf(`{"type": "GAP", "from": %s, "at": %s, "object": {}} {"type": "GAP", "from": %s, "at": %s, "object": {}}`, second(0), second(9), second(5), second(60)),
			"", "1 gap, the longest from 2027-01-15T08:00:00Z to 2027-01-15T08:01:00Z",
		},
		"as YAML": {"object:\n  apiVersion: v1\n  kind: Node\ntype: ADDED\n---\ntype: DELETED\nobject: " + workloadJSON("w", "", 30, 70), "30 70 succeeded", ""},
	} {
		t.Run(name, func(t *testing.T) {
			trace, got := mustRead(t, c.text), ""
			for _, j := range append(trace.Jobs, trace.Unfinished...) {
				h := j.Details.Recorded
				if got += fmt.Sprint(h.Start.At.Seconds(), " ", h.End.At.Seconds(), " ", h.Outcome); h.FirstStart.Known {
					got += fmt.Sprint(", first ", h.FirstStart.At.Seconds(), ", preempted ", h.Preemptions)
				}
			}
			if wantWarning(t, trace, c.warning); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestOnlyTheLastStateOfAWatchedObjectCounts(t *testing.T) {
	node := func(name, more string) string {
		return `{"kind": "Node", "metadata": {"name": "` + name + `"}` + more + `}`
	}
	trace := mustRead(t, watched("ADDED", -1, node("a", ""))+watched("ADDED", -1, node("b", ""))+
		watched("MODIFIED", -1, node("a", `, "spec": {}`))+watched("DELETED", -1, node("b", "")))
	if len(trace.Objects) != 1 || !strings.Contains(string(trace.Objects[0].JSON), "spec") {
		t.Errorf("got %d objects", len(trace.Objects))
	}
}

func FuzzReadWatch(f *testing.F) {
	fuzzRead(f, preempted+watched("DELETED", 80, workloadJSON("w", "", 30, 70)), watched("DELETED", 50, openJob)+watched("DELETED", 50, unscheduled),
		watched("DELETED", 9, `{"kind":"Workflow","metadata":{"name":"w","creationTimestamp":`+second(0)+`},"status":{"nodes":{"w":{"name":"w","type":"Pod","phase":"Running","startedAt":`+second(1)+`}}}}`),
		"NAME: a\nMANIFEST:\n---\n"+`{"data": {"items": [{"kind": "Pod", "metadata": {}}], "metadata": {"continue": "a"}}}`)
}
