package kube

import (
	"cmp"
	"slices"
	"strconv"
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

// IsEvent tells an event of a watch.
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

// A past is what the states of one object show together, and its last one no longer does.
type past struct {
	// version is the resourceVersion, or 0.
	version uint64
	watched bool
	// Deleted is set for an object that is gone, and DeletedAt if it is known when it went.
	Deleted   bool
	DeletedAt sim.Stamp
	// evicted is when a Workload was last told to stop. preempted says why, and preemptions counts such times.
	evicted     sim.Stamp
	preempted   bool
	preemptions int32
	// lastRun is its state when it last ran, if it has since lost its admission.
	lastRun *sim.Job
}

func (r *Reader) pastOf(meta *Meta) past {
	p := past{watched: r.event.Type != "", Deleted: r.event.Type == Deleted}
	p.version, _ = strconv.ParseUint(string(meta.ResourceVersion), 10, 64) // without one, the object's times decide
	if p.Deleted {
		p.DeletedAt = r.event.At.Stamp()
	}
	if asked := meta.DeletionTimestamp.Stamp(); p.Deleted && !p.DeletedAt.Known && asked.Known {
		p.DeletedAt = sim.At(asked.At - min(seconds(meta.DeletionGracePeriodSeconds), asked.At))
	}
	return p
}

// supersedes reports whether k is a later state of an object than other.
func (k *Record) supersedes(other *Record) bool {
	switch {
	case k.Deleted != other.Deleted:
		return k.Deleted
	case k.version != other.version && k.version > 0 && other.version > 0:
		return k.version > other.version
	}
	return k.Latest.At > other.Latest.At || k.watched && k.At.File == other.At.File && k.version == 0
}

func (k *Record) learnFirstStart(earlier *Record) {
	h, was := &k.Details.Recorded, &earlier.Details.Recorded
	if first := trace.Earlier(was.FirstStart, was.Start); first.Known && first != h.Start && (k.watched || earlier.watched) {
		h.FirstStart = trace.Earlier(h.FirstStart, first)
	}
}

// follow carries over what an earlier state of the object showed.
func (k *Record) follow(earlier *Record) {
	h, was := &k.Details.Recorded, &earlier.Details.Recorded
	k.learnFirstStart(earlier)
	if k.preemptions = earlier.preemptions; k.preempted && k.evicted != earlier.evicted {
		k.preemptions++
	}
	h.Preemptions = max(h.Preemptions, min(k.preemptions, trace.MaxFails))
	k.lastRun = earlier.lastRun
	if was.Start.Known && !h.Start.Known {
		k.lastRun = new(earlier.Job)
		if k.evicted.At < was.Start.At {
			k.evicted = sim.Stamp{}
		}
		was.End = cmp.Or(k.evicted, h.End, k.Latest)
	}
}

// settle gives an object that will not run again the times of its last run.
func (k *Record) settle() {
	h := &k.Details.Recorded
	if k.Deleted && !h.Outcome.Ended() {
		h.Outcome = sim.Cancelled
	}
	if !h.Outcome.Ended() {
		return
	}
	if !h.Start.Known && k.lastRun != nil {
		was := &k.lastRun.Details.Recorded
		h.Admitted, h.Start, h.End, h.Flavor, k.Shape = was.Admitted, was.Start, was.End, was.Flavor, k.lastRun.Shape
	}
	if h.FirstStart == h.Start {
		h.FirstStart = sim.Stamp{}
	}
	if h.Start.Known && !h.End.Known {
		if k.evicted.Known && k.evicted.At >= h.Start.At {
			h.End = k.evicted
		} else if k.DeletedAt.Known {
			h.End = trace.Later(k.DeletedAt, h.Start) // the collector's clock may be behind
		}
	}
}

// warnOfLostRun tells why a job that ran lacks a time.
func (k *Record) warnOfLostRun() {
	switch h := &k.Details.Recorded; {
	case k.Deleted && h.Start.Known && !h.End.Known:
		k.At.File.Warnf("some jobs were deleted while they ran, at a time that was not recorded, and are left out")
	case k.evicted.Known && !h.Start.Known && h.Outcome.Ended() && !k.watched:
		k.At.File.Warnf("some Workloads were evicted and not admitted again, which erases their start, so the time that they ran is left out; gpuqsim collect keeps it")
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
