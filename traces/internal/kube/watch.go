package kube

import (
	"cmp"
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// The types of watch events. Gap is collect's own.
const (
	Added    = "ADDED"
	Modified = "MODIFIED"
	Deleted  = "DELETED"
	Bookmark = "BOOKMARK"
	Failure  = "ERROR"
	Gap      = "GAP"
)

// IsEvent recognises an event of a watch.
func IsEvent(it *stream.Item) bool {
	return it.Has("type object") && it.Value("object")[0] == '{' && slices.Contains([]string{Added, Modified, Deleted, Bookmark, Failure, Gap}, it.Text("type"))
}

// An event is what a watch says about an object. Only collect writes the times.
type event struct {
	Type     string
	From, At stream.Time
}

type period struct{ from, to sim.Time }

// ReadEvent takes one event, of kubectl get --watch --output-watch-events or of collect.
func (r *Reader) ReadEvent(f *trace.File, it *stream.Item) error {
	if err := it.Decode(&r.event); err != nil {
		return err
	}
	defer func() { r.event = event{} }()
	f.Grows, f.Format = true, cmp.Or(f.Format, "Kubernetes objects")
	if at := r.event.At.Stamp(); at.Known {
		f.Dated = true
		f.Saw(at)
	}
	switch r.event.Type {
	case Bookmark:
	case Gap:
		r.gaps[f] = append(r.gaps[f], period{r.event.From.At, max(r.event.From.At, r.event.At.At)})
	case Failure:
		f.Warnf("the watch broke off with an error, so there is a gap in which jobs may be missing; gpuqsim collect reconnects")
	default:
		return it.Open(it.Index("object"), func(object *stream.Item) error {
			if object.Wraps {
				return fault.At(object.Line, "an event holds one object, not a list; save the watch again")
			}
			return r.Read(f, object)
		})
	}
	return nil
}

// warnOfGaps joins the gaps of all kinds, which mostly overlap.
func (r *Reader) warnOfGaps() {
	for _, f := range r.trace.Inputs {
		gaps := r.gaps[f]
		if len(gaps) == 0 {
			continue
		}
		slices.SortFunc(gaps, func(a, b period) int { return cmp.Compare(a.from, b.from) })
		joined := gaps[:1]
		for _, gap := range gaps[1:] {
			if last := &joined[len(joined)-1]; gap.from <= last.to {
				last.to = max(last.to, gap.to)
			} else {
				joined = append(joined, gap)
			}
		}
		longest := slices.MaxFunc(joined, func(a, b period) int { return cmp.Compare(a.to-a.from, b.to-b.from) })
		date := func(t sim.Time) string { return time.UnixMicro(int64(t)).UTC().Format(time.RFC3339) }
		f.Warnf("the history has %s, the longest from %s to %s; jobs that came and went in a gap are missing",
			trace.Plural(len(joined), "gap"), date(longest.from), date(longest.to))
	}
}

// keep holds an object that is no job. Of one that is watched, only the last state counts.
func (r *Reader) keep(o trace.Object, it *stream.Item) {
	if r.event.Type == "" {
		r.trace.Objects = append(r.trace.Objects, o)
		return
	}
	var named struct {
		Metadata struct{ Namespace, Name string }
	}
	_ = it.Decode(&named) // one without a name is refused by its reader
	key := objectKey("", o.Kind, named.Metadata.Namespace, named.Metadata.Name)
	if r.event.Type == Deleted {
		o.JSON = nil
	}
	if at, seen := r.watchedAt[key]; seen {
		r.trace.Objects[at] = o
	} else {
		r.watchedAt[key], r.trace.Objects = len(r.trace.Objects), append(r.trace.Objects, o)
	}
}
