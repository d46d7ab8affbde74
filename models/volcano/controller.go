package volcano

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/placed"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxPods bounds the pods that are made for a job which no nodes could hold.
const maxPods = 100_000

// A controller takes jobs through their phases, and keeps the cluster's figures in step.
type controller struct {
	*cycle
	requests requests
	classes  classes
	// sla is that plugin's settings, or nil.
	sla    *Plugin
	placed *placed.Jobs
	pinned placed.Pinned
	scaler fleet.Scaler

	byTask sim.Table[*job]
	live   []*job
	// unseen lists the jobs that the next cycle is to put in their rows.
	unseen    []*job
	fresh     []*job
	ages      ages
	deadlines container.Heap[*job]
	// inInnerQueues counts the jobs that stop all scheduling by being in a queue with children.
	inInnerQueues int
	// namedFor is the totalVersion for which causes were last named.
	namedFor uint64
}

func (c *controller) anyWaiting() bool { return len(c.unseen)+len(c.waiting.active) > 0 }

// configure puts settings in force, and counts every job anew under them.
func (c *controller) configure(config *Config) {
	jobs := slices.Clone(c.live)
	slices.SortFunc(jobs, func(a, b *job) int { return a.index - b.index })
	for _, j := range jobs {
		c.withdrawOffer(j)
		c.leaveQueue(j)
	}
	c.config, c.sla, c.classes = config, config.inForce("sla"), newClasses(config.PriorityClasses)
	c.queues, c.chance.on = newQueues(config, c.resources), config.Shuffle
	c.policy, c.placed.Latency = newPolicy(config, c.cluster), config.Latency
	c.waiting = &waiting{byTask: &c.byTask, kinds: map[kindKey]*kind{}, evicts: config.evicts()}
	c.unseen, c.deadlines = c.unseen[:0], nil
	for _, j := range jobs {
		c.joinQueue(j)
	}
}

// create makes the PodGroup of a task that has come, or come back.
func (c *controller) create(t *sim.Task) {
	slot, now, details := c.byTask.At(t), c.port.Now(), t.More()
	before, j := *slot, &job{index: t.Index(), phase: gone}
	*slot, j.Task, j.Job.Job = j, t, &j.Job
	if claims, pinned := c.fleet.Pinned(t); pinned {
		c.pinned.Enter(c.port, c.fleet, t, claims)
		return
	}
	if t.Evicted() && details.MaxRestarts > 0 && t.Preemptions() >= int(details.MaxRestarts) {
		c.port.End(t, sim.Failed)
		return
	}
	access, refusal := c.fleet.Access(t.Owner)
	if refusal != "" {
		c.port.NeverFits(t, refusal)
		c.port.End(t, sim.Rejected)
		return
	}
	switch again := before != nil && before.index == j.index; {
	case again && details.KeepsAge:
		now = before.age
	case !again && details.Eligible > 0 && len(details.After) == 0:
		now = t.Submit // it has waited outside the run, as a snapshot's jobs have
	}
	j.request, j.age, j.phase = c.requests.of(t, access), now-now%units.Second, pending
	j.Lane, j.waiting, j.Index = j.lane, j.podCount, unnumbered
	j.liveAt, c.live = len(c.live), append(c.live, j)
	c.joinQueue(j)
}

// displace queues a job again that lost its nodes before it started. Its claims are released already.
func (c *controller) displace(j *job) {
	c.dropPods(j)
	c.forgetJob(j)
	c.create(j.Task)
}

// remove deletes a job's PodGroup and pods.
func (c *controller) remove(j *job) {
	switch j.phase {
	case gone:
		c.pinned.Leave(j.Task)
		return
	case bound, evicted:
		c.dropPods(j)
		c.placed.Release(&j.Job)
	default:
		c.withdrawOffer(j)
	}
	c.forgetJob(j)
}

func (c *controller) dropPods(j *job) {
	c.used.add(j.total, -1)
	for i := range j.pods {
		p := &j.pods[i]
		p.setScored(false)
		if p.state == podLeaving {
			c.setLeaving(p, -1)
		}
		p.node.pods = container.Without(p.node.pods, p)
	}
}

func (c *controller) forgetJob(j *job) {
	c.leaveQueue(j)
	c.ages.forget(j)
	c.live[len(c.live)-1].liveAt = j.liveAt
	c.live, j.phase = container.SwapOut(c.live, j.liveAt), gone
}

// joinQueue counts a job in its queue, under the settings in force.
func (c *controller) joinQueue(j *job) {
	j.queue, j.standing = c.queues.named(j.Task.Owner.Queue), c.classes.standingOf(j.Task)
	if j.unknownClass {
		c.port.Warn("some jobs name a PriorityClass that no file gives, and have the default priority; add the output of: kubectl get priorityclasses -o yaml")
	}
	j.deadline, j.overdue = deadlineOf(j, c.sla), false
	if j.phase == bound || j.phase == evicted {
		c.tally(j, 1)
		return
	}
	why, parks := c.whyNever(j)
	j.misfit = why
	switch {
	case parks:
		j.phase = parked
	case j.phase == parked:
		j.phase = pending
	case j.phase == inqueue:
		j.phase = entering
	}
	c.tally(j, 1)
	if j.misfit != "" {
		c.port.NeverFits(j.Task, j.misfit)
	}
	if parks {
		c.port.Hold(j.Task, sim.CauseQuota)
		return
	}
	c.unseen = append(c.unseen, j)
	c.port.Hold(j.Task, sim.CauseDispatch)
	if j.deadline < units.Never {
		c.deadlines.Push(j, container.Key{Major: int64(j.deadline), Tie: uint64(j.index)}, nil)
	}
}

func (c *controller) leaveQueue(j *job) {
	if j.row != nil {
		c.waiting.remove(j)
	}
	c.tally(j, -1)
}

// tally adds a job to the figures that its phase counts in, or with -1 takes it out.
func (c *controller) tally(j *job, sign int) {
	q, times := j.queue, float64(sign)
	q.groups += sign
	if j.phase.requests() {
		q.request.add(j.total, times)
	}
	firstOrLast := q.groups == max(sign, 0)
	if firstOrLast || j.phase.requests() {
		c.queues.version++
	}
	q.touch()
	switch j.phase {
	case parked:
		if len(q.children) > 0 {
			c.inInnerQueues += sign
		}
	case entering, inqueue:
		q.expect(j.total, times)
		c.inqueue.add(j.total, times)
	case bound:
		q.allocate(j.allocated, times)
		if sign > 0 {
			q.running.add(j)
		} else {
			q.running.remove(j)
		}
	default:
	}
}

// move takes a job from one phase to another.
func (c *controller) move(j *job, from, to phase) {
	version := c.queues.version
	j.phase = from
	c.leaveQueue(j)
	j.phase = to
	c.tally(j, 1)
	if from.requests() == to.requests() {
		c.queues.version = version // proportion need not divide the cluster again
	}
}

// whyNever says why a job can never start under these settings. parks means that no action looks at it.
func (c *controller) whyNever(j *job) (why string, parks bool) {
	q := j.queue
	switch {
	case q.missing:
		return fmt.Sprintf("its queue %s is not defined (add its manifest, or volcano.queues.%[1]s)", q.Name), true
	case q.Closed:
		return fmt.Sprintf("its queue %s is closed", q.Name), true
	case len(q.children) > 0:
		return fmt.Sprintf("its queue %s has children, and one job in such a queue stops all of Volcano's scheduling", q.Name), true
	}
	if still, _ := c.fleet.Reach(j.Demand()); !still {
		why = c.fleet.WhyNot(fleet.Request{Shape: j.Task.Shape, Flavor: j.Task.Flavor()})
		return strings.TrimSuffix(why, fleet.SplitAdvice), j.podCount > maxPods
	}
	for ; c.isCapped(q); q = q.parent {
		if at := j.total.overflow(q.capability, c.none, nil); at >= 0 {
			return fmt.Sprintf("needs %s and the capability of queue %s is %s", c.human(at, j.total), q.Name, c.human(at, q.capability)), false
		}
	}
	return "", false
}
