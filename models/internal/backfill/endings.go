package backfill

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/sim"
)

// An ending is the deadline of one claim.
type ending struct {
	at sim.Time
	// gpus is the most that its node has free from then on.
	gpus      int64
	job, node int32
}

// endings copies the running jobs' deadlines into a list, in which a search passes quickly
// over those that free too little. The copy is kept up to date only while searches are frequent.
type endings struct {
	list []ending
	// credit is how many more changes it will follow; at 0 it is out of date.
	credit int

	// piecemeal suits a rule that searches about once a pass, which does not repay the upkeep:
	// each search copies only as far as it looks. rest is where it goes on.
	piecemeal bool
	rest      *backlog.Item
}

// changesFollowed is how many changes cost about as much to follow as a new copy does to make.
const changesFollowed = 32

// placeOf returns the place of the first ending of a job, or of those after it.
func (e *endings) placeOf(at sim.Time, job int) int {
	list := e.list
	return sort.Search(len(list), func(i int) bool { return list[i].at > at || list[i].at == at && int(list[i].job) >= job })
}

// endingsFrom returns the endings from some time on.
func (p *Plan) endingsFrom(at sim.Time) []ending {
	e := &p.endings
	if e.piecemeal {
		e.rest = p.deadlines.From(int64(at))
		return nil
	}
	if e.credit == 0 {
		e.list = e.list[:0]
		for x := p.deadlines.First; x != nil; x = x.Next() {
			for i := range x.Job.Claims {
				e.list = append(e.list, endingOf(x.Job, i))
			}
		}
		for _, f := range p.profiles {
			e.count(f)
		}
	}
	e.credit = changesFollowed
	return e.list[e.placeOf(at, 0):]
}

// nextPiece copies the endings of the next instant, or all that are overdue.
func (e *endings) nextPiece(now sim.Time) []ending {
	e.list = e.list[:0]
	for until := max(e.rest.Key, int64(now+1)); e.rest != nil && e.rest.Key <= until; e.rest = e.rest.Next() {
		for i := range e.rest.Job.Claims {
			e.list = append(e.list, endingOf(e.rest.Job, i))
		}
	}
	return e.list
}

func endingOf(j *backlog.Job, claim int) ending {
	n := j.Claims[claim].Node
	return ending{sim.Time(j.Key), n.Pool.Capacity()[0], int32(j.Index), int32(n.ID)}
}

// follow adds a job's endings or drops them. The profiles of its nodes must be up to date.
func (p *Plan) follow(j *backlog.Job, add bool) {
	e := &p.endings
	e.credit = max(0, e.credit-1)
	if e.credit == 0 {
		return
	}
	if add {
		at := e.placeOf(sim.Time(j.Key), j.Index+1)
		for i := range j.Claims {
			e.list = slices.Insert(e.list, at+i, endingOf(j, i))
		}
	} else {
		at := e.placeOf(sim.Time(j.Key), j.Index)
		e.list = slices.Delete(e.list, at, at+len(j.Claims))
	}
	for i := range j.Claims {
		e.count(p.profiles[j.Claims[i].Node.ID])
	}
}

// count sets the GPUs in the endings of one node. An undivided pool has too many for that to pay.
func (e *endings) count(f *profile) {
	if f.undivided || f.node == nil {
		return
	}
	left, gpus := f.node.Pool.Capacity()[0], int64(0)
	for i, h := range slices.Backward(f.holders) {
		if i+1 == len(f.holders) || f.holders[i+1].end > h.end {
			gpus = left
		}
		left -= h.claim.Need.Amounts[0] * int64(h.claim.Pods)
		for at := e.placeOf(h.end, h.job); at < len(e.list) && e.list[at].at == h.end && int(e.list[at].job) == h.job; at++ {
			if x := &e.list[at]; int(x.node) == f.node.ID {
				x.gpus = gpus
			}
		}
	}
}

// freeing skips to the first ending that leaves its node so many GPUs, or is overdue.
func (e *endings) freeing(list []ending, gpus int64, now sim.Time) []ending {
	for {
		for i := range list {
			if list[i].gpus >= gpus || list[i].at <= now+1 {
				return list[i:]
			}
		}
		if e.rest == nil {
			return nil
		}
		list = e.nextPiece(now)
	}
}
