package quota_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The test cluster has eight hosts of 4 GPUs and 8 CPUs; hostsIn gives the size of each domain.
var (
	hostsIn  = map[string]int{"block": 4, "rack": 2, "host": 1}
	hostSize = map[string]units.Quantity{units.GPU: 4, units.CPU: 8}
)

func drawMachines(t *rapid.T) nodes.Setup {
	pool := nodes.Config{Name: "n", Count: new(8), Resources: hostSize, Domains: map[string]int{"block": 4, "rack": 2}}
	if rapid.Bool().Draw(t, "failures") {
		pool.MTBF, pool.Repair = 2*units.Minute, new(units.Fixed(10*units.Second))
	}
	return nodes.Setup{States: []nodes.State{{Pools: []nodes.Config{pool}}}}
}

func drawPlacingConfig(t *rapid.T) *quota.Config {
	cfg := &quota.Config{
		Topology: []string{"block", "rack", "host"}, FairSharing: &quota.FairSharing{Enable: rapid.Bool().Draw(t, "fair")},
		Checks: []quota.AdmissionCheck{{Name: "check", Delay: new(units.Fixed(2 * units.Second)), Retry: 0.2, Provisioning: pick(t, "provisioning", nil, &quota.Provisioning{Enable: true, BackoffLimit: 3})}},
	}
	cfg.Ideal, cfg.ReplaceNodes = pick(t, "ideal", false, false, true), new(pick(t, "replace", true, true, false))
	for i := range 4 {
		q := quota.Queue{
			Name: fmt.Sprint("q", i), Cohort: pick(t, "cohort", "all", "all", ""), Strategy: pick(t, "strategy", "best-effort", "best-effort", "strict"),
			Preemption: quota.Preemption{Within: pick(t, "within", "never", "lower-priority"), Reclaim: pick(t, "reclaim", "never", "any")},
			Checks:     pick(t, "checks", nil, nil, []quota.QueueCheck{{Name: "check"}}),
		}
		q.Nominal.Plain = map[string]units.Quantity{units.GPU: pick[units.Quantity](t, "nominal", 8, 16, 32), units.CPU: 64}
		cfg.Queues = append(cfg.Queues, q)
	}
	if err := cfg.Check(); err != nil {
		t.Fatal(err)
	}
	return cfg
}

// drawPlacedJobs gives a leader the requests of its workers, so that a count of pods tells what a node holds.
func drawPlacedJobs(t *rapid.T) []sim.Job {
	var shapes []*sim.Shape
	for range 6 {
		set := sim.PodSet{Pods: pick(t, "pods", 1, 2, 4, 6), Requests: []sim.Request{
			{Resource: units.CPU, Amount: pick[int64](t, "cpu", 1000, 3000)}, {Resource: units.GPU, Amount: pick[int64](t, "gpu", 1000, 2000, 3000, 4000, 500, 0)},
		}}
		set.Requests = slices.DeleteFunc(set.Requests, func(r sim.Request) bool { return r.Amount == 0 })
		asked := pick(t, "topology", "required:rack", "required:block", "required:host", "preferred:rack", "unconstrained", "")
		set.Topology, _ = sim.ParseTopology(asked, "")
		shape := &sim.Shape{PodSet: set}
		switch extra := pick(t, "extra", "", "leader", "slices", "partial"); {
		case extra == "leader" && strings.Contains(asked, ":"):
			set.Topology.Group, set.Pods = "group", 1
			shape.Others = []sim.PodSet{set}
		case extra == "slices" && set.Pods > 1:
			shape.Topology, _ = sim.ParseTopology(asked, "2:host")
		case extra == "partial":
			shape.MinPods = 1
		}
		shapes = append(shapes, shape)
	}
	jobs := drawJobs(t)
	for i := range jobs {
		jobs[i].Shape = pick(t, "shape", shapes...)
	}
	return jobs
}

// A nodeAuditor stands behind the quota gate, and checks all placements whenever a job comes or goes.
type nodeAuditor struct {
	t       *rapid.T
	gate    *quota.Gate
	port    *sim.Port
	running map[*sim.Task]bool
}

func (a *nodeAuditor) Open(p *sim.Port) { a.port, a.running = p, map[*sim.Task]bool{} }
func (a *nodeAuditor) Pass()            {}

func (a *nodeAuditor) Enter(t *sim.Task) {
	a.running[t] = true
	a.audit()
	a.port.Grant(t)
}

func (a *nodeAuditor) Leave(t *sim.Task, _ bool) {
	delete(a.running, t)
	a.audit()
}

func (a *nodeAuditor) audit() {
	used := map[string]int64{}
	for t := range a.running {
		list, asked, domains, pods := a.gate.NodesOf(t), t.Shape.Topology, map[int]bool{}, 0
		for place := range strings.SplitSeq(list, "+") {
			name, count, _ := strings.Cut(place, ":")
			host, _ := strconv.Atoi(strings.TrimPrefix(name, "n-"))
			n, _ := strconv.Atoi(count)
			pods += n
			for _, r := range t.Shape.Requests {
				used[name+r.Resource] += int64(n) * r.Amount
				if units.QuantityOf(r.Resource, used[name+r.Resource]) > hostSize[r.Resource] {
					a.t.Fatalf("at %s, %s over-fills the %s of %s", a.port.Now(), t.ID, r.Resource, name)
				}
			}
			if asked != nil && asked.Mode == sim.Required {
				domains[(host-1)/hostsIn[asked.Level]] = true
			}
			if asked != nil && asked.Slices != nil && n%2 != 0 {
				a.t.Fatalf("at %s, %s has a broken slice on %s", a.port.Now(), t.ID, list)
			}
		}
		if all := t.Shape.Pods + len(t.Shape.Others); len(domains) > 1 || pods > all || pods < all && t.Shape.MinPods == 0 {
			a.t.Fatalf("at %s, %s is on %s, and asked for %d pods with %+v", a.port.Now(), t.ID, list, all, asked)
		}
	}
}

func TestNoNodeIsOverfilledAndNoRequiredDomainIsSplit(t *testing.T) {
	started := 0
	rapid.Check(t, func(t *rapid.T) {
		preemption := &preempt.Config{Grace: units.Fixed(pick(t, "grace", 0, 3*units.Second))}
		gate := quota.New(drawPlacingConfig(t), preemption)
		gate.PlaceOn(drawMachines(t))
		r, err := sim.Run(sim.Config{
			Jobs: drawPlacedJobs(t), Gates: []sim.Gate{gate, &nodeAuditor{t: t, gate: gate}},
			Preemption: preemption.Cost(), Until: 10 * units.Minute,
		})
		if err != nil {
			t.Fatal(err)
		}
		for _, record := range r.Records {
			started += int(record.Attempts)
		}
	})
	if started == 0 {
		t.Error("no job ever started")
	}
}
