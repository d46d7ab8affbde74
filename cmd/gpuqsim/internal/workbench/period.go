package workbench

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/explain"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The page gets this many time steps and this many jobs, whatever the size of the run.
const steps, listedJobs = 360, 10

// A period is a part of a run's first replication.
type period struct {
	// Origin is second 0 in seconds since 1970 on the trace's own clock, if it has dates.
	Origin *int64          `json:"origin"`
	End    float64         `json:"end"`
	Series *metrics.Series `json:"series"`
	Causes []plots.Cause   `json:"causes"`
	Queues []string        `json:"queues"`
	// Figures sums up the jobs that were submitted in the period.
	Figures string      `json:"figures"`
	Jobs    []listedJob `json:"jobs"`
}

type listedJob struct {
	ID     string  `json:"id"`
	Queue  string  `json:"queue"`
	Submit float64 `json:"submit"`
	Wait   string  `json:"wait"`
}

func (s *Server) outcomeOf(ctx context.Context, q *question) (*run.Outcome, error) {
	q.Command = "run"
	a, err := s.find(ctx, &q.whatIf, quietly)
	if err != nil {
		return nil, err
	}
	return a.outcome, nil
}

func (s *Server) period(ctx context.Context, q *question, _ func(int, int)) (any, error) {
	o, err := s.outcomeOf(ctx, q)
	if err != nil {
		return nil, err
	}
	end := o.First.End + 1
	within := func(seconds float64) sim.Time { return units.FromSeconds(min(max(seconds, 0), end.Seconds())) }
	from, to := within(q.From), cmp.Or(within(q.To), end)
	// A period from another run may lie past the end of this one.
	if from >= to {
		from, to = 0, end
	}
	p := period{End: end.Seconds(), Causes: plots.Causes(), Queues: metrics.Labels(o.Summary.ByQueue), Jobs: longestWaits(o.First, q, from, to)}
	if origin := o.Scenario.Origin; !origin.IsZero() {
		_, offset := origin.Zone()
		p.Origin = new(origin.Add(time.Duration(offset) * time.Second).Unix())
	}
	var queues []string
	dimension := ""
	if q.Queue != "" {
		queues, dimension = []string{q.Queue}, "queue"
	}
	p.Series = metrics.NewSeries(o.First, metrics.EvenEdges(from, to, steps), queues...)
	p.Series.Queues = nil
	p.Figures = periodFigures(metrics.SummarizePeriod(o.First, o.Rules(), from, to), dimension, q.Queue)
	return p, nil
}

func periodFigures(s *metrics.Summary, dimension, group string) string {
	jobs := s.Jobs.Total
	if g := s.Groups(dimension)[group]; g != nil {
		jobs = g.Jobs.Total
	} else if group != "" {
		jobs = 0
	}
	parts := []string{words.Counted(jobs, "job") + " submitted"}
	for _, name := range []string{"wait.mean", "wait.p95", "turnaround.mean"} {
		m := metrics.Metric{Name: name, Dimension: dimension, Group: group}
		if v, err := m.Value(s); err == nil && jobs > 0 {
			parts = append(parts, m.Title()+" "+m.Human(v))
		}
	}
	return strings.Join(parts, ", ")
}

// longestWaits lists the jobs that match the question and were there at some time of the period.
func longestWaits(r *sim.Result, q *question, from, to sim.Time) []listedJob {
	var found []int
	wanted := strings.ToLower(strings.TrimSpace(q.Job))
	for i := range r.Jobs {
		job, record := &r.Jobs[i], &r.Records[i]
		if job.Submit < to && record.End >= from && record.Outcome != sim.Unsubmitted &&
			(q.Queue == "" || metrics.Label("queue", job) == q.Queue) && (wanted == "" || strings.Contains(strings.ToLower(job.ID), wanted)) {
			found = append(found, i)
		}
	}
	// The job with exactly that id comes first, however short its wait.
	rank := func(i int) sim.Time {
		if strings.EqualFold(r.Jobs[i].ID, wanted) {
			return units.Never
		}
		return r.Records[i].Wait
	}
	slices.SortFunc(found, func(a, b int) int { return cmp.Or(cmp.Compare(rank(b), rank(a)), a-b) })
	return words.Each(found[:min(len(found), listedJobs)], func(i int) listedJob {
		job := &r.Jobs[i]
		return listedJob{job.ID, metrics.Label("queue", job), job.Submit.Seconds(), r.Records[i].Wait.Human()}
	})
}

func (s *Server) story(ctx context.Context, q *question, _ func(int, int)) (any, error) {
	o, err := s.outcomeOf(ctx, q)
	if err != nil {
		return nil, err
	}
	result, err := explain.Jobs(o, q.Job)
	if err != nil {
		return nil, err
	}
	return plots.Stories(result), nil
}
