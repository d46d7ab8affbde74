package views

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// Up to maxTimelineJobs are all shown. Of a larger run, the timeline shows
	// sampledJobs on the run's clock, and the worstJobs that waited longest.
	maxTimelineJobs = 60
	sampledJobs     = 36
	worstJobs       = 10
	maxServiceRows  = 8
)

// A timeline is the lives of some jobs.
type timeline struct {
	r       *sim.Result
	spans   map[int][]sim.Span
	evicted map[int][]sim.Time
}

func timelineChart(o *run.Outcome, clock runClock) (*chart.Chart, error) {
	r := o.First
	c := &chart.Chart{Name: timelineName, Title: "Job timeline", Note: "Waits are coloured by cause, with each job's total on the right."}
	submitted := sort.Search(len(r.Jobs), func(i int) bool { return r.Records[i].Outcome == sim.Unsubmitted })
	shown, worst, heading := evenly(submitted, maxTimelineJobs), []int(nil), ""
	if submitted > maxTimelineJobs {
		worst = o.Rules().Longest(r, worstJobs, func(record *sim.Record) bool { return record.Wait > 0 })
		shown, clock, heading = sampleJobs(r, submitted, worst, clock)
	}
	t, err := newTimeline(o, slices.Concat(shown, worst))
	if err != nil {
		return nil, err
	}
	c.Note += clock.ending + t.mixedNote()

	main := &chart.Rows{Heading: heading, X: clock.axis(), Rules: clock.rules(), Rows: serviceRows(r, clock)}
	hasServices := len(main.Rows) > 0
	for _, index := range shown {
		main.Rows = append(main.Rows, t.row(index, clock.period, clock.zero))
	}
	if len(main.Rows) > 16 {
		main.RowHeight = 15
	}
	rows := main.Rows
	c.Panels = []chart.Panel{main}
	if len(worst) > 0 {
		panel := t.worstPanel(worst)
		if clock.warmup > 0 {
			panel.Heading += " of jobs submitted after the warm-up"
		}
		c.Panels, rows = append(c.Panels, panel), slices.Concat(rows, panel.Rows)
	}
	c.Legend = append(causeKeys(rows), runningKey)
	if hasServices {
		c.Legend = append(c.Legend, chart.Key{Name: "service loaded", Color: chart.Service})
	}
	if slices.ContainsFunc(rows, func(row chart.Row) bool { return len(row.Marks) > 0 }) {
		c.Legend = append(c.Legend, chart.Key{Name: "evicted", Color: chart.Ink, Style: chart.Crosses})
	}
	return c, nil
}

// sampleJobs picks jobs around the longest wait, or else the first ones.
func sampleJobs(r *sim.Result, submitted int, worst []int, whole runClock) (shown []int, clock runClock, heading string) {
	all := words.Counted(float64(submitted), "job")
	if len(worst) == 0 {
		last := slices.MaxFunc(r.Records[:sampledJobs], func(a, b sim.Record) int { return cmp.Compare(a.End, b.End) })
		clock = whole.within(newPeriod(whole.from, min(last.End, whole.to)))
		return evenly(sampledJobs, sampledJobs), clock, fmt.Sprintf("The first %d of %s", sampledJobs, all)
	}
	longest := worst[0]
	submit, record := r.Jobs[longest].Submit, &r.Records[longest]
	waiting := newPeriod(submit, min(record.Start, record.End, r.End))
	margin := waiting.length() / 4
	clock = whole.within(period{max(whole.from, waiting.from-margin), min(whole.to, waiting.to+margin)})
	shown = around(r, longest, waiting)
	return shown, clock, fmt.Sprintf("The longest wait, that of %s, with jobs that ran or waited meanwhile: %d of %s", r.Jobs[longest].ID, len(shown), all)
}

// around picks a job and those that tell the story of its wait: the ones that used the most GPU
// time meanwhile, the ones that waited longest beside it, and some that passed it. Jobs of
// its own queue go first if it waited for that queue's quota or limit.
func around(r *sim.Result, job int, waiting period) []int {
	overlap := func(from, to sim.Time) float64 { return float64(min(to, waiting.to) - max(from, waiting.from)) }
	main := longestCause(r.Waits(job))
	ownFirst := main == sim.CauseQuota || main == sim.CauseLimit
	most := func(n int, weight func(int) float64) (picked []int) {
		for i := 0; i < len(r.Jobs) && r.Jobs[i].Submit < waiting.to; i++ {
			if weight(i) > 0 {
				picked = append(picked, i)
			}
		}
		rank := func(i int) int {
			if ownFirst && r.Jobs[i].Owner.Queue != r.Jobs[job].Owner.Queue {
				return 1
			}
			return 0
		}
		slices.SortStableFunc(picked, func(a, b int) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(weight(b), weight(a))) })
		return picked[:min(n, len(picked))]
	}
	holders := most(sampledJobs/2, func(i int) float64 {
		return overlap(r.Records[i].Start, r.Records[i].End) * float64(max(1, r.Jobs[i].Shape.GPUs()))
	})
	waiters := most(sampledJobs/4, func(i int) float64 { return overlap(r.Jobs[i].Submit, min(r.Records[i].Start, r.Records[i].End)) })
	shown := slices.Concat(holders, waiters, thinned(metrics.Overtakers(r, job), sampledJobs/4-1), []int{job})
	slices.Sort(shown)
	return slices.Compact(shown)
}

// newTimeline runs the scenario again only for the jobs whose records do not tell their whole story.
func newTimeline(o *run.Outcome, jobs []int) (*timeline, error) {
	t := &timeline{r: o.First, spans: map[int][]sim.Span{}, evicted: map[int][]sim.Time{}}
	var unclear []int
	for _, index := range slices.Compact(slices.Sorted(slices.Values(jobs))) {
		spans, known := plainSpans(t.r, index)
		t.spans[index] = spans
		if !known {
			unclear = append(unclear, index)
		}
	}
	stories, err := o.Watch(unclear...)
	for _, story := range stories {
		t.spans[story.Job] = story.Spans
	}
	for _, e := range t.r.Evictions {
		if _, shown := t.spans[e.Job]; shown {
			t.evicted[e.Job] = append(t.evicted[e.Job], e.At)
		}
	}
	return t, err
}

// plainSpans tells the life of a job that waited for at most one cause, and then ran once or never.
func plainSpans(r *sim.Result, index int) (spans []sim.Span, known bool) {
	record, submit, waits := &r.Records[index], r.Jobs[index].Submit, r.Waits(index)
	started := record.Start != units.Never
	if len(waits) > 1 || started && (record.Start != submit+record.Wait || record.FirstStart != record.Start) {
		return nil, false
	}
	if len(waits) == 1 {
		spans = append(spans, sim.Span{From: submit, To: submit + record.Wait, Cause: waits[0].Cause})
	}
	if started {
		spans = append(spans, sim.Span{From: record.Start, To: record.Start + record.Ran, Running: true})
	}
	return spans, true
}

func (t *timeline) mixedNote() string {
	for _, spans := range t.spans {
		if slices.ContainsFunc(spans, func(s sim.Span) bool { return s.Mixed }) {
			return " After a thousand changes of cause, a wait takes the colour of its main one."
		}
	}
	return ""
}

// row draws the part of a job's life that lies in a period, on an axis that starts at zero.
func (t *timeline) row(index int, within period, zero sim.Time) chart.Row {
	record := &t.r.Records[index]
	row := chart.Row{Label: t.r.Jobs[index].ID, Note: record.Wait.Human()}
	switch record.Outcome {
	case sim.Rejected:
		row.Note = "rejected"
	case sim.Pending, sim.Failed, sim.Cancelled:
		row.Note = record.Outcome.String() + ", " + row.Note
	}
	for _, span := range t.spans[index] {
		bar := chart.Bar{From: (max(span.From, within.from) - zero).Seconds(), To: (min(span.To, within.to) - zero).Seconds(), Color: chart.Running}
		if !span.Running {
			bar.Color = chart.CauseColor(span.Cause)
		}
		if bar.From < bar.To {
			row.Bars = append(row.Bars, bar)
		}
	}
	for _, at := range t.evicted[index] {
		if within.from <= at && at <= within.to {
			row.Marks = append(row.Marks, chart.Mark{At: (at - zero).Seconds(), Style: chart.Crosses})
		}
	}
	return row
}

// worstPanel lines the longest waits up at their submits, and cuts long runs short.
func (t *timeline) worstPanel(worst []int) *chart.Rows {
	var lastWait sim.Time
	for _, index := range worst {
		for _, span := range t.spans[index] {
			if !span.Running {
				lastWait = max(lastWait, span.To-t.r.Jobs[index].Submit)
			}
		}
	}
	length := lastWait + lastWait/8
	panel := &chart.Rows{
		Heading: "The longest waits", RowHeight: 15,
		X: chart.Axis{Title: "time since the job's submit", Unit: chart.Seconds, Max: length.Seconds()},
	}
	for _, index := range worst {
		submit := t.r.Jobs[index].Submit
		panel.Rows = append(panel.Rows, t.row(index, period{submit, submit + length}, submit))
	}
	return panel
}

// serviceRows shows when the first few services held their GPUs.
func serviceRows(r *sim.Result, clock runClock) (rows []chart.Row) {
	if len(r.Background) == 0 {
		return nil
	}
	stopped := make([]sim.Time, len(r.Background))
	for i := range stopped {
		stopped[i] = r.End
	}
	for _, event := range slices.Backward(r.Events) {
		instance := int(event.Job) - len(r.Jobs)
		if instance < 0 || event.Kind != sim.EventStart && event.Kind != sim.EventEnd {
			continue
		}
		from, to := max(event.At, clock.from), min(stopped[instance], clock.to)
		stopped[instance] = event.At
		if event.Kind == sim.EventEnd || from >= to {
			continue
		}
		name := r.Background[instance].ID
		i := slices.IndexFunc(rows, func(row chart.Row) bool { return row.Label == name })
		if i < 0 && len(rows) < maxServiceRows {
			i, rows = len(rows), append(rows, chart.Row{Label: name, Note: "service"})
		}
		if i >= 0 {
			rows[i].Bars = append(rows[i].Bars, chart.Bar{From: clock.at(from), To: clock.at(to), Color: chart.Service})
		}
	}
	slices.SortFunc(rows, func(a, b chart.Row) int { return cmp.Compare(a.Label, b.Label) })
	return rows
}
