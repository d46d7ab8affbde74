// Package backlog holds the jobs that wait for nodes. No pass may cost as much as
// there are jobs, so like ones are grouped: a [Class] by request, and within it a
// [Lane] by queue, limits and fair share. A job's row is the lane that it really
// waits in, which it may share with jobs that differ a little. A [Walk] takes the
// jobs of all rows in order.
package backlog

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A Ranker orders the lanes by something that changes with time.
type Ranker interface {
	// Join prepares a new lane, whose jobs asked for one shape and are given that of job.
	Join(l *Lane, job *sim.Job, asked *sim.Shape)
	// Start and Stop tell when a job holds nodes.
	Start(j *Job)
	Stop(j *Job)
	// Rank sets the rank of each lane, lowest first, for the job at its cursor.
	Rank(lanes []*Lane)
	// Immediate reports whether a start changes the ranks at once.
	Immediate() bool
	// Epoch, for a ranker that is not immediate, changes whenever ranks may have.
	Epoch() uint64
	// Refresh applies the periodic changes that are due by a time, and Next returns when another is.
	Refresh(until sim.Time)
	Next() sim.Time
}

// An Order sorts jobs of one tier: by their lanes' ranks, then by key.
type Order struct {
	// Key gives a job its place in its lane, lowest first. Jobs equal in both numbers go by file order.
	Key func(*Job) (key, tie int64)
	// Ranker may be nil.
	Ranker Ranker
}

// A Backlog is the waiting jobs of one gate.
type Backlog struct {
	Order
	Walk
	Port    *sim.Port
	Cluster *fleet.Cluster
	// Scaler may be nil.
	Scaler fleet.Scaler
	// Lanes lists the rows that have jobs.
	Lanes []*Lane
	// Fresh lists the jobs that have arrived since the last pass.
	Fresh []*Job
	// Stuck, if set, is the last job that a pass looks at in an order that cannot change.
	// It is cleared when a job up to that one comes or goes.
	Stuck *Job
	// Resumes has the jobs that come after Stuck join the walk, for [Walk.Resume].
	Resumes bool
	// Counters are those of the lanes' charges.
	Counters limits.Counters
	// Reserved is whether the cluster has any reservations.
	Reserved bool
	// Version changes whenever what is free does. attributed is the version for which the classes' causes were last named.
	Version, attributed uint64
	// anyOnClocks is set once a job has waited on its class's clock, and not with the scaler.
	anyOnClocks bool

	// classes lists those with waiting jobs.
	classes  []*Class
	byDemand map[classKey]*Class
	merged   map[string]*Class
	rows     map[rowKey]*Lane
	// crossings holds the waiting jobs by when their limits will reach a further reservation.
	crossings container.Heap[*Job]
	barred    fleet.Set
}

type classKey struct {
	demand *fleet.Demand
	access fleet.Access
}

// Anywhere is the filter that allows all. It is never changed.
var Anywhere = &fleet.Filter{}

// New returns an empty backlog, which Reset must give an order.
func New(port *sim.Port, cluster *fleet.Cluster, scaler fleet.Scaler) *Backlog {
	return &Backlog{Port: port, Cluster: cluster, Scaler: scaler, Version: 1, Reserved: cluster.HasReservations()}
}

// Reset forgets all classes, lanes and counters. No job may be in a row.
func (b *Backlog) Reset(order Order) {
	b.Order, b.Fresh, b.Counters = order, b.Fresh[:0], limits.Counters{}
	b.Stuck, b.Resumes, b.Walk = nil, false, Walk{backlog: b, Passes: b.Passes, Heads: b.Heads}
	b.byDemand, b.merged, b.rows = map[classKey]*Class{}, map[string]*Class{}, map[rowKey]*Lane{}
}

// Class returns the class of the jobs with a demand that may use no reservation.
func (b *Backlog) Class(d *fleet.Demand) *Class { return b.ClassWith(d, fleet.Access{}) }

// ClassWith returns the class of the jobs with a demand and some access to reservations.
func (b *Backlog) ClassWith(d *fleet.Demand, a fleet.Access) *Class {
	key := classKey{d, a}
	if b.byDemand[key] == nil {
		b.byDemand[key] = &Class{Demand: d, Access: a, ID: len(b.byDemand) + len(b.merged)}
	}
	return b.byDemand[key]
}

// Arrive puts a job, which has its lane, before the next pass.
func (b *Backlog) Arrive(j *Job) {
	j.State, b.Fresh = Arrived, append(b.Fresh, j)
	b.Port.RequestPass()
}

// EnqueueFresh puts the jobs that have arrived in their rows.
func (b *Backlog) EnqueueFresh() {
	for _, j := range b.Fresh {
		if j.State != Arrived {
			continue
		}
		b.enqueue(j)
		for _, entry := range j.Others {
			b.enqueue(entry)
		}
	}
}

func (b *Backlog) enqueue(j *Job) {
	l := b.rowOf(j.Lane)
	j.State, j.Row, j.Amounts, j.Index = Waiting, l, l.Class.Merged.amountsOf(j.Demand()), j.Task.Index()
	j.Key, j.Tie = b.Key(j)
	if l.Jobs.root == nil {
		l.at, b.Lanes = len(b.Lanes), append(b.Lanes, l)
		l.inClass, l.Class.lanes = len(l.Class.lanes), append(l.Class.lanes, l)
		if l.inClass == 0 {
			l.Class.at, b.classes = len(b.classes), append(b.classes, l.Class)
			b.Reattribute()
		}
	}
	l.Jobs.Insert(&j.Item)
	if l.Jobs.First == &j.Item {
		b.note(l)
	}
	if b.Reserved {
		j.crossing = container.Nowhere
		b.findReach(j)
	}
	b.unstick(j)
	if b.Stuck != nil && b.Resumes && (l.Cursor == nil || j.Before(l.Cursor)) {
		b.move(l, &j.Item)
	}
}

// unstick forgets Stuck if a job that comes or goes is that one, or ahead of it.
func (b *Backlog) unstick(j *Job) {
	if s := b.Stuck; s != nil && (j.Row.Tier > s.Row.Tier || j.Row.Tier == s.Row.Tier && !s.Before(&j.Item)) {
		b.Stuck = nil
	}
}

// Remove takes a waiting job out of the rows of all its queues.
func (b *Backlog) Remove(j *Job) {
	b.remove(j)
	for _, entry := range j.Others {
		b.remove(entry)
		entry.State = Absent
	}
}

// Take removes the job of which an entry has found room, and returns it with that entry's lane and claims.
func (b *Backlog) Take(entry *Job) *Job {
	j := entry.Main()
	b.Remove(j)
	if j != entry {
		j.Lane, j.Limit, j.Length = entry.Lane, entry.Limit, entry.Length
		j.Claims, entry.Claims = entry.Claims, j.Claims
	}
	return j
}

func (b *Backlog) remove(j *Job) {
	l, c := j.Row, j.Row.Class
	if l.Cursor == &j.Item {
		b.move(l, j.Next())
	}
	b.unstick(j)
	if j.Offered {
		b.withdrawOffer(j)
	}
	if b.Reserved {
		b.leaveReach(j)
	}
	l.Jobs.Remove(&j.Item)
	if l.Jobs.root != nil {
		return
	}
	b.Lanes[len(b.Lanes)-1].at, c.lanes[len(c.lanes)-1].inClass = l.at, l.inClass
	b.Lanes, c.lanes = container.SwapOut(b.Lanes, l.at), container.SwapOut(c.lanes, l.inClass)
	if len(c.lanes) == 0 {
		b.classes[len(b.classes)-1].at = c.at
		b.classes = container.SwapOut(b.classes, c.at)
	}
}

// Fits reports whether there is room for a job of the class, whoever is ahead.
func (b *Backlog) Fits(c *Class) bool {
	if c.version != b.Version {
		c.version, c.fits = b.Version, b.Cluster.Fits(c.Demand, Anywhere)
	}
	return c.fits
}

// AnyFits reports whether there is room for any waiting job.
func (b *Backlog) AnyFits() bool { return slices.ContainsFunc(b.classes, b.Fits) }
