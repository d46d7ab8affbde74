package quota

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/ledger"
	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const podsResource, gpuInFull = "pods", "nvidia.com/gpu"

// A kindKey is all that decides where a workload may go.
type kindKey struct {
	queue *queue
	shape *sim.Shape
	// access is the zero value unless the queue places pods. only is the job's FirstFlavor until it is first admitted.
	access fleet.Access
	only   string
}

// A kind is one shape in one queue, with the flavors that it may use worked out.
type kind struct {
	// What every change of cause uses comes first.
	queue *queue
	// oneFlavor is whether its claims are all that it could be given: its queue has one flavor for them and places no pods.
	oneFlavor bool
	// places is whether any of its options has a topology; countsPods whether any claims pods.
	places, countsPods bool
	charging

	room *room
	// request is what it asks of the nodes, if it has one demand, in one flavor, and is placed at its admission.
	request *topology.Request
	// claims has perOption claims for each option, in one piece. It is nil unless the
	// kind has a single demand, no defect and an open queue.
	claims    []ledger.Claim
	perOption int
	// These have a bit for each of the claims: evicts if Kueue may seek victims for it, and
	// oversize if it is more than the queue could ever use.
	evicts, oversize uint64
	failure          failure
	few              [3]ledger.Claim

	// spare is how many pods it can do without, and smallest the kind without them, or itself.
	spare    int
	smallest *kind

	kindKey
	// strands is the tree for whose topology alone its waiters wait, if any.
	strands *topology.Tree

	// classes is by priority.
	classes map[int32]*class

	demands []demand
	// sole repeats the single demand, and few backs claims if it can. Both save a cache miss.
	sole demand
	// gpus is the most that one of them asks for.
	gpus int64
	// defect says why it has no assignment at all, if so.
	defect string
}

// A demand is what one pod set asks of one resource group.
type demand struct {
	set     int
	options []option
	// flavors is the length of the group's list, whether eligible or not.
	flavors int
}

// An option is a demand in one eligible flavor, at a position in the group's list.
type option struct {
	flavor   string
	position int
	claims   []ledger.Claim
	// request is nil unless the flavor places pods. deferred is whether it waits for a ProvisioningRequest to do so.
	request  *topology.Request
	deferred bool
}

// A podGroup is the pod sets that choose a flavor as one: a set, and its leader if it has one.
type podGroup struct{ set, leader *sim.PodSet }

func podGroups(sets []sim.PodSet) (groups []podGroup) {
	for i := range sets {
		set := &sets[i]
		joins := slices.IndexFunc(groups, func(g podGroup) bool {
			return g.leader == nil && set.Topology != nil && g.set.Topology != nil && set.Topology.Group != "" &&
				set.Topology.Group == g.set.Topology.Group && min(set.Pods, g.set.Pods) == 1
		})
		switch {
		case joins < 0:
			groups = append(groups, podGroup{set: set})
		case set.Pods == 1:
			groups[joins].leader = set
		default:
			groups[joins] = podGroup{set, groups[joins].set}
		}
	}
	return groups
}

// classOf returns the class of a workload that has its route, queue and priority.
func (g *Gate) classOf(w *workload) *class {
	t, r := w.task, w.route
	key := kindKey{queue: w.queue, shape: t.Shape}
	if t.Details != nil && w.reservations == 0 && t.Preemptions() == 0 {
		key.only = t.Details.FirstFlavor
	}
	if w.queue.places && g.placer.on() {
		key.access, _ = g.placer.fleet.Access(t.Owner)
	}
	usual := key.only == "" && key.access == fleet.Access{}
	for i := 0; usual && i < len(r.habits); i++ {
		if h := &r.habits[i]; h.shape == t.Shape && h.priority == w.Priority {
			return h.class
		}
	}
	k := g.kindOf(key)
	c := k.classes[w.Priority]
	if c == nil {
		c = &class{entry: g.newEntry(k)}
		k.classes[w.Priority] = c
	}
	if usual && len(r.habits) < maxHabits {
		r.habits = append(r.habits, habit{t.Shape, w.Priority, c})
	}
	return c
}

func (g *Gate) kindOf(key kindKey) *kind {
	k := g.kinds[key]
	if k == nil {
		k = g.newKind(key)
		g.kinds[key] = k
	}
	return k
}

func (g *Gate) newKind(key kindKey) *kind {
	q := key.queue
	k := &kind{queue: q, room: q.room, kindKey: key, classes: map[int32]*class{}}
	sets := key.shape.Sets()
	for i, pods := range podGroups(sets) {
		requests := g.requests(pods)
		for _, r := range requests {
			covers := func(gr group) bool { return slices.Contains(gr.resources, r.Resource) }
			if r.Resource != podsResource && !slices.ContainsFunc(q.groups, covers) {
				k.defect = fmt.Sprintf("it asks for %s, which ClusterQueue %s does not cover (give it a nominal quota, or list it in quota.ignore)", r.Resource, q.Name)
			}
		}
		for _, gr := range q.groups {
			g.addDemand(k, i, pods, gr, requests)
		}
	}
	if len(k.demands) == 1 && k.defect == "" && !q.node.Closed {
		k.joinClaims()
	}
	k.smallest = k
	if i := shrinkable(sets); i >= 0 {
		k.spare = sets[i].Pods - sets[i].MinPods
		k.smallest = g.shrunk(k, k.spare)
	}
	if k.claims != nil && k.sole.flavors == 1 && k.spare == 0 {
		k.oneFlavor = !q.places
		if o := k.sole.options[0]; !o.deferred {
			k.request = o.request
		}
	}
	k.size = g.sizeOf(k)
	return k
}

func (k *kind) joinClaims() {
	options := k.demands[0].options
	if len(options)*len(options[0].claims) > 64 {
		return // too many for a bit each
	}
	k.perOption = len(options[0].claims)
	k.sole, k.claims = k.demands[0], slices.Grow(k.few[:0], len(options)*k.perOption)
	for i, o := range options {
		k.claims = append(k.claims, o.claims...)
		options[i].claims = k.claims[i*k.perOption:][:k.perOption]
	}
	for i, c := range k.claims {
		if k.queue.exceeds(c) {
			k.oversize |= 1 << i
		} else if k.queue.mayEverPreempt(c) {
			k.evicts |= 1 << i
		}
	}
}

// requests returns what all the pods of a group need quota for, their count first.
func (g *Gate) requests(pods podGroup) []sim.Request {
	all := []sim.Request{{Resource: podsResource}}
	for _, set := range []*sim.PodSet{pods.set, pods.leader} {
		if set == nil {
			continue
		}
		count, _ := units.Quantity(set.Pods).Amount(podsResource)
		all[0].Amount += count
		for _, r := range set.Requests {
			i := slices.IndexFunc(all, func(have sim.Request) bool { return have.Resource == r.Resource })
			if i < 0 {
				all = append(all, sim.Request{Resource: r.Resource, Amount: r.Amount * int64(set.Pods)})
			} else if i > 0 {
				all[i].Amount += r.Amount * int64(set.Pods)
			}
		}
	}
	return slices.DeleteFunc(all, func(r sim.Request) bool {
		return r.Amount <= 0 || r.Resource != podsResource && g.cfg.ignores(r.Resource)
	})
}

func (c *Config) ignores(resource string) bool {
	return slices.ContainsFunc(c.Ignore, func(prefix string) bool {
		return strings.HasPrefix(resource, prefix) || resource == units.GPU && strings.HasPrefix(gpuInFull, prefix)
	})
}

func (g *Gate) addDemand(k *kind, index int, pods podGroup, gr group, requests []sim.Request) {
	requests = slices.DeleteFunc(slices.Clone(requests), func(r sim.Request) bool { return !slices.Contains(gr.resources, r.Resource) })
	if len(requests) == 0 {
		return
	}
	if i := slices.IndexFunc(requests, func(r sim.Request) bool { return r.Resource == units.GPU }); i >= 0 {
		k.gpus = max(k.gpus, requests[i].Amount)
	}
	k.countsPods = k.countsPods || requests[0].Resource == podsResource
	set := pods.set
	d := demand{set: index, flavors: len(gr.flavors)}
	ofType := g.typeRestriction(set, gr)
	if k.only != "" {
		ofType = onlyFlavors(k.only, gr, ofType)
	}
	refusal := ""
	for position, name := range gr.flavors {
		if ofType != nil && !ofType[name] {
			continue
		}
		// To ask for a flavor by its type is to accept its taints.
		why := g.flavorNamed(name).refusal(set.Constraints, g.cfg.IgnoreTaints || ofType != nil && set.Constraints == nil)
		o := option{flavor: name, position: position, claims: make([]ledger.Claim, 0, len(requests))}
		if why == "" {
			o.request, why = g.placer.request(k, name, pods)
		}
		if why != "" {
			refusal = why
			continue
		}
		o.deferred, k.places = o.request != nil && k.queue.provisions(name), k.places || o.request != nil
		for _, r := range requests {
			o.claims = append(o.claims, ledger.Claim{Cell: g.cells.number(cellName{name, r.Resource}), Amount: r.Amount})
		}
		d.options = append(d.options, o)
	}
	if d.options == nil && k.defect == "" {
		k.defect = cmp.Or(refusal, fmt.Sprintf("its gpu_type %s is none of the flavors of ClusterQueue %s (%s)", set.GPUType, k.queue.Name, list(gr.flavors)))
	}
	k.demands = append(k.demands, d)
}

// typeRestriction returns the flavors to which gpu_type limits a group, or nil if it does not.
func (c *cluster) typeRestriction(set *sim.PodSet, gr group) map[string]bool {
	if set.GPUType == "" {
		return nil
	}
	ofType := c.flavorsOfType(set.GPUType)
	if slices.ContainsFunc(gr.flavors, func(name string) bool { return ofType[name] }) {
		return ofType
	}
	// A lone flavor without labels stands for every machine, and leaves types to the nodes.
	only := c.flavors[gr.flavors[0]]
	general := len(gr.flavors) == 1 && len(ofType) == 0 && (only == nil || len(only.Labels) == 0)
	if general || !slices.Contains(gr.resources, units.GPU) || set.Amount(units.GPU) == 0 {
		return nil
	}
	return ofType
}

// onlyFlavors returns the flavors named in "a+b". If the group has none of them, it returns otherwise.
func onlyFlavors(names string, gr group, otherwise map[string]bool) map[string]bool {
	named := map[string]bool{}
	for name := range strings.SplitSeq(names, "+") {
		named[name] = true
	}
	if slices.ContainsFunc(gr.flavors, func(name string) bool { return named[name] }) {
		return named
	}
	return otherwise
}

// firstShort returns the first demand for which no option has room, or nil if
// all have. It leaves in taken the claims of the demands before that one.
func (k *kind) firstShort(taken *[]ledger.Claim, room func(cell int) int64) *demand {
	*taken = (*taken)[:0]
	for i := range k.demands {
		d := &k.demands[i]
		at := slices.IndexFunc(d.options, func(o option) bool { return o.shortClaim(*taken, room) < 0 })
		if at < 0 {
			return d
		}
		*taken = addClaims(*taken, d.options[at].claims)
	}
	return nil
}

// shortClaim returns the index of the first claim that has no room, or -1.
func (o *option) shortClaim(taken []ledger.Claim, room func(cell int) int64) int {
	return slices.IndexFunc(o.claims, func(c ledger.Claim) bool { return c.Amount+ledger.AmountOf(taken, c.Cell) > room(c.Cell) })
}

// addClaims adds more to claims, which has each cell once.
func addClaims(claims, more []ledger.Claim) []ledger.Claim {
	for _, c := range more {
		if i := slices.IndexFunc(claims, func(have ledger.Claim) bool { return have.Cell == c.Cell }); i >= 0 {
			claims[i].Amount += c.Amount
		} else {
			claims = append(claims, c)
		}
	}
	return claims
}
