package batch

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/fairshare"
	"github.com/gpuqsim/gpuqsim/models/internal/slurm"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An order is a value of scheduler.order. Jobs go by their queue's tier, highest
// first, then by their lane's rank, and then by key.
type order struct {
	name string
	key  func(*Gate, *backlog.Job) (key, tie int64)
	// ranker, if set, configures the one that is in use if it is of its kind, or else a new one.
	ranker func(g *Gate, inUse backlog.Ranker) backlog.Ranker
	// byPriority is whether the key sorts by priority, and ages whether the rank depends on it as an age.
	byPriority, ages bool
}

func (o *order) String() string { return o.name }

var orders = []*order{
	{name: "priority", key: byPriority, byPriority: true},
	{name: "fifo", key: bySubmit},
	{name: "sjf", key: byLength},
	{name: "largest", key: bySize(-1)},
	{name: "smallest", key: bySize(1)},
	{name: "fair-share", key: byPriority, ranker: byFairShare, byPriority: true},
	{name: "multifactor", key: byAge, ranker: byMultifactor, ages: true},
}

func bySubmit(_ *Gate, j *backlog.Job) (key, tie int64) { return 0, int64(j.Task.Submit) }

func byLength(g *Gate, j *backlog.Job) (key, tie int64) {
	return int64(g.placed.Estimate(j, 1)), int64(j.Task.Submit)
}

func bySize(sign int64) func(*Gate, *backlog.Job) (key, tie int64) {
	return func(_ *Gate, j *backlog.Job) (key, tie int64) {
		return sign * j.Task.Shape.GPUs(), int64(j.Task.Submit)
	}
}

// byPriority counts each point of priority as an earlier submit, if jobs age.
// All age alike, so their order never changes while they wait.
func byPriority(g *Gate, j *backlog.Job) (key, tie int64) {
	submit, priority := int64(j.Task.Submit), int64(j.Task.Priority)
	if ageing := int64(g.lanes.config.Ageing); ageing > 0 {
		// The key is in points, since a high priority would overflow as a time.
		return submit/ageing - priority, submit % ageing
	}
	return -priority, submit
}

// byAge is when the job became eligible, from which Slurm counts its age, and when
// it was submitted, which for a victim is its eviction.
func byAge(g *Gate, j *backlog.Job) (key, tie int64) {
	eligible, submit := g.lanes.eligible(j)
	if r := j.Lane.Class.Access.Named(); r != nil && !r.Flex {
		eligible = max(eligible, r.Coming(submit).From)
	}
	if !g.lanes.ages {
		eligible = submit
	}
	return int64(eligible), int64(submit)
}

func byMultifactor(g *Gate, inUse backlog.Ranker) backlog.Ranker {
	m, _ := inUse.(*slurm.Multifactor)
	m, s := cmp.Or(m, &slurm.Multifactor{}), g.phases[g.phase]
	m.Configure(g.backlog, s.Directory, orDefaults(s.config.Multifactor), orDefaults(s.config.FairShare), g.clock())
	return m
}

// fairShare puts first the account, and in it the user, with the least decayed
// use per share; among equals, the one that holds least now.
type fairShare struct {
	shares fairshare.Continuous
	port   *sim.Port
}

func byFairShare(g *Gate, inUse backlog.Ranker) backlog.Ranker {
	f, _ := inUse.(*fairShare)
	f, s := cmp.Or(f, &fairShare{port: g.port}), g.phases[g.phase]
	f.shares.Configure(orDefaults(s.config.FairShare), s.Directory, g.port.Now())
	return f
}

func (f *fairShare) Join(l *backlog.Lane, job *sim.Job, _ *sim.Shape) {
	l.Bill = f.shares.Bill(job, l.Queue.Queue)
}

func (f *fairShare) Epoch() uint64        { return 0 }
func (f *fairShare) Start(j *backlog.Job) { f.shares.Run(j.Lane.Bill, 1, f.port.Now()) }
func (f *fairShare) Stop(j *backlog.Job)  { f.shares.Run(j.Lane.Bill, -1, f.port.Now()) }
func (f *fairShare) Immediate() bool      { return true }
func (f *fairShare) Refresh(sim.Time)     {}
func (f *fairShare) Next() sim.Time       { return units.Never }

func (f *fairShare) Rank(lanes []*backlog.Lane) {
	f.shares.Advance(f.port.Now())
	for _, l := range lanes {
		f.shares.Rank(l.Bill, &l.Rank)
	}
}
