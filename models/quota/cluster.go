package quota

import (
	"fmt"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A cluster is one Config, made ready to run. A change of settings builds a new one.
type cluster struct {
	cfg     *Config
	flavors map[string]*Flavor
	queues  map[string]*queue
	trees   []*tree
	// placing is the scope of the trees that have a flavor with a topology, or nil.
	placing *scope
	// locals lists the LocalQueues by name without namespace.
	locals map[string][]*localQueue
	// These remember the answers of kindOf, route and flavorsOfType.
	kinds  map[kindKey]*kind
	routes map[*sim.Owner]*route
	typed  map[string]map[string]bool

	fair     bool
	policy   preempt.QuotaPolicy
	warnings []string
}

// A tree is the queues under one root cohort, or a lone queue. Trees share no quota.
type tree struct {
	root   *ledger.Node
	queues []*queue
	// offering holds the queues that have a head.
	offering container.Set
	rooms    []*room
	// hostsSeen is the version of the hosts under which its causes were last looked at.
	hostsSeen uint64

	scope *scope
	// attempts are those of the present cycle. unrefused has room for an index of each.
	attempts  []attempt
	unrefused []int32

	// unparkAt is when the running requeue timer fires. The kernel's timer is only
	// set if something is parked.
	unparkAt    sim.Time
	unparkTimer sim.Timer
	// unparksAfterCycle stands in for the timer of an ideal controller.
	unparksAfterCycle bool
	// parked holds the queues that have parked workloads.
	parked    container.Set
	anyParked bool
}

// A queue is a ClusterQueue.
type queue struct {
	// What every attempt uses comes first.
	backlog
	tree *tree
	// number is its index in the tree's queues.
	number int
	waiters

	strict, closed                           bool
	nextOnBorrow, nextOnPreempt, levelsFirst bool
	// nested is whether its cohort has a parent.
	nested bool
	// byShare is whether fair sharing chooses its victims.
	byShare bool
	// preemptsToBorrow is whether a request above its nominal quota may evict others.
	preemptsToBorrow bool
	// places is whether any of its flavors has a topology, and onlyPlaces whether all have.
	places, onlyPlaces bool

	room  *room
	node  *ledger.Node
	rules ledger.Rules
	head  head

	*Queue
	// releases counts the workloads that have given back its quota.
	releases int64
	// statusTimer is set while a write of its status is due.
	statusTimer sim.Timer

	checks []queueCheck

	groups []group
	cells  []int
	// defect says why it can never admit anything, if so.
	defect string
	// own is the LocalQueue of the jobs that name this queue directly.
	own *localQueue
	// locals lists every LocalQueue that leads here.
	locals []*localQueue
}

// cellNumbers keeps each cell's number across changes of settings, so that the
// claims of admitted workloads stay good.
type cellNumbers struct {
	numbers map[cellName]int
	names   []cellName
}

func (c *cellNumbers) number(name cellName) int {
	n, known := c.numbers[name]
	if !known {
		n = len(c.names)
		c.numbers[name], c.names = n, append(c.names, name)
	}
	return n
}

func (c *cellNumbers) byResource() [][]int {
	var resources [][]int
	index := map[string]int{}
	for cell, name := range c.names {
		if _, seen := index[name.resource]; !seen {
			index[name.resource], resources = len(resources), append(resources, nil)
		}
		resources[index[name.resource]] = append(resources[index[name.resource]], cell)
	}
	return resources
}

func newCluster(cfg *Config, policy string, cells *cellNumbers) *cluster {
	c := &cluster{
		cfg: cfg, flavors: map[string]*Flavor{}, queues: map[string]*queue{},
		kinds:  map[kindKey]*kind{},
		locals: map[string][]*localQueue{}, routes: map[*sim.Owner]*route{}, typed: map[string]map[string]bool{},
	}
	for _, f := range cfg.everyFlavor() {
		c.flavors[f.Name] = &Flavor{Name: f.Name}
	}
	for i := range cfg.Flavors {
		c.flavors[cfg.Flavors[i].Name] = &cfg.Flavors[i]
	}
	queues := make([]*queue, len(cfg.Queues))
	for i := range cfg.Queues {
		queues[i] = c.newQueue(&cfg.Queues[i], policy, cells)
	}
	c.buildTrees(queues, cells)
	c.addLocalQueues()
	c.buildScopes()
	c.choosePolicy(policy)
	return c
}

func (c *cluster) newQueue(spec *Queue, policy string, cells *cellNumbers) *queue {
	q := &queue{
		Queue: spec, groups: spec.Nominal.groups(), rules: spec.Preemption.rules(policy),
		strict: spec.Strategy == strict, backlog: backlog{usageBased: spec.UsageBased && c.cfg.AdmissionFairSharing != nil},
		nextOnBorrow: spec.Fungibility.Borrow == nextFlavor, nextOnPreempt: spec.Fungibility.Preempt != stopSearch,
		levelsFirst: spec.Fungibility.Prefer == preferEvict,
	}
	q.own = &localQueue{id: "cluster queue " + q.Name, name: q.Name, queue: q, weight: 1}
	q.locals = []*localQueue{q.own}
	c.queues[q.Name] = q
	q.onlyPlaces = true
	for _, g := range q.groups {
		for _, flavor := range g.flavors {
			for _, resource := range g.resources {
				q.cells = append(q.cells, cells.number(cellName{flavor, resource}))
			}
			c.addFlavor(q, c.flavorNamed(flavor))
		}
	}
	for i := range spec.Checks {
		c.addCheck(q, &spec.Checks[i])
	}
	if spec.UsageBased && !q.usageBased {
		c.warnings = append(c.warnings, fmt.Sprintf("ClusterQueue %s is usage-based, which has no effect without admissionFairSharing in the Configuration (quota.admission_fair_sharing)", q.Name))
	}
	return q
}

// flavorNamed also knows the flavor without a name, of a Config that has no others.
func (c *cluster) flavorNamed(name string) *Flavor {
	if f := c.flavors[name]; f != nil {
		return f
	}
	return &Flavor{Name: name}
}

// levelsOf returns the topology of a flavor, or nil.
func (c *cluster) levelsOf(flavor string) []string {
	if f := c.flavors[flavor]; f != nil && len(f.Topology) > 0 {
		return f.Topology
	}
	if len(c.cfg.Topology) > 0 {
		return c.cfg.Topology
	}
	return nil
}

func (c *cluster) addFlavor(q *queue, f *Flavor) {
	places := c.levelsOf(f.Name) != nil
	q.places, q.onlyPlaces = q.places || places, q.onlyPlaces && places
	switch {
	case f.Missing:
		q.defect = fmt.Sprintf("ClusterQueue %s is inactive, since its ResourceFlavor %s is not defined (add that manifest, or set quota.flavors[%[2]s].missing=false)", q.Name, f.Name)
	case f.MissingTopology != "" && !places:
		q.defect = fmt.Sprintf("ClusterQueue %s is inactive, since the Topology %s of its flavor %s is not defined (add that manifest, or list its levels in quota.flavors[%[3]s].topology)", q.Name, f.MissingTopology, f.Name)
	}
}

func (c *cluster) addCheck(q *queue, use *QueueCheck) {
	i := slices.IndexFunc(c.cfg.Checks, func(check AdmissionCheck) bool { return check.Name == use.Name })
	if i < 0 || c.cfg.Checks[i].Inactive {
		q.defect = fmt.Sprintf("ClusterQueue %s is inactive, since its AdmissionCheck %s is not defined or not active (add its manifests, or set quota.checks[%[2]s].inactive=false)", q.Name, use.Name)
		return
	}
	q.checks = append(q.checks, queueCheck{use, &c.cfg.Checks[i]})
}

// rules applies the scenario's preemption policy to a queue's own settings.
func (p Preemption) rules(policy string) ledger.Rules {
	switch policy {
	case "none":
		p = Preemption{}
	case "priority":
		p = Preemption{Within: lowerPriority, Reclaim: lowerPriority, Borrow: lowerPriority}
	case "classic", "fair-sharing":
		if p == (Preemption{}) {
			p = Preemption{Within: lowerPriority, Reclaim: anyPriority}
		}
	}
	reach := map[string]ledger.Reach{lowerPriority: ledger.LowerPriority, lowerOrNewer: ledger.LowerOrNewerEqual, anyPriority: ledger.Any}
	return ledger.Rules{
		Within: reach[p.Within], Reclaim: reach[p.Reclaim],
		Borrow: p.Borrow == lowerPriority, Threshold: container.ValueOr(p.Threshold, math.MaxInt32),
	}
}

func (c *cluster) choosePolicy(policy string) {
	var strategies []string
	if f := c.cfg.FairSharing; f != nil {
		c.fair, strategies = f.Enable, f.Strategies
	}
	c.fair = policy == "fair-sharing" || c.fair && policy != "classic"
	for _, q := range c.queues {
		q.preemptsToBorrow = q.rules.Borrow || c.fair && q.rules.Reclaim != ledger.Never
	}
	c.policy = preempt.Classic()
	if c.fair && policy != "priority" {
		for _, q := range c.queues {
			q.byShare = true
		}
		both := len(strategies) == 0
		c.policy = preempt.FairSharing(both || slices.Contains(strategies, finalShare), both || slices.Contains(strategies, initialShare))
	}
}

// buildTrees builds the ledger, and sorts the queues into their trees.
func (c *cluster) buildTrees(queues []*queue, cells *cellNumbers) {
	for _, spec := range c.cfg.Cohorts {
		for cell := range spec.Nominal.all {
			cells.number(cell)
		}
	}
	cohorts := map[string]*ledger.Node{}
	cohort := func(name string) *ledger.Node {
		if cohorts[name] == nil {
			cohorts[name] = ledger.NewNode(name, len(cells.names))
		}
		return cohorts[name]
	}
	circular := map[*ledger.Node]bool{}
	for _, spec := range c.cfg.Cohorts {
		n := cohort(spec.Name)
		spec.fill(n, cells)
		switch {
		case spec.Parent == "":
		case cohort(spec.Parent).Root() == n:
			circular[n] = true
		default:
			cohort(spec.Parent).Adopt(n)
		}
	}
	trees, rooms := map[*ledger.Node]*tree{}, rooms{}
	for _, q := range queues {
		q.node = ledger.NewNode(q.Name, len(cells.names))
		q.fill(q.node, cells)
		if q.Cohort != "" {
			cohort(q.Cohort).Adopt(q.node)
		}
		root := q.node.Root()
		if trees[root] == nil {
			trees[root] = &tree{root: root, unparkAt: -1}
			c.trees = append(c.trees, trees[root])
		}
		q.tree, q.number = trees[root], len(trees[root].queues)
		q.tree.queues = append(q.tree.queues, q)
		q.nested = q.node.Parent != nil && q.node.Parent != root
		rooms.assign(q, cells)
		c.checkActive(q, circular[root])
	}
	resources := cells.byResource()
	for _, t := range c.trees {
		t.root.Derive(resources)
		t.unrefused = make([]int32, len(t.queues))
	}
}

// checkActive finds out whether q is active, and warns if it can never admit.
func (c *cluster) checkActive(q *queue, circular bool) {
	if circular {
		q.defect = fmt.Sprintf("ClusterQueue %s is inactive, since its cohort %s is its own ancestor (break the cycle of parents)", q.Name, q.tree.root.Name)
	}
	q.closed = q.defect != "" || stopped(q.Stop)
	q.node.Closed = q.closed
	if q.defect == "" && q.Namespaces.Match == "none" {
		q.defect = fmt.Sprintf("ClusterQueue %s has no namespaceSelector, which matches no namespace (write namespaceSelector: {} to match all)", q.Name)
	}
	if q.defect != "" {
		c.warnings = append(c.warnings, q.defect+": it will never admit a job")
	}
}

func stopped(policy string) bool { return policy == holding || policy == draining }

func (q *Quotas) fill(n *ledger.Node, cells *cellNumbers) {
	n.Weight = container.ValueOr(q.Weight, 1)
	for cell, quantity := range q.Nominal.all {
		n.Cells[cells.number(cell)].Nominal = checkedAmount(cell, quantity)
	}
	for cell, quantity := range q.BorrowingLimit.all {
		n.Cells[cells.number(cell)].BorrowingLimit = checkedAmount(cell, quantity)
	}
	for cell, quantity := range q.LendingLimit.all {
		n.Cells[cells.number(cell)].LendingLimit = checkedAmount(cell, quantity)
	}
}

// checkedAmount converts a quantity that Check has seen.
func checkedAmount(cell cellName, q units.Quantity) int64 {
	amount, _ := q.Amount(cell.resource)
	return amount
}

// gpus returns the nominal GPU quota of all queues and cohorts.
func (c *Config) gpus() (total int64) {
	for _, m := range c.members() {
		for cell, q := range m.Nominal.all {
			if cell.resource == units.GPU {
				total = min(total+checkedAmount(cell, q), ledger.Unlimited)
			}
		}
	}
	return total
}
