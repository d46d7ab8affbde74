package argo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// Argo's default timers: how long it takes to notice a change, and to wake the next in line.
const (
	requeueTime = 10 * units.Second
	notifyTime  = units.Second
)

// A step is one job: a Workflow's step with all its attempts, or all the steps under one lock.
type step struct {
	sim.Job
	from  *workflow
	nodes []*podNode
	locks []lockID
	// ran lists the attempts that started and ended.
	ran []attempt
	// estimated is set if neither Pods nor nodes say when it started.
	estimated bool
}

// An attempt holds the times of one pod.
type attempt struct{ created, scheduled, start, end sim.Stamp }

// addWorkflows turns the Workflows of all files into jobs, once their Pods are attached.
func addWorkflows(b *trace.Builder, all []*kube.Record) error {
	workflows := workflowsAmong(all)
	// releases holds the times at which a lock may have come free, for the nodes that have no Pod.
	var releases []sim.Time
	for _, k := range workflows {
		if slices.ContainsFunc(k.nodes, func(n *podNode) bool { return n.asksMore && n.pod == nil }) {
			k.At.File.Warnf("some steps have no Pod, and what they ask for through podSpecPatch, containerSet, sidecars or a parameter is left out; Pods come from %s", kube.PodsCommand)
		}
		releases = append(releases, k.closed.At)
		for _, n := range k.nodes[:max(len(k.nodes)-1, 0)] {
			if len(n.locks) > 0 {
				releases = append(releases, n.end.At)
			}
		}
	}
	slices.Sort(releases)
	var jobs []*step
	links, names := 0, kube.Names{}
	for _, k := range workflows {
		for _, n := range k.nodes {
			links += len(n.before)
			if links > trace.MaxLinks {
				return fmt.Errorf("%s: %w; export fewer Workflows", k.At, trace.ErrTooManyLinks)
			}
		}
		k.At.File.Skip("not a Pod", k.otherNodes)
		k.splitParallel()
		steps := jobsOfWorkflow(k)
		k.placeSteps(steps, names.Unique(k.ID))
		for _, j := range steps {
			j.setTimes(releases)
		}
		linkSteps(steps)
		jobs = append(jobs, steps...)
	}
	if len(jobs) == 0 {
		return nil
	}
	evenOutEstimates(jobs)
	fillUnstarted(jobs)
	settleRetries(b, jobs)
	settleLocks(b, jobs)
	anyGPU := slices.ContainsFunc(jobs, func(j *step) bool { return j.Shape.GPUs() > 0 })
	for _, j := range jobs {
		if !anyGPU {
			set := j.Shape.PodSet
			set.Requests = append(slices.Clone(set.Requests), sim.Request{Resource: units.GPU, Amount: units.OneGPU})
			j.Shape, _ = b.Shape(set) // it passed with all but the one GPU
			j.from.At.File.Note("no step asks for a GPU, so each gets one")
		}
		if err := j.add(); err != nil {
			return err
		}
	}
	return nil
}

func jobsOfWorkflow(k *workflow) []*step {
	var jobs []*step
	byName := map[string]*step{}
	for _, n := range k.nodes {
		j := byName[n.job]
		if j == nil {
			j = &step{Job: k.Job, from: k}
			j.ID = k.ID + strings.Join(strings.Fields(strings.TrimPrefix(n.job, k.name)), "_")
			j.Details, j.Shape = &sim.Details{}, n.shape
			byName[n.job], jobs = j, append(jobs, j)
		}
		if n.pod != nil {
			n.shape = n.pod.Shape
			if len(j.nodes) == 0 {
				j.Shape = n.shape
			}
			if n.pod.Owner.Queue != "" {
				j.Owner = n.pod.Owner
			}
		}
		if n.shape.GPUs() > j.Shape.GPUs() {
			j.Shape = n.shape
		}
		j.nodes, j.locks = append(j.nodes, n), trace.Distinct(append(j.locks, n.locks...))
	}
	if len(jobs) == 1 {
		jobs[0].ID = k.ID
	}
	return jobs
}

// attemptOf takes a node's times from its Pod, and else from the node itself.
func attemptOf(f *trace.File, n *podNode, releases []sim.Time) (a attempt) {
	switch {
	case n.pod != nil:
		own := &n.pod.Details.Recorded
		a = attempt{own.Created, own.Admitted, n.pod.MainStart, cmp.Or(n.pod.MainEnd, n.end)}
		if !a.start.Known && a.end.Known && !n.stopped {
			a.start = a.end // it failed while starting up
		}
		return a
	case n.outcome == sim.Pending && n.holds && n.begun.Known:
		// Its pod is starting, so it was given the slot that was freed last.
		return attempt{created: trace.Later(n.begun, sim.At(releases[len(releases)-1]))}
	case n.neverRan || n.outcome == sim.Pending:
		return attempt{end: n.end}
	case !n.waitsInside:
		return attempt{created: n.begun, start: n.begun, end: n.end}
	}
	f.Warnf("some Pods are missing, and their nodes' times include the wait for the lock, so run times are estimated; for exact ones, add %s", kube.PodsCommand)
	// The pod was made when the last holder before its start let go.
	latestStart := cmp.Or(n.end.At-n.metered, units.Never)
	if !n.end.Known {
		latestStart = units.Never
	}
	a = attempt{created: n.begun, end: n.end}
	if at, _ := slices.BinarySearch(releases, latestStart); at > 0 {
		a.created = trace.Later(a.created, sim.At(min(releases[at-1]+notifyTime, latestStart)))
	}
	a.start = a.created
	if n.metered > 0 && n.end.Known {
		a.start = trace.Later(a.start, sim.At(latestStart))
	}
	return a
}

// setTimes gives a job the mean of its attempts' times, so that their sum is as recorded.
func (j *step) setTimes(releases []sim.Time) {
	f, h := j.from.At.File, &j.Details.Recorded
	var last attempt
	open := false
	for _, n := range j.nodes {
		last = attemptOf(f, n, releases)
		h.Created, h.Admitted = trace.Earlier(h.Created, last.created), trace.Earlier(h.Admitted, last.scheduled)
		h.FirstStart = trace.Earlier(h.FirstStart, last.start)
		if n.pod != nil || last.start.At > last.created.At {
			j.estimated = n.pod == nil
			h.ContainerStarted = trace.Earlier(h.ContainerStarted, last.start)
		}
		if last.start.Known && last.end.Known {
			last.end.At = max(last.end.At, last.start.At)
			j.ran = append(j.ran, last)
		}
		open = open || !last.end.Known
		h.Start, h.End, h.Outcome = last.start, trace.Later(h.End, last.end), n.outcome
	}
	if slices.ContainsFunc(j.nodes, func(n *podNode) bool { return n.step != j.nodes[0].step }) {
		f.Note("steps under one lock are one job, with the GPUs of the largest")
		h.Start = h.FirstStart
		open = open || j.nodes[0].level == "workflow" && !j.from.closed.Known
		if len(j.ran) > 0 {
			j.ran = []attempt{{h.Created, h.Admitted, h.Start, h.End}}
		}
	}
	switch {
	case open:
		h.End, h.Outcome = sim.Stamp{}, sim.Pending
	case !h.Outcome.Ended():
		h.Outcome = sim.Succeeded // its Pod was exported after the Workflow
	}
	if len(j.ran) == 0 || open {
		return
	}
	var work, startUp sim.Time
	count := sim.Time(len(j.ran))
	for _, a := range j.ran {
		// Under a lock a pod's wait for a node keeps the slot busy; without one, the scheduler's model gives that wait.
		if len(j.locks) == 0 {
			a.created = cmp.Or(a.scheduled, a.created)
		}
		work, startUp = work+(a.end.At-a.start.At)/count, startUp+max(a.start.At-a.created.At, 0)/count
	}
	j.Duration, h.Start = work, j.ran[len(j.ran)-1].start
	j.Details.Container = sim.Stamp{At: startUp, Known: h.ContainerStarted.Known || startUp > 0}
	if len(j.ran) == 1 {
		h.FirstStart = sim.Stamp{}
	}
	if h.Outcome == sim.Cancelled && len(j.locks) > 0 && len(j.ran) == 1 {
		// The controller stops a pod on one visit, and sees it gone on the next. Timestamps are cut
		// to the second, so the exit would seem to precede the first visit and free the slot early.
		j.Duration += units.Second
	}
	if h.Outcome == sim.Cancelled {
		f.Note("a step that was stopped while running keeps the time that it ran, and counts as succeeded except in replay")
	}
}

// isKept reports whether the job has ended, having run or having stood in line for a lock.
func (j *step) isKept() bool {
	h := &j.Details.Recorded
	return h.Outcome.Ended() && (len(j.ran) > 0 || h.Outcome == sim.Cancelled && len(j.locks) > 0)
}

func (j *step) isOpen() bool {
	return !j.Details.Recorded.Outcome.Ended() && !j.from.closed.Known
}

// linkSteps fills After. A link only ever leads to a step that began earlier, so there is no cycle.
func linkSteps(jobs []*step) {
	indexOf := map[*podNode]int{}
	for i, j := range jobs {
		for _, n := range j.nodes {
			indexOf[n] = i
		}
	}
	for i, j := range jobs {
		for _, n := range j.nodes {
			for _, earlier := range n.before {
				if first := jobs[indexOf[earlier]]; indexOf[earlier] < i && (first.isKept() || first.isOpen() && j.isOpen()) {
					j.Details.After = append(j.Details.After, first.ID)
				}
			}
		}
		j.Details.After = trace.Distinct(j.Details.After)
	}
}

// evenOutEstimates replaces estimated start-ups by their median, since any one may include a stall of the lock.
func evenOutEstimates(jobs []*step) {
	var startUps []sim.Time
	for _, j := range jobs {
		if j.estimated {
			startUps = append(startUps, j.Details.Container.At)
		}
	}
	slices.Sort(startUps)
	for _, j := range jobs {
		if j.estimated {
			j.Details.Container = sim.At(startUps[(len(startUps)-1)/2])
		}
	}
}

// fillUnstarted gives the jobs that never ran the mean times of the others.
func fillUnstarted(jobs []*step) {
	var work, startUp, worked, started float64
	for _, j := range jobs {
		if j.Duration >= 0 {
			work, worked = work+j.Duration.Seconds(), worked+1
		}
		if c := j.Details.Container; c.Known {
			startUp, started = startUp+c.At.Seconds(), started+1
		}
	}
	for _, j := range jobs {
		if j.Duration >= 0 {
			continue
		}
		if started > 0 {
			j.Details.Container = sim.At(units.FromSeconds(startUp / started))
		}
		if j.isKept() {
			// No export has the time of the request. Argo acts on one within its requeue time.
			j.Details.Cancel = sim.At(max(j.Submit, j.Details.Recorded.End.At-requeueTime+units.Second))
			j.Duration = units.FromSeconds(work / max(worked, 1))
		}
	}
}

func hint(b *trace.Builder, path, value string) {
	b.Hints = append(b.Hints, trace.Hint{Path: path, Value: value})
}

// settleRetries sets Fails so that each job takes as many attempts as it did, under one retry limit for all.
func settleRetries(b *trace.Builder, jobs []*step) {
	limit, backoff := 0, sim.Time(0)
	for _, j := range jobs {
		limit, backoff = max(limit, j.from.retries, min(len(j.ran)-1, trace.MaxFails)), max(backoff, j.from.backoff)
	}
	for _, j := range jobs {
		j.Fails = int32(min(max(len(j.ran)-1, 0), limit))
		if j.Details.Recorded.Outcome == sim.Failed && int(j.Fails) == limit {
			j.Fails = min(j.Fails+1, trace.MaxFails)
		}
	}
	if limit > 0 {
		hint(b, "retry.limit", strconv.Itoa(limit))
	}
	if limit > 0 && backoff > 0 {
		hint(b, "retry.backoff", backoff.String())
	}
}

// add counts each of the job's nodes as a row.
func (j *step) add() error {
	f, at := j.from.At.File, j.from.At
	if j.isKept() {
		f.Usable += len(j.nodes) - 1
		return at.Add(&j.Job)
	}
	reason := trace.NoStart
	if j.Details.Recorded.Start.Known {
		reason = trace.NoEnd
	}
	rows := len(slices.DeleteFunc(slices.Clone(j.nodes), func(n *podNode) bool { return n.foreseen }))
	f.Skip(reason, rows)
	if j.isOpen() {
		f.LeftOpen(reason, rows)
		j.Fails = 0
		return at.AddUnfinished(&j.Job)
	}
	return nil
}
