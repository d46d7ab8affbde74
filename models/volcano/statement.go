package volcano

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
)

// A statement is what a cycle has done to pods so far. An attempt that fails undoes its
// own part, as in pkg/scheduler/framework/statement.go.
type statement struct {
	*cluster
	steps []step
	// spared lists the pods whose eviction was undone.
	spared []*pod
	// version changes with the room on any node.
	version uint64
	claims  []fleet.Claim
}

// A step is one pod that was placed, pipelined, or evicted for a job.
type step struct {
	*pod
	by *job
}

// count adds a pod to what its job and its queue hold, or with -1 takes it off.
func (s *statement) count(p *pod, sign int) {
	p.job.allocated.add(p.set.r, float64(sign))
	p.job.queue.allocate(p.set.r, float64(sign))
	s.version++
}

func (s *statement) assign(p *pod, n *node, state podState) {
	p.node, p.state, s.steps = n, state, append(s.steps, step{pod: p})
	p.job.waiting--
	p.setScored(true)
	s.count(p, 1)
}

func (s *statement) place(p *pod, n *node) {
	s.claims = s.fleet.Claim(n.Node, p.set.need, 1, s.claims[:0])
	p.claim = s.claims[0]
	s.assign(p, n, podPlaced)
}

func (s *statement) pipeline(p *pod, n *node) {
	n.promise(p, 1)
	n.pipelined++
	s.assign(p, n, podPipelined)
}

func (s *statement) evict(p *pod, by *job) {
	s.steps = append(s.steps, step{p, by})
	p.job.lost++
	s.leave(p)
}

// leave turns a running pod into a leaving one, which holds its node but nothing of its queue.
func (s *statement) leave(p *pod) {
	p.state = podLeaving
	p.setScored(false)
	s.setLeaving(p, 1)
	s.count(p, -1)
}

// undo takes back the steps from an index on.
func (s *statement) undo(from int) {
	for _, step := range slices.Backward(s.steps[from:]) {
		s.revert(step.pod)
	}
	s.steps = s.steps[:from]
}

func (s *statement) revert(p *pod) {
	switch p.state {
	case podLeaving:
		// nodeorder does not count it again until the next cycle.
		p.state, s.spared = podRunning, append(s.spared, p)
		p.job.lost--
		s.setLeaving(p, -1)
		s.count(p, 1)
		return
	case podPlaced:
		s.fleet.Give(append(s.claims[:0], p.claim))
	case podPipelined:
		p.node.promise(p, -1)
		p.node.pipelined--
	default:
		return
	}
	p.setScored(false)
	s.count(p, -1)
	p.state, p.node = podWaiting, nil
	p.job.waiting++
}

// close ends the cycle. Only bindings and evictions outlive it; it returns the evictions.
func (s *statement) close() (evictions []step) {
	for _, step := range slices.Backward(s.steps) {
		if step.by == nil {
			s.revert(step.pod)
		}
	}
	for _, p := range s.spared {
		p.setScored(p.state == podRunning)
	}
	evictions = slices.DeleteFunc(s.steps, func(step step) bool { return step.by == nil })
	s.steps, s.spared = s.steps[:0], s.spared[:0]
	return evictions
}
