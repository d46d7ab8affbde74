package scenario_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// longAndShort gets a job of 3 h and then one of 30 min, each for a whole node.
const longAndShort = `
origin: 2026-03-02T00:00:00Z
nodes: {a: {count: 2, gpu: 8}}
scheduler: {backfill: easy}
workload:
  generate:
    long: {count: 1, duration: 3h, limit: 3h, gpu: 8, queue: vision}
    short: {count: 1, at: 1m, duration: 30m, limit: 30m, gpu: 8, queue: speech}
`

const upgrade = "reservations.r={at: 1h, duration: 4h}"

func TestReservations(t *testing.T) {
	checkTimelines(t, longAndShort, map[string]timeline{
		"a job that would reach into one starts after it":  {set: upgrade, ends: "8h 31m"},
		"one may end as it begins":                         {set: "reservations.r={at: 3h, duration: 4h}", ends: "3h 31m"},
		"it takes a date":                                  {set: "reservations.r={at: 2026-03-02T03:00:00+02:00, duration: 4h}", ends: "8h 31m"},
		"it may have begun before second 0":                {set: "reservations.r={at: 2026-03-01, duration: 25h}", ends: "4h 1h30m"},
		"it repeats":                                       {set: "reservations.r={at: 2026-03-01T01:00:00Z, duration: 4h, every: 1d}", ends: "8h 31m"},
		"it is for some accounts":                          {set: "reservations.r={at: 0s, duration: 4h, accounts: [speech]}", ends: "7h 31m"},
		"it takes a number of nodes":                       {set: "reservations.r={at: 0s, duration: 4h, nodes: {a: 1}}", ends: "3h 3h30m"},
		"it outlasts the horizon":                          {set: "reservations.r={at: 1h, duration: 30d}", ends: "30d4h 31m"},
		"a plain pool heeds it":                            {set: upgrade + ", nodes=null, gpus=16", ends: "8h 31m"},
		"jobs under a quota heed it":                       {set: upgrade + ", scheduler=null, quota.queues[*].nominal.gpu=8, quota.pods_ready=0s", ends: "8h 31m0.0405s"},
		"Volcano knows no run times, so only one in force": {set: "reservations.r={at: 30s, duration: 4h}, scheduler=null, volcano={}", ends: "3h1.55s 4h30m30.55s", fault: "run on through it"},
		"jobs burst to the cloud meanwhile": {
			set: "reservations.r={at: 1h, duration: 4h, pools: [a]}, scheduler=null, nodes.cloud={gpu: 8, autoscale: {boot: 5m}}", ends: "3h5m 31m"},
		"a scaler waits for one of every node": {set: upgrade + ", nodes.a={count: 0, autoscale: {boot: 5m, idle: 0s}}", ends: "8h5m 36m"},
		"a job comes to reach one while its machine boots": {
			set: "reservations.r={at: 3h1m, duration: 2h}, nodes.a={count: 0, autoscale: {boot: 5m, max: 1, idle: 0s}}", ends: "8h6m 35m"},

		"an unknown pool":       {set: "reservations.r={at: 0s, nodes: {b: 1}}", fault: `there is no pool "b"`},
		"an unknown node":       {set: "reservations.r={at: 0s, hosts: a-3}", fault: `there is no node "a-3"`},
		"too many nodes":        {set: "reservations.r={at: 0s, nodes: {a: 3}}", fault: "which has 2"},
		"it overlaps itself":    {set: "reservations.r={duration: 2d, every: 1d}", fault: "shorter than that"},
		"a date without origin": {set: "origin=null, reservations.r.at=2026-03-02", fault: "set origin"},
	})
}

func TestOutagesAndCapacity(t *testing.T) {
	const down = "outages.o={at: 1h, duration: 1h, kind: down}"
	checkTimelines(t, longAndShort, map[string]timeline{
		"a drain lets jobs finish":           {set: "outages.o={at: 30s, duration: 1h}", ends: "3h 1h30m30s"},
		"a drain takes the idle node":        {set: "outages.o={at: 30s, duration: 4h, gpus: 1}", ends: "3h 3h30m"},
		"down evicts, and uses no retry":     {set: down, ends: "5h 31m"},
		"a checkpoint keeps work":            {set: down + ", preemption.checkpoint=25m", ends: "4h10m 31m"},
		"a job may fail with its node":       {set: down + ", preemption.on_failure=fail", ends: "1h 31m"},
		"an idle node is a spare":            {set: "outages.o={at: 1h, kind: down, hosts: a-1}", ends: "4h 31m"},
		"part of a plain pool goes":          {set: "nodes=null, gpus=16, outages.o={at: 0s, duration: 2h, gpus: 1}", ends: "3h 2h30m"},
		"undivided pools do not add up":      {set: "nodes={a: null, x: {gpus: 12}, y: {gpus: 4}}", ends: "3h 3h30m"},
		"capacity shrinks a pool":            {set: "capacity=0.5", ends: "3h 3h30m"},
		"capacity scales an outage too":      {set: "capacity=2, outages.o={at: 0s, duration: 1h, nodes: {a: 2}}", ends: "4h 1h30m"},
		"capacity scales an event":           {set: "capacity=0.5, events.e={at: 2026-03-02T01:00:00Z, set: {nodes.a.count: 4}}", ends: "3h 1h30m"},
		"a start delay holds no node":        {set: "nodes.a.count=1, startup.delay=4h", ends: "7h 7h30m"},
		"the order of unlike pools decides":  {set: "nodes.b={gpu: 8, speed: 2}", ends: "3h 31m", fault: "only because it is listed first"},
		"the fastest pool goes first":        {set: "nodes.b={gpu: 8, speed: 2}, scheduler.placement=fastest", ends: "1h30m 31m"},
		"undivided pools beside nodes":       {set: "nodes.b.gpus=8", fault: "either all pools are undivided"},
		"part of a plain pool cannot crash":  {set: "nodes=null, gpus=16, outages.o={gpus: 1, kind: down}", fault: "can only go down whole"},
		"an autoscaled pool has no failures": {set: "nodes.a={mtbf: 1d, autoscale: {}}", fault: "neither gpus nor mtbf"},
	})
}

func TestTheCalendarNamesItsCauses(t *testing.T) {
	for set, want := range map[string]sim.Share{
		upgrade:                            {Cause: sim.CauseReservation, Time: 5 * units.Hour},
		"outages.o={at: 0s, duration: 2h}": {Cause: sim.CauseOutage, Time: 2 * units.Hour},
		"startup.delay=1m":                 {Cause: sim.CauseDispatch, Time: units.Minute},
	} {
		r, _, err := runScaled(t, longAndShort, set)
		if err != nil {
			t.Fatal(err)
		}
		if got := r.Waits(0); len(got) != 1 || got[0] != want {
			t.Errorf("%s: the job waits for %v, want %v", set, got, want)
		}
	}
}

func TestOneFailedNodeDoesNotExplainALongBacklog(t *testing.T) {
	const text = `
nodes: {a: {count: 20, gpu: 1}}
outages: {o: {at: 0s, nodes: {a: 1}}}
workload: {generate: {j: {count: 200, duration: 1h}}}
`
	for set, want := range map[string]sim.Cause{
		"": sim.CauseCapacity, "workload.generate.j.count=20": sim.CauseOutage, "outages.o.nodes.a=5": sim.CauseOutage,
	} {
		r, _, err := runScaled(t, text, set)
		if err != nil {
			t.Fatal(err)
		}
		waits := r.Waits(len(r.Jobs) - 1)
		if most := slices.MaxFunc(waits, func(a, b sim.Share) int { return cmp.Compare(a.Time, b.Time) }); most.Cause != want {
			t.Errorf("%q: the last job waits for %v, want mostly %s", set, waits, want)
		}
	}
}

func TestOutagesFromACSV(t *testing.T) {
	const header = "At,Duration,Kind,Pool,Nodes\n"
	for rows, want := range map[string]string{
		"2026-03-02 01:00,4h,announced,,\n": "8h",
		"1h,1h,down,a,2\n\n0,5m,drain,,\n":  "5h",
		"1h,1h,planned,,\n":                 "outages.csv:2",
		"1h,soon,down,,\n":                  "outages.csv:2",
		"1h,1h,down,,2\n":                   "needs one pool",
	} {
		writeFiles(t, map[string]string{"s.yaml": longAndShort + "include: [outages.csv]\n", "outages.csv": header + rows})
		got, err := firstEnd("s.yaml")
		if err != nil {
			got = err.Error()
		}
		if got != want && (err == nil || !strings.Contains(got, want)) {
			t.Errorf("%q gives %s, want %s", rows, got, want)
		}
	}
}

func firstEnd(path string) (string, error) {
	in, err := scenario.Read(path)
	if err != nil {
		return "", err
	}
	s, err := in.Resolve()
	if err != nil {
		return "", err
	}
	r, err := s.Run(0)
	if err != nil {
		return "", err
	}
	return r.Records[0].End.String(), nil
}

// Daly, "A higher order estimate of the optimum checkpoint interval for restart dumps" (2006):
// work W with restarts R and saves of cost C after each interval T takes M e^(R/M) (e^((T+C)/M) - 1) W/T.
func TestAGangUnderFailuresTakesDalysTime(t *testing.T) {
	const text = `
nodes: {n: {count: 24, gpu: 8, mtbf: 160h, repair: 1h}}
workload: {generate: {gang: {count: 1, pods: 16, gpu: 8, duration: 100000h}}}
preemption: {checkpoint_cost: 6m}
startup: {process: 30m}
`
	const mtbf, restart, cost, work = 160.0 / 16, 0.5, 0.1, 100_000
	for set, interval := range map[string]float64{"20m": 1.0 / 3, "80m": 4.0 / 3, "6h": 6} {
		r, _, err := runScaled(t, text, "preemption.checkpoint="+set)
		if err != nil {
			t.Fatal(err)
		}
		got, want := r.Records[0].End.Seconds()/3600, mtbf*math.Exp(restart/mtbf)*math.Expm1((interval+cost)/mtbf)*work/interval
		t.Logf("every %s: %.0f h, and by the formula %.0f h", set, got, want)
		if math.Abs(got/want-1) > 0.015 {
			t.Errorf("a checkpoint every %s takes %.0f h, want %.0f h", set, got, want)
		}
		gpuHours := func(seconds float64) float64 { return seconds / 3600 / 128 }
		if kept := gpuHours(r.Usage.Used - r.GPUTime.Checkpoints - r.GPUTime.LostToFailures); math.Abs(kept-work) > 0.01 {
			t.Errorf("a checkpoint every %s: the losses leave %v h of work, want %v", set, kept, work)
		}
	}
}
