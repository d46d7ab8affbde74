package volcano

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A gang is the objects of one job, oldest first. A restart makes the PodGroup and the pods anew.
type gang struct {
	head
	job          *kube.Record
	groups, pods []*kube.Record
}

// gangs finds each object's gang. A PodGroup's name may be used again by a later owner.
type gangs struct {
	all    []*gang
	byName map[string]*gang
}

func (gs *gangs) start(namespace string, h head) *gang {
	g := &gang{head: h}
	gs.all, gs.byName[namespace+"/"+h.group] = append(gs.all, g), g
	return g
}

func (gs *gangs) add(k *kube.Record) {
	namespace := k.Owner.Namespace
	own, _ := k.Own.(*head)
	switch {
	case own == nil:
		m := k.Member
		g := gs.byName[namespace+"/"+m.Group]
		if g == nil || m.Owner.Name == g.owner.Name && m.Owner.UID != g.owner.UID {
			g = gs.start(namespace, head{group: m.Group, owner: m.Owner})
		}
		g.pods = append(g.pods, k)
	case own.isJob:
		g := gs.start(namespace, *own)
		g.job, gs.byName[namespace+"/"+own.owner.Name] = k, g // older versions give the group the Job's name
	default:
		g := gs.byName[namespace+"/"+own.group]
		if g == nil || g.owner.UID != own.owner.UID {
			g = gs.start(namespace, *own)
		}
		g.groups, g.minMember = append(g.groups, k), own.minMember
	}
	k.Own = nil
}

// gather leaves one record standing for each gang, and makes the others parts of it.
func gather(b *trace.Builder, all []*kube.Record) error {
	var objects []*kube.Record
	rank := func(k *kube.Record) int {
		switch own, isHead := k.Own.(*head); {
		case isHead && own.isJob:
			return 1
		case isHead:
			return 2
		case k.Member != nil:
			return 3
		}
		return 0
	}
	for _, k := range all {
		if rank(k) > 0 {
			objects = append(objects, k)
		}
	}
	if len(objects) == 0 {
		return nil
	}
	b.Hints = append(b.Hints, trace.Hint{Path: "volcano", Value: "{}"})
	values := classValues(objects)
	slices.SortStableFunc(objects, func(x, y *kube.Record) int { return cmp.Or(cmp.Compare(x.Submit, y.Submit), rank(x)-rank(y)) })
	gs := &gangs{byName: map[string]*gang{}}
	for _, k := range objects {
		gs.add(k)
	}
	for _, g := range gs.all {
		if g.leaveToOthers(b) {
			continue
		}
		if err := g.join(b, values); err != nil {
			return err
		}
	}
	return nil
}

// classValues learns the priority classes from the pods that have them.
func classValues(objects []*kube.Record) map[string]int32 {
	values := map[string]int32{}
	for _, k := range objects {
		if k.HasPriority && k.Owner.PriorityClass != "" {
			values[k.Owner.PriorityClass] = k.Priority
		}
	}
	return values
}

func (g *gang) heads() []*kube.Record {
	if g.job == nil {
		return g.groups
	}
	return append([]*kube.Record{g.job}, g.groups...)
}

func (g *gang) queue() string {
	if heads := g.heads(); len(heads) > 0 {
		return heads[0].Owner.Queue
	}
	return cmp.Or(g.pods[0].Member.Queue, "default")
}

// leaveToOthers reports whether the pods form no new job: either each is
// scheduled alone, or another object such as a batch Job stands for them all. It gives them their queue.
func (g *gang) leaveToOthers(b *trace.Builder) bool {
	if g.job != nil || len(g.pods) == 0 {
		return false
	}
	first := g.pods[0]
	// The PodGroup controller makes such a group for the pods of any other owner.
	alone := g.minMember == 1 && len(g.lastPods()) > 1 || g.minMember == 0 && strings.HasPrefix(g.group, "podgroup-")
	if !alone && (first.PartOf == nil || slices.ContainsFunc(g.pods, func(p *kube.Record) bool { return p.PartOf != first.PartOf })) {
		return false
	}
	queue := g.queue()
	for _, p := range g.pods {
		whole := cmp.Or(p.PartOf, p)
		owner := *whole.Owner
		owner.Queue = cmp.Or(owner.Queue, queue)
		whole.Owner, whole.Details.KeepsAge, whole.Details.Protected = b.Owner(owner), true, p.Member.Protected
	}
	for _, k := range g.groups {
		k.PartOf = cmp.Or(first.PartOf, first)
	}
	return true
}

// lastPods returns the pods of the gang's last attempt. Of two with one name, the later counts.
func (g *gang) lastPods() (pods []*kube.Record) {
	retries, seen := 0, map[string]bool{}
	for _, p := range g.pods {
		retries = max(retries, p.Member.Retries)
	}
	for _, p := range slices.Backward(g.pods) {
		// The PodGroup of a restart that still waits has no pods yet.
		outdated := p.Member.Retries < retries || len(g.groups) > 1 && p.Submit < g.groups[len(g.groups)-1].Submit
		if !outdated && !seen[p.ID] {
			pods, seen[p.ID] = append(pods, p), true
		}
	}
	slices.SortFunc(pods, func(x, y *kube.Record) int { return strings.Compare(x.ID, y.ID) })
	return pods
}

func (g *gang) join(b *trace.Builder, values map[string]int32) (err error) {
	heads, pods := g.heads(), g.lastPods()
	all := slices.Concat(heads, g.pods)
	k, job := all[0], all[0].Job
	job.Details = new(*job.Details)
	if g.job == nil {
		job.ID, job.Details.Recorded = cmp.Or(g.owner.Name, g.group), sim.Recorded{}
		job.Details.KeepsAge = !strings.HasPrefix(g.owner.APIVersion, jobGroup)
		warnOfElastic(k.At.File, g.minMember, len(pods))
		var shapes []*sim.Shape
		for _, p := range pods {
			shapes, k.Unmodelled = append(shapes, p.Shape), append(k.Unmodelled, p.Unmodelled...)
		}
		if len(pods) >= max(1, g.minMember) {
			job.Shape, err = kube.ShapeOfPods(&b.Catalog, shapes)
			if err != nil {
				return err
			}
		}
	}
	owner := *job.Owner
	owner.Queue = g.queue()
	job.Owner = b.Owner(owner)
	if len(heads) > 0 {
		job.Priority, k.HasPriority = values[owner.PriorityClass]
	}
	g.record(&job, pods)
	k.Deleted = !slices.ContainsFunc(all, func(part *kube.Record) bool { return !part.Deleted })
	if h := &job.Details.Recorded; k.Deleted && !h.Outcome.Ended() {
		h.Outcome = sim.Cancelled
	}
	g.noteGaps(k.At.File, &job.Details.Recorded)
	for _, part := range all {
		if outer := part.PartOf; outer != nil {
			outer.PartOf = k // such as the launcher Job of an MPIJob
		}
		part.PartOf = k
	}
	k.Job, k.PartOf = job, nil
	return nil
}

func (g *gang) noteGaps(f *trace.File, h *sim.Recorded) {
	switch {
	case g.job != nil:
	case len(g.groups) == 0:
		f.Note("without its Volcano Job or PodGroup, a job's submit is when its pods were made, after its wait at enqueue; add jobs.batch.volcano.sh to the export")
	case int(h.Preemptions) >= len(g.groups):
		f.Note("without its Volcano Job, a job that was restarted has the submit of its last restart; add jobs.batch.volcano.sh to the export")
	}
}

// record fills in a job's history from its pods. It runs from the last one's start to the last one's end.
func (g *gang) record(job *sim.Job, pods []*kube.Record) {
	d, h := job.Details, &job.Details.Recorded
	var seen sim.Recorded
	started, ended, outcome := 0, 0, sim.Succeeded
	for _, p := range pods {
		own := &p.Details.Recorded
		d.Protected = d.Protected || p.Member.Protected
		h.Preemptions = max(h.Preemptions, int32(min(p.Member.Retries, trace.MaxFails)))
		seen.Created, seen.Admitted = trace.Earlier(seen.Created, own.Created), trace.Later(seen.Admitted, own.Start)
		seen.Start, seen.End = trace.Later(seen.Start, cmp.Or(own.ContainerStarted, own.Start)), trace.Later(seen.End, own.End)
		if own.Start.Known {
			started++
		}
		if own.End.Known {
			ended++
		}
		if own.Outcome == sim.Failed {
			outcome = sim.Failed
		}
	}
	h.Created = seen.Created
	if started == 0 || started < len(pods) && !h.End.Known {
		return
	}
	h.Admitted, h.Start = seen.Admitted, seen.Start
	if h.Start.At > h.Admitted.At {
		d.Container = sim.At(h.Start.At - h.Admitted.At) // it holds its nodes from the binding on
	}
	// A Job that has not ended may yet be restarted. One that has may have had its other pods deleted.
	if ended == len(pods) && (g.job == nil || h.End.Known && len(pods) == podCount(job.Shape)) {
		h.End, h.Outcome = seen.End, cmp.Or(h.Outcome, outcome)
	}
}

func podCount(shape *sim.Shape) (pods int) {
	for _, set := range shape.Sets() {
		pods += set.Pods
	}
	return pods
}
