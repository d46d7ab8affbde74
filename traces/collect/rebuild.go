package collect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// queueLabels are those of Kueue and Volcano, and a plain one.
var queueLabels = []string{"label_kueue_x_k8s_io_queue_name", "label_volcano_sh_queue_name", "label_queue"}

type podKey struct{ cluster, namespace, name, uid string }

type pod struct {
	podKey
	// requests is by container and resource.
	requests                                     map[[2]string]float64
	created, scheduled, started, completed, seen sim.Stamp
	ownerKind, ownerName                         string
	owner                                        sim.Owner
	phases                                       map[string]bool
}

// A batchJob is all the Jobs that have had one name.
type batchJob struct {
	created []sim.Time
	queue   string
}

func keyOf(labels map[string]string) podKey {
	return podKey{labels["cluster"], own(labels, "namespace"), own(labels, "pod"), labels["uid"]}
}

func stampOf(seconds float64) sim.Stamp {
	return sim.At(min(units.FromSeconds(seconds), units.MaxTime))
}

func (r *recovery) takeRequest(labels map[string]string, amount float64) {
	key := keyOf(labels)
	if r.pods[key] == nil {
		r.pods[key] = &pod{podKey: key, requests: map[[2]string]float64{}, phases: map[string]bool{}, owner: sim.Owner{Namespace: key.namespace}}
	}
	r.pods[key].requests[[2]string{own(labels, "container"), labels["resource"]}] = amount
	r.clusters[key.cluster] = true
}

func (r *recovery) takeTime(field func(*pod) *sim.Stamp) func(map[string]string, float64) {
	return func(labels map[string]string, seconds float64) {
		if p := r.pods[keyOf(labels)]; p != nil {
			*field(p) = trace.Later(*field(p), stampOf(seconds))
		}
	}
}

func (r *recovery) takeLabels(labels map[string]string, _ float64) {
	p := r.pods[keyOf(labels)]
	if p == nil {
		return
	}
	if kind := cmp.Or(labels["owner_kind"], labels["created_by_kind"]); kind != "" && kind != "<none>" && labels["owner_is_controller"] != "false" {
		p.ownerKind, p.ownerName = kind, cmp.Or(labels["owner_name"], labels["created_by_name"])
	}
	for _, name := range queueLabels {
		p.owner.Queue = cmp.Or(p.owner.Queue, labels[name])
	}
	p.owner.PriorityClass = cmp.Or(p.owner.PriorityClass, labels["priority_class"])
	p.owner.User = cmp.Or(p.owner.User, labels["label_user"], labels["label_owner"])
	p.phases[labels["phase"]] = true
}

func (r *recovery) batchJobOf(labels map[string]string) *batchJob {
	key := podKey{cluster: labels["cluster"], namespace: own(labels, "namespace"), name: labels["job_name"]}
	if r.jobs[key] == nil {
		r.jobs[key] = &batchJob{}
	}
	return r.jobs[key]
}

func (r *recovery) takeJobCreated(labels map[string]string, seconds float64) {
	if j := r.batchJobOf(labels); !slices.Contains(j.created, stampOf(seconds).At) {
		j.created = append(j.created, stampOf(seconds).At)
	}
}

func (r *recovery) takeJobQueue(labels map[string]string, _ float64) {
	r.batchJobOf(labels).queue = labels[queueLabels[0]]
}

func (p *pod) start() sim.Stamp { return cmp.Or(p.scheduled, p.started) }

// lookBack is how long Prometheus takes a series to go on after its last sample.
const lookBack = 5 * time.Minute

// ended returns the pods that ran to an end in the period, oldest first.
func (r *recovery) ended(from, to time.Time) (pods []*pod) {
	left, guessed := map[string]int{}, 0
	for _, p := range r.pods {
		finished := p.phases["Succeeded"] || p.phases["Failed"]
		// The completion time is that of any container, while others may still run.
		exact := p.completed.Known && (finished || !p.phases["Running"])
		switch {
		case !p.created.Known:
			left["have no kube_pod_created"]++
		case !p.start().Known:
			left["were never scheduled"]++
		case exact && p.completed.At < sim.Time(from.UnixMicro()): // before the period
		case exact:
			p.completed, pods = trace.Later(p.completed, p.start()), append(pods, p)
		case !p.seen.Known || !finished && p.seen.At >= sim.Time(to.Add(-lookBack).UnixMicro()):
			left["were still running"]++
		case finished:
			left["ended at a time that is not shown, as evicted ones do"]++
		default:
			p.completed, pods, guessed = trace.Later(p.seen, p.start()), append(pods, p), guessed+1
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(left)) {
		r.warnf("%d of the GPU pods %s, and are left out", left[reason], reason)
	}
	if guessed > 0 {
		r.warnf("%d of the GPU pods were deleted before a scrape saw them end; they end when they were last seen", guessed)
	}
	slices.SortFunc(pods, func(a, b *pod) int {
		return cmp.Or(cmp.Compare(a.created.At, b.created.At), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name), cmp.Compare(a.cluster+a.uid, b.cluster+b.uid))
	})
	return pods
}

// A gang is the pods that one owner made together, and that ran at the same time.
type gang struct {
	pods                []*pod
	lastStart, firstEnd sim.Time
}

func gangsOf(pods []*pod) (gangs []*gang) {
	open := map[podKey]*gang{}
	for _, p := range pods {
		key, start, end := podKey{p.cluster, p.namespace, p.ownerName, p.ownerKind}, p.start().At, p.completed.At
		g := open[key]
		joins := g != nil && strings.HasSuffix(p.ownerKind, "Job") && p.created.At <= g.pods[0].created.At+units.Minute
		if !joins || max(start, g.lastStart) >= min(end, g.firstEnd) {
			g = &gang{firstEnd: end}
			open[key], gangs = g, append(gangs, g)
		}
		g.pods, g.lastStart, g.firstEnd = append(g.pods, p), max(start, g.lastStart), min(end, g.firstEnd)
	}
	return gangs
}

func (r *recovery) rebuild(from, to time.Time) (jobs []sim.Job, err error) {
	var catalog request.Catalog
	names, submitted, queued := kube.Names{}, map[string]sim.Time{}, false
	for _, g := range gangsOf(r.ended(from, to)) {
		job, err := g.job(&catalog)
		if err != nil {
			return nil, fmt.Errorf("pod %.80q: %w", g.pods[0].name, err)
		}
		first := g.pods[0]
		owner := first.owner
		if batch := r.jobs[podKey{cluster: first.cluster, namespace: first.namespace, name: first.ownerName}]; batch != nil && first.ownerKind == "Job" {
			// Kueue holds a Job back before it has pods. Only its first pods have waited so.
			owner.Queue = cmp.Or(owner.Queue, batch.queue)
			if created := batch.createdBy(job.Submit); created > submitted[job.ID] {
				job.Submit, submitted[job.ID] = created, created
			}
		}
		job.ID = names.Unique(job.ID)
		job.Owner, queued = catalog.Owner(owner), queued || owner.Queue != ""
		jobs = append(jobs, job)
	}
	if len(jobs) == 0 {
		return nil, fmt.Errorf("none of its %d GPU pods ran to an end in the period; give a longer --since", len(r.pods))
	}
	if !queued {
		r.warnf("no job shows a queue; kube-state-metrics exports the label only with --metric-labels-allowlist=pods=[kueue.x-k8s.io/queue-name],jobs=[kueue.x-k8s.io/queue-name]")
	}
	sim.SortJobs(jobs)
	return jobs, nil
}

// createdBy returns the last creation up to a time, or 0.
func (j *batchJob) createdBy(t sim.Time) (last sim.Time) {
	for _, created := range j.created {
		if created <= t {
			last = max(last, created)
		}
	}
	return last
}

// job takes the mean of the pods' run times, weighted by GPUs, so that their GPU time is kept.
func (g *gang) job(catalog *request.Catalog) (job sim.Job, err error) {
	first := g.pods[0]
	h := sim.Recorded{Created: first.created}
	var shapes []*sim.Shape
	var gpuTime, gpus float64
	for _, p := range g.pods {
		shape, err := p.shape(catalog)
		if err != nil {
			return job, err
		}
		shapes = append(shapes, shape)
		weight := float64(max(shape.GPUs(), 1))
		gpuTime, gpus = gpuTime+weight*(p.completed.At-p.start().At).Seconds(), gpus+weight
		h.Start, h.End = trace.Earlier(h.Start, p.start()), trace.Later(h.End, p.completed)
		if p.phases["Failed"] {
			h.Outcome = sim.Failed
		} else if p.phases["Succeeded"] && h.Outcome != sim.Failed {
			h.Outcome = sim.Succeeded
		}
	}
	job = sim.Job{ID: first.namespace + "/" + first.name, Submit: first.created.At, Duration: units.FromSeconds(gpuTime / gpus), Details: &sim.Details{Recorded: h}}
	if strings.HasSuffix(first.ownerKind, "Job") {
		job.ID = first.namespace + "/" + first.ownerName
	}
	job.Shape, err = kube.ShapeOfPods(catalog, shapes)
	return job, err
}

// spelling undoes what kube-state-metrics does to a resource's name.
var spelling = strings.NewReplacer("aws_amazon_com_", "aws.amazon.com/", "_com_", ".com/", "_ai_", ".ai/", "_", "-")

func (p *pod) shape(catalog *request.Catalog) (*sim.Shape, error) {
	amounts := map[string]int64{}
	for key, quantity := range p.requests {
		name := units.Resource(spelling.Replace(key[1]))
		amount, err := units.Quantity(quantity).Amount(name)
		if err != nil {
			return nil, fmt.Errorf("%.60s: %w", name, err)
		}
		amounts[name] = min(amounts[name]+amount, 2*units.MaxAmount)
	}
	return catalog.Shape(sim.PodSet{Pods: 1, Requests: request.List(amounts)})
}
