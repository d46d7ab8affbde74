// Package explain tells the lives of single jobs: each stretch of waiting with its
// cause and its numbers, and who held, overtook or evicted the job.
package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// MaxJobs bounds the jobs of one answer.
	MaxJobs = 100
	// witnesses is the number of worst waiters whose blockers are added up.
	witnesses = 50
	// maxNamed bounds each list of other jobs in a story.
	maxNamed = 5
)

// A Result holds stories from the first replication. Times are in seconds.
type Result struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// Random reports that another seed would tell other stories.
	Random bool `json:"-"`
	// Origin is the wall clock at second 0, or zero.
	Origin time.Time `json:"origin,omitzero"`
	Jobs   []Job     `json:"jobs"`
	// Blockers is filled by [Worst]: the jobs that stood longest in the way of the
	// Witnesses that waited longest.
	Blockers  []Blocker `json:"blockers,omitempty"`
	Witnesses int       `json:"witnesses,omitempty"`
}

// A Job is one job's story.
type Job struct {
	Who
	Outcome         string             `json:"outcome"`
	Submit          float64            `json:"submit_s"`
	FirstStart      *float64           `json:"first_start_s"`
	End             *float64           `json:"end_s"`
	Wait            float64            `json:"wait_s"`
	Ran             float64            `json:"ran_s"`
	Lost            float64            `json:"lost_s"`
	WaitByCause     map[string]float64 `json:"wait_by_cause_s"`
	WaitByRootCause map[string]float64 `json:"wait_by_root_cause_s"`
	// NeverFits says why no state of the cluster admits the job, if so.
	NeverFits string `json:"never_fits,omitempty"`
	// Intervals covers the time from submit to the job's end, or the run's.
	Intervals []Interval `json:"intervals"`

	// The lists are cut short; Overtaken and Preemptions are the full counts.
	Blockers    []Blocker  `json:"blockers"`
	Overtaken   int        `json:"overtaken"`
	OvertakenBy []string   `json:"overtaken_by"`
	Preemptions int        `json:"preemptions"`
	Evictions   []Eviction `json:"evictions"`
}

// Who identifies a job, a service or a window.
type Who struct {
	ID       string `json:"id"`
	Queue    string `json:"queue,omitempty"`
	User     string `json:"user,omitempty"`
	Priority int32  `json:"priority"`
	// Requests is the total over all pods, in words.
	Requests []string `json:"requests,omitempty"`
}

// A Blocker stood in the way of a number of Jobs, for Blocked seconds in all.
type Blocker struct {
	Who
	Blocked float64 `json:"blocked_s"`
	Jobs    int     `json:"jobs"`
}

// An Eviction names the job that wanted the room, if any did.
type Eviction struct {
	At float64 `json:"at_s"`
	By string  `json:"by,omitempty"`
}

// Jobs tells the stories of the jobs with the given ids.
func Jobs(o *run.Outcome, ids ...string) (*Result, error) {
	if len(ids) > MaxJobs {
		return nil, fmt.Errorf("at most %d jobs can be explained at once; --out of gpuqsim run has every job's wait by cause", MaxJobs)
	}
	var indexes []int
	for _, id := range ids {
		index, err := find(o.First, id)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(indexes, index) {
			indexes = append(indexes, index)
		}
	}
	stories, err := o.Watch(indexes...)
	if err != nil {
		return nil, err
	}
	return tell(o, stories), nil
}

func find(r *sim.Result, id string) (int, error) {
	const searched = 100_000 // for a spelling to suggest
	index := slices.IndexFunc(r.Jobs, func(j sim.Job) bool { return j.ID == id })
	switch {
	case index >= 0 && r.Records[index].Outcome == sim.Unsubmitted:
		return 0, fmt.Errorf("job %q is submitted at %s, after the run ends at %s; raise until", id, r.Jobs[index].Submit.Human(), r.End.Human())
	case index >= 0:
		return index, nil
	case len(r.Jobs) == 0:
		return 0, fmt.Errorf("there is no job %q: the workload is empty", id)
	}
	ids := make([]string, min(len(r.Jobs), searched))
	for i := range ids {
		ids[i] = r.Jobs[i].ID
	}
	if nearest := units.Nearest(id[:min(len(id), 256)], ids); nearest != "" {
		return 0, fmt.Errorf("there is no job %q; did you mean %q?", id, nearest)
	}
	return 0, fmt.Errorf("there is no job %q; ids look like %q, and without --job the worst waiters are listed", id, ids[0])
}

// Worst tells the stories of the n jobs that waited longest, and names the n worst
// blockers. Rejected jobs, which wait no time, come last.
func Worst(o *run.Outcome, n int) (*Result, error) {
	r, rules := o.First, o.Rules()
	n = max(1, min(n, MaxJobs))
	worst := rules.Longest(r, max(n, witnesses), func(record *sim.Record) bool {
		return record.Wait > 0 || record.Outcome == sim.Rejected || record.Outcome == sim.Pending
	})
	stories, err := o.Watch(worst...)
	if err != nil {
		return nil, err
	}
	result := tell(o, stories[:min(n, len(stories))])
	result.Blockers, result.Witnesses = blockers(r, stories, n), len(stories)
	return result, nil
}

// blockers returns the n that blocked some stories' jobs longest. It groups them by id,
// since a service gets a new index each time that it starts.
func blockers(r *sim.Result, stories []sim.Story, n int) []Blocker {
	type tally struct {
		index, jobs, lastStory int
		time                   float64
	}
	byID := map[string]*tally{}
	for i, story := range stories {
		for _, blame := range story.Blockers {
			id := r.Job(blame.Job).ID
			if byID[id] == nil {
				byID[id] = &tally{index: blame.Job, lastStory: -1}
			}
			t := byID[id]
			t.time += float64(blame.Time)
			if t.lastStory != i {
				t.jobs, t.lastStory = t.jobs+1, i
			}
		}
	}
	ranked := slices.SortedFunc(maps.Values(byID), func(a, b *tally) int { return cmp.Or(cmp.Compare(b.time, a.time), a.index-b.index) })
	list := []Blocker{}
	for _, t := range ranked[:min(n, len(ranked))] {
		if t.time > 0 {
			list = append(list, Blocker{Who: who(r.Job(t.index)), Blocked: t.time / float64(units.Second), Jobs: t.jobs})
		}
	}
	return list
}

func who(job *sim.Job) Who {
	w := Who{ID: job.ID, Queue: job.Owner.Queue, User: job.Owner.User, Priority: job.Priority}
	var resources []string
	for _, set := range job.Shape.Sets() {
		for _, request := range set.Requests {
			if !slices.Contains(resources, request.Resource) {
				resources = append(resources, request.Resource)
				w.Requests = append(w.Requests, units.HumanAmount(request.Resource, job.Shape.Total(request.Resource)))
			}
		}
	}
	return w
}

func tell(o *run.Outcome, stories []sim.Story) *Result {
	result := &Result{Version: metrics.Version, Name: o.Scenario.Name, Random: o.Scenario.Random, Origin: o.Scenario.Origin, Jobs: []Job{}}
	roots := metrics.RootWaits(o.First, words.Each(stories, func(s sim.Story) int { return s.Job })...)
	for i, story := range stories {
		result.Jobs = append(result.Jobs, jobOf(o.First, story))
		result.Jobs[i].WaitByRootCause = roots[i]
	}
	return result
}

func jobOf(r *sim.Result, story sim.Story) Job {
	known := func(t sim.Time) *float64 {
		if t == units.Never {
			return nil
		}
		return new(t.Seconds())
	}
	record := r.Records[story.Job]
	job := Job{
		Who: who(&r.Jobs[story.Job]), Outcome: record.Outcome.String(),
		Submit: r.Jobs[story.Job].Submit.Seconds(), FirstStart: known(record.FirstStart), End: known(record.End),
		Wait: record.Wait.Seconds(), Ran: record.Ran.Seconds(), Lost: record.Lost.Seconds(), WaitByCause: map[string]float64{},
		Blockers: blockers(r, []sim.Story{story}, maxNamed), Preemptions: int(record.Preemptions),
		OvertakenBy: []string{}, Evictions: []Eviction{},
	}
	for _, share := range r.Waits(story.Job) {
		job.WaitByCause[share.Cause.String()] = share.Time.Seconds()
	}
	for _, misfit := range r.Misfits {
		if slices.Contains(misfit.Jobs, story.Job) {
			job.NeverFits = misfit.Why
		}
	}
	overtakers := metrics.Overtakers(r, story.Job)
	job.Overtaken = len(overtakers)
	job.OvertakenBy = append(job.OvertakenBy, idsOf(r, overtakers[:min(len(overtakers), maxNamed)])...)
	var evictions []Eviction
	for _, e := range r.Evictions {
		if e.Job != story.Job {
			continue
		}
		evictions = append(evictions, Eviction{At: e.At.Seconds()})
		if e.By >= 0 {
			evictions[len(evictions)-1].By = r.Job(e.By).ID
		}
	}
	job.Evictions = append(job.Evictions, evictions[:min(len(evictions), maxIntervals)]...)
	job.Intervals = intervals(r, story.Spans, evictions)
	return job
}

func idsOf(r *sim.Result, indexes []int) (ids []string) {
	for _, index := range indexes {
		if id := r.Job(index).ID; !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}
