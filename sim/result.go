package sim

import (
	"cmp"
	"math"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Result is what one run did. Jobs are named by their index in Jobs; larger
// indexes go on into Background.
type Result struct {
	Jobs       []Job
	Background []*Job
	// Records has one entry for each of Jobs.
	Records []Record

	// End is when the run stopped, and Stop is why.
	End  Time
	Stop Stop

	Usage   Usage
	GPUTime GPUTime
	// PeakWaiting is the most jobs that waited at one time.
	PeakWaiting int
	// Idle is the time for which jobs waited while some capacity was free.
	Idle []Share
	// Gaps holds each gap from one job's end to the start of a job that was
	// waiting for its place. Those of no length are only counted, in ZeroGaps.
	Gaps     []Gap
	ZeroGaps int

	Evictions []Evicted
	Misfits   []Misfit
	Traps     []Trap
	Figures   []Figure
	Warnings  []string

	// Events is in time order. It is filled if the Config says Log.
	Events []Event
	// Stranded follows the GPUs that are free while jobs wait for a topology. It is filled if the Config says Log.
	Stranded []Level
	// Stories has one entry for each of the Config's Watch.
	Stories []Story

	shares    []Share
	flavors   []string
	nodeLists []string
	shrunk    map[int]*Shape
}

// A Stop is the reason why a run ended.
type Stop uint8

// The ways in which a run ends.
const (
	StopDrained Stop = iota // every job has ended
	StopUntil               // the time given has come
	StopStuck               // jobs remain, and nothing more can happen
	StopHorizon             // only background work has moved for a whole Horizon
	StopLoop                // jobs are evicted over and over, and none gets anywhere
)

func (s Stop) String() string {
	return [...]string{"drained", "until", "stuck", "horizon", "loop"}[s]
}

// A Record is what happened to one job. FirstStart and Start are [units.Never]
// if it never ran, and End is if it has not ended.
type Record struct {
	// Start is that of the last attempt.
	FirstStart, Start, End Time
	// Wait and Ran add up to the time from submit to End, or to the run's end.
	Wait, Ran Time
	// Lost is the part of Ran that evictions threw away.
	Lost                  Time
	Attempts, Preemptions int32

	firstShare uint32
	flavor     uint16
	shareCount uint8

	Outcome Outcome
}

// A Share is the part of a time that one cause accounts for.
type Share struct {
	Cause Cause
	Time  Time
}

// Usage compares what jobs used with what there was, in GPU-seconds or slot-seconds.
type Usage struct {
	Basis         Basis
	Offered, Used float64
}

// GPUTime accounts for the GPUs that were owned, in GPU-seconds after the warm-up.
type GPUTime struct {
	// Owned includes Down, the time out of service. Without machines it is the Usage's Offered.
	Owned, Down float64
	// These parts of the Usage's Used did no work that was kept.
	Checkpoints, LostToFailures, LostToPreemptions float64
	// Peak is the most GPUs that were owned at one time.
	Peak float64
}

// A Level is a number of GPUs, in thousandths, that holds from some time on.
type Level struct {
	At   Time
	GPUs int64
}

// A Gap is the time from one job's end to the next one's start, in its parts.
type Gap struct {
	Handoff, Admission, Container, Process Time
}

// Evicted records one eviction. By is -1 if no job wanted the room.
type Evicted struct {
	At      Time
	Job, By int
}

// A Misfit lists the jobs that can never start for one reason.
type Misfit struct {
	Why  string
	Jobs []int
}

// An Event is one step in a job's life.
type Event struct {
	At   Time
	Job  int32
	Kind EventKind
}

// An EventKind is a kind of step. A running job stops at its next EventEvict,
// EventFail or EventEnd.
type EventKind uint8

// The kinds of event.
const (
	EventSubmit EventKind = iota
	EventGrant            // passed every gate; logged only where start-up takes time
	EventStart
	EventEvict
	EventFail   // an attempt failed, and another follows
	EventCancel // the request; EventEnd follows if it is carried out
	EventEnd
)

func (k EventKind) String() string {
	return [...]string{"submit", "grant", "start", "evict", "fail", "cancel", "end"}[k]
}

// Job returns the job or the background work with the given index.
func (r *Result) Job(index int) *Job {
	if index >= len(r.Jobs) {
		return r.Background[index-len(r.Jobs)]
	}
	return &r.Jobs[index]
}

// Waits splits a job's wait by cause, in the order of [Causes].
func (r *Result) Waits(index int) []Share {
	record := &r.Records[index]
	return r.shares[record.firstShare:][:record.shareCount:record.shareCount]
}

// Flavor returns what the job was last granted, if a gate named it.
func (r *Result) Flavor(index int) string { return r.flavors[r.Records[index].flavor] }

// NodeList returns where a job last ran, as in "n1:2+n2:1". It is empty unless the Config says Log.
func (r *Result) NodeList(index int) string {
	if r.nodeLists == nil {
		return ""
	}
	return r.nodeLists[index]
}

// AdmittedPods returns the number of pods of a job's last attempt, or 0 if it had none.
func (r *Result) AdmittedPods(index int) int {
	if r.Records[index].Attempts == 0 {
		return 0
	}
	shape := cmp.Or(r.shrunk[index], r.Jobs[index].Shape)
	pods := shape.Pods
	for i := range shape.Others {
		pods += shape.Others[i].Pods
	}
	return pods
}

func newResult(cfg *Config) *Result {
	jobs := cfg.Jobs
	r := &Result{Jobs: jobs, Records: make([]Record, len(jobs)), flavors: []string{""}, shrunk: map[int]*Shape{}}
	if cfg.Log {
		r.Events = make([]Event, 0, 3*len(jobs)) // submit, start and end
	}
	return r
}

// blank readies the record of a job that has done nothing yet.
func (r *Record) blank() { r.FirstStart, r.Start, r.End = units.Never, units.Never, units.Never }

func (e *engine) log(t *Task, kind EventKind) {
	if e.cfg.Log {
		e.result.Events = append(e.result.Events, Event{At: e.now, Job: int32(t.index), Kind: kind})
	}
}

// withRoom returns list with room for n more entries. A long one grows at once to
// twice the length that it promises to reach, where append would copy it a dozen times.
// Room that is never used is never touched, and so costs no memory.
func withRoom[T any](e *engine, list []T, n int) []T {
	if cap(list)-len(list) >= n || len(list) < 10_000 {
		return list
	}
	ended := e.arrived - e.live
	likely := min(len(list)*len(e.jobs)/(ended+1), 2*len(e.jobs))
	return append(make([]T, 0, 2*max(likely, len(list))), list...)
}

// fileWaits moves what the task has waited so far from its closed account to the
// result. Doing so at the first start, and not only at the end, keeps the shares
// close to job order, in which they are several times quicker to read.
func (e *engine) fileWaits(t *Task) {
	r, a := e.result, &t.account
	for _, share := range r.shares[t.firstShare:][:t.shareCount] {
		a.add(share.Cause, share.Time)
	}
	first := len(r.shares)
	r.shares = a.drain(withRoom(e, r.shares, int(causeCount)))
	if t.Background() {
		r.shares = r.shares[:first]
	}
	t.firstShare, t.shareCount = uint32(first), uint8(len(r.shares)-first)
}

// record closes the task's account and writes its job's record.
func (e *engine) record(t *Task) {
	e.closeAccount(t)
	if t.account.used != 0 {
		e.fileWaits(t)
	}
	if t.Background() {
		return
	}
	r := e.result
	record := &r.Records[t.index]
	record.blank()
	record.Wait, record.Ran, record.Lost = e.now-t.Submit-t.ran, t.ran, t.lost
	record.Attempts, record.Preemptions, record.Outcome = t.attempts, t.preemptions, t.outcome
	record.firstShare, record.shareCount = t.firstShare, t.shareCount
	if t.start.Known {
		record.FirstStart, record.Start = t.firstStart.At, t.start.At
	}
	if t.outcome.Ended() {
		record.End = e.now
	}
	if t.flavor != "" {
		record.flavor = e.flavorNumber(t.flavor)
	}
}

func (e *engine) flavorNumber(flavor string) uint16 {
	number, known := e.flavors[flavor]
	if r := e.result; !known && len(r.flavors) <= math.MaxUint16 {
		number = uint16(len(r.flavors))
		e.flavors[flavor] = number
		r.flavors = append(r.flavors, flavor)
	}
	return number
}
