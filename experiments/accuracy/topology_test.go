package accuracy

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/sim"
)

const topologyData = "testdata/kueue-topology"

func TestAccuracyKueueRules(t *testing.T) {
	folders, _ := filepath.Glob("testdata/kueue-rules/*")
	if len(folders) != 6 {
		t.Fatalf("found %d recordings", len(folders))
	}
	table := newMarkdownTable(t, "Kueue's wake-ups, ties and loops: recorded / predicted", "Kueue recording", "jobs", "worst start (s)", "evictions", "of those, in a loop")
	for _, folder := range folders {
		r := predict(t, "", folder+"/cluster.yaml", folder+"/jobs.csv").First
		m, looped := kueueCompare(t, r, folder+"/observed.csv"), 0
		if i := slices.IndexFunc(r.Figures, func(f sim.Figure) bool { return f.Key == "loop_evictions" }); i >= 0 {
			looped = int(r.Figures[i].Value)
		}
		table.add("%s | %d | %.2f | %d / %d | %d", filepath.Base(folder), m.jobs, m.worstStart, m.evictions[0], m.evictions[1], looped)
		// In a loop one job is evicted once, and then as often as the control plane can.
		good := m.evictedAlike == m.jobs && looped == 0
		if strings.Contains(folder, "loop") {
			good = m.evictedAlike >= m.jobs-1 && m.evictions[1]-looped == 1
		}
		if !good || m.worstStart > 2 {
			t.Errorf("%s: %+v, with %d in a loop", folder, m, looped)
		}
	}
}

func rowsIfAny(t *testing.T, path string) []row {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	return readRows(t, path)
}

// scriptOf writes, as a scenario, what the driver of a recording did: the answers of the checks, and the nodes' outages.
func scriptOf(t *testing.T, folder string) (script string) {
	t.Helper()
	answers := map[string][]string{}
	for _, r := range rowsIfAny(t, folder+"/checks.csv") {
		answers[r["check"]] = append(answers[r["check"]], fmt.Sprintf("{job: %q, attempt: %s, after: %ss, state: %s, retry_after: %ss}",
			strings.Trim(r["id"], "*"), strings.ReplaceAll(r["attempt"], "*", "0"), r["after"], r["state"], cmp.Or(r["requeue_after"], "0")))
	}
	for check, list := range answers {
		script += fmt.Sprintf("quota: {checks: {%s: {answers: [%s]}}}\n", check, strings.Join(list, ", "))
	}
	events := rowsIfAny(t, folder+"/node-events.csv")
	var outages []string
	for i, e := range events {
		of := func(event string) func(row) bool {
			return func(other row) bool { return other["node"] == e["node"] && other["event"] == event }
		}
		at, kind, until := kueueNumber(e, "time"), "down", slices.IndexFunc(events[i:], of("ready"))
		switch {
		case e["event"] == "cordon":
			kind, until = "drain", slices.IndexFunc(events[i:], of("uncordon"))
		case e["event"] == "ready" && !slices.ContainsFunc(events[:i], of("not-ready")):
			at = 0 // the node list has it as not ready
		case e["event"] != "not-ready":
			continue
		}
		duration := 0.0
		if until >= 0 {
			duration = kueueNumber(events[i+until], "time") - at
		}
		outages = append(outages, fmt.Sprintf("o%d: {at: %vs, duration: %vs, kind: %s, hosts: [%s]}", i, at, duration, kind, e["node"]))
	}
	if outages != nil {
		script += "outages: {" + strings.Join(outages, ", ") + "}\n"
	}
	return script
}

func predictTopology(t *testing.T, folder string) *sim.Result {
	t.Helper()
	files, script := exportFiles(folder, "cluster.yaml", "nodes.json", "jobs.csv"), scriptOf(t, folder)
	if script != "" {
		files = append(files, filepath.Join(t.TempDir(), "script.yaml"))
		if err := os.WriteFile(files[len(files)-1], []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	set := ""
	if strings.HasSuffix(folder, "provisioning-topology") {
		set = "nodes.8gpu.drained=0, nodes.8gpu-2.drained=0" // outages stand for the nodes that are not ready
	}
	inputs, settings := readInputs(t, set, files...)
	s, err := inputs.Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := run.Scenario(s, run.Options{Log: true, NoFindings: true})
	if err != nil {
		t.Fatal(err)
	}
	return outcome.First
}

// podsByNode reads "n1:2+n2:1".
func podsByNode(list string) map[string]int {
	pods := map[string]int{}
	for part := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == '+' }) {
		node, count, _ := strings.Cut(part, ":")
		pods[node], _ = strconv.Atoi(count)
	}
	return pods
}

// A placementMatch counts the jobs that agree with a recording in each respect.
type placementMatch struct{ nodes, pods, preemptions, evictions, outcomes int }

func comparePlacements(t *testing.T, r *sim.Result, observed string) (m placementMatch) {
	t.Helper()
	count := func(n *int, agree bool) {
		if agree {
			*n++
		}
	}
	for _, row := range readRows(t, observed) {
		i := slices.IndexFunc(r.Jobs, func(j sim.Job) bool { return j.ID == row["id"] })
		nodes, preempted := podsByNode(row["nodes"]), 0
		pods, _ := row.number("pods")
		if leader := row["leader_node"]; leader != "" {
			nodes[leader]++
			pods++
		}
		for _, e := range r.Evictions {
			count(&preempted, e.Job == i && e.By >= 0)
		}
		// Kueue counts a rejection as one more eviction.
		others := int(r.Records[i].Preemptions) - preempted
		count(&others, r.Records[i].Outcome == sim.Rejected)
		count(&m.nodes, maps.Equal(nodes, podsByNode(r.NodeList(i))))
		count(&m.pods, int(pods) == r.AdmittedPods(i))
		count(&m.preemptions, row["preemptions"] == strconv.Itoa(preempted))
		count(&m.evictions, row["evictions"] == strconv.Itoa(others))
		count(&m.outcomes, row["outcome"] == r.Records[i].Outcome.String())
	}
	return m
}

// A wait for a topology lies before the admission, so a replay must not take it for start-up.
func TestReplayKeepsTheWaitForATopology(t *testing.T) {
	for _, name := range []string{"racks-only", "leader-workers"} {
		c := replayExport(t, "", false, exportFiles(filepath.Join(topologyData, name), "cluster.yaml", "nodes.json", "workloads.json")...)
		if math.Abs(c.Predicted.Wait.Max-c.Recorded.Wait.Max) > 1 {
			t.Errorf("%s: the longest wait was %v s, and is predicted as %v s", name, c.Recorded.Wait.Max, c.Predicted.Wait.Max)
		}
	}
}

func TestWorkloadsGiveTheDelayOfACheck(t *testing.T) {
	s := predict(t, "", exportFiles(topologyData+"/provisioning-retry", "cluster.yaml", "workloads.json")...).Scenario
	if got := s.Value("quota.checks.capacity.delay"); got != "6s" {
		t.Errorf("the delay is %q, and the recording's was 6s", got)
	}
}

// TestAccuracyKueueTopology holds the mixes to totals, since one lost race moves every later placement.
func TestAccuracyKueueTopology(t *testing.T) {
	recordings, _ := filepath.Glob(topologyData + "/*/observed.csv")
	if recordings = append(recordings, topologyData+"/mix-reclaim/repeat/observed.csv"); len(recordings) != 22 {
		t.Fatalf("found %d recordings", len(recordings))
	}
	table := newMarkdownTable(t, "Kueue with topology, checks and partial admission: recorded / predicted",
		"Kueue recording", "jobs", "drain (s)", "error", "mean wait to last start (s)", "error", "worst start (s)", "same nodes", "same pod count", "same preemptions")
	for _, observed := range recordings {
		name := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(observed)), topologyData+"/")
		r := predictTopology(t, filepath.Join(topologyData, strings.TrimSuffix(name, "/repeat")))
		m, p := kueueCompare(t, r, observed), comparePlacements(t, r, observed)
		table.add("%s | %d | %.1f / %.1f | %+.1f%% | %.1f / %.1f | %+.0f%% | %.2f | %d | %d | %d", name, m.jobs, m.drain[0], m.drain[1], kueueError(m.drain),
			m.meanWait[0], m.meanWait[1], kueueError(m.meanWait), m.worstStart, p.nodes, p.pods, p.preemptions)
		good := m.worstStart <= 2 && m.flavors == m.jobs && p == placementMatch{m.jobs, m.jobs, m.jobs, m.jobs, m.jobs}
		if strings.HasPrefix(name, "mix") {
			good = math.Abs(kueueError(m.drain)) <= 5 && math.Abs(kueueError(m.meanWait)) <= 25
		}
		if !good {
			t.Errorf("%s: %+v, %+v", name, m, p)
		}
	}
}
