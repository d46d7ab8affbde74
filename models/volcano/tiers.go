package volcano

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
)

type vote int

const (
	abstain vote = iota
	yes
	no
)

func yesIf(condition bool) vote {
	if condition {
		return yes
	}
	return no
}

// A chooser adds a vote to each candidate that may be evicted for a pod.
type chooser func(claimant *pod, candidates []*pod)

// A plugin answers the questions for which it has a function.
type plugin struct {
	// begin starts a cycle, and enqueued hears of each job that is let in.
	begin    func()
	enqueued func(*job)

	// jobRank is lowest for the job that goes first. It is the same for all waiting jobs unless sortsWaiting.
	jobRank      func(*job) float64
	sortsWaiting bool
	queueOrder   func(a, b *queue) int

	enqueue, keep func(*job) vote
	// mayEnqueue, if set, is false for a total that enqueue refuses in any queue.
	mayEnqueue func(total vector) bool

	overused                func(*queue) bool
	allocatable, mayReclaim func(q *queue, r vector) bool
	preemptees, reclaimees  chooser
	// sparesPeers is whether preemptees takes no job of the claimant's priority or above.
	sparesPeers bool
	// surplus, if set, is false if reclaimees never takes a pod that asks for r from q. A nil r stands for any pod with a GPU.
	surplus func(q *queue, r vector) bool

	score func(*podSet, *node) float64
}

// plugins makes each plugin for one configuration of a run.
var plugins = map[string]func(*Plugin, *cluster) plugin{
	"priority":    newPriority,
	"gang":        newGang,
	"conformance": newConformance,
	"drf":         newDRF,
	"proportion":  newProportion,
	"capacity":    newCapacity,
	"overcommit":  newOvercommit,
	"sla":         newSLA,
	"nodeorder":   newNodeOrder,
	"binpack":     newBinpack,
	// The fleet tests selectors, affinity, taints and cordons.
	"predicates": func(*Plugin, *cluster) plugin { return plugin{} },
}

// A policy combines the plugins' answers as pkg/scheduler/framework/session_plugins.go does.
type policy struct {
	tiers [][]*plugin
	// The rest list those that answer each question, in order.
	all, ranks, scorers    []*plugin
	preempters, reclaimers [][]*plugin
	// shares is proportion or capacity, or else an empty plugin.
	shares *plugin
	// overcommit is that plugin if it votes before shares does. A job that it refuses then changes nothing.
	overcommit *plugin
	// wholeGangs is whether only an overdue job may keep room for a part of its pods.
	wholeGangs bool
}

func newPolicy(c *Config, cl *cluster) *policy {
	p := &policy{shares: &plugin{}}
	for _, settings := range c.InForce() {
		var tier []*plugin
		for _, s := range settings {
			made := plugins[s.Name](s, cl)
			made.obey(s)
			tier = append(tier, &made)
			if s.Name == "proportion" || s.Name == "capacity" {
				p.shares = &made
			}
			if made.mayEnqueue != nil && p.shares.enqueue == nil {
				p.overcommit = &made
			}
			p.wholeGangs = p.wholeGangs || s.Name == "gang" && made.keep != nil
		}
		p.tiers, p.all = append(p.tiers, tier), append(p.all, tier...)
		p.preempters = append(p.preempters, pluginsWhere(tier, func(p *plugin) bool { return p.preemptees != nil }))
		p.reclaimers = append(p.reclaimers, pluginsWhere(tier, func(p *plugin) bool { return p.reclaimees != nil }))
	}
	p.ranks = pluginsWhere(p.all, func(p *plugin) bool { return p.jobRank != nil })
	p.scorers = pluginsWhere(p.all, func(p *plugin) bool { return p.score != nil })
	return p
}

func pluginsWhere(list []*plugin, test func(*plugin) bool) []*plugin {
	return slices.DeleteFunc(slices.Clone(list), func(p *plugin) bool { return !test(p) })
}

func dropIfOff[T any](on *bool, answer *T) {
	if !container.ValueOr(on, true) {
		*answer = *new(T)
	}
}

// obey takes the plugin out of the questions whose switch is off.
func (p *plugin) obey(s *Plugin) {
	dropIfOff(s.JobOrder, &p.jobRank)
	dropIfOff(s.QueueOrder, &p.queueOrder)
	dropIfOff(s.Enqueue, &p.enqueue)
	dropIfOff(s.Enqueue, &p.mayEnqueue)
	dropIfOff(s.Pipelined, &p.keep)
	dropIfOff(s.Overused, &p.overused)
	dropIfOff(s.Allocatable, &p.allocatable)
	dropIfOff(s.Preemptive, &p.mayReclaim)
	dropIfOff(s.Preemptable, &p.preemptees)
	dropIfOff(s.Reclaimable, &p.reclaimees)
	dropIfOff(s.NodeOrder, &p.score)
}

// poll goes tier by tier: one no refuses, and otherwise one yes accepts. With no votes it accepts.
func (p *policy) poll(j *job, question func(*plugin) func(*job) vote) bool {
	for _, tier := range p.tiers {
		accepted := false
		for _, voter := range tier {
			ask := question(voter)
			if ask == nil {
				continue
			}
			answer := ask(j)
			if answer == no {
				return false
			}
			accepted = accepted || answer == yes
		}
		if accepted {
			break
		}
	}
	return true
}

func (p *policy) enqueues(j *job) bool {
	return p.poll(j, func(p *plugin) func(*job) vote { return p.enqueue })
}

// keeps reports whether an attempt holds its room for the rest of the cycle.
func (p *policy) keeps(j *job) bool {
	return p.poll(j, func(p *plugin) func(*job) vote { return p.keep })
}

// sortKey gives a waiting job its place. At most two plugins tell such jobs apart.
func (p *policy) sortKey(j *job) (key, tie int64) {
	var parts [2]int64
	at := 0
	for _, r := range p.ranks {
		if r.sortsWaiting {
			parts[at] = int64(r.jobRank(j))
			at++
		}
	}
	return parts[0], parts[1]
}

func (p *policy) compareJobs(a, b *job) int {
	for i := 0; a != b && i < len(p.ranks); i++ {
		if order := cmp.Compare(p.ranks[i].jobRank(a), p.ranks[i].jobRank(b)); order != 0 {
			return order
		}
	}
	return 0
}

func (p *policy) compareQueues(a, b *queue) int {
	if p.shares.queueOrder != nil {
		if order := p.shares.queueOrder(a, b); order != 0 {
			return order
		}
	}
	return a.index - b.index
}

func (p *policy) overused(q *queue) bool { return p.shares.overused != nil && p.shares.overused(q) }

func (p *policy) allocatable(q *queue, r vector) bool {
	return p.shares.allocatable == nil || p.shares.allocatable(q, r)
}

func (p *policy) mayReclaim(q *queue, r vector) bool {
	return p.shares.mayReclaim == nil || p.shares.mayReclaim(q, r)
}

func (p *policy) score(set *podSet, n *node) (sum float64) {
	for _, scorer := range p.scorers {
		sum += scorer.score(set, n)
	}
	return sum
}

// victims cuts the candidates down to those that all of a tier choose. A tier that
// agrees on none passes the question on.
func victims(tiers [][]*plugin, question func(*plugin) chooser, claimant *pod, candidates []*pod) []*pod {
	for _, tier := range tiers {
		for _, c := range candidates {
			c.votes = 0
		}
		for _, voter := range tier {
			question(voter)(claimant, candidates)
		}
		if len(tier) > 0 && slices.ContainsFunc(candidates, func(c *pod) bool { return c.votes == len(tier) }) {
			return slices.DeleteFunc(candidates, func(c *pod) bool { return c.votes < len(tier) })
		}
	}
	return nil
}

// everyTier reports whether each tier that has voters has one that passes a test.
func everyTier(tiers [][]*plugin, test func(*plugin) bool) bool {
	return !slices.ContainsFunc(tiers, func(tier []*plugin) bool { return len(tier) > 0 && !slices.ContainsFunc(tier, test) })
}

// choose returns the chooser that votes for each candidate that passes a test.
func choose(test func(claimant, candidate *pod) bool) chooser {
	return func(claimant *pod, candidates []*pod) {
		for _, c := range candidates {
			if test(claimant, c) {
				c.votes++
			}
		}
	}
}
