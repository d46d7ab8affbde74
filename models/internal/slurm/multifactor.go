package slurm

import (
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/models/internal/fairshare"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Multifactor ranks lanes as Slurm's priority/multifactor does: priorities change only once a period.
type Multifactor struct {
	fairshare.Periodic
	weights *Weights
	dir     *directory.Directory
	backlog *backlog.Backlog
	// The highest priorities, and the numbers of nodes and CPUs, scale the factors to 1.
	topQOS, topQueue, nodes int
	cpus                    float64
}

// Configure takes the settings in force from now on.
func (m *Multifactor) Configure(b *backlog.Backlog, dir *directory.Directory, w *Weights, shares *fairshare.Config, clock Clock) {
	if m.weights != nil {
		m.Refresh(b.Port.Now() - 1)
	}
	m.Periodic.Configure(shares, dir, clock.nextTick(w.Period, b.Port.Now())-w.Period, w.Period)
	m.weights, m.dir, m.backlog = w, dir, b
	m.topQOS, m.topQueue, m.nodes, m.cpus = 1, 1, max(1, len(b.Cluster.Nodes())), totalCPUs(b.Cluster)
	for i := range dir.QOS {
		m.topQOS = max(m.topQOS, dir.QOS[i].Priority)
	}
	for i := range dir.Queues {
		m.topQueue = max(m.topQueue, dir.Queues[i].Priority)
	}
}

// totalCPUs counts those of the nodes that list any.
func totalCPUs(c *fleet.Cluster) (cpus float64) {
	for _, n := range c.Nodes() {
		cpus += float64(n.Pool.Config.Resources[units.CPU])
	}
	return cpus
}

// Join implements [backlog.Ranker].
func (m *Multifactor) Join(l *backlog.Lane, job *sim.Job, asked *sim.Shape) {
	w := m.weights
	l.Bill = m.Bill(job, l.Queue.Queue)
	l.Points = w.QOS*float64(m.dir.QOSOf(job.Owner).Priority)/float64(m.topQOS) +
		w.Queue*float64(l.Queue.Priority)/float64(m.topQueue) + float64(w.Size*m.size(asked))
}

// size is the mean of the job's parts of the cluster's nodes and CPUs, or its part of an undivided pool's GPUs.
func (m *Multifactor) size(shape *sim.Shape) float64 {
	nodes := float64(units.QuantityOf("pods", limits.AmountOf(shape, "pods")))
	size := nodes / float64(m.nodes)
	if c := m.backlog.Cluster; c.Undivided() {
		size = float64(shape.GPUs()) / float64(max(1, c.GPUs()))
	} else if m.cpus > 0 {
		size = (size + max(nodes, float64(units.QuantityOf(units.CPU, shape.Total(units.CPU))))/m.cpus) / 2
	}
	if m.weights.FavorSmall {
		return 1 - min(size, 1)
	}
	return min(size, 1)
}

// Start implements [backlog.Ranker].
func (m *Multifactor) Start(j *backlog.Job) {
	m.Periodic.Start(j.Lane.Bill, &j.RankerSlot, m.backlog.Port.Now())
}

// Stop implements [backlog.Ranker].
func (m *Multifactor) Stop(j *backlog.Job) {
	m.Periodic.Stop(j.Lane.Bill, &j.RankerSlot, m.backlog.Port.Now())
}

// Rank implements [backlog.Ranker]. A job's key is when it became eligible, and its tie when it was submitted.
func (m *Multifactor) Rank(lanes []*backlog.Lane) {
	w := m.weights
	for _, l := range lanes {
		age, share, eligible := 1.0, 0.0, sim.Time(l.Cursor.Key)
		if waited := max(0, m.Last-eligible); waited < w.MaxAge {
			age = float64(waited) / float64(w.MaxAge)
		}
		if w.FairShare > 0 {
			share = m.Factor(l.Bill)
		}
		l.Rank[0] = -max(1, math.Floor(float64(w.Age*age)+float64(w.FairShare*share)+l.Points))
		l.Rank[1] = float64(l.Cursor.Tie)
	}
}

// Immediate implements [backlog.Ranker].
func (m *Multifactor) Immediate() bool { return false }

// Next implements [backlog.Ranker]. It is never if no weight changes with time.
func (m *Multifactor) Next() sim.Time {
	if m.weights.Age == 0 && m.weights.FairShare == 0 {
		return units.Never
	}
	return m.Last + m.weights.Period
}
