package batch

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// The twin's nodes have this much each.
const twinGPUs, twinCPUs = 4, 8

// A naiveSlurm runs both of Slurm's passes at every chance, job by job and node by node, in submit order.
type naiveSlurm struct {
	Config
	partitions       map[string][]int
	port             *sim.Port
	timer            sim.Timer
	waiting          []*sim.Task
	running          []stay
	submitted, freed bool
}

// A stay is a job on some nodes, or a reservation of them.
type stay struct {
	nodes      []int
	from, to   sim.Time
	index      int
	gpus, cpus int64
	ended      bool
}

type queueEntry struct {
	*sim.Task
	queue *Queue
}

func (n *naiveSlurm) Open(p *sim.Port) { n.port, n.timer.Fire = p, p.RequestPass }

func (n *naiveSlurm) Enter(t *sim.Task) {
	n.waiting, n.submitted = append(n.waiting, t), true
	n.port.RequestPass()
}

func (n *naiveSlurm) Leave(t *sim.Task, _ bool) {
	n.running[slices.IndexFunc(n.running, func(s stay) bool { return s.index == t.Index() })].ended, n.freed = true, true
	n.port.RequestPass()
}

func (n *naiveSlurm) Pass() {
	now := n.port.Now()
	if n.submitted {
		n.mainPass()
	}
	n.running = slices.DeleteFunc(n.running, func(s stay) bool { return s.ended })
	if n.freed || now%n.Slurm.SchedInterval == 0 {
		n.mainPass()
	}
	if now%n.Slurm.Interval == 0 {
		n.backfillPass()
	}
	if n.submitted, n.freed = false, false; len(n.waiting) > 0 {
		n.port.Set(&n.timer, now-now%n.Slurm.Interval+n.Slurm.Interval)
	}
}

func (n *naiveSlurm) queue() (entries []queueEntry) {
	for _, t := range n.waiting {
		for _, name := range t.Owner.Queues() {
			entries = append(entries, queueEntry{t, &n.Queues[slices.IndexFunc(n.Queues, func(q Queue) bool { return q.Name == name })]})
		}
	}
	slices.SortStableFunc(entries, func(a, b queueEntry) int { return b.queue.Tier - a.queue.Tier })
	return entries
}

func stayOf(t *sim.Task, nodes []int, from sim.Time) stay {
	s := stay{nodes: nodes, from: from, to: from + t.Limit, index: t.Index(), gpus: t.Shape.Amount(units.GPU) / 1000, cpus: t.Shape.Amount(units.CPU) / 1000}
	if t.Shape.Exclusive {
		s.gpus, s.cpus = twinGPUs, twinCPUs
	}
	return s
}

// choose returns a job's nodes among some, beside some jobs, or nil.
func (n *naiveSlurm) choose(t *sim.Task, among []int, running []stay) (chosen []int) {
	gpus, cpus, own, left := map[int]int64{}, map[int]int64{}, stayOf(t, nil, 0), t.Shape.Pods
	for _, s := range running {
		for _, node := range s.nodes {
			gpus[node], cpus[node] = gpus[node]+s.gpus, cpus[node]+s.cpus
		}
	}
	usable := slices.DeleteFunc(slices.Clone(among), func(node int) bool { return gpus[node]+own.gpus > twinGPUs || cpus[node]+own.cpus > twinCPUs })
	if len(usable) < left {
		return nil
	}
	if n.Placement == "best-fit" {
		slices.SortStableFunc(usable, func(a, b int) int { return cmp.Compare(gpus[b], gpus[a]) })
		return usable[:left]
	}
	var runs [][]int
	for i, node := range usable {
		if i == 0 || usable[i-1] != node-1 {
			runs = append(runs, nil)
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], node)
	}
	for ; left > 0; left = t.Shape.Pods - len(chosen) {
		slices.SortStableFunc(runs, func(a, b []int) int {
			return cmp.Or(min(len(b), left)-min(len(a), left), len(a)-len(b), a[0]-b[0])
		})
		chosen, runs = append(chosen, runs[0][:min(left, len(runs[0]))]...), runs[1:]
	}
	return chosen
}

func (n *naiveSlurm) try(t *sim.Task, among []int) bool {
	nodes := n.choose(t, among, n.running)
	if nodes != nil {
		n.running = append(n.running, stayOf(t, nodes, n.port.Now()))
		n.waiting = slices.DeleteFunc(n.waiting, func(other *sim.Task) bool { return other == t })
		n.port.Grant(t)
	}
	return nodes != nil
}

func without(nodes, others []int) []int {
	return slices.DeleteFunc(slices.Clone(nodes), func(node int) bool { return slices.Contains(others, node) })
}

func (n *naiveSlurm) mainPass() {
	var withheld []int
	for _, e := range n.queue() {
		if nodes := n.partitions[e.queue.Name]; slices.Contains(n.waiting, e.Task) && !n.try(e.Task, without(nodes, withheld)) {
			withheld = append(withheld, nodes...)
		}
	}
}

func reservedIn(plan []stay, from, until sim.Time) (nodes []int) {
	for _, s := range plan {
		if s.to > from && s.from <= until {
			nodes = append(nodes, s.nodes...)
		}
	}
	return nodes
}

func (n *naiveSlurm) backfillPass() {
	var plan []stay
	now, blocked := n.port.Now(), 0
	down := func(at sim.Time) sim.Time { return at - at%n.Slurm.Resolution }
	for _, e := range n.queue() {
		nodes := n.partitions[e.queue.Name]
		if blocked == n.Slurm.MaxJobTest {
			return
		}
		if !slices.Contains(n.waiting, e.Task) || n.try(e.Task, without(nodes, reservedIn(plan, now, now+e.Limit))) {
			continue
		}
		blocked++
		for from := now; from <= now+n.Slurm.Window; {
			later := units.Never
			for _, s := range plan {
				if s.to > from && len(without(without(s.nodes, without(s.nodes, nodes)), reservedIn(plan, s.to, s.to))) > 0 {
					later = min(later, s.to)
				}
			}
			start, chosen := n.willRun(e.Task, without(nodes, reservedIn(plan, from, from+e.Limit)))
			start = max(start, from)
			booked := stay{nodes: chosen, from: max(now, down(start)), to: down(start + e.Limit)}
			switch {
			case later < start:
				from = later
			case start > now+n.Slurm.Window || booked.to <= booked.from:
				from = units.Never
			case len(without(chosen, reservedIn(plan, booked.from, booked.to-1))) < len(chosen):
				from = max(start, from+units.Second)
			default:
				plan, from = append(plan, booked), units.Never
			}
		}
	}
}

// willRun takes the running jobs away batch by batch.
func (n *naiveSlurm) willRun(t *sim.Task, among []int) (sim.Time, []int) {
	if chosen := n.choose(t, among, n.running); chosen != nil {
		return n.port.Now(), chosen
	}
	all := slices.SortedFunc(slices.Values(n.running), func(a, b stay) int { return cmp.Or(cmp.Compare(a.to, b.to), a.index-b.index) })
	base, window, last := sim.Time(0), 30*units.Second, -1
	for i, s := range all {
		if len(without(s.nodes, among)) == len(s.nodes) {
			continue
		}
		base, last = cmp.Or(base, s.to+window-s.to%window), i
		if i+1 == len(all) || all[i+1].to <= base+window {
			continue
		}
		if chosen := n.choose(t, among, all[i+1:]); chosen != nil {
			return s.to, chosen
		}
		for all[i+1].to > base+window {
			window += cmp.Or(n.Slurm.WindowLinear, window)
		}
	}
	if chosen := n.choose(t, among, all[last+1:]); chosen != nil {
		return all[last].to, chosen
	}
	return units.Never, nil
}

// wholeNodeBacklog has few kinds of job and a long queue, which makes a pass look ahead.
func wholeNodeBacklog(r *rand.Rand, count int) []spec {
	specs := randomSpecs(r, count)
	for i := range specs {
		s := &specs[i]
		s.at, s.gpu, s.pods, s.cpu = math.Floor(s.at/2), pick(r, 1.0, twinGPUs, twinGPUs), pick(r, 1, 1, 1, 2), 1
		s.owner = sim.Owner{Queue: pick(r, "all", "all", "all", "a"), User: pick(r, "u", "v")}
	}
	return specs
}

func TestSlurmAgreesWithANaiveOne(t *testing.T) {
	// The nodes of no partition put the others across the edge of a word.
	spare, left, right := pool("spare", 61, 0), pool("left", 4, twinGPUs), pool("right", 3, twinGPUs)
	left.Resources[units.CPU], right.Resources[units.CPU] = twinCPUs, twinCPUs
	partitions := map[string][]int{"a": {61, 62, 63, 64}, "b": {65, 66, 67}, "all": {61, 62, 63, 64, 65, 66, 67}}
	for seed := range uint64(40) {
		r := rand.New(rand.NewPCG(seed, 8))
		p := orDefaults[Slurm](nil)
		p.SchedInterval, p.Interval = 6*units.Minute, 2*units.Minute
		p.Window, p.Resolution, p.WindowLinear = pick(r, units.Day, units.Hour), pick(r, units.Second, units.Minute), pick(r, 0, 0, 5*units.Minute)
		config := Config{Order: "fifo", Backfill: "slurm", Placement: pick(r, "slurm", "slurm", "best-fit"), Slurm: p, Queues: []Queue{
			{Name: "a", Nodes: []string{"left"}, Tier: r.IntN(2)}, {Name: "b", Nodes: []string{"right"}}, {Name: "all", Nodes: []string{"left", "right"}},
		}}
		specs := randomSpecs(r, 40)
		if seed%4 == 0 {
			p.MaxJobTest, specs = 25, wholeNodeBacklog(r, 80)
		}
		for i := range specs {
			s := &specs[i]
			// No job comes at a tick, nor times out.
			s.at, s.limit = s.at+0.25, s.limit+1
			if s.cpu == 0 {
				s.cpu, s.owner.Queue = pick(r, 1.0, 2, 5), pick(r, "a", "b", "all", "all", "b|a")
			}
		}
		jobs := jobsOf(specs...)
		for i := 0; i < len(jobs); i += 7 {
			shape := *jobs[i].Shape
			shape.Exclusive, jobs[i].Shape = true, &shape
		}
		want := startsOf(mustRun(t, sim.Config{Jobs: jobs, Gates: []sim.Gate{&naiveSlurm{Config: config, partitions: partitions}}}))
		if got := startsOf(mustRun(t, configOf(onNodes(config, spare, left, right), jobs))); !slices.Equal(got, want) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, got, want)
		}
	}
}

// Under bf_licenses every pass takes the jobs in order and puts no plan off, and under bf_max_job_user it counts
// none ahead. Where no job needs a licence and no user reaches the bound, they do nothing else.
func TestShortcutsThroughALongQueueChangeNothing(t *testing.T) {
	for seed := range uint64(60) {
		var starts [2][]float64
		for i := range starts {
			r := rand.New(rand.NewPCG(seed, 11))
			setup := onNodes(slurmWith(func(c *Config) {
				c.Order, c.Slurm.MaxJobTest = pick(r, "fifo", "fair-share", "multifactor", "multifactor"), pick(r, 25, 40, 500)
				c.Multifactor = orDefaults[Multifactor](nil)
				c.Multifactor.MaxAge = pick(r, 20*units.Minute, units.Day) // past it, many jobs tie
				c.Slurm.Licenses, c.Slurm.MaxJobUser = i == 1, i*1000
				c.Queues = []Queue{{Name: "a", Tier: r.IntN(2), Nodes: []string{"left"}}, {Name: "all", Limits: Limits{PerUser: pick(r, nil, gpuLimit(40))}}}
			}), pool("left", 6, twinGPUs), pool("right", 10, twinGPUs))
			setup.Cluster.Reservations = pick(r, nil, []nodes.Reservation{{Span: spanOf(40, 20), Maint: true}})
			specs := wholeNodeBacklog(r, 250)
			for k := range specs {
				specs[k].at *= 0.7
			}
			starts[i] = startsOf(simulate(t, setup, specs...))
		}
		if !slices.Equal(starts[0], starts[1]) {
			t.Errorf("seed %d:\n got %v\nwant %v", seed, starts[0], starts[1])
		}
	}
}
