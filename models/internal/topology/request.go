package topology

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A Request is a pod set, and perhaps its leader, in the terms of one tree. Equal ones share a pointer.
type Request struct {
	tree *Tree
	pods int
	// need is that of one pod. leader is nil if there is none.
	need, leader *fleet.Need
	mode         sim.TopologyMode
	// level is where the search starts.
	level int
	// layers holds the slices, widest first. Without any, each pod is a slice of one leaf.
	layers []layer
	// within, if set, is the only domain that it may use.
	within *domain

	// access is the reservations that it may use. It has to keep clear of the others up to until.
	access fleet.Access
	until  sim.Time

	// verdicts keeps the latest in each view.
	verdicts [views]verdict
}

// A View says which nodes count, and what is free on them.
type View uint8

const (
	// Now is the nodes as they are.
	Now View = iota
	// Empty is as if none of Kueue's own workloads were placed.
	Empty
	// unreserved is Now without reservations.
	unreserved
	// mended is unreserved with no node down.
	mended
	// Whole is all that the nodes have, those that are down or reserved too.
	Whole
	views
)

// A layer keeps each run of size pods in one domain of a level.
type layer struct{ level, size int }

// A verdict is the most units that a request could place, as of one version of the hosts.
type verdict struct {
	version uint64
	units   int
}

// Lacks returns a level that a pod set asks for and that is not among levels, or "".
func Lacks(levels []string, asked *sim.TopologyRequest) string {
	if asked.Level != "" && find(levels, asked.Level) < 0 {
		return asked.Level
	}
	for _, s := range asked.Slices {
		if find(levels, s.Level) < 0 {
			return s.Level
		}
	}
	return ""
}

// find returns the place of a level, which may go by its word alone, or -1.
func find(levels []string, level string) int {
	if i := slices.Index(levels, level); i >= 0 {
		return i
	}
	return slices.IndexFunc(levels, func(label string) bool { return word(label) == level || label == word(level) })
}

// word shortens the label of a level: "example.com/rack" is a rack.
func word(label string) string {
	if label == Hostname {
		return "host"
	}
	return label[strings.LastIndexAny(label, "/.")+1:]
}

// Label returns the node label of a level: Hostname for "host", and otherwise the level itself.
func Label(level string) string {
	if level == word(Hostname) {
		return Hostname
	}
	return level
}

// Request returns the request of a pod set whose levels the tree has. leader may be nil.
func (t *Tree) Request(set, leader *sim.PodSet, access fleet.Access) *Request {
	r := &Request{tree: t, access: access, pods: set.Pods, need: t.hosts.needOf(*set), level: t.last()}
	if leader != nil {
		r.leader = t.hosts.needOf(*leader)
	}
	if asked := set.Topology; asked != nil {
		for _, s := range asked.Slices {
			r.level, r.layers = 0, append(r.layers, layer{find(t.levels, s.Level), max(1, s.Size)})
		}
		r.mode = asked.Mode
		if asked.Level != "" {
			r.level = find(t.levels, asked.Level)
		}
	}
	key := requestKey{r.need, r.leader, access, fmt.Sprint(r.pods, r.mode, r.level, r.layers)}
	if t.requests[key] == nil {
		t.requests[key] = r
	}
	return t.requests[key]
}

type requestKey struct {
	need, leader *fleet.Need
	access       fleet.Access
	rest         string
}

// Until returns r for pods that stay until some time. That is another request only
// if a reservation that has yet to begin bars them from more nodes.
func (r *Request) Until(end sim.Time) *Request {
	h := r.tree.hosts
	if !h.cluster.HasReservations() || h.barred(r.access, 0).Len() == h.barred(r.access, end).Len() {
		return r
	}
	lasting := *r
	lasting.until, lasting.verdicts = end, [views]verdict{}
	return &lasting
}

// slice returns the outermost layer, whose slices are the units that are counted.
func (r *Request) slice() layer {
	if len(r.layers) == 0 {
		return layer{r.tree.last(), 1}
	}
	return r.layers[0]
}

func (r *Request) units() int { return r.pods / r.slice().size }

// valid reports whether any cluster could hold r: each layer of slices must lie within
// the one before, and the first within the domain that is asked for.
func (r *Request) valid() bool {
	for i := 1; i < len(r.layers); i++ {
		if outer, inner := r.layers[i-1], r.layers[i]; inner.level <= outer.level || outer.size%inner.size != 0 {
			return false
		}
	}
	return r.level <= r.slice().level && r.units() > 0 && (r.leader == nil || r.layers == nil)
}

// multiple returns the size of the inner slices that apply at a level, or 1. A domain there counts only whole ones.
func (r *Request) multiple(level int) int {
	for i := 1; i < len(r.layers); i++ {
		if r.layers[i-1].level < level && level <= r.layers[i].level {
			return r.layers[i].size
		}
	}
	return 1
}

// bestFit tells Kueue's BestFit from its LeastFreeCapacity, as the profile TASProfileMixed does.
func (r *Request) bestFit() bool { return r.mode == sim.Required || r.mode == sim.Preferred }
