package traces

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

// An idIndex finds jobs by id, in a tenth of the time and memory of a map.
type idIndex struct {
	seed maphash.Seed
	// Each slot holds a part of the hash above the job's index plus one.
	slots []uint64
	job   func(int) *sim.Job
}

func (r *reader) newIndex() *idIndex {
	size := 1 << bits.Len(uint(len(r.Jobs)+len(r.Unfinished))*3/2)
	return &idIndex{seed: maphash.MakeSeed(), slots: make([]uint64, size), job: r.nth}
}

// nth numbers the unfinished jobs on from the others.
func (r *reader) nth(i int) *sim.Job {
	if i < len(r.Jobs) {
		return &r.Jobs[i]
	}
	return &r.Unfinished[i-len(r.Jobs)]
}

func (r *reader) nthPlace(i int) place {
	if i < len(r.Jobs) {
		return r.places.of(i)
	}
	return r.unfinishedPlaces[i-len(r.Jobs)]
}

// find returns the job that has the id. If there is none it returns -1, and
// gives the id to job claim unless that is negative.
func (x *idIndex) find(id string, claim int) int {
	hash, mask := maphash.String(x.seed, id), uint64(len(x.slots)-1)
	for at := hash & mask; ; at = (at + 1) & mask {
		switch slot := x.slots[at]; {
		case slot == 0:
			if claim >= 0 {
				x.slots[at] = hash>>32<<32 | uint64(claim+1)
			}
			return -1
		case slot>>32 == hash>>32 && x.job(int(uint32(slot))-1).ID == id:
			return int(uint32(slot)) - 1
		}
	}
}

// A fileID is an id as one file uses it.
type fileID struct {
	file int32
	id   string
}

// settleIDs drops the jobs that overlapping files repeat, and renames those that only share an id.
func (r *reader) settleIDs() error {
	if r.sequence.catchUp(r.Jobs); len(r.Unfinished) == 0 && !r.sequence.idsFall {
		return nil
	}
	index, total := r.newIndex(), len(r.Jobs)+len(r.Unfinished)
	var clashes [][2]int
	for i := range total {
		if first := index.find(r.nth(i).ID, i); first >= 0 {
			clashes = append(clashes, [2]int{first, i})
		}
	}
	if len(clashes) == 0 {
		return nil
	}
	renamed, copies, seen := map[fileID]string{}, map[string]int{}, map[fileID]place{}
	for _, clash := range clashes {
		first, job, was, at := r.nth(clash[0]), r.nth(clash[1]), r.nthPlace(clash[0]), r.nthPlace(clash[1])
		f, key := r.files[at.file], fileID{at.file, job.ID}
		if earlier, twice := seen[key]; twice {
			was = earlier
		}
		seen[key] = at
		switch {
		case was.file == at.file && f.ownIDs:
			return fmt.Errorf("%s: id %q is also on line %d; give each job its own, or number the rows with --map id=", r.where(at), job.ID, was.line)
		case was.file != at.file && first.Submit == job.Submit && (first.Duration == job.Duration || clash[1] >= len(r.Jobs)):
			if job.Shape = nil; clash[1] < len(r.Jobs) {
				f.Usable, f.Jobs = f.Usable-1, f.Jobs-1
				f.skip(repeated, 1)
			}
			continue
		}
		for taken := true; taken; taken = index.find(job.ID, clash[1]) >= 0 {
			copies[key.id]++
			job.ID = key.id + "#" + strconv.Itoa(copies[key.id]+1)
		}
		if was.file != at.file {
			renamed[key] = job.ID
		}
		f.note("ids that were already taken got a suffix such as #2")
	}
	r.followRenames(renamed)
	r.removeDropped()
	return nil
}

func (r *reader) followRenames(renamed map[fileID]string) {
	for i := 0; len(renamed) > 0 && i < len(r.Jobs)+len(r.Unfinished); i++ {
		after := r.nth(i).More().After
		for k, id := range after {
			if to, ok := renamed[fileID{r.nthPlace(i).file, id}]; ok {
				after[k] = to
			}
		}
	}
}

// removeDropped removes the jobs that have no Shape.
func (r *reader) removeDropped() {
	dropped := func(j sim.Job) bool { return j.Shape == nil }
	var places placeList
	var unfinishedPlaces []place
	for i := range len(r.Jobs) + len(r.Unfinished) {
		switch {
		case dropped(*r.nth(i)):
		case i < len(r.Jobs):
			places.add(r.nthPlace(i))
		default:
			unfinishedPlaces = append(unfinishedPlaces, r.nthPlace(i))
		}
	}
	r.Jobs, r.Unfinished = slices.DeleteFunc(r.Jobs, dropped), slices.DeleteFunc(r.Unfinished, dropped)
	r.places, r.unfinishedPlaces = places, unfinishedPlaces
}

// checkDependencies refuses unknown ids and cycles.
func (r *reader) checkDependencies() error {
	hasAfter := func(j sim.Job) bool { return j.Details != nil && len(j.Details.After) > 0 }
	if anyAfter := r.anyDetails && slices.ContainsFunc(r.Jobs, hasAfter) || slices.ContainsFunc(r.Unfinished, hasAfter); !anyAfter {
		return nil
	}
	index, total := r.newIndex(), len(r.Jobs)+len(r.Unfinished)
	for i := range total {
		index.find(r.nth(i).ID, i)
	}
	before := make([][]int, total)
	for i := range total {
		job := r.nth(i)
		for _, id := range job.More().After {
			first := index.find(id, -1)
			switch {
			case first < 0:
				return fmt.Errorf("%s: job %q is after %q, but no usable row has that id; correct it, and separate ids by spaces", r.where(r.nthPlace(i)), job.ID, id)
			case i < len(r.Jobs) && first >= len(r.Jobs):
				return fmt.Errorf("%s: job %q is after %q, which has not ended; give that job a duration", r.where(r.nthPlace(i)), job.ID, id)
			}
			before[i] = append(before[i], first)
		}
	}
	cycle := findCycle(before)
	if cycle == nil {
		return nil
	}
	var ids []string
	for _, i := range cycle[:min(len(cycle), 8)] {
		ids = append(ids, strconv.Quote(r.nth(i).ID))
	}
	if len(cycle) > len(ids) {
		ids = append(ids, "...")
	}
	return fmt.Errorf("%s: dependency cycle: %s after %s; remove one of these from the after column",
		r.where(r.nthPlace(cycle[0])), strings.Join(ids, " after "), ids[0])
}

// findCycle walks the graph depth first with its own stack, since chains can be millions long.
func findCycle(before [][]int) []int {
	const fresh, onPath, done = 0, 1, 2
	state := make([]uint8, len(before))
	var path []int
	for start := range before {
		if state[start] == fresh {
			path = append(path, start)
		}
		for len(path) > 0 {
			at := path[len(path)-1]
			if state[at] = onPath; len(before[at]) == 0 {
				state[at], path = done, path[:len(path)-1]
				continue
			}
			next := before[at][0]
			before[at] = before[at][1:]
			switch state[next] {
			case onPath:
				return path[slices.Index(path, next):]
			case fresh:
				path = append(path, next)
			}
		}
	}
	return nil
}
