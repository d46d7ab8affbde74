package kube

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Record is what is kept of a Pod, Job, Workload or Workflow until all files
// are read, since each may turn out to be a part of another.
type Record struct {
	sim.Job
	At   trace.Place
	kind string
	// key names the object, and owners those that own it.
	key    string
	owners []string
	// Latest is the last time in the object. Of two copies, the later one counts.
	Latest sim.Stamp
	past

	HasPriority bool
	// runtimeClass is that of a template whose overhead only the cluster knows.
	runtimeClass string
	// Unmodelled names the rules on its pods that draw a warning if it becomes a job.
	Unmodelled []string
	// Node is a Pod's key among Argo's nodes; MainStart and MainEnd are the times of its main container.
	Node               string
	MainStart, MainEnd sim.Stamp
	// Member is set for a Pod of Volcano's.
	Member *Member
	// Own holds the data of a kind that makes its own jobs.
	Own any
	// PartOf is set for an object that another one stands for.
	PartOf *Record
}

func objectKey(uid, kind, namespace, name string) string {
	return cmp.Or(uid, kind+"/"+namespace) + "/" + name
}

// NewRecord starts the record of an object.
func (r *Reader) NewRecord(f *trace.File, it *stream.Item, kind string, meta *Meta) *Record {
	k := &Record{At: f.At(it.Line), kind: kind, key: objectKey(meta.UID, kind, meta.Namespace, meta.Name), Latest: meta.CreationTimestamp.Stamp()}
	k.Job = sim.Job{ID: meta.Name, Submit: k.Latest.At, Duration: trace.Unknown, Details: &sim.Details{}}
	k.past = r.pastOf(meta)
	for _, o := range meta.OwnerReferences {
		k.owners = append(k.owners, objectKey(o.UID, o.Kind, meta.Namespace, o.Name))
	}
	if k.ID == "" {
		k.ID = strconv.Itoa(len(r.all) + 1)
		k.key = k.ID
	}
	return k
}

// Hold keeps an object for the join.
func (r *Reader) Hold(k *Record) error {
	f, h := k.At.File, &k.Details.Recorded
	for _, s := range [...]sim.Stamp{h.Admitted, h.ContainerStarted, h.Start, h.End} {
		k.Latest = trace.Later(k.Latest, s)
	}
	f.Saw(k.Latest)
	copied := trace.Repeated
	if k.watched {
		copied = trace.OtherRecord
	}
	switch earlier := r.byKey[k.key]; {
	case k.Submit == 0:
		f.Skip(trace.NoSubmit, 1)
	case len(r.all) >= trace.MaxJobs:
		return k.At.TooMany()
	case earlier == nil || earlier.Submit != k.Submit:
		r.all, r.byKey[k.key] = append(r.all, k), k
	case k.supersedes(earlier):
		earlier.At.File.Skip(copied, 1)
		k.follow(earlier)
		*earlier = *k
	default:
		f.Skip(copied, 1)
		earlier.learnFirstStart(k)
	}
	return nil
}

// describe fills in what a job takes from its pods' spec and from Kueue's labels and annotations.
func (r *Reader) describe(k *Record, meta *Meta, spec *PodSpec, topology *topologyAnnotations, pods int32) error {
	k.Owner = r.trace.Owner(sim.Owner{
		Queue: string(meta.Labels.Queue), Namespace: meta.Namespace,
		PriorityClass: cmp.Or(string(meta.Labels.PriorityClass), spec.PriorityClassName),
	})
	k.HasPriority = spec.Priority != nil && meta.Labels.PriorityClass == ""
	if k.HasPriority {
		k.Priority = *spec.Priority
	}
	k.Unmodelled = spec.Unmodelled()
	if text := meta.Labels.MaxExecTime; text != "" {
		limit, err := strconv.ParseUint(string(text), 10, 31)
		if err != nil {
			return fmt.Errorf("max-exec-time-seconds is %.40q; write a number of seconds", text)
		}
		k.limitTo(int64(limit))
	}
	k.limitTo(spec.ActiveDeadlineSeconds)
	set, err := PodSetOf(spec, pods)
	if err == nil {
		set.Topology, err = topology.request()
	}
	if err == nil {
		set.MinPods, err = minParallelism(meta)
	}
	if err == nil {
		k.Shape, err = r.trace.Shape(set)
	}
	return err
}

// limitTo applies one more time limit, unless it is 0.
func (k *Record) limitTo(limit int64) {
	if limit > 0 && (k.Limit == 0 || seconds(limit) < k.Limit) {
		k.Limit = seconds(limit)
	}
}

func seconds(n int64) sim.Time { return units.FromSeconds(float64(max(n, 0))) }
