package kube

import (
	"cmp"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A past is what an object's earlier states showed, and its last state no longer does.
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
	k.preemptions = earlier.preemptions
	if k.preempted && k.evicted != earlier.evicted {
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
