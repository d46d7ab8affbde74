package views

import (
	"cmp"
	"fmt"
	"image/color"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/explain"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/plots/internal/render"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Stories returns the answer to "why did this job wait, and behind whom?". Of the
// worst waiters, it tells the first one's story in full.
func Stories(r *explain.Result) *document.Document {
	d := &document.Document{}
	jobs := r.Jobs
	if len(jobs) == 0 {
		d.Add(document.Section{Heading: r.Name + ": no job waits"})
		return d
	}
	if r.Witnesses > 0 {
		heading := fmt.Sprintf("%s: the worst waiters wait up to %s; the main cause of the longest wait is %s", r.Name, units.HumanSeconds(jobs[0].Wait), storyCause(jobs[0]))
		d.Add(document.Section{Heading: heading, Table: waiterTable(jobs)})
		addBlockers(d, r)
		jobs = jobs[:1]
	}
	for _, job := range jobs {
		addStory(d, job, r.Origin)
	}
	if r.Random {
		d.Add(document.Section{Paragraphs: []string{"This is one replication of a random scenario; another --seed gives another."}})
	}
	return d
}

func storyCause(job explain.Job) string {
	return metrics.MainCause(rootCauses(job.WaitByRootCause, job.WaitByCause))
}

func waiterTable(jobs []explain.Job) *document.Table {
	t := &document.Table{Header: []string{"job", "outcome", "wait", "overtaken", "evictions", "main cause", "main blocker"}, Align: "llrrrl"}
	for _, job := range jobs {
		blocker := "-"
		if len(job.Blockers) > 0 {
			blocker = job.Blockers[0].ID
		}
		t.AddRow(job.ID, job.Outcome, units.HumanSeconds(job.Wait), words.Count(float64(job.Overtaken)), words.Count(float64(job.Preemptions)), storyCause(job), blocker)
	}
	return t
}

func addBlockers(d *document.Document, r *explain.Result) {
	t := &document.Table{Header: []string{"job", "waiters", "in their way", "it is"}, Align: "lrrl"}
	for _, b := range r.Blockers {
		t.AddRow(b.ID, words.Count(float64(b.Jobs)), units.HumanSeconds(b.Blocked), traits(b.Who))
	}
	if len(t.Rows) > 0 {
		d.Add(document.Section{Heading: fmt.Sprintf("The worst blockers of the %s that waited longest", words.Counted(float64(r.Witnesses), "job")), Table: t})
	}
}

func traits(w explain.Who) string {
	parts := slices.Clone(w.Requests)
	if w.Queue != "" {
		parts = append(parts, "queue "+w.Queue)
	}
	if w.User != "" {
		parts = append(parts, "user "+w.User)
	}
	if w.Priority != 0 {
		parts = append(parts, fmt.Sprint("priority ", w.Priority))
	}
	return strings.Join(parts, ", ")
}

func storyHeadline(job explain.Job) string {
	wait := units.HumanSeconds(job.Wait)
	switch {
	case job.Outcome == sim.Rejected.String():
		return job.ID + " was rejected"
	case job.FirstStart == nil && job.End == nil:
		return fmt.Sprintf("%s never started: it had waited %s when the run ended", job.ID, wait)
	case job.FirstStart == nil:
		return fmt.Sprintf("%s waited %s and never started (%s)", job.ID, wait, job.Outcome)
	}
	return fmt.Sprintf("%s waited %s and ran %s (%s)", job.ID, wait, units.HumanSeconds(job.Ran), job.Outcome)
}

// instant writes a time of the run exactly enough to find it again.
func instant(origin time.Time, seconds float64) string {
	if !origin.IsZero() {
		return origin.Add(time.Duration(seconds * float64(time.Second))).Round(time.Second).Format(time.DateTime)
	}
	t, step := units.FromSeconds(seconds), units.Second
	if t < 10*units.Minute {
		step /= 10
	}
	return ((t + step/2) / step * step).String()
}

func addStory(d *document.Document, job explain.Job, origin time.Time) {
	opening := "Submitted at " + instant(origin, job.Submit)
	if !origin.IsZero() {
		opening += origin.Format(" MST")
	}
	if t := traits(job.Who); t != "" {
		opening += ": " + t
	}
	story := document.Section{Heading: storyHeadline(job), Paragraphs: []string{opening + "."}}
	if job.NeverFits != "" {
		story.Paragraphs = append(story.Paragraphs, "It can never start: "+strings.TrimSuffix(job.NeverFits, ".")+".")
	}
	for _, in := range job.Intervals {
		story.Bullets = append(story.Bullets, fmt.Sprintf("At %s, for %s: %s.", instant(origin, in.From), units.HumanSeconds(in.To-in.From), intervalWords(in)))
	}
	d.Add(story)
	if sums := storySums(job); len(sums) > 0 {
		d.Add(document.Section{Paragraphs: sums})
	}
}

func intervalWords(in explain.Interval) string {
	text := in.Cause
	cause, waits := causeNamed(in.Cause)
	if waits {
		text += " (" + cmp.Or(in.Detail, causeMeanings[cause]) + ")"
	}
	switch turns := fmt.Sprintf("%d turns of %s", in.Folded, lengthsByCause(in.ByCause)); {
	case in.Mixed && in.Folded > 0 && waits:
		text = turns + "; mostly " + text
	case in.Mixed && in.Folded > 0:
		text = turns
	case in.Mixed:
		text = "mostly " + text
	}
	if len(in.Holders) > 0 {
		text += ", behind " + someOf(in.Holders[:min(3, len(in.Holders))], len(in.Holders))
	}
	if len(in.Evictions) > 0 {
		text += "; evicted" + evictors(in.Evictions)
	}
	return text
}

func lengthsByCause(byCause map[string]float64) string {
	causes, _ := metrics.RankCauses(byCause)
	parts := words.Each(causes, func(c sim.Cause) string { return c.String() + " " + units.HumanSeconds(byCause[c.String()]) })
	if ran := byCause[explain.Running]; ran > 0 {
		parts = append(parts, explain.Running+" "+units.HumanSeconds(ran))
	}
	return words.Listed(parts)
}

func evictors(evictions []explain.Eviction) string {
	var names []string
	for _, e := range evictions {
		if e.By != "" {
			names = appendNew(names, e.By)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " by " + someOf(names[:min(3, len(names))], len(names))
}

func storySums(job explain.Job) (sentences []string) {
	if len(job.WaitByCause) > 1 {
		sentences = append(sentences, "Its wait by cause: "+lengthsByCause(job.WaitByCause)+".")
	}
	if metrics.MainCause(job.WaitByRootCause) != metrics.MainCause(job.WaitByCause) {
		sentences = append(sentences, "The jobs in its way were themselves stuck, so by root cause it is: "+lengthsByCause(job.WaitByRootCause)+".")
	}
	blockers := words.Each(job.Blockers, func(b explain.Blocker) string { return b.ID + " (" + units.HumanSeconds(b.Blocked) + ")" })
	if len(blockers) > 0 {
		sentences = append(sentences, "Longest in its way: "+words.Listed(blockers)+".")
	}
	if job.Overtaken > 0 {
		sentences = append(sentences, fmt.Sprintf("Overtaken by %s: %s.", words.Counted(float64(job.Overtaken), "later job"), someOf(job.OvertakenBy, job.Overtaken)))
	}
	if job.Preemptions > 0 {
		sentences = append(sentences, fmt.Sprintf("Evicted %s%s, losing %s of work.", words.Counted(float64(job.Preemptions), "time"), evictors(job.Evictions), units.HumanSeconds(job.Lost)))
	}
	return sentences
}

// StoryFiles lists the files that a [StoryReport] may write.
func StoryFiles() []string { return render.Files("stories") }

// StoryReport returns the report around the document of [Stories].
func StoryReport(r *explain.Result, d *document.Document, s *scenario.Scenario) *render.Report {
	report := &render.Report{Document: d, Lead: 2, Scenario: s}
	if len(r.Jobs) == 0 {
		return report
	}
	rows := words.Each(r.Jobs[:min(len(r.Jobs), maxChartRows)], storyRow)
	report.Charts = []*chart.Chart{{
		Name: "stories", Title: "Each job's life", Note: "A long series of short turns is drawn as its total for each cause. On the right is the job's wait.",
		Legend: append(causeKeys(rows), runningKey),
		Panels: []chart.Panel{&chart.Rows{X: chart.Axis{Title: "time since its submit", Unit: chart.Seconds}, Rows: rows}},
	}}
	return report
}

func storyRow(job explain.Job) chart.Row {
	row := chart.Row{Label: job.ID, Note: chart.Seconds.Format(job.Wait)}
	for _, in := range job.Intervals {
		if in.Folded == 0 {
			row.Stack(in.To-in.From, phaseColor(in.Cause))
			continue
		}
		causes, _ := metrics.RankCauses(in.ByCause)
		for _, cause := range causes {
			row.Stack(in.ByCause[cause.String()], chart.CauseColor(cause))
		}
		if ran := in.ByCause[explain.Running]; ran > 0 {
			row.Stack(ran, chart.Running)
		}
	}
	return row
}

func phaseColor(name string) color.Color {
	if cause, waits := causeNamed(name); waits {
		return chart.CauseColor(cause)
	}
	return chart.Running
}
