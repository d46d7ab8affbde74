package batch

import (
	"cmp"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

const (
	// rootAccount stands above all accounts, and defaultQOS is that of a job with none, as in Slurm.
	rootAccount = "root"
	defaultQOS  = "normal"
)

// A directory looks up a Config by name.
type directory struct {
	*Config
	queues   map[string]*Queue
	accounts map[string]*Account
	users    map[[2]string]*User
	qos      map[string]*QOS
	// anyQueue serves the jobs that no queue does.
	anyQueue Queue
}

func newDirectory(c *Config) *directory {
	d := &directory{
		Config: c, queues: map[string]*Queue{}, accounts: map[string]*Account{},
		users: map[[2]string]*User{}, qos: map[string]*QOS{},
	}
	for i := range c.Queues {
		d.queues[c.Queues[i].Name] = &c.Queues[i]
	}
	for i := range c.Accounts {
		a := &c.Accounts[i]
		d.accounts[a.Name] = a
		for j := range a.Users {
			d.users[[2]string{a.Name, a.Users[j].Name}] = &a.Users[j]
		}
	}
	for i := range c.QOS {
		d.qos[c.QOS[i].Name] = &c.QOS[i]
	}
	return d
}

// queueOf returns a job's queue, and false if the job names only unknown ones.
// Of a Slurm list of partitions it takes the first.
func (d *directory) queueOf(o *sim.Owner) (*Queue, bool) {
	for name := range strings.SplitSeq(o.Queue, ",") {
		if q := d.queues[name]; q != nil {
			return q, true
		}
	}
	return cmp.Or(d.queues[d.DefaultQueue], &d.anyQueue), o.Queue == "" || len(d.Queues) == 0
}

// qosOf returns a job's QOS, which has no settings if it is not listed.
func (d *directory) qosOf(o *sim.Owner) *QOS {
	name := cmp.Or(o.QOS, defaultQOS)
	if q := d.qos[name]; q != nil {
		return q
	}
	return &QOS{Name: name}
}

// parent returns the listed account above a, if there is one.
func (d *directory) parent(a *Account) *Account {
	if a.Name == rootAccount {
		return nil
	}
	return d.accounts[cmp.Or(a.Parent, rootAccount)]
}

// userOf returns a job's user. A job without one is that of its account's only user.
func (d *directory) userOf(o *sim.Owner) string {
	if a := d.accounts[o.Account]; o.User == "" && a != nil && len(a.Users) == 1 {
		return a.Users[0].Name
	}
	return o.User
}

func (d *directory) isSlurm() bool { return d.Slurm != nil || d.Backfill == "slurm" }

func (d *directory) request(t *sim.Task) fleet.Request {
	q, _ := d.queueOf(t.Owner)
	r := fleet.Request{Shape: t.Shape, Flavor: t.Flavor(), Pools: q.Nodes, Split: d.Split}
	if r.PodPerNode = d.isSlurm() || d.Placement == "slurm"; d.PodPerNode != nil {
		r.PodPerNode = *d.PodPerNode
	}
	return r
}
