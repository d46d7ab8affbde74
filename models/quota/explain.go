package quota

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Explain implements [sim.Explainer].
func (g *Gate) Explain(t *sim.Task) sim.Blocker {
	w := g.tasks.At(t).w
	switch {
	case w == nil:
		return sim.Blocker{}
	case w.state == reserved:
		return g.explainReserved(w)
	case w.state >= starting:
		return sim.Blocker{Detail: "admitted, and waiting for Kueue to write that"}
	}
	if why := g.misfit(w); why != "" {
		return sim.Blocker{Detail: why}
	}
	q := w.queue
	switch {
	case w.class == nil:
		return sim.Blocker{Detail: "its LocalQueue " + w.route.local.id + " is stopped"}
	case q.node.Closed:
		return sim.Blocker{Detail: "its ClusterQueue " + q.Name + " is stopped"}
	}
	var taken []ledger.Claim
	if d := w.kind.smallest.firstShort(&taken, q.node.Free); d != nil {
		return g.explainShortfall(q, d, taken)
	}
	if r := w.kind.smallest.unplaceable(q.room.current(), g.placer.hosts, topology.Now); r != nil {
		return g.explainNodes(r)
	}
	switch {
	case w.status().barred:
		return sim.Blocker{Detail: "would fit, but would not end before a reservation of the nodes begins"}
	case g.halted:
		return g.explainHalt()
	case g.forgotten(w):
		return sim.Blocker{Detail: "would fit, but is parked, and the end of a job wakes only that job's own cohort"}
	case w.parked():
		return sim.Blocker{Detail: "would fit, but is parked until Kueue's next wake-up"}
	case q.blocked:
		return g.explainOrder(w)
	}
	return sim.Blocker{Detail: "would fit, but Kueue's scheduler has not got to it"}
}

// forgotten reports whether w stays parked although another tree of cohorts has freed nodes for it.
func (g *Gate) forgotten(w *workload) bool {
	return w.class != nil && w.kind.places && w.parked() && w.kind.clock.Cause() == sim.CauseControlPlane &&
		len(g.placing.trees) > 1 && w.queue.tree.unparkAt < g.port.Now()
}

func (g *Gate) explainReserved(w *workload) sim.Blocker {
	if len(w.unanswered) > 0 || w.retrying || len(w.deferred) == 0 {
		return sim.Blocker{Detail: g.checker.explain(w)}
	}
	for _, r := range w.deferred {
		if g.placer.hosts.Short(r, topology.Now) > 0 {
			return g.explainNodes(r)
		}
	}
	return sim.Blocker{Detail: "has its quota, and waits for Kueue's next try to place it"}
}

// explainNodes names the jobs in the domain that comes nearest to holding r, the largest first.
func (g *Gate) explainNodes(r *topology.Request) sim.Blocker {
	b, inTheWay := sim.Blocker{Detail: r.Shortfall()}, r.Obstacles()
	for _, w := range g.workloads {
		if w.task != nil && w.placement != nil && inTheWay(w.placement) {
			b.Holders = append(b.Holders, w.task)
		}
	}
	placed.LargestFirst(b.Holders)
	return b
}

// A shortfall is a claim, and the smaller room that a flavor has for it.
type shortfall struct {
	ledger.Claim
	room   int64
	flavor string
}

// nearest returns the shortfall of the option that comes closest to having room,
// preferring one that could ever fit.
func (d *demand) nearest(node *ledger.Node, taken []ledger.Claim, room func(cell int) int64) (best shortfall) {
	closest := -2.0
	for i := range d.options {
		o := &d.options[i]
		c := o.claims[o.shortClaim(taken, room)]
		c.Amount += ledger.AmountOf(taken, c.Cell)
		s := shortfall{c, max(0, room(c.Cell)), o.flavor}
		closeness := float64(s.room) / float64(s.Amount)
		if o.shortClaim(taken, most(node)) >= 0 {
			closeness--
		}
		if closeness > closest {
			best, closest = s, closeness
		}
	}
	return best
}

func most(node *ledger.Node) func(cell int) int64 {
	return func(cell int) int64 { return node.Cells[cell].Most }
}

// bare writes an amount whose resource the sentence has named: "3", "404 MiB".
func bare(resource string, amount int64) string {
	text := units.HumanAmount(resource, amount)
	if size, found := strings.CutSuffix(text, " of "+resource); found {
		return size
	}
	number, _, _ := strings.Cut(text, " ")
	return number
}

func (g *Gate) explainShortfall(q *queue, d *demand, taken []ledger.Claim) sim.Blocker {
	s := d.nearest(q.node, taken, q.node.Free)
	resource := g.cells.names[s.Cell].resource
	detail := fmt.Sprintf("needed %s, %s free", units.HumanAmount(resource, s.Amount), bare(resource, s.room))
	if d.flavors > 1 {
		detail += " in flavor " + s.flavor
	}
	if idle := idleUnder(q.tree.root, s.Cell); idle >= s.Amount {
		detail += fmt.Sprintf(" (borrowing or lending limits keep it from %s more)", bare(resource, idle-s.room))
	}
	return sim.Blocker{Detail: detail, Holders: g.holders(q, d, s.Cell)}
}

// idleUnder returns the nominal quota of a cell that no queue under n is using.
func idleUnder(n *ledger.Node, cell int) int64 {
	idle := n.Cells[cell].Nominal
	if len(n.Children) == 0 {
		return idle - n.Cells[cell].Used
	}
	for _, child := range n.Children {
		idle += idleUnder(child, cell)
	}
	return idle
}

// holders lists who holds the resource of a cell in any flavor that d may use:
// first those in q itself or on borrowed quota, then the larger.
func (g *Gate) holders(q *queue, d *demand, cell int) []*sim.Task {
	type holder struct {
		task     *sim.Task
		entitled int
		amount   int64
	}
	var all []holder
	for _, o := range d.options {
		cell := g.cells.numbers[cellName{o.flavor, g.cells.names[cell].resource}]
		for _, other := range q.tree.queues {
			entitled := 0
			if other != q && !other.node.Over(cell) {
				entitled = 1
			}
			for _, h := range other.node.Holders {
				if t, amount := g.workloads[h.Owner].task, ledger.AmountOf(h.Claims, cell); t != nil && amount > 0 {
					all = append(all, holder{t, entitled, amount})
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b holder) int {
		return cmp.Or(a.entitled-b.entitled, cmp.Compare(b.amount, a.amount), a.task.Index()-b.task.Index())
	})
	const enough = 8
	var tasks []*sim.Task
	for i := 0; i < len(all) && len(tasks) < enough; i++ {
		if !slices.Contains(tasks, all[i].task) {
			tasks = append(tasks, all[i].task)
		}
	}
	return tasks
}

func (g *Gate) explainHalt() sim.Blocker {
	b := sim.Blocker{Detail: "would fit, but blockAdmission is waiting for the pods of another workload"}
	for _, w := range g.workloads {
		if w.unready {
			b.Holders = append(b.Holders, w.task)
		}
	}
	return b
}

// explainOrder names the head that keeps w from quota that is free.
func (*Gate) explainOrder(w *workload) sim.Blocker {
	first := w.queue.first()
	if first != nil && first != w {
		return sim.Blocker{
			Detail:  "would fit, but the head of ClusterQueue " + w.queue.Name + " goes first and is waiting",
			Holders: []*sim.Task{first.task},
		}
	}
	b := sim.Blocker{Detail: "would fit, but the quota is kept for the waiting head of another queue"}
	for _, other := range w.queue.tree.queues {
		if head := other.first(); other != w.queue && other.blocked && head != nil {
			b.Holders = append(b.Holders, head.task)
		}
	}
	return b
}

// misfit says why no use of the present quotas would admit w, or returns "".
func (g *Gate) misfit(w *workload) string {
	if w.class == nil {
		return w.route.defect
	}
	k, node := w.kind.smallest, w.queue.node
	if k.defect != "" {
		return k.defect
	}
	var taken []ledger.Claim
	d := k.firstShort(&taken, most(node))
	if d == nil {
		return g.misplaced(k)
	}
	s := d.nearest(node, taken, most(node))
	resource := g.cells.names[s.Cell].resource
	why := fmt.Sprintf("needs %s and ClusterQueue %s can have at most %s", units.HumanAmount(resource, s.Amount), w.queue.Name, bare(resource, s.room))
	if d.flavors > 1 {
		why += " in flavor " + s.flavor
	}
	return why
}

// misplaced says why the nodes would not hold k even if they were idle, or returns "".
func (g *Gate) misplaced(k *kind) string {
	if !k.places {
		return ""
	}
	var room []int64
	for _, cell := range k.queue.node.Cells {
		room = append(room, cell.Most)
	}
	if r := k.unplaceable(room, g.placer.hosts, topology.Whole); r != nil {
		return r.Misfit()
	}
	return ""
}

// reportMisfit is called only when w is deleted or the run ends, because until
// then a change of settings may still make room for it.
func (g *Gate) reportMisfit(w *workload) {
	switch why := g.misfit(w); {
	case why == "":
	case w.task.Background():
		g.port.Warn(fmt.Sprintf("%s can never be admitted: %s", w.task.ID, why))
	default:
		g.port.NeverFits(w.task, why)
	}
}

// Report implements [sim.Reporter].
func (g *Gate) Report() []sim.Figure {
	waiting := slices.DeleteFunc(slices.Clone(g.workloads), func(w *workload) bool { return w.state == unused || w.state >= reserved })
	slices.SortFunc(waiting, func(a, b *workload) int { return a.task.Index() - b.task.Index() })
	for _, w := range waiting {
		g.reportMisfit(w)
		if g.forgotten(w) {
			g.port.Trap(w.task, "parked_beside_nodes", "stayed parked beside free nodes. Queues of different cohorts share those nodes, "+
				"and the end of a job wakes only its own cohort. Put the queues in one cohort, with a borrowing limit of 0 if they are not to lend.")
		}
	}
	var figures []sim.Figure
	add := func(key string, value float64) {
		figures = append(figures, sim.Figure{Section: "quota", Name: "kueue", Key: key, Value: value})
	}
	addIfAny := func(key string, count int) {
		if count > 0 {
			add(key, float64(count))
		}
	}
	a := &g.api
	add("api_writes", float64(a.statusWrites+a.eventWrites+a.jobWrites))
	add("status_writes", float64(a.statusWrites))
	add("event_writes", float64(a.eventWrites))
	add("failed_attempts", float64(a.failedAttempts))
	addIfAny("pods_ready_timeouts", g.timedOut)
	addIfAny("loop_evictions", g.loopEvictions)
	addIfAny("check_retries", g.checker.retries)
	addIfAny("check_rejections", g.checker.rejections)
	g.placer.report(add)
	return figures
}
