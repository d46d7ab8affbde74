package quota

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// otherPodsPeriod is how often Kueue unparks after pods that it did not place have ended.
const otherPodsPeriod = 10 * units.Second

// A placer is the gate's side of topology-aware scheduling. It is off, and every flavor
// counts quota alone, unless some flavor has a topology and the run has nodes.
type placer struct {
	g        *Gate
	machines nodes.Setup
	fleet    *fleet.Cluster
	// hosts is nil while it is off.
	hosts *topology.Hosts
	trees map[string]*topology.Tree
	// holders has the workloads with a placement, by their numbers.
	holders container.Set
	// seen is the version of the hosts that causes and cached failures take into account.
	seen uint64
	// These unpark the queues after a node has changed, and after a pod that Kueue did not place has ended.
	nodeTimer, podTimer sim.Timer

	stranded strandedGPUs
	// preferred counts the jobs whose last admission preferred one domain, and met those that got it.
	preferred, met int
	// replaced counts the failed nodes whose pods were moved.
	replaced int
}

// PlaceOn gives the gate the nodes on which flavors with a topology place their pods.
// It must be called before the run, with the setup of the scheduler that follows.
func (g *Gate) PlaceOn(machines nodes.Setup) { g.placer.machines = machines }

// configure follows the gate's settings.
func (p *placer) configure() {
	g := p.g
	p.trees, p.stranded.waiting = map[string]*topology.Tree{}, nil
	if g.placing == nil || p.hosts != nil {
		return
	}
	if !p.hasNodes() {
		g.port.Warn("topology-aware scheduling is left out, since no nodes are given; add the output of kubectl get nodes -o json, or pools under nodes")
		return
	}
	p.fleet = fleet.Of(g.port, p.machines)
	p.hosts = topology.NewHosts(p.fleet, g.port.Now)
	p.fleet.WatchNodes(func(*fleet.Node) { p.unparkAfterBatch() })
	p.fleet.Watch(p.serviceChanged)
	p.podTimer.Fire = p.unparkAll
	p.nodeTimer.Fire = func() {
		p.notice()
		p.unparkAll()
	}
}

func (p *placer) hasNodes() bool {
	return slices.ContainsFunc(p.machines.States, func(s nodes.State) bool { return len(s.Pools) > 0 }) &&
		!fleet.Of(p.g.port, p.machines).Undivided()
}

// on reports whether any pods are placed.
func (p *placer) on() bool { return p.hosts != nil && p.g.placing != nil }

// levels returns those of a flavor's topology, or nil if it places no pods.
func (p *placer) levels(flavor string) []string {
	if !p.on() {
		return nil
	}
	return p.g.levelsOf(flavor)
}

func (p *placer) tree(f *Flavor) *topology.Tree {
	if p.trees[f.Name] != nil {
		return p.trees[f.Name]
	}
	// Pools written by hand seldom have a flavor's labels. It then has the pool of its name, or else every node.
	hasLabels := func(n *fleet.Node) bool {
		for key, want := range f.Labels {
			if value, present := n.Label(key); !present || value != want {
				return false
			}
		}
		return true
	}
	sees := hasLabels
	if !slices.ContainsFunc(p.fleet.Pools(), f.labelsAreOn) {
		ownPool := slices.ContainsFunc(p.fleet.Pools(), func(pool *fleet.Pool) bool { return pool.Config.Name == f.Name })
		sees = func(n *fleet.Node) bool { return !ownPool || n.Pool.Config.Name == f.Name }
		if !ownPool && len(f.Labels) > 0 {
			p.g.port.Warn(fmt.Sprintf("no node has a label that flavor %s selects by, so it is taken to have them all; give its pool those labels, or its name", f.Name))
		}
	}
	p.trees[f.Name] = p.hosts.NewTree(p.levels(f.Name), sees)
	return p.trees[f.Name]
}

// labelsAreOn reports whether a pool has any of the labels that f selects by, whatever their values.
func (f *Flavor) labelsAreOn(pool *fleet.Pool) bool {
	for key := range f.Labels {
		if _, present := pool.Config.Labels[key]; present || pool.Config.Domains[key] > 0 || key == topology.Hostname {
			return true
		}
	}
	return false
}

// request returns how a flavor places a pod group: nil if it does not, or else why the
// group cannot use it (Kueue's checkPodSetAndFlavorMatchForTAS).
func (p *placer) request(k *kind, name string, pods podGroup) (r *topology.Request, refusal string) {
	q := k.queue
	levels, asked := p.levels(name), pods.set.Topology
	switch {
	case asked != nil && !p.on():
		if p.g.placing == nil {
			p.g.port.Warn("some jobs ask for a topology, which is left out since no flavor has one; add the Topology and ResourceFlavor manifests, or set quota.topology")
		}
		return nil, ""
	case asked == nil && levels == nil:
		return nil, ""
	case asked == nil && !q.onlyPlaces:
		return nil, fmt.Sprintf("it asks for no topology, and flavor %s takes only jobs that do (ask for unconstrained)", name)
	case levels == nil:
		return nil, fmt.Sprintf("it asks for a topology, and flavor %s has none", name)
	case asked != nil && topology.Lacks(levels, asked) != "":
		return nil, fmt.Sprintf("it asks for the level %s, and the topology of flavor %s has only %s", topology.Lacks(levels, asked), name, list(levels))
	}
	f := p.g.flavorNamed(name)
	if len(p.machines.Scaled) > 0 && !q.provisions(name) {
		p.g.port.Warn(fmt.Sprintf("flavor %s has a topology, so Kueue admits its jobs only to machines that exist and the autoscaler launches none for them; if its pool is autoscaled, give the queue a check with provisioning: true", name))
	}
	return p.tree(f).Request(p.inFlavor(pods.set, f), p.inFlavor(pods.leader, f), k.access), ""
}

// refusal says why an owner may not use the reservation that it names, or returns "".
func (p *placer) refusal(o *sim.Owner) (why string) {
	if p.on() {
		_, why = p.fleet.Access(o)
	}
	return why
}

// inFlavor returns a pod set as it meets the nodes of a flavor, or nil for nil.
func (p *placer) inFlavor(given *sim.PodSet, f *Flavor) *sim.PodSet {
	if given == nil {
		return nil
	}
	set := *given
	if set.GPUType != "" && p.g.flavorsOfType(set.GPUType)[f.Name] {
		set.GPUType = ""
	}
	if set.Constraints == nil && set.Amount(units.GPU) > 0 {
		return &set // it is taken to tolerate the taints of GPU nodes
	}
	constraints := container.ValueOr(set.Constraints, sim.Constraints{})
	constraints.Tolerations = slices.Clone(constraints.Tolerations)
	for _, t := range f.Tolerations {
		constraints.Tolerations = append(constraints.Tolerations, sim.Toleration(t))
	}
	if p.g.cfg.IgnoreTaints {
		constraints.Tolerations = append(constraints.Tolerations, sim.Toleration{Operator: "Exists"})
	}
	set.Constraints = &constraints
	return &set
}

// assess tries the placement of a head whose quota fits, or might (Kueue's assignFlavors).
// It reports whether nodes are among what the head has to evict for.
func (p *placer) assess(h *head) (contested bool) {
	if len(h.requests) == 0 {
		return false
	}
	fits := h.mode == fit && p.hosts.Fits(h.requests, topology.Now)
	if p.keepClear(h.workload, h.requests) && fits {
		fits = p.hosts.Fits(h.requests, topology.Now)
		h.tooLong = !fits
	}
	if fits {
		return false
	}
	if h.mode == fit {
		h.status = h.status.mention(podsWithoutNodes, int64(p.hosts.Short(h.requests[0], topology.Now)))
	}
	if !p.hosts.Fits(h.requests, topology.Empty) {
		h.mode = noFit
		return false
	}
	h.mode = min(h.mode, preempts)
	for _, c := range h.claims {
		if p.levels(p.g.cells.names[c.Cell].flavor) != nil && !slices.Contains(h.contested, c.Cell) {
			h.contested = append(h.contested, c.Cell)
		}
	}
	return true
}

// keepClear has requests avoid the reservations that begin before w is expected to end, as the
// scheduler's jobs do. It reports whether there are any.
func (p *placer) keepClear(w *workload, requests []*topology.Request) (changed bool) {
	if !p.reserves() {
		return false
	}
	end := min(p.g.port.Now()+cmp.Or(w.task.Limit, p.g.port.WorkLeft(w.task)), units.Never)
	for i, r := range requests {
		requests[i] = r.Until(end)
		changed = changed || requests[i] != r
	}
	return changed
}

// reserves reports whether there are reservations, which make placement depend on the time and on a job's length.
func (p *placer) reserves() bool { return p.hosts != nil && p.fleet.HasReservations() }

// plan chooses the nodes of a head: those that it gets now, once its victims have gone,
// or, if it has none, in an empty cluster (Kueue's updateAssignmentForTAS).
func (p *placer) plan(h *head) {
	h.plan = nil
	if len(h.requests) == 0 || !h.viable() && h.queue.rules.Reclaim == ledger.Any {
		return
	}
	p.suspend(h.victims, 1)
	view := topology.Empty
	if h.viable() {
		view = topology.Now
	}
	h.plan = p.hosts.Place(h.requests, view)
	p.suspend(h.victims, -1)
}

// suspend counts the nodes of some holders as free (1), or undoes that (-1).
func (p *placer) suspend(holders []*ledger.Holding, sign int) {
	for _, v := range holders {
		if placement := p.g.workloads[v.Owner].placement; placement != nil {
			p.hosts.Suspend(placement, sign)
		}
	}
}

// A nodeTrial is the nodes as a search for victims sees them.
type nodeTrial struct {
	*placer
	requests []*topology.Request
}

func (t *nodeTrial) Remove(h *ledger.Holding)  { t.suspend([]*ledger.Holding{h}, 1) }
func (t *nodeTrial) Restore(h *ledger.Holding) { t.suspend([]*ledger.Holding{h}, -1) }
func (t *nodeTrial) Fits() bool                { return t.hosts.Fits(t.requests, topology.Now) }

// occupy gives w its nodes.
func (p *placer) occupy(w *workload, plan *topology.Placement) {
	w.placement = plan
	p.holders.Add(w.Owner)
	if !p.hosts.Occupy(plan) {
		p.g.port.Warn("some pods are admitted to a domain whose nodes have the room only in sum; here they run, but in Kubernetes they would stay Pending (end the topology with kubernetes.io/hostname)")
	}
	p.fleet.Lodge(w.task, plan.Claims)
	p.countPreference(w, -1)
	w.preferred, w.met = plan.Preference()
	p.countPreference(w, 1)
}

func (p *placer) vacate(w *workload) {
	claims := w.placement.Claims
	p.hosts.Vacate(w.placement)
	p.fleet.Dislodge(w.task, claims)
	p.holders.Remove(w.Owner)
	w.placement = nil
}

// countPreference adds w to the figures of preferences (1), or takes it out (-1).
func (p *placer) countPreference(w *workload, sign int) {
	if w.preferred {
		p.preferred += sign
	}
	if w.met {
		p.met += sign
	}
}

// pin tells the scheduler and the results where a started workload is.
func (p *placer) pin(w *workload) {
	p.fleet.Pin(w.task, w.placement.Claims)
	if p.g.port.Logging() {
		p.g.port.SetNodeList(w.task, w.placement.String())
	}
}

// notice takes in whatever has changed on the nodes.
func (p *placer) notice() {
	if !p.on() || p.seen == p.hosts.Version() {
		return
	}
	p.seen = p.hosts.Version()
	for _, t := range p.g.placing.trees {
		t.root.Version++ // failures that were cached may rest on the nodes too
		if t.hostsSeen != p.seen || p.g.plain {
			p.g.reattribute(t, false)
		}
	}
	p.g.wakeIfTrying(p.g.placing)
	p.stranded.measure(p)
}

// otherPodsEnded follows the end of pods that the scheduler placed.
func (p *placer) otherPodsEnded() {
	now := p.g.port.Now()
	switch {
	case !p.on():
	case p.g.cfg.Ideal:
		p.unparkAll()
	case p.podTimer.When() == units.Never:
		p.g.port.Set(&p.podTimer, now-now%otherPodsPeriod+otherPodsPeriod)
	}
}

func (p *placer) unparkAll() {
	for _, t := range p.g.trees {
		p.g.unparkSoon(t)
	}
}

// unparkAfterBatch follows a change to a node. The fleet calls it in the middle of its own work.
func (p *placer) unparkAfterBatch() {
	if p.nodeTimer.When() == units.Never {
		p.g.port.Set(&p.nodeTimer, p.g.port.Now()+p.g.batch)
	}
}

// serviceChanged follows an outage, a repair, the edge of a reservation or a change of settings.
func (p *placer) serviceChanged() {
	if p.reserves() {
		p.hosts.Touch()
		p.unparkAfterBatch()
	}
	p.notice()
	for number := range p.holders.All {
		if w := p.g.workloads[number]; w.state != leaving {
			for n := range w.placement.Failed {
				p.lose(w, n)
			}
		}
	}
}
