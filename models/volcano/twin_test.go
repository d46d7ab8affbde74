package volcano

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func pick[T any](t *rapid.T, options ...T) T { return rapid.SampledFrom(options).Draw(t, "option") }

func drawConfig(t *rapid.T) *Config {
	c := &Config{}
	c.Defaults()
	c.Actions = pick(t, c.Actions, []string{"enqueue", "allocate", "preempt", "reclaim"}, []string{"allocate", "preempt", "reclaim"},
		[]string{"reclaim", "allocate", "preempt"}, []string{"allocate", "reclaim"}, []string{"preempt", "allocate"})
	shares := pick(t, "proportion", "capacity")
	c.Tiers = pick(t,
		[][]string{{"priority", "gang", "conformance"}, {"overcommit", "drf", shares, "nodeorder", "binpack"}},
		[][]string{{"priority", "gang", "sla"}, {"drf", shares, "nodeorder"}},
		[][]string{{"sla"}, {"gang", "priority", shares, "overcommit", "drf", "binpack"}},
		[][]string{{"conformance", "gang"}, {"drf", "binpack"}})
	on := []*bool{nil, new(false)}
	c.Plugins = []Plugin{{Name: "gang", Preemptable: pick(t, on...), Reclaimable: pick(t, on...)}, {Name: "drf", Preemptable: pick(t, on...)}}
	if listed := slices.Concat(c.Tiers...); slices.Contains(listed, "capacity") {
		c.Plugins = append(c.Plugins, Plugin{Name: "capacity", Hierarchy: pick(t, false, true)})
	}
	gpus := func(n units.Quantity) Amounts { return Amounts{units.GPU: n} }
	c.Queues = []Queue{{Name: "top", Weight: 1, Deserved: gpus(8), Guarantee: gpus(2), Capability: pick(t, nil, gpus(10))}}
	for i, name := range []string{"a", "b", "c"} {
		q := Queue{Name: name, Weight: pick(t, 1, 3), Reclaimable: pick(t, true, true, false), Priority: pick[int32](t, 0, 0, 1)}
		q.Deserved, q.Capability = pick(t, nil, gpus(2), gpus(4)), pick(t, nil, nil, gpus(6), Amounts{units.CPU: 40})
		if i < 2 {
			q.Parent, q.Guarantee = "top", pick(t, nil, gpus(1))
		}
		c.Queues = append(c.Queues, q)
	}
	c.PriorityClasses = []PriorityClass{{Name: "polite", Value: 7, NeverPreempts: true}}
	if err := c.Check(); err != nil {
		t.Fatal(err)
	}
	return c
}

func drawPodSet(t *rapid.T) sim.PodSet {
	set := sim.PodSet{Pods: pick(t, 1, 1, 2, 3)}
	for _, r := range []sim.Request{
		{Resource: units.CPU, Amount: pick[int64](t, 0, 2000, 8000, 20_000)},
		{Resource: units.GPU, Amount: pick[int64](t, 1000, 1000, 2000, 4000, 500, 0, 5000)},
		{Resource: units.Memory, Amount: pick[int64](t, 0, 8<<30, 40<<30)},
	} {
		if r.Amount > 0 {
			set.Requests = append(set.Requests, r)
		}
	}
	return set
}

func drawJobs(t *rapid.T) (jobs []sim.Job) {
	var shapes []*sim.Shape
	for range rapid.IntRange(1, 8).Draw(t, "shapes") {
		shapes = append(shapes, &sim.Shape{PodSet: drawPodSet(t)})
		if pick(t, false, false, false, true) {
			shapes[len(shapes)-1].Others = []sim.PodSet{drawPodSet(t)}
		}
	}
	owners, at := []*sim.Owner{{Queue: "a"}, {Queue: "b"}, {Queue: "c"}}, sim.Time(0)
	for i := range pick(t, 40, 20, 8, 3) {
		at += pick(t, 0, 300*units.Millisecond, 2*units.Second, 9*units.Second)
		jobs = append(jobs, sim.Job{
			ID: fmt.Sprint("j", i), Submit: at, Duration: pick[sim.Time](t, 5, 20, 60) * units.Second,
			Shape: pick(t, shapes...), Owner: pick(t, owners...), Priority: pick[int32](t, 0, 5, 7, 9),
			Details: pick(t, nil, nil, nil, &sim.Details{SLA: 10 * units.Second}, &sim.Details{Protected: true}, &sim.Details{KeepsAge: true}),
		})
	}
	return jobs
}

// The twin runs every cycle, tries every job in each, and scores every node.
func TestShortCutsChangeNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		config, jobs := drawConfig(t), drawJobs(t)
		pools := []nodes.Config{
			{Name: "x", Count: new(pick(t, 1, 2, 3)), Resources: Amounts{units.GPU: 4, units.CPU: 32, units.Memory: 128 << 30}},
			{Name: "y", Count: new(pick(t, 0, 1)), Resources: Amounts{units.GPU: 8, units.CPU: 32, units.Memory: 64 << 30}},
		}
		state := pick(t, nodes.State{Pools: pools}, nodes.State{Pools: pools}, nodes.State{GPUs: 12})
		cost := sim.Preemption{Grace: units.Fixed(pick(t, 0, 3*units.Second))}
		compareWithTwin(t, config, jobs, state, cost)
	})
}

func compareWithTwin(t rapid.TB, config *Config, jobs []sim.Job, state nodes.State, cost sim.Preemption) {
	defer func() { tryEveryJob = false }()
	var results [2]*sim.Result
	for i := range results {
		tryEveryJob = i == 1
		gate := New(Setup{Configs: []*Config{config}, Cluster: nodes.Setup{States: []nodes.State{state}}})
		r, err := sim.Run(sim.Config{Jobs: jobs, Gates: []sim.Gate{gate}, Preemption: cost, Until: 400 * units.Second, Log: true})
		if err != nil {
			t.Fatal(err)
		}
		results[i] = r
	}
	fast, plain := results[0], results[1]
	for i, e := range plain.Events {
		if i >= len(fast.Events) || fast.Events[i] != e {
			t.Fatalf("event %d is %+v without short cuts; with them: %+v", i, e, fast.Events[min(i, len(fast.Events)):min(i+1, len(fast.Events))])
		}
	}
	for i := range jobs {
		if fast.NodeList(i) != plain.NodeList(i) || len(fast.Events) != len(plain.Events) {
			t.Fatalf("%s is on %q, and without short cuts on %q", jobs[i].ID, fast.NodeList(i), plain.NodeList(i))
		}
	}
}

// A gang of unlike pods may fail on the nodes that it is nominated for, while the next of its row fits.
func TestANominatedGangDoesNotFailForItsRow(t *testing.T) {
	config := &Config{Tiers: [][]string{{"conformance", "gang"}, {"drf", "binpack"}}, Plugins: []Plugin{{Name: "gang", Reclaimable: new(false)}}}
	config.Defaults()
	config.Actions = []string{"allocate", "preempt", "reclaim"}
	for _, name := range []string{"a", "b", "c"} {
		config.Queues = append(config.Queues, Queue{Name: name, Weight: 1, Reclaimable: true})
	}
	if err := config.Check(); err != nil {
		t.Fatal(err)
	}
	shape := &sim.Shape{
		PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: 2000}}},
		Others: []sim.PodSet{{Pods: 1, Requests: []sim.Request{{Resource: units.CPU, Amount: 20_000}, {Resource: units.GPU, Amount: 1000}}}},
	}
	var jobs []sim.Job
	for i, queue := range "caaacb" {
		jobs = append(jobs, sim.Job{ID: fmt.Sprint("j", i), Submit: sim.Time(i) * units.Second, Duration: 20 * units.Second, Shape: shape, Owner: &sim.Owner{Queue: string(queue)}})
	}
	pools := []nodes.Config{
		{Name: "x", Resources: Amounts{units.GPU: 4, units.CPU: 32}},
		{Name: "y", Resources: Amounts{units.GPU: 8, units.CPU: 32}},
	}
	compareWithTwin(t, config, jobs, nodes.State{Pools: pools}, sim.Preemption{})
}
