package jobfiles

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestEventsNameEvictorsAndServices(t *testing.T) {
	r := &sim.Result{
		Jobs:       []sim.Job{{ID: "a,b"}},
		Records:    []sim.Record{{Outcome: sim.Failed}},
		Background: []*sim.Job{{ID: "@model"}},
		Evictions:  []sim.Evicted{{Job: 0, By: 1}, {Job: 1, By: -1}},
		Events: []sim.Event{
			{At: 1500 * units.Millisecond, Job: 0, Kind: sim.EventEvict}, {At: 2 * units.Second, Job: 0, Kind: sim.EventEnd},
			{At: 3 * units.Second, Job: 1, Kind: sim.EventEvict}, {At: 3 * units.Second, Job: 1, Kind: sim.EventEnd},
		},
	}
	var got strings.Builder
	if err := WriteEvents(&got, r); err != nil {
		t.Fatal(err)
	}
	want := `time,id,event,kind,outcome,by
1.5,"a,b",evict,job,,'@model
2,"a,b",end,job,failed,
3,'@model,evict,service,,
3,'@model,end,service,,
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
}

func TestJobsStopAtTheEndOfTheRun(t *testing.T) {
	job := func(id string, submit sim.Time) sim.Job {
		return sim.Job{ID: id, Submit: submit, Duration: units.Hour, Shape: &sim.Shape{PodSet: sim.PodSet{Pods: 1}}, Owner: &sim.Owner{}}
	}
	r, err := sim.Run(sim.Config{Jobs: []sim.Job{job("early", 0), job("late", units.Day)}, Until: units.Minute})
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	if err := WriteJobs(&got, r); err != nil {
		t.Fatal(err)
	}
	if rows := strings.Split(strings.TrimSpace(got.String()), "\n"); len(rows) != 2 || !strings.HasPrefix(rows[1], "early,0,0,0,,0,0,running,,3600,") {
		t.Errorf("rows are %q, want only the running job, with no end", rows)
	}
}
