package slurm

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/preempt"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An ending is a job's deadline on one node. Jobs of equal deadlines go by their indexes.
type ending struct {
	at        sim.Time
	job, node int32
}

// gone is the deadline of a job that need not be waited for, as it can be preempted.
const gone = -units.Never

// after reports whether x is of a job that ends after y's.
func (x ending) after(y ending) bool { return x.at > y.at || x.at == y.at && x.job > y.job }

// placeOf returns where x is or belongs in a sorted list.
func placeOf(list []ending, x ending) int {
	at := 0
	for left := len(list); left > 1; {
		half := left >> 1
		left -= half
		if list[at+half].at < x.at {
			at += half
		}
	}
	// Few endings have the same time, unless that is gone or never.
	const longRun = 8
	if at+longRun < len(list) && list[at+longRun].at == x.at {
		return at + sort.Search(len(list)-at, func(i int) bool { return !list[at+i].before(x) })
	}
	for at < len(list) && list[at].before(x) {
		at++
	}
	return at
}

func (x ending) before(y ending) bool {
	return y.after(x) || x.at == y.at && x.job == y.job && x.node < y.node
}

// deadlines follows when the nodes come free, as it looks to the jobs of one standing: those whom they may preempt are gone already.
// It is kept up to date job by job, and looks again only at the nodes that have changed.
type deadlines struct {
	cluster  *fleet.Cluster
	standing *preempt.Standing
	// endings has all but those that are gone or never come, in order.
	endings []ending
	nodes   []nodeDeadlines
	changed []int32
	// byGPUs has a readiness for each number of GPUs that a pod has asked for.
	byGPUs []*readiness
}

// nodeDeadlines are those of one node.
type nodeDeadlines struct {
	holders []holder
	// held has a vector of amounts for each holder, and free one for now and one for after each holder.
	held, free []int64
	// simple is whether every holder's need is [fleet.Need.Simple], so that free alone says what fits.
	simple  bool
	changed bool
}

// A holder is one claim of a running job. claim is its place in the job's claims.
type holder struct {
	ending
	owner  *backlog.Job
	claim  int
	simple bool
}

func (h *holder) claims() []fleet.Claim { return h.owner.Claims[h.claim : h.claim+1] }

// A readiness has the ending at which each node has so many GPUs free: by node, and in order.
type readiness struct {
	gpus           int64
	byNode, sorted []ending
	// free has a vector for each node: what it then has free. Its GPUs are -1 where amounts do not tell what fits.
	free []int64
}

func endingOf(j *backlog.Job, claim int, isVictim bool) ending {
	x := ending{sim.Time(j.Key), int32(j.Index), int32(j.Claims[claim].Node.ID)}
	if isVictim {
		x.at = gone
	}
	return x
}

func (d *deadlines) add(j *backlog.Job, isVictim bool) {
	for i := range j.Claims {
		x := endingOf(j, i, isVictim)
		n := d.change(x.node)
		at := len(n.holders)
		for at > 0 && n.holders[at-1].after(x) {
			at--
		}
		need := j.Claims[i].Need
		n.holders = slices.Insert(n.holders, at, holder{x, j, i, need.Simple()})
		n.held = slices.Insert(n.held, at*len(need.Amounts), need.Amounts...)
		for r := range need.Amounts {
			n.held[at*len(need.Amounts)+r] *= int64(j.Claims[i].Pods)
		}
		if x.at > gone && x.at < units.Never {
			d.endings = slices.Insert(d.endings, placeOf(d.endings, x), x)
		}
	}
}

func (d *deadlines) drop(j *backlog.Job) {
	for i := range j.Claims {
		n := d.change(int32(j.Claims[i].Node.ID))
		at := slices.IndexFunc(n.holders, func(h holder) bool { return h.owner == j && h.claim == i })
		if x := n.holders[at].ending; x.at > gone && x.at < units.Never {
			place := placeOf(d.endings, x)
			d.endings = slices.Delete(d.endings, place, place+1)
		}
		width := len(n.held) / len(n.holders)
		n.holders, n.held = slices.Delete(n.holders, at, at+1), slices.Delete(n.held, at*width, (at+1)*width)
	}
}

// change returns a node's deadlines, and notes that they are changing.
func (d *deadlines) change(node int32) *nodeDeadlines {
	d.grow()
	n := &d.nodes[node]
	if !n.changed {
		n.changed, d.changed = true, append(d.changed, node)
	}
	return n
}

// grow takes in the nodes that are new.
func (d *deadlines) grow() {
	for id := len(d.nodes); id < len(d.cluster.Nodes()); id++ {
		d.nodes, d.changed = append(d.nodes, nodeDeadlines{changed: true}), append(d.changed, int32(id))
	}
}

// readiness returns when each node has the whole GPUs for a pod.
func (d *deadlines) readiness(need *fleet.Need) *readiness {
	d.grow()
	for _, id := range d.changed {
		d.nodes[id].refresh(d.cluster.Nodes()[id])
		for _, r := range d.byGPUs {
			r.refresh(id, &d.nodes[id])
		}
	}
	d.changed = d.changed[:0]
	gpus := need.Amounts[0] / units.OneGPU * units.OneGPU
	for _, r := range d.byGPUs {
		if r.gpus == gpus {
			return r
		}
	}
	r := &readiness{gpus: gpus}
	for id := range d.nodes {
		r.refresh(int32(id), &d.nodes[id])
	}
	d.byGPUs = append(d.byGPUs, r)
	return r
}

func (n *nodeDeadlines) refresh(node *fleet.Node) {
	n.free, n.simple, n.changed = append(n.free[:0], node.Free()...), true, false
	for i, amount := range n.held {
		n.free = append(n.free, n.free[i]+amount)
	}
	for i := range n.holders {
		n.simple = n.simple && n.holders[i].simple
	}
}

// endingAt returns the ending by which so many of a node's holders have gone.
func (n *nodeDeadlines) endingAt(step int, node int32) ending {
	switch {
	case step == 0:
		return ending{at: gone, node: node}
	case step > len(n.holders):
		return ending{at: units.Never, node: node}
	}
	return n.holders[step-1].ending
}

func (r *readiness) refresh(node int32, n *nodeDeadlines) {
	step, width := 0, len(n.free)/(len(n.holders)+1)
	for step <= len(n.holders) && n.free[step*width] < r.gpus {
		step++
	}
	x := n.endingAt(step, node)
	if int(node) == len(r.byNode) {
		r.byNode, r.sorted = append(r.byNode, x), slices.Insert(r.sorted, placeOf(r.sorted, x), x)
		r.free = append(r.free, make([]int64, width)...)
	}
	if was := r.byNode[node]; was != x {
		from, to := placeOf(r.sorted, was), placeOf(r.sorted, x)
		if to > from {
			to--
			copy(r.sorted[from:to], r.sorted[from+1:])
		} else {
			copy(r.sorted[to+1:from+1], r.sorted[to:])
		}
		r.sorted[to] = x
	}
	r.byNode[node] = x
	free := r.free[int(node)*width:][:width]
	if n.simple && step <= len(n.holders) {
		copy(free, n.free[step*width:])
	} else {
		free[0] = -1
	}
}

// suffices reports whether a node is sure to have room for a simple pod as soon as it has the GPUs.
func (r *readiness) suffices(node int32, need *fleet.Need) bool {
	free := r.free[int(node)*len(need.Amounts):][:len(need.Amounts)]
	for i, amount := range need.Amounts {
		if free[i] < amount {
			return false
		}
	}
	return true
}

// roomAt returns the first ending after which a node has room for a pod.
func (d *deadlines) roomAt(node int32, need *fleet.Need) ending {
	n, step := &d.nodes[node], 0
	if width := len(need.Amounts); n.simple && need.Simple() {
		for step <= len(n.holders) && need.Within(n.free[step*width:], 1) == 0 {
			step++
		}
		return n.endingAt(step, node)
	}
	for ; step <= len(n.holders) && d.cluster.Nodes()[node].Room(need, 1) == 0; step++ {
		if step < len(n.holders) {
			d.cluster.Give(n.holders[step].claims())
		}
	}
	for _, h := range n.holders[:min(step, len(n.holders))] {
		d.cluster.Take(h.claims())
	}
	return n.endingAt(step, node)
}
