package quota_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

var (
	testFlavors   = []string{"a", "b"}
	testResources = []string{units.CPU, units.GPU}
)

func pick[T any](t *rapid.T, label string, from ...T) T {
	return rapid.SampledFrom(from).Draw(t, label)
}

// drawQuotas leaves only GPUs scarce if there are manyCPUs, which has the gate judge jobs by their size.
func drawQuotas(t *rapid.T, flavors []string, manyCPUs, hasParent bool) (q quota.Quotas) {
	for _, flavor := range flavors {
		nominal, borrowing, lending := map[string]units.Quantity{}, map[string]units.Quantity{}, map[string]units.Quantity{}
		for _, resource := range testResources {
			nominal[resource] = pick[units.Quantity](t, "nominal", 4, 0, 2, 8)
			if resource == units.CPU && manyCPUs {
				nominal[resource] = 64
				continue
			}
			if hasParent && pick(t, "limited", false, false, true) {
				borrowing[resource] = pick[units.Quantity](t, "borrowing", 0, 2, 4)
			}
			if hasParent && pick(t, "kept", false, false, true) {
				lending[resource] = nominal[resource] / 2
			}
		}
		q.Nominal.Flavors = append(q.Nominal.Flavors, quota.FlavorAmounts{Name: flavor, Resources: nominal})
		q.BorrowingLimit.Flavors = append(q.BorrowingLimit.Flavors, quota.FlavorAmounts{Name: flavor, Resources: borrowing})
		q.LendingLimit.Flavors = append(q.LendingLimit.Flavors, quota.FlavorAmounts{Name: flavor, Resources: lending})
	}
	q.Weight = new(pick(t, "weight", 1.0, 0, 2))
	return q
}

func drawConfig(t *rapid.T) *quota.Config {
	flavors, inner := testFlavors[:pick(t, "flavors", 2, 1)], pick(t, "inner", "inner", "root")
	manyCPUs, preemption := rapid.Bool().Draw(t, "many CPUs"), pick(t, "preemption", true, true, false)
	cfg := &quota.Config{
		Version: pick(t, "version", "0.19", "0.15", "0.17"), Shuffle: rapid.Bool().Draw(t, "shuffle"),
		FairSharing:          &quota.FairSharing{Enable: rapid.Bool().Draw(t, "fair")},
		AdmissionFairSharing: &quota.AdmissionFairSharing{HalfLife: units.Minute, Interval: 10 * units.Second},
		PodsReady:            quota.PodsReady{Block: pick(t, "block", false, false, true)},
		Cohorts:              []quota.Cohort{{Name: "root", Quotas: drawQuotas(t, flavors, manyCPUs, false)}, {Name: "inner", Parent: "root", Quotas: drawQuotas(t, flavors, manyCPUs, true)}},
	}
	cfg.Ideal, cfg.LookAhead = rapid.Bool().Draw(t, "ideal"), pick(t, "look ahead", 0, 0, 2)
	for i := range 4 {
		q := quota.Queue{
			Name: fmt.Sprint("q", i), Cohort: pick(t, "cohort", "root", inner, inner, ""),
			Strategy: pick(t, "strategy", "best-effort", "best-effort", "strict"), UsageBased: pick(t, "usage", false, false, true),
			Preemption: quota.Preemption{
				Within:  pick(t, "within", "never", "lower-priority", "lower-or-newer-equal"),
				Reclaim: pick(t, "reclaim", "never", "lower-priority", "any"),
			},
			Fungibility: quota.Fungibility{Borrow: pick(t, "on borrow", "stop", "next"), Preempt: pick(t, "on preempt", "next", "stop")},
		}
		if q.Fungibility.Borrow == "next" && q.Fungibility.Preempt == "next" {
			q.Fungibility.Prefer = pick(t, "prefer", "borrowing", "preemption")
		}
		if q.Preemption.Reclaim != "never" {
			q.Preemption.Borrow = pick(t, "borrow", "never", "lower-priority")
		}
		if !preemption {
			q.Preemption = quota.Preemption{}
		}
		q.Quotas = drawQuotas(t, flavors, manyCPUs, q.Cohort != "")
		cfg.Queues = append(cfg.Queues, q)
		for _, namespace := range []string{"x", "y"} {
			cfg.LocalQueues = append(cfg.LocalQueues, quota.LocalQueue{Name: namespace + "/" + q.Name, Queue: q.Name})
		}
	}
	if err := cfg.Check(); err != nil {
		t.Fatal(err)
	}
	return cfg
}

func drawJobs(t *rapid.T) []sim.Job {
	var shapes []*sim.Shape
	for _, size := range [][2]int64{{1, 1}, {1, 2}, {2, 1}, {4, 4}, {1, 8}} {
		requests := []sim.Request{{Resource: units.CPU, Amount: size[0] * 1000}, {Resource: units.GPU, Amount: size[1] * 1000}}
		shapes = append(shapes, &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: requests}})
	}
	jobs := make([]sim.Job, rapid.IntRange(1, 60).Draw(t, "jobs"))
	for i := range jobs {
		// Hundredths of a second let events fall inside the control plane's delays.
		submit := sim.Time(rapid.IntRange(0, 3000).Draw(t, "submit")) * units.Second / 100
		jobs[i] = sim.Job{
			ID: fmt.Sprint(i), Submit: submit, Duration: pick[sim.Time](t, "duration", 20, 0, 1, 5, 60) * units.Second,
			Priority: pick[int32](t, "priority", 0, 1, 2), Fails: pick[int32](t, "fails", 0, 0, 0, 1), Shape: pick(t, "shape", shapes...),
			Owner: &sim.Owner{Queue: pick(t, "queue", "q0", "q1", "q2", "q3"), Namespace: pick(t, "namespace", "x", "y")},
		}
		if after := pick[sim.Time](t, "cancel", 0, 0, 0, 0, 0, 1, 3, 400); after > 0 {
			jobs[i].Details = &sim.Details{Cancel: sim.At(submit + after*units.Second/100)}
		}
	}
	sim.SortJobs(jobs)
	return jobs
}

// An auditor stands behind the quota gate and checks what passes against the Config alone.
type auditor struct {
	t    *rapid.T
	cfg  *quota.Config
	port *sim.Port
	// used is keyed by queue, flavor and resource.
	used map[[3]string]units.Quantity
}

func (a *auditor) Open(p *sim.Port) { a.port, a.used = p, map[[3]string]units.Quantity{} }
func (a *auditor) Pass()            {}

func (a *auditor) Leave(t *sim.Task, _ bool) { a.count(t, -1) }

func (a *auditor) Enter(t *sim.Task) {
	a.count(t, 1)
	for _, resource := range testResources {
		a.audit("", slices.Index(testFlavors, t.Flavor()), resource)
	}
	a.port.Grant(t)
}

func (a *auditor) count(t *sim.Task, sign units.Quantity) {
	for _, r := range t.Shape.Requests {
		a.used[[3]string{t.Owner.Queue, t.Flavor(), r.Resource}] += sign * units.QuantityOf(r.Resource, r.Amount)
	}
}

// audit returns how much the members of a cohort have to lend, less what they borrow.
func (a *auditor) audit(cohort string, flavor int, resource string) (balance units.Quantity) {
	settle := func(name string, q *quota.Quotas, inner units.Quantity) {
		own := q.Nominal.Flavors[flavor].Resources[resource] + inner
		if limit, set := q.BorrowingLimit.Flavors[flavor].Resources[resource]; own < -limit && (set || cohort == "") {
			a.t.Fatalf("at %s, %s is %v over its quota of %s in flavor %d", a.port.Now(), name, -own, resource, flavor)
		}
		if limit, set := q.LendingLimit.Flavors[flavor].Resources[resource]; set {
			own = min(own, limit)
		}
		balance += own
	}
	for _, c := range a.cfg.Cohorts {
		if c.Parent == cohort {
			settle(c.Name, &c.Quotas, a.audit(c.Name, flavor, resource))
		}
	}
	for _, q := range a.cfg.Queues {
		if q.Cohort == cohort {
			settle(q.Name, &q.Quotas, -a.used[[3]string{q.Name, testFlavors[flavor], resource}])
		}
	}
	return balance
}

func TestNoQuotaIsExceededAndNoJobIsLost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cfg, jobs := drawConfig(t), drawJobs(t)
		preemption := &preempt.Config{Grace: units.Fixed(drawGrace(t)), Then: pick(t, "then", "requeue", "fail")}
		startup := sim.Startup{Container: new(units.Fixed(pick(t, "container", 0, 2*units.Second)))}
		stopped := *cfg
		stopped.Queues, stopped.LocalQueues = slices.Clone(cfg.Queues), slices.Clone(cfg.LocalQueues)
		stopped.Queues[0].Stop, stopped.LocalQueues[2].Stop = pick(t, "stop", "none", "hold", "drain"), pick(t, "stop", "none", "hold", "drain")
		stopAt := sim.Time(rapid.IntRange(0, 3000).Draw(t, "stop at")) * units.Second / 100
		run := func(watch []int) *sim.Result {
			gate := quota.New(cfg, preemption)
			r, err := sim.Run(sim.Config{
				Jobs: jobs, Gates: []sim.Gate{gate, &auditor{t: t, cfg: cfg}}, Watch: watch,
				Preemption: preemption.Cost(), Startup: startup, Retry: sim.Retry{Limit: 2},
				Changes: []sim.Change{
					{At: stopAt, Apply: func() { gate.Update(&stopped, preemption) }},
					{At: stopAt + 10*units.Second, Apply: func() { gate.Update(cfg, preemption) }},
				},
			})
			if err != nil {
				t.Fatal(err)
			}
			return r
		}
		every := make([]int, len(jobs))
		for i := range every {
			every[i] = i
		}
		r := run(every)
		checkNothingIsLost(t, cfg, r)
		if !slices.Equal(r.Records, run(nil).Records) {
			t.Fatal("a second run, unwatched, gives another result")
		}
	})
}

func checkNothingIsLost(t *rapid.T, cfg *quota.Config, r *sim.Result) {
	misfits, jammed := map[int]bool{}, map[string]bool{}
	for _, m := range r.Misfits {
		for _, i := range m.Jobs {
			misfits[i] = true
			jammed[r.Jobs[i].Owner.Queue] = true
			if r.Records[i].Attempts > 0 {
				t.Fatalf("job %d ran, though %s", i, m.Why)
			}
		}
	}
	for i, record := range r.Records {
		var sum sim.Time
		for _, share := range r.Waits(i) {
			sum += share.Time
		}
		if sum != record.Wait {
			t.Fatalf("the causes of job %d add up to %s of its wait of %s", i, sum, record.Wait)
		}
		queue := cfg.Queues[r.Jobs[i].Owner.Queue[1]-'0']
		behindMisfit := queue.Strategy == "strict" && jammed[queue.Name]
		if !record.Outcome.Ended() && !misfits[i] && !behindMisfit && r.Stop != sim.StopLoop {
			spans := r.Stories[i].Spans
			t.Fatalf("job %d is left %s when the run stops as %s: %+v", i, record.Outcome, r.Stop, spans[max(0, len(spans)-2):])
		}
	}
}
