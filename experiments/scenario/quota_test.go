package scenario_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A quotaCase is a small cluster and its jobs, whose rows are separated by spaces.
type quotaCase struct{ config, set, jobs string }

func (c quotaCase) resolve(t *testing.T) (*scenario.Scenario, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"cluster.yaml": c.config, "jobs.csv": strings.Join(strings.Fields(c.jobs), "\n") + "\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	in, err := scenario.Read(dir)
	if err != nil {
		return nil, err
	}
	var settings []scenario.Setting
	for _, setting := range strings.Fields(c.set) {
		path, value, _ := strings.Cut(setting, "=")
		settings = append(settings, scenario.Setting{Path: path, Value: value})
	}
	return in.Resolve(settings...)
}

// run watches every job.
func (c quotaCase) run(t *testing.T) *sim.Result {
	t.Helper()
	s, err := c.resolve(t)
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := s.Jobs(0)
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := s.Config(jobs, 0)
	if err != nil {
		t.Fatal(err)
	}
	for i := range jobs {
		cfg.Watch = append(cfg.Watch, i)
	}
	r, err := sim.Run(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// quotaStarts writes when each job started, to the second: "a=0", "a=-" if never,
// "a=0>15" for the first and last of several starts, ":f" for a flavor, "!" if it failed.
func quotaStarts(r *sim.Result) string {
	var all []string
	for i, record := range r.Records {
		text := r.Jobs[i].ID + "=-"
		if record.Start != units.Never {
			text = fmt.Sprintf("%s=%v", r.Jobs[i].ID, math.Round(record.FirstStart.Seconds()))
			if record.Start != record.FirstStart {
				text += fmt.Sprint(">", math.Round(record.Start.Seconds()))
			}
			if r.Flavor(i) != "" {
				text += ":" + r.Flavor(i)
			}
		}
		if record.Outcome == sim.Failed {
			text += "!"
		}
		all = append(all, text)
	}
	return strings.Join(all, " ")
}

type quotaStory struct {
	name string
	quotaCase
	want string
}

func tellQuotaStories(t *testing.T, stories []quotaStory) {
	t.Helper()
	for _, s := range stories {
		t.Run(s.name, func(t *testing.T) {
			if got := quotaStarts(s.run(t)); got != s.want {
				t.Errorf("got  %s\nwant %s", got, s.want)
			}
		})
	}
}

const (
	eightGPUs   = "quota: {queues: {q: {nominal: {gpu: 8}}}}"
	jobColumns  = "id,submit,duration,gpu "
	withQueue   = "id,submit,duration,gpu,queue "
	withRank    = "id,submit,duration,gpu,priority "
	withBoth    = "id,submit,duration,gpu,queue,priority "
	twoFlavors  = "quota: {queues: {x: {cohort: c, nominal: {f1: {gpu: 4}, f2: {gpu: 4}}}, y: {cohort: c, nominal: {f1: {gpu: 4}}}}}"
	twoInCohort = "quota: {queues: {x: {cohort: c, nominal: {gpu: 4}}, y: {cohort: c, nominal: {gpu: 4}}}}"
)

func TestQuotaWorkedExamples(t *testing.T) {
	const (
		three  = jobColumns + "a,0,10,6 b,1,10,4 c,2,5,2"
		limits = `quota: {queues: {x: {cohort: c, nominal: {gpu: 8}, lending_limit: {gpu: 3}}, y: {cohort: c, nominal: {gpu: 4}, borrowing_limit: {gpu: 5}}}}`
		shared = `quota: {fair_sharing: true, cohorts: {c: {nominal: {gpu: 8}}}, queues: {x: &q {cohort: c, nominal: {gpu: 0}, preemption: {reclaim: Any}}, y: *q}}`
	)
	eightEach := withQueue
	for i := range 16 {
		eightEach += fmt.Sprintf("%c%d,%d,100,1,%[1]c ", 'x'+i/8, i%8, 2*i)
	}
	tellQuotaStories(t, []quotaStory{
		{"a strict head blocks", quotaCase{eightGPUs, "quota.queues.q.strategy=StrictFIFO", three}, "a=0 b=10 c=10"},
		{"a parked job starts a second late", quotaCase{eightGPUs, "", three}, "a=0 b=11 c=2"},
		{"0.15 has no wake-up timer", quotaCase{eightGPUs, "quota.version=0.15", three}, "a=0 b=10 c=2"},
		{"0.15.5 has one", quotaCase{eightGPUs, "quota.version=v0.15.5", three}, "a=0 b=11 c=2"},
		{"a lending limit caps the borrower", quotaCase{limits, "", withQueue + "big,0,9,8,y y7,1,9,7,y x6,2,9,6,x x5,3,5,5,x"}, "big=- y7=1 x6=11 x5=3"},
		{"a lender's own use comes off the loan", quotaCase{limits, "", withQueue + "x6,0,9,6,x y7,1,9,7,y y6,2,5,6,y"}, "x6=0 y7=10 y6=2"},
		{"the first flavor is borrowed", quotaCase{twoFlavors, "", withQueue + "a,0,9,4,x b,1,9,2,x"}, "a=0:f1 b=1:f1"},
		{"or the next one tried", quotaCase{twoFlavors, "quota.queues.x.fungibility.borrow=next", withQueue + "a,0,9,4,x b,1,9,2,x"}, "a=0:f1 b=1:f2"},
		{"needless victims are spared", quotaCase{eightGPUs, "quota.queues.q.preemption.within=LowerPriority", withRank + "p,0,50,1,1 q,0,50,4,2 r,0,50,3,3 w,5,10,4,9"}, "p=0 q=0>16 r=0 w=5"},
		{"fair sharing evicts down to equal shares", quotaCase{shared, "until=50s", eightEach},
			"x0=0 x1=2 x2=4 x3=6 x4=8 x5=10 x6=12 x7=14 y0=16 y1=18 y2=20 y3=22 y4=- y5=- y6=- y7=-"},
	})
}

// The cases are stated in minutes; with an ideal control plane, seconds do as well.
func TestQuotaPathologies(t *testing.T) {
	stream := jobColumns + "s0,0,15,4 big,1,30,8"
	for i := 1; i < 10; i++ {
		stream += fmt.Sprintf(" s%d,%d,15,4", i, 10*i)
	}
	const (
		types = "quota: {ideal: true, queues: {q: {nominal: {X: {gpu: 8}, Y: {gpu: 16}}}}}"
		typed = "id,submit,duration,gpu,gpu_type a,0,120,8,X b,1,30,8,X c,2,60,8,Y d,3,60,4,Y e,4,30,4,Y"
		loop  = `
preemption: {grace: 3s}
quota:
  ideal: true
  queues:
    H: {cohort: c, nominal: {gpu: 4}, preemption: {reclaim: any, borrow: lower-priority}}
    L: {cohort: c, nominal: {gpu: 0}}
    lender: {cohort: c, nominal: {gpu: 4}}`
	)
	tellQuotaStories(t, []quotaStory{
		{"small jobs starve a big one", quotaCase{eightGPUs, "quota.ideal=true", stream},
			"s0=0 big=105 s1=10 s2=20 s3=30 s4=40 s5=50 s6=60 s7=70 s8=80 s9=90"},
		{"strict order lets it in", quotaCase{eightGPUs, "quota.ideal=true quota.queues.q.strategy=strict", stream},
			"s0=0 big=15 s1=45 s2=45 s3=60 s4=60 s5=75 s6=75 s7=90 s8=90 s9=105"},
		{"so does evicting newer equals", quotaCase{eightGPUs, "quota.ideal=true quota.queues.q.preemption.within=lower-or-newer-equal", stream},
			"s0=0 big=15 s1=10>45 s2=45 s3=60 s4=60 s5=75 s6=75 s7=90 s8=90 s9=105"},
		{"a strict head blocks another GPU type", quotaCase{types, "quota.queues.q.strategy=strict", typed}, "a=0:X b=120:X c=120:Y d=120:Y e=120:Y"},
		{"a best-effort head does not", quotaCase{types, "", typed}, "a=0:X b=120:X c=2:Y d=3:Y e=4:Y"},
		{"the preemptor goes before its victim", quotaCase{loop, "", withBoth + "h1,0,60,4,H,1 l,1,30,4,L,0 h2,10,20,4,H,1"}, "h1=0 l=1>33 h2=13"},
	})
}

func TestQuotaPreemptionPolicies(t *testing.T) {
	const (
		lowThenHigh    = withRank + "low,0,20,8,0 high,5,5,8,1"
		preferEvicting = "quota.queues.x.preemption.within=lower-priority quota.queues.x.fungibility.borrow=next quota.queues.x.fungibility.prefer=preemption"
		borrowed       = withBoth + "a,0,20,4,x,5 b,1,20,4,x,5 c,5,5,4,y,0"
	)
	tellQuotaStories(t, []quotaStory{
		{"nothing is evicted by default", quotaCase{eightGPUs, "", lowThenHigh}, "low=0 high=21"},
		{"priority", quotaCase{eightGPUs, "preemption.policy=priority", lowThenHigh}, "low=0>11 high=5"},
		{"none overrides the queue", quotaCase{eightGPUs, "preemption.policy=none quota.queues.q.preemption.within=lower-priority", lowThenHigh}, "low=0 high=21"},
		{"the victim holds on through its grace", quotaCase{eightGPUs, "preemption.policy=priority preemption.grace=4s", lowThenHigh}, "low=0>15 high=9"},
		{"the victim can fail instead", quotaCase{eightGPUs, "preemption.policy=priority preemption.then=fail", lowThenHigh}, "low=0! high=5"},
		{"and be retried under its lock", quotaCase{eightGPUs, "preemption.policy=priority preemption.then=fail retry.limit=1 lock.limit=2 lock.handoff=0s", lowThenHigh}, "low=0>11 high=5"},
		{"priority spares a higher borrower", quotaCase{twoInCohort, "preemption.policy=priority", borrowed}, "a=0 b=1 c=21"},
		{"classic reclaims from it", quotaCase{twoInCohort, "preemption.policy=classic", borrowed}, "a=0 b=1>11 c=5"},
		{"and so does fair sharing", quotaCase{twoInCohort, "preemption.policy=fair-sharing", borrowed}, "a=0 b=1>11 c=5"},
		{"a queue may prefer evicting to borrowing", quotaCase{twoFlavors, preferEvicting, withBoth + "a,0,20,4,x,0 b,1,20,4,x,0 c,5,5,4,x,1"}, "a=0:f1 b=1>5:f1 c=5:f2"},
		{"one resource is borrowed and another taken by eviction", quotaCase{twoInCohort,
			preferEvicting + " quota.queues.x.nominal.cpu=1 quota.queues.y.nominal.cpu=8 quota.queues.y.nominal.gpu=0",
			"id,submit,duration,gpu,cpu,queue,priority a,0,20,4,1,x,0 b,5,5,4,2,x,1"}, "a=0>11 b=5"},
		{"a queue within its quota is safe", quotaCase{twoInCohort, "preemption.policy=priority", withBoth + "a,0,20,4,x,0 b,1,5,8,y,9"}, "a=0 b=21"},
		{"fair sharing compares the cohorts that the queues are in", quotaCase{`
quota:
  fair_sharing: true
  cohorts: {root: {nominal: {gpu: 4}}, left: {parent: root}, right: {parent: root}}
  queues: {l1: &q {cohort: left, nominal: {gpu: 0}, preemption: {reclaim: any}}, l2: *q, r: {cohort: right, nominal: {gpu: 0}, preemption: {reclaim: any}}}`,
			"", withQueue + "a,0,50,1,l1 b,2,50,1,l1 c,4,50,1,l2 d,6,50,1,l2 e,10,9,1,r f,12,9,1,r g,14,9,1,r"},
			"a=0 b=2>22 c=4 d=6>30 e=10 f=12 g=20"},
	})
}

func TestQuotaEventsAndTimeouts(t *testing.T) {
	const (
		two      = jobColumns + "a,0,20,8 b,1,5,8"
		local    = "quota: {queues: {q: {nominal: {gpu: 8}}}, local_queues: {u: q, v: q}}"
		oneNode  = "quota: {queues: {q: {nominal: {gpu: 8}}}}\nnodes: {n: {count: 1, gpu: 4}}"
		crowded  = jobColumns + "a,0,100,4 b,1,5,4"
		byUsage  = "quota.queues.q.usage_based=true quota.admission_fair_sharing.half_life=1m quota.admission_fair_sharing.interval=10s"
		twoUsers = withBoth + "u1,0,30,8,u,0 u2,1,30,8,u,5 v1,2,30,8,v,0"
	)
	event := func(name, at, set string) string { return fmt.Sprintf("\n  %s: {at: %s, set: {%s}}", name, at, set) }
	pause := func(path, policy string) string {
		return "\nevents:" + event("stop", "5s", path+".stop: "+policy) + event("go", "40s", path+".stop: none")
	}
	raise := "\nevents:" + event("raise", "5s", "quota.queues.q.nominal.gpu: 16")
	tellQuotaStories(t, []quotaStory{
		{"a raised quota wakes the parked", quotaCase{eightGPUs + raise, "", two}, "a=0 b=6"},
		{"a cut quota evicts nobody", quotaCase{eightGPUs + "\nevents:" + event("cut", "5s", "quota.queues.q.nominal.gpu: 4"), "", jobColumns + "a,0,20,6 b,6,5,1"}, "a=0 b=21"},
		{"the policy can change", quotaCase{eightGPUs + "\nevents:" + event("on", "5s", "preemption.policy: priority"), "", withRank + "a,0,20,8,0 b,1,5,8,1"}, "a=0>12 b=6"},
		{"hold lets work finish", quotaCase{eightGPUs + pause("quota.queues.q", "Hold"), "", two}, "a=0 b=40"},
		{"drain requeues it in its old place", quotaCase{eightGPUs + pause("quota.queues.q", "HoldAndDrain"), "", two}, "a=0>40 b=61"},
		{"a LocalQueue drains alone", quotaCase{strings.Replace(local, "u: q", "u: {queue: q}", 1) + pause("quota.local_queues.u", "drain"), "", withQueue + "a,0,20,8,u b,1,5,8,v"}, "a=0>40 b=6"},
		{"priority goes first", quotaCase{local, "", twoUsers}, "u1=0 u2=31 v1=62"},
		{"unless past usage does", quotaCase{local, byUsage, twoUsers}, "u1=0 u2=62 v1=31"},
		{"pods that are not ready go into backoff", quotaCase{oneNode, "quota.pods_ready=10s", crowded}, "a=0 b=201"},
		{"and are given up on", quotaCase{oneNode, "quota.pods_ready.timeout=10s quota.pods_ready.backoff_limit=1", crowded}, "a=0 b=-!"},
		{"blockAdmission starts one at a time", quotaCase{eightGPUs, "quota.pods_ready.block=true startup.container=10s", jobColumns + "a,0,50,1 b,0,50,1 c,0,50,1"}, "a=10 b=20 c=30"},
		{"a total limit sums over attempts", quotaCase{eightGPUs, "preemption.policy=priority quota.total_limit=true", "id,submit,duration,gpu,priority,limit a,0,20,8,0,22 b,5,5,8,1,"}, "a=0>11! b=5"},
		{"a job that a raise lets in", quotaCase{eightGPUs + raise, "", jobColumns + "a,0,5,12"}, "a=6"},
	})
}

func TestAnEventCannotChangeWhatAnEvictionCosts(t *testing.T) {
	cases := map[string]timeline{}
	for _, set := range []string{"then: fail", "grace: 1m", "checkpoint: 1m", "checkpoint_cost: 1m", "on_failure: fail"} {
		cases[set] = timeline{set: "events.e={at: 1s, set: {preemption." + set + "}}", fault: "only the policy can change"}
	}
	checkTimelines(t, "workload: {generate: {a: {count: 1, duration: 1m}}}\nquota: {queues: {default: {nominal: {gpu: 1}}}}", cases)
}

func TestQuotaPodsThatNeverStartEndTheRun(t *testing.T) {
	r := quotaCase{eightGPUs, "quota.pods_ready=10s startup.container=1m", jobColumns + "a,0,5,1"}.run(t)
	if r.Records[0].Outcome != sim.Pending || r.Records[0].Preemptions < 100 || r.End > 500*units.Day {
		t.Errorf("the run stopped as %s at %s with %+v", r.Stop, r.End, r.Records[0])
	}
}

func TestQuotaExplainsAWait(t *testing.T) {
	for want, c := range map[string]quotaCase{
		"quota: needed 8 GPUs, 3 free; a":              {eightGPUs, "", jobColumns + "a,0,60,5 b,1,5,8"},
		"quota: needed 4 GPUs, 2 free in flavor f2; a": {twoFlavors, "", withQueue + "a,0,60,8,x b,1,60,2,x c,2,5,4,x"},
		"quota: needed 1,024 MiB of example.com/gpu-memory, 404 MiB free; a": {
			"quota: {queues: {q: {nominal: {example.com/gpu-memory: 12604Mi}}}}", "", "id,submit,duration,example.com/gpu-memory a,0,60,12200Mi b,1,5,1024Mi"},
		"quota: needed 2 GPUs, 0 free (borrowing or lending limits keep it from 4 more); a": {
			twoInCohort, "quota.queues.x.borrowing_limit.gpu=0", withQueue + "a,0,60,4,x b,1,5,2,x"},
		"order: would fit, but the head of ClusterQueue q goes first and is waiting; b": {
			eightGPUs, "quota.queues.q.strategy=strict", jobColumns + "a,0,60,5 b,1,5,8 c,2,5,1"},
		"order: would fit, but the quota is kept for the waiting head of another queue; b": {
			twoInCohort, "quota.queues.x.strategy=strict", withQueue + "a,0,60,6,y b,1,5,4,x c,2,5,2,y"},
	} {
		r := c.run(t)
		var longest sim.Span
		for _, span := range r.Stories[len(r.Jobs)-1].Spans {
			if !span.Running && span.To-span.From > longest.To-longest.From {
				longest = span
			}
		}
		got := fmt.Sprintf("%s: %s", longest.Cause, longest.Detail)
		if len(longest.Holders) > 0 {
			got += "; " + r.Jobs[longest.Holders[0]].ID
		}
		if got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestQuotaSaysWhyAJobNeverFits(t *testing.T) {
	const tainted = "quota: {flavors: {f: {taints: [{key: spot, effect: NoSchedule}]}}, queues: {q: {nominal: {f: {gpu: 8}}}}}"
	one, named := jobColumns+"a,0,5,1", func(queue string) string { return withQueue + "a,0,5,1," + queue }
	for _, c := range []struct {
		quotaCase
		want string
	}{
		{quotaCase{eightGPUs, "", jobColumns + "a,0,5,16"}, "needs 16 GPUs and ClusterQueue q can have at most 8"},
		{quotaCase{eightGPUs, "", "id,submit,duration,gpu,cpu a,0,5,1,1"}, "cpu, which ClusterQueue q does not cover"},
		{quotaCase{eightGPUs, "quota.ignore=cpu", "id,submit,duration,gpu,cpu a,0,5,1,1"}, ""},
		{quotaCase{eightGPUs, "quota.queues.q.nominal.pods=2", "id,submit,duration,gpu,pods a,0,5,1,3"}, "needs 3 pods"},
		{quotaCase{eightGPUs, "", named("qq")}, "did you mean q?"},
		{quotaCase{twoInCohort, "", one}, "names no queue, and there are several (x, y)"},
		{quotaCase{twoInCohort, "quota.local_queues.default=y", one}, ""},
		{quotaCase{twoInCohort, "quota.local_queues[m/l]=x quota.local_queues[n/l]=y", named("l")}, "could be m/l or n/l"},
		{quotaCase{twoInCohort, "quota.local_queues[m/l]=x quota.local_queues[n/l]=y", named("n/l")}, ""},
		{quotaCase{eightGPUs, "quota.local_queues.l=gone", named("l")}, "ClusterQueue gone, which is not defined"},
		{quotaCase{eightGPUs, "quota.queues.q.namespaces=none", one}, "no namespaceSelector"},
		{quotaCase{"quota: {namespaces: {n: {team: b}}, local_queues: {n/l: q}, queues: {q: {nominal: {gpu: 1}, namespaces: {rules: [{key: team, operator: In, values: [a]}]}}}}", "", named("l")}, "namespace n does not match"},
		{quotaCase{twoInCohort, "quota.cohorts.c.parent=d quota.cohorts.d.parent=c", named("x")}, "is its own ancestor"},
		{quotaCase{tainted, "", one}, "does not tolerate the taint spot"},
		{quotaCase{tainted, "quota.ignore_taints=true", one}, ""},
		{quotaCase{tainted, "", "id,submit,duration,gpu,gpu_type a,0,5,1,f"}, ""},
		{quotaCase{twoFlavors, "", "id,submit,duration,gpu,queue,gpu_type a,0,5,1,y,f2"}, "gpu_type f2 is none of the flavors"},
		{quotaCase{twoFlavors, "quota.flavors.f2.labels.product=NVIDIA-A100-SXM4", "id,submit,duration,gpu,queue,gpu_type a,0,5,1,x,a100"}, ""},
		{quotaCase{eightGPUs, "", "id,submit,duration,gpu,gpu_type a,0,5,1,a100"}, ""},
	} {
		r := c.run(t)
		ran := r.Records[0].Outcome == sim.Succeeded && len(r.Misfits) == 0
		explained := r.Records[0].Outcome == sim.Pending && len(r.Misfits) == 1 && strings.Contains(r.Misfits[0].Why, c.want)
		if c.want == "" && !ran || c.want != "" && !explained {
			t.Errorf("%+v: the job is %s, with %+v", c, r.Records[0].Outcome, r.Misfits)
		}
	}
}

// Without delays, each of these circles of evictions would keep the clock from moving.
func TestAnIdealControllerGetsPastCirclesOfEvictions(t *testing.T) {
	const queues = "quota: {ideal: true, queues: {x: {cohort: c, nominal: {gpu: %d}}, y: {cohort: c, nominal: {gpu: 4}}, z: {cohort: c, nominal: {gpu: 2}}}}"
	headStart := quotaCase{fmt.Sprintf(queues, 8), "preemption.policy=classic", withBoth + "a,4,20,4,x,0 b,6,60,4,x,2 c,10,5,8,z,2 d,12,60,8,x,2"}.run(t)
	if headStart.Stop != sim.StopDrained || len(headStart.Evictions) != 1 {
		t.Errorf("the run stopped as %s after %d evictions; the preemptor should get in after one", headStart.Stop, len(headStart.Evictions))
	}
	circle := quotaCase{fmt.Sprintf(queues, 4), "preemption.policy=fair-sharing", withBoth + "a,1,20,8,x,1 b,8,60,2,z,1 c,11,60,1,y,0 d,26,20,8,z,2"}.run(t)
	if circle.Stop != sim.StopDrained || len(circle.Evictions) < 100 {
		t.Errorf("the run stopped as %s after %d evictions; the circle should go on until a job ends", circle.Stop, len(circle.Evictions))
	}
}
