package views

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim"
)

func loggedRun(t testing.TB, settings string) *run.Outcome {
	t.Helper()
	file := filepath.Join(t.TempDir(), "test.yaml")
	if err := os.WriteFile(file, []byte("replications: 1\n"+settings), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := scenario.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	o, err := run.Scenario(s, run.Options{Log: true})
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func savedReport(t testing.TB, o *run.Outcome) map[string]string {
	t.Helper()
	report, err := RunReport(Run(o.Summary, nil), o)
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	files := map[string]string{}
	err = report.Save(func(name string, write func(io.Writer) error) error {
		var out bytes.Buffer
		err := write(&out)
		mu.Lock()
		defer mu.Unlock()
		files[name] = out.String()
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// busyQueues has evictions, retries, start-up and a service, in the given number of queues.
func busyQueues(queues, jobsEach int) string {
	text := `
gpus: 16
preemption: {policy: priority, checkpoint: 1m}
retry: {limit: 1, backoff: 10s}
startup: {container: 2s}
services: {model: {gpu: 1, requests: exp(2h), idle: 10m}}
workload:
  generate:
`
	for i := range queues {
		text += fmt.Sprintf(`    j%[1]d: {queue: q%[1]d, count: %d, every: exp(%dm), duration: exp(5m), gpu: "choice(1:3, 8:1)", priority: %d, fails: "choice(0:9, 1:1)"}`+"\n",
			i, jobsEach, 2*queues, i%2)
	}
	return text
}

func TestLoadAgreesWithTheSummary(t *testing.T) {
	for _, queues := range []int{3, metrics.MaxQueues + 5} {
		o := loggedRun(t, busyQueues(queues, 1500/queues))
		if o.Summary.Preemptions == 0 || len(o.First.Background) == 0 {
			t.Fatal("the scenario must have evictions and a service")
		}
		l := metrics.NewSeries(o.First, metrics.EvenEdges(0, o.First.End, loadBins))
		var gpuSeconds, waited, peak float64
		for bin := range loadBins {
			length, stacked := (l.Edges[bin+1] - l.Edges[bin]).Seconds(), 0.0
			for _, q := range l.Queues {
				gpuSeconds, waited, stacked = gpuSeconds+q.GPUs.Mean[bin]*length, waited+q.Waiting.Mean[bin]*length, stacked+q.AtPeak[bin]
			}
			peak = max(peak, stacked)
		}
		s := o.Summary
		if peak != s.PeakQueue || math.Abs(gpuSeconds-s.GPUSeconds) > 0.01 || math.Abs(waited/s.Jobs.Total-s.Wait.Mean) > 0.01 {
			t.Errorf("%d queues: the charts hold a peak of %g, %g GPU-s and a mean wait of %g; the summary %g, %g and %g",
				queues, peak, gpuSeconds, waited/s.Jobs.Total, s.PeakQueue, s.GPUSeconds, s.Wait.Mean)
		}
	}
}

func TestTimelineBarsAddUpToEachJobsWaitsAndRun(t *testing.T) {
	for _, settings := range []string{busyQueues(2, 100), "gpus: 2\nuntil: 1h\nworkload: {generate: {j: {count: 20, every: 1m, duration: 10m}}}"} {
		o := loggedRun(t, settings)
		jobs := evenly(len(o.First.Jobs), len(o.First.Jobs))
		line, err := newTimeline(o, jobs)
		if err != nil {
			t.Fatal(err)
		}
		for _, index := range jobs {
			record := o.First.Records[index]
			missing := map[any]float64{chart.Running: record.Ran.Seconds()}
			for _, share := range o.First.Waits(index) {
				missing[chart.CauseColor(share.Cause)] = share.Time.Seconds()
			}
			row := line.row(index, period{0, o.First.End}, 0)
			for _, bar := range row.Bars {
				missing[bar.Color] -= bar.To - bar.From
			}
			for color, seconds := range missing {
				if math.Abs(seconds) > 1e-4 {
					t.Errorf("job %s lacks %g s of %v", row.Label, seconds, color)
				}
			}
			if len(row.Marks) != int(record.Preemptions) {
				t.Errorf("job %s has %d crosses for %d evictions", row.Label, len(row.Marks), record.Preemptions)
			}
		}
	}
}

func TestASampledTimelineSaysSoAndShowsTheWorstWait(t *testing.T) {
	for every, want := range map[string]string{"exp(8m)": "that of j-1035", "1m": "that of j-2000"} {
		o := loggedRun(t, "gpus: 1\nworkload: {generate: {j: {count: 2000, duration: exp(5m), every: "+every+"}}}")
		c, err := timelineChart(o, newRunClock(o))
		if err != nil {
			t.Fatal(err)
		}
		worst := o.First.Jobs[slices.IndexFunc(o.First.Records, func(r sim.Record) bool { return r.Wait.Seconds() == o.Summary.Wait.Max })].ID
		sample, longest := c.Panels[0].(*chart.Rows), c.Panels[1].(*chart.Rows)
		if !strings.Contains(sample.Heading, want) || longest.Rows[0].Label != worst ||
			!slices.ContainsFunc(sample.Rows, func(row chart.Row) bool { return row.Label == worst }) {
			t.Errorf("the sample %q and the longest waits, led by %s, must both have %s", sample.Heading, longest.Rows[0].Label, worst)
		}
	}
}

func TestDistributionCountsEachJobUnderItsUpperBound(t *testing.T) {
	c := distributionChart(loggedRun(t, "gpus: 1\nworkload: {generate: {j: {count: 5, duration: 30s}}}"))
	var got []string
	for _, row := range c.Panels[0].(*chart.Rows).Rows {
		got = append(got, row.Label+": "+row.Note)
	}
	if diff := cmp.Diff([]string{"15 s – 30 s: 1 (20.0%)", "30 s – 1 min: 1 (20.0%)", "1 min – 2 min: 2 (40.0%)"}, got); diff != "" || !strings.HasPrefix(c.Note, "1 job (20.0%) did not wait") {
		t.Errorf("note %q, rows (-want +got):\n%s", c.Note, diff)
	}
}

// Replications of 1 job that waits 0 s and of 3 that wait 10 s each have a mean wait
// of 5 s, although their summed waits over their jobs make 7.5 s.
func TestWaitCausesAddUpToTheMeanOfTheReplications(t *testing.T) {
	s := &metrics.Summary{
		Replications: 2, Jobs: metrics.Counts{Total: 2}, Wait: metrics.Waits{Mean: 5},
		WaitByCause: map[string]float64{"capacity": 12, "order": 3},
	}
	rows := waitCausesChart(s).Panels[0].(*chart.Rows).Rows
	if got := words.Each(rows, func(row chart.Row) float64 { return row.Bars[0].To }); !slices.Equal(got, []float64{4, 1}) {
		t.Errorf("the bars are %v long, want 4 and 1", got)
	}
}

func TestReportsOfOddRuns(t *testing.T) {
	jobs := func(keys string) string { return "\nworkload: {generate: {j: {" + keys + "}}}" }
	for name, test := range map[string]struct{ settings, says, lacks string }{
		"one job that takes no time": {"gpus: 1" + jobs("count: 1, duration: 0s"), "No job waited.", "wait-causes.svg"},
		"many jobs and no waits":     {"gpus: 1" + jobs("count: 99, every: 1h, duration: 1m"), "The first 36 of 99 jobs", "wait-causes.svg"},
		"no GPUs":                    {"lock: {limit: 1}" + jobs("count: 2, gpu: 0, cpu: 1, duration: 1m"), "handoff", "gpu-use.svg"},
		"every job rejected":         {"gpus: 1" + jobs("count: 2, gpu: 2, duration: 1m"), ">rejected<", "wait-distribution.svg"},
		"jobs that never start":      {"gpus: 1\nuntil: 1h" + jobs("count: 2, duration: 1d"), "pending, 60 min", ""},
		"jobs that are stuck":        {"quota: {queues: {a: {nominal: {gpu: 1}}}}" + jobs("count: 1, gpu: 2, queue: a, duration: 1m"), "would wait for ever", ""},
		"every job in the warm-up":   {"gpus: 1\nwarmup: 1m" + jobs("count: 70, duration: 1m"), "end of the warm-up", "wait-distribution.svg"},
		"a late start":               {"gpus: 1" + jobs("count: 2, at: 400d, duration: 1m"), "time since 400d into the run", ""},
		"a dated run":                {"gpus: 1\norigin: 2026-03-02" + jobs("count: 2, at: 1d, duration: 1m"), "time since 2026-03-03 00:00:00 UTC", ""},
	} {
		t.Run(name, func(t *testing.T) {
			files := savedReport(t, loggedRun(t, test.settings))
			if !strings.Contains(files[render.PageFile], test.says) {
				t.Errorf("the report does not say %q", test.says)
			}
			for file := range files {
				if file == test.lacks || !slices.Contains(RunFiles(), file) {
					t.Errorf("%s was written", file)
				}
			}
		})
	}
}

func TestABusyReportStaysSmall(t *testing.T) {
	page := savedReport(t, loggedRun(t, busyQueues(100, 200)))[render.PageFile]
	if len(page) > 2e6 || !strings.Contains(page, "65 other queues") {
		t.Errorf("the report has %d bytes, want under 2 MB with the smaller queues as one", len(page))
	}
	t.Log(len(page), "bytes")
}

func BenchmarkRunReport(b *testing.B) {
	o := loggedRun(b, busyQueues(30, 3000))
	for b.Loop() {
		savedReport(b, o)
	}
}

func TestTheTimelineShowsWhoHeldUpTheLongestWait(t *testing.T) {
	o := loggedRun(t, `
gpus: 9
scheduler: {backfill: greedy}
workload:
  generate:
    hog: {count: 1, gpu: 8, duration: 9d}
    small: {count: 500, every: 1h, duration: 1m}
    big: {count: 1, at: 8d, gpu: 8, duration: 1h}`)
	c, err := timelineChart(o, newRunClock(o))
	if err != nil {
		t.Fatal(err)
	}
	labels := words.Each(c.Panels[0].(*chart.Rows).Rows, func(row chart.Row) string { return row.Label })
	if !strings.HasPrefix(labels[0], "hog") || slices.Contains(labels, "small-100") {
		t.Errorf("the rows are %v, want the hog and only jobs from the time of the wait", labels)
	}
}
