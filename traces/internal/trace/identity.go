package trace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

// index gives the first job of each id, and pairs it with each later one.
func (l *jobList) index() (index map[string]int32, clashes [][2]int) {
	index = make(map[string]int32, l.count())
	for i := range l.count() {
		if first, taken := index[l.nth(i).ID]; taken {
			clashes = append(clashes, [2]int{int(first), i})
		} else {
			index[l.nth(i).ID] = int32(i)
		}
	}
	return index, clashes
}

// A fileID is an id as one file uses it.
type fileID struct {
	file *File
	id   string
}

// settleIDs drops the jobs that overlapping files repeat, and renames those that only share an id.
func (l *jobList) settleIDs() error {
	if l.idsRise() {
		return nil
	}
	index, clashes := l.index()
	if len(clashes) == 0 {
		return nil
	}
	renamed, copies, seen := map[fileID]string{}, map[string]int{}, map[fileID]Place{}
	for _, clash := range clashes {
		first, job, was, at := l.nth(clash[0]), l.nth(clash[1]), l.place(clash[0]), l.place(clash[1])
		f, key := at.File, fileID{at.File, job.ID}
		if earlier, twice := seen[key]; twice {
			was = earlier
		}
		seen[key] = at
		switch {
		case was.File == at.File && f.OwnIDs:
			return fmt.Errorf("%s: id %q is also on line %d; give each job its own, or number the rows with --map id=", at, job.ID, was.Line)
		case was.File != at.File && first.Submit == job.Submit && (first.Duration == job.Duration || clash[1] >= len(l.ended)):
			job.Shape = nil
			if clash[1] < len(l.ended) {
				f.Usable, f.Jobs = f.Usable-1, f.Jobs-1
				f.Skip(Repeated, 1)
			}
			continue
		}
		for taken := true; taken; _, taken = index[job.ID] {
			copies[key.id]++
			job.ID = key.id + "#" + strconv.Itoa(copies[key.id]+1)
		}
		index[job.ID] = int32(clash[1])
		if was.File != at.File {
			renamed[key] = job.ID
		}
		f.Note("ids that were already taken got a suffix such as #2")
	}
	l.followRenames(renamed)
	l.removeDropped()
	return nil
}

func (l *jobList) followRenames(renamed map[fileID]string) {
	for i := 0; len(renamed) > 0 && i < l.count(); i++ {
		d := l.nth(i).More()
		for _, ids := range [][]string{d.After, d.AfterOK} {
			for k, id := range ids {
				ids[k] = cmp.Or(renamed[fileID{l.place(i).File, id}], id)
			}
		}
	}
}

// checkDependencies refuses unknown ids and cycles.
func (l *jobList) checkDependencies() error {
	hasAfter := func(j sim.Job) bool { return j.Details != nil && len(j.Details.After) > 0 }
	if !slices.ContainsFunc(l.ended, hasAfter) && !slices.ContainsFunc(l.unfinished, hasAfter) {
		return nil
	}
	index, _ := l.index()
	before := make([][]int, l.count())
	for i := range before {
		job := l.nth(i)
		for _, id := range job.More().After {
			first, known := index[id]
			switch {
			case !known:
				return fmt.Errorf("%s: job %q is after %q, but no usable row has that id; correct it, and separate ids by spaces", l.place(i), job.ID, id)
			case i < len(l.ended) && int(first) >= len(l.ended):
				return fmt.Errorf("%s: job %q is after %q, which has not ended; give that job a duration", l.place(i), job.ID, id)
			}
			before[i] = append(before[i], int(first))
		}
	}
	cycle := FindCycle(before)
	if cycle == nil {
		return nil
	}
	var ids []string
	for _, i := range cycle[:min(len(cycle), 8)] {
		ids = append(ids, strconv.Quote(l.nth(i).ID))
	}
	if len(cycle) > len(ids) {
		ids = append(ids, "...")
	}
	return fmt.Errorf("%s: dependency cycle: %s after %s; remove one of these from the after column",
		l.place(cycle[0]), strings.Join(ids, " after "), ids[0])
}

// FindCycle returns a cycle among the links, or nil. It walks depth first with its own stack, since chains can be millions long.
func FindCycle(before [][]int) []int {
	const fresh, onPath, done = 0, 1, 2
	state := make([]uint8, len(before))
	var path []int
	for start := range before {
		if state[start] == fresh {
			path = append(path, start)
		}
		for len(path) > 0 {
			at := path[len(path)-1]
			state[at] = onPath
			if len(before[at]) == 0 {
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

// Distinct returns the values without repeats, in their order.
func Distinct[T comparable](values []T) []T {
	seen := make(map[T]bool, len(values))
	var once []T
	for _, v := range values {
		if !seen[v] {
			seen[v], once = true, append(once, v)
		}
	}
	return once
}
