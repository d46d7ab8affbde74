package quota_test

import (
	"cmp"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A naiveKueue admits jobs as Kueue 0.17 does without preemption or delays. It shares no code
// with the gate or the ledger, and works every sum out anew from the jobs that run.
type naiveKueue struct {
	// members has every queue and cohort, by name.
	members map[string]member
	queues  []quota.Queue
	jobs    []sim.Job
	// waiting has the indexes of jobs, in queue order.
	waiting []int
	parked  map[equalJobs]bool
	// holds has the quota of running jobs and, during a cycle, what is kept for heads.
	holds  []hold
	starts []sim.Time
}

type member struct {
	quota.Quotas
	parent string
}

type equalJobs struct {
	queue    string
	shape    *sim.Shape
	priority int32
}

type cell struct {
	flavor   int
	resource string
}

type hold struct {
	queue   string
	amounts map[cell]units.Quantity
	end     sim.Time
}

// The modes of an assignment, best first.
const (
	fits = iota
	needsEvictions
	cannotFit
)

// An assignment is a head in one flavor. worstLevel is the level among the resources with the worst mode.
type assignment struct {
	job, mode, level, worstLevel int
	hold
}

func limitOf(amounts quota.Amounts, c cell) units.Quantity {
	if limit, set := amounts.Flavors[c.flavor].Resources[c.resource]; set {
		return limit
	}
	return 1e6
}

// account returns the quota of a member with what its children lend it, the part of that which
// it never lends on, its use, and the height of its subtree.
func (k *naiveKueue) account(name string, c cell, holds []hold) (total, kept, used units.Quantity, height int) {
	total = limitOf(k.members[name].Nominal, c)
	for _, h := range holds {
		if h.queue == name {
			used += h.amounts[c]
		}
	}
	for child, m := range k.members {
		if m.parent == name {
			t, keeps, uses, below := k.account(child, c, holds)
			total, used, height = total+t-keeps, used+max(0, uses-keeps), max(height, below+1)
		}
	}
	return total, max(0, total-limitOf(k.members[name].LendingLimit, c)), used, height
}

func (k *naiveKueue) available(name string, c cell, holds []hold) units.Quantity {
	total, kept, used, _ := k.account(name, c, holds)
	m := k.members[name]
	if m.parent == "" {
		return total - used
	}
	mayBorrow := total - kept - max(0, used-kept) + limitOf(m.BorrowingLimit, c)
	return max(0, kept-used) + min(mayBorrow, k.available(m.parent, c, holds))
}

// level returns the height of the lowest subtree that holds an amount, and whether that is below the root.
func (k *naiveKueue) level(name string, c cell, amount units.Quantity) (int, bool) {
	total, kept, used, height := k.account(name, c, k.holds)
	parent := k.members[name].parent
	if parent == "" || used+amount <= total {
		return height, parent != ""
	}
	return k.level(parent, c, amount-max(0, kept-used))
}

func (k *naiveKueue) root(name string) string {
	for k.members[name].parent != "" {
		name = k.members[name].parent
	}
	return name
}

func (k *naiveKueue) inFlavor(q *quota.Queue, job, flavor int) assignment {
	a := assignment{job: job, hold: hold{queue: q.Name, amounts: map[cell]units.Quantity{}}}
	for _, r := range k.jobs[job].Shape.Requests {
		c, amount := cell{flavor, r.Resource}, units.QuantityOf(r.Resource, r.Amount)
		level, belowRoot := k.level(q.Name, c, amount)
		mode := cannotFit
		switch {
		case amount <= k.available(q.Name, c, k.holds):
			mode = fits
		case amount <= k.available(q.Name, c, nil) && (belowRoot || amount <= limitOf(q.Nominal, c)):
			mode = needsEvictions
		}
		if mode > a.mode || mode == a.mode && level > a.worstLevel {
			a.mode, a.worstLevel = mode, level
		}
		a.amounts[c], a.level = amount, max(a.level, level)
	}
	return a
}

func (k *naiveKueue) assign(q *quota.Queue, job int) assignment {
	var all []assignment
	for flavor := range q.Nominal.Flavors {
		a := k.inFlavor(q, job, flavor)
		if a.mode == fits && (a.level == 0 || q.Fungibility.Borrow != "next") {
			return a
		}
		all = append(all, a)
	}
	return slices.MinFunc(all, func(a, b assignment) int { return cmp.Or(a.mode-b.mode, a.worstLevel-b.worstLevel) })
}

func (k *naiveKueue) classOf(job int) equalJobs {
	return equalJobs{k.jobs[job].Owner.Queue, k.jobs[job].Shape, k.jobs[job].Priority}
}

// byAge compares priorities, then the whole seconds in which jobs were created.
func (k *naiveKueue) byAge(a, b int) int {
	one, other := &k.jobs[a], &k.jobs[b]
	return cmp.Or(cmp.Compare(other.Priority, one.Priority), cmp.Compare(one.Submit/units.Second, other.Submit/units.Second))
}

// cycle reports whether it admitted or parked anything.
func (k *naiveKueue) cycle(now sim.Time) (moved bool) {
	var heads []assignment
	for _, q := range k.queues {
		i := slices.IndexFunc(k.waiting, func(job int) bool { return k.jobs[job].Owner.Queue == q.Name && !k.parked[k.classOf(job)] })
		if i < 0 {
			continue
		}
		a := k.assign(&q, k.waiting[i])
		heads = append(heads, a)
		if a.mode != fits && q.Strategy != "strict" {
			k.parked[k.classOf(a.job)], moved = true, true
		}
	}
	slices.SortFunc(heads, func(a, b assignment) int {
		return cmp.Or(a.level-b.level, k.byAge(a.job, b.job), a.mode-b.mode, a.job-b.job)
	})
	for _, a := range heads {
		stillFits := a.mode == fits
		for c, amount := range a.amounts {
			stillFits = stillFits && amount <= k.available(a.queue, c, k.holds)
		}
		switch {
		case stillFits:
			a.end, k.starts[a.job], moved = now+k.jobs[a.job].Duration, now, true
			k.holds = append(k.holds, a.hold)
			k.waiting = slices.DeleteFunc(k.waiting, func(job int) bool { return job == a.job })
		case a.mode == needsEvictions:
			k.keep(a)
		}
	}
	k.holds = slices.DeleteFunc(k.holds, func(h hold) bool { return h.end == 0 })
	return moved
}

// keep holds back for a head as much of its request as its queue may have.
func (k *naiveKueue) keep(a assignment) {
	for c, amount := range a.amounts {
		nominal, _, used, _ := k.account(a.queue, c, k.holds)
		if a.level > 0 {
			nominal += limitOf(k.members[a.queue].BorrowingLimit, c)
		}
		a.amounts[c] = min(amount, max(0, nominal-used))
	}
	k.holds = append(k.holds, a.hold)
}

// naiveStarts returns when each job starts. The jobs are in the order of their arrival.
func naiveStarts(cfg *quota.Config, jobs []sim.Job) []sim.Time {
	k := &naiveKueue{members: map[string]member{}, queues: cfg.Queues, jobs: jobs, parked: map[equalJobs]bool{}}
	for _, c := range cfg.Cohorts {
		k.members[c.Name] = member{c.Quotas, c.Parent}
	}
	for _, q := range cfg.Queues {
		k.members[q.Name] = member{q.Quotas, q.Cohort}
	}
	for len(k.starts) < len(jobs) || len(k.holds) > 0 {
		now := units.Never
		if len(k.starts) < len(jobs) {
			now = jobs[len(k.starts)].Submit
		}
		for _, h := range k.holds {
			now = min(now, h.end)
		}
		k.holds = slices.DeleteFunc(k.holds, func(h hold) bool {
			maps.DeleteFunc(k.parked, func(class equalJobs, _ bool) bool { return h.end == now && k.root(class.queue) == k.root(h.queue) })
			return h.end == now
		})
		for i := len(k.starts); i < len(jobs) && jobs[i].Submit == now; i++ {
			k.waiting, k.starts = append(k.waiting, i), append(k.starts, units.Never)
		}
		slices.SortStableFunc(k.waiting, k.byAge)
		for moved := true; moved; {
			moved = k.cycle(now)
		}
	}
	return k.starts
}

func TestJobsStartAsUnderANaiveKueue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawn, jobs := drawConfig(t), drawJobs(t)
		cfg := &quota.Config{Version: "0.17", Controller: quota.Controller{Ideal: true}, Cohorts: drawn.Cohorts}
		for _, q := range drawn.Queues {
			cfg.Queues = append(cfg.Queues, quota.Queue{
				Name: q.Name, Cohort: q.Cohort, Strategy: q.Strategy, Quotas: q.Quotas, Fungibility: quota.Fungibility{Borrow: q.Fungibility.Borrow},
			})
		}
		for i := range jobs {
			jobs[i].Duration, jobs[i].Fails, jobs[i].Details = max(jobs[i].Duration, units.Second), 0, nil
		}
		r, err := sim.Run(sim.Config{Jobs: jobs, Gates: []sim.Gate{quota.New(cfg, nil)}})
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range naiveStarts(cfg, jobs) {
			if got := r.Records[i].Start; got != want {
				t.Fatalf("job %s starts at %s, and under the naive Kueue at %s", jobs[i].ID, got, want)
			}
		}
	})
}
