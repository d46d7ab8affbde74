package plots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/explain"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Stories returns the answer to "why did this job wait, and behind whom?". Of the
// worst waiters, it tells the first one's story in full.
func Stories(r *explain.Result) *Document {
	d := &Document{}
	jobs := r.Jobs
	if len(jobs) == 0 {
		d.add(section{heading: r.Name + ": no job waits"})
		return d
	}
	if r.Witnesses > 0 {
		d.add(section{heading: r.Name + ": the worst waiters", table: waiterTable(jobs)})
		d.addBlockers(r)
		jobs = jobs[:1]
	}
	for _, job := range jobs {
		d.addStory(job)
	}
	if r.Random {
		d.add(section{paragraphs: []string{"This is one replication of a random scenario; another --seed gives another."}})
	}
	return d
}

func waiterTable(jobs []explain.Job) *table {
	t := &table{header: []string{"job", "outcome", "wait", "overtaken", "evictions", "main cause", "main blocker"}, align: "llrrrl"}
	for _, job := range jobs {
		blocker := "-"
		if len(job.Blockers) > 0 {
			blocker = job.Blockers[0].ID
		}
		t.addRow(job.ID, job.Outcome, units.HumanSeconds(job.Wait), count(float64(job.Overtaken)), count(float64(job.Preemptions)), mainCause(job.WaitByCause), blocker)
	}
	return t
}

func (d *Document) addBlockers(r *explain.Result) {
	t := &table{header: []string{"job", "waiters", "in their way", "it is"}, align: "lrrl"}
	for _, b := range r.Blockers {
		t.addRow(b.ID, count(float64(b.Jobs)), units.HumanSeconds(b.Blocked), traits(b.Who))
	}
	if len(t.rows) > 0 {
		d.add(section{heading: fmt.Sprintf("The worst blockers of the %s that waited longest", counted(float64(r.Witnesses), "job")), table: t})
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
func instant(seconds float64) string {
	t, step := units.FromSeconds(seconds), units.Second
	if t < 10*units.Minute {
		step /= 10
	}
	return ((t + step/2) / step * step).String()
}

func (d *Document) addStory(job explain.Job) {
	opening := "Submitted at " + instant(job.Submit)
	if t := traits(job.Who); t != "" {
		opening += ": " + t
	}
	story := section{heading: storyHeadline(job), paragraphs: []string{opening + "."}}
	if job.NeverFits != "" {
		story.paragraphs = append(story.paragraphs, "It can never start: "+strings.TrimSuffix(job.NeverFits, ".")+".")
	}
	for _, in := range job.Intervals {
		story.bullets = append(story.bullets, fmt.Sprintf("At %s, for %s: %s.", instant(in.From), units.HumanSeconds(in.To-in.From), intervalWords(in)))
	}
	d.add(story)
	if sums := storySums(job); len(sums) > 0 {
		d.add(section{paragraphs: sums})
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
	causes, _ := causesByWait(byCause)
	var parts []string
	for _, cause := range causes {
		parts = append(parts, cause.String()+" "+units.HumanSeconds(byCause[cause.String()]))
	}
	if ran := byCause[explain.Running]; ran > 0 {
		parts = append(parts, explain.Running+" "+units.HumanSeconds(ran))
	}
	return listed(parts)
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
	var blockers []string
	for _, b := range job.Blockers {
		blockers = append(blockers, b.ID+" ("+units.HumanSeconds(b.Blocked)+")")
	}
	if len(blockers) > 0 {
		sentences = append(sentences, "Longest in its way: "+listed(blockers)+".")
	}
	if job.Overtaken > 0 {
		sentences = append(sentences, fmt.Sprintf("Overtaken by %s: %s.", counted(float64(job.Overtaken), "later job"), someOf(job.OvertakenBy, job.Overtaken)))
	}
	if job.Preemptions > 0 {
		sentences = append(sentences, fmt.Sprintf("Evicted %s%s, losing %s of work.", counted(float64(job.Preemptions), "time"), evictors(job.Evictions), units.HumanSeconds(job.Lost)))
	}
	return sentences
}
