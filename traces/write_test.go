package traces

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
)

// differences compares jobs by value, without where they were defined.
func differences(want, got []sim.Job) string {
	plain := func(jobs []sim.Job) []sim.Job {
		copies := make([]sim.Job, len(jobs))
		for i, j := range jobs {
			d := *j.More()
			d.Source, d.Recorded.NodeList, j.Details = "", "", &d
			copies[i] = j
		}
		return copies
	}
	return cmp.Diff(plain(want), plain(got))
}

func drawJob(t *rapid.T, c *request.Catalog, earlier []sim.Job) sim.Job {
	text := rapid.SampledFrom([]string{"", "a", "=1+1", "'=x", "-", "a,b", `say "hi"`, "two\nlines", "# note", "total", "zoë", "1.500", "n/a", "submit"})
	length := rapid.Custom(func(t *rapid.T) sim.Time { return sim.Time(rapid.Int64Range(0, 1e15).Draw(t, "time")) })
	stamp := func() sim.Stamp {
		if rapid.Bool().Draw(t, "known") {
			return sim.At(length.Draw(t, "at"))
		}
		return sim.Stamp{}
	}
	sets := make([]sim.PodSet, rapid.IntRange(1, 2).Draw(t, "sets"))
	for i := range sets {
		amounts := rapid.MapOf(rapid.SampledFrom([]string{"gpu", "cpu", "memory", "example.com/gpu-memory", "ephemeral-storage", "odd name"}), rapid.Int64Range(0, 1e9))
		sets[i] = sim.PodSet{Pods: rapid.IntRange(1, 9).Draw(t, "pods"), Requests: request.List(amounts.Draw(t, "amounts")), GPUType: text.Draw(t, "type")}
		if rapid.Bool().Draw(t, "constrained") {
			sets[i].Constraints = &sim.Constraints{NodeSelector: map[string]string{"zone": text.Draw(t, "zone")}, Tolerations: []sim.Toleration{{Key: "spot"}}}
		}
	}
	shape, _ := c.Shape(sets...)
	j := sim.Job{
		ID: text.Draw(t, "id") + fmt.Sprint(len(earlier)), Submit: sim.Time(len(earlier) / 2), Duration: length.Draw(t, "duration"), Limit: stamp().At,
		Priority: rapid.Int32().Draw(t, "priority"), Fails: rapid.Int32Range(0, 2).Draw(t, "fails"), Shape: shape,
		Owner: &sim.Owner{Queue: text.Draw(t, "queue"), Namespace: text.Draw(t, "namespace"), PriorityClass: text.Draw(t, "class")},
	}
	switch rapid.IntRange(0, 2).Draw(t, "kind") {
	case 0:
		j.Duration = -1
	case 1:
		j.Details = &sim.Details{Cancel: stamp(), Container: stamp(), Hold: j.Duration / 2, Eligible: units.Hour, Locks: []string{"-db", "gpu"}}
		j.Details.Recorded = sim.Recorded{Created: stamp(), Admitted: stamp(), Start: stamp(), End: stamp(), Flavor: text.Draw(t, "flavor"), Outcome: sim.Outcome(rapid.IntRange(0, 6).Draw(t, "outcome"))}
		j.Details.RanInFull = j.Limit == 0 && j.Details.Recorded.End.Known
		if len(earlier) > 0 && !strings.ContainsAny(earlier[0].ID, " \n") {
			j.Details.After = []string{earlier[0].ID}
		}
	}
	return j
}

func TestWrittenJobsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var c request.Catalog
		var jobs []sim.Job
		for range rapid.IntRange(1, 4).Draw(t, "jobs") {
			jobs = append(jobs, drawJob(t, &c, jobs))
		}
		trace, err := readTexts(Options{}, asCSV(jobs))
		if err != nil {
			t.Fatalf("%v in\n%s", err, asCSV(jobs))
		}
		if diff := differences(jobs, trace.Jobs); diff != "" {
			t.Fatalf("%s\nin\n%s", diff, asCSV(jobs))
		}
	})
}

func TestFormulasStayText(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "@x": "'@x", "'=a": "''=a", "it's": "it's", `+a,"b"`: `"'+a,""b"""`} {
		if got := string(AppendText(nil, text)); got != want {
			t.Errorf("%s is written as %s, want %s", text, got, want)
		}
	}
}

func TestResultsReadAsATrace(t *testing.T) {
	jobs := mustRead(t, "id,submit,duration,gpu,start,end\na,0,5,2,1,6\nb,0,7,9,2,9\n").Jobs
	columns := NewColumns(jobs, "recorded_")
	text := append(columns.AppendHeader([]byte("id,submit,first_start,start,end,wait,preemptions,outcome,flavor")), ",wait_quota\n"...)
	text = append(columns.Append(append(text, "a,0,3,3,8,3,0,succeeded,a100"...), &jobs[0]), ",3\n"...)
	text = append(columns.Append(append(text, "b,0,,,,8,0,pending,"...), &jobs[1]), ",8\n"...)
	if !strings.Contains(string(text), "flavor,duration,pods,gpu,recorded_start,recorded_end,wait_quota\n") {
		t.Errorf("the results are\n%s", text)
	}
	wantJobs(t, mustRead(t, string(text)).Jobs,
		"id,submit,duration,pods,gpu,first_start,start,end,outcome,flavor", "a,0,5,1,2,3,3,8,succeeded,a100", "b,0,7,1,9,,,,pending,")
}
