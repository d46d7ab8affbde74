package slurm

import (
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/backlog"
	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/models/internal/fairshare"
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
	sitOut  sim.Time
	// The highest priorities, and the number of nodes, scale the factors to 1.
	topQOS, topQueue, nodes int
}

// Configure takes the settings in force from now on. A victim's age counts from sitOut after its eviction.
func (m *Multifactor) Configure(b *backlog.Backlog, dir *directory.Directory, w *Weights, shares *fairshare.Config, clock Clock, sitOut sim.Time) {
	if m.weights != nil {
		m.Refresh(b.Port.Now() - 1)
	}
	m.Periodic.Configure(shares, dir, clock.nextTick(w.Period, b.Port.Now())-w.Period, w.Period)
	m.weights, m.dir, m.backlog, m.sitOut = w, dir, b, sitOut
	m.topQOS, m.topQueue, m.nodes = 1, 1, max(1, len(b.Cluster.Nodes()))
	for i := range dir.QOS {
		m.topQOS = max(m.topQOS, dir.QOS[i].Priority)
	}
	for i := range dir.Queues {
		m.topQueue = max(m.topQueue, dir.Queues[i].Priority)
	}
}

// Join implements [backlog.Ranker].
func (m *Multifactor) Join(l *backlog.Lane, t *sim.Task) {
	w := m.weights
	l.Bill = m.Bill(t.Job, l.Queue.Queue)
	l.Points = w.QOS*float64(m.dir.QOSOf(t.Owner).Priority)/float64(m.topQOS) +
		w.Queue*float64(l.Queue.Priority)/float64(m.topQueue) + float64(w.Size*m.size(t))
}

// size is the job's part of the cluster's nodes, or of an undivided pool's GPUs.
func (m *Multifactor) size(t *sim.Task) float64 {
	size := float64(units.QuantityOf("pods", limits.AmountOf(t.Shape, "pods"))) / float64(m.nodes)
	if c := m.backlog.Cluster; c.Undivided() {
		size = float64(t.Shape.GPUs()) / float64(max(1, c.GPUs()))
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

// Rank implements [backlog.Ranker]. A job's key is when it became eligible, or was evicted.
func (m *Multifactor) Rank(lanes []*backlog.Lane) {
	w := m.weights
	for _, l := range lanes {
		age, share, eligible := 1.0, 0.0, sim.Time(l.Cursor.Key)
		if l.Requeued {
			eligible += m.sitOut
		}
		if waited := max(0, m.Last-eligible); waited < w.MaxAge {
			age = float64(waited) / float64(w.MaxAge)
		}
		if w.FairShare > 0 {
			share = m.Factor(l.Bill)
		}
		l.Rank[0] = -max(1, math.Floor(float64(w.Age*age)+float64(w.FairShare*share)+l.Points))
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
