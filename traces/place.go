package traces

import (
	"fmt"
	"sort"
)

// A place is a line of a file.
type place struct{ file, line int32 }

func (r *reader) where(at place) string {
	return fmt.Sprintf("%s:%d", r.files[at.file].Name, at.line)
}

// A placeList has a place for each job of a list. Jobs on consecutive lines share one entry.
type placeList struct {
	stretches []stretch
	count     int32
	// following is the place that would prolong the last stretch.
	following place
}

type stretch struct {
	firstJob int32
	start    place
}

func (l *placeList) add(at place) {
	if at != l.following || l.count == 0 {
		l.stretches = append(l.stretches, stretch{l.count, at})
	}
	l.count, l.following = l.count+1, place{at.file, at.line + 1}
}

func (l *placeList) of(job int) place {
	s := l.stretches[sort.Search(len(l.stretches), func(i int) bool { return int(l.stretches[i].firstJob) > job })-1]
	return place{s.start.file, s.start.line + int32(job) - s.firstJob}
}
