// Package directory holds the queues, accounts, users and QOS of a scheduler, and looks them up for a job.
package directory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Limit caps the jobs that hold nodes, and their total of each resource.
type Limit struct {
	Jobs      *int                      `key:"jobs"`
	Resources map[string]units.Quantity `key:",resources"`
}

// Limits are the caps of a queue or a QOS.
type Limits struct {
	Limit      *Limit `key:"limit"`
	PerAccount *Limit `key:"per_account"`
	PerUser    *Limit `key:"per_user"`
	PerJob     *Limit `key:"per_job"`
	// MaxTime refuses a job with a longer time limit.
	MaxTime units.Time `key:"max_time,omitzero"`
}

// A Queue is a Slurm partition, or the like.
type Queue struct {
	Name string `key:",name"`
	// Tier goes before any order: all jobs of a higher tier come first.
	Tier int `key:"tier,omitzero" min:"-1000000000" max:"1000000000"`
	// Priority is the queue's part in a multifactor priority.
	Priority int `key:"priority,omitzero"`
	// Nodes names its pools; none is all.
	Nodes []string `key:"nodes"`
	Limits
	// Protected keeps its jobs from being preempted.
	Protected bool `key:"protected,omitzero"`
	// Grace is added to the grace period of its victims.
	Grace units.Time `key:"grace,omitzero"`
	// Billing replaces that of the fair share.
	Billing map[string]float64 `key:"billing" max:"1000000000"`
}

// An Account is a group of users, and may be part of another.
type Account struct {
	Name   string   `key:",name"`
	Parent string   `key:"parent"`
	Shares *float64 `key:"shares" max:"10000000000"`
	Limit  *Limit   `key:"limit"`
	// PerUser and PerJob hold in this account and those below it.
	PerUser *Limit `key:"per_user"`
	PerJob  *Limit `key:"per_job"`
	Users   []User `key:"users"`
}

// A User is one user's part in an account.
type User struct {
	Name   string   `key:",name"`
	Shares *float64 `key:"shares" max:"10000000000"`
	Limit  *Limit   `key:"limit"`
	PerJob *Limit   `key:"per_job"`
}

// A QOS is a Slurm quality of service.
type QOS struct {
	Name     string   `key:",name"`
	Priority int      `key:"priority,omitzero"`
	Preempts []string `key:"preempts"`
	Limits
	// Where the queue sets the same limit, the queue's holds, unless OverQueue is set.
	OverQueue   bool       `key:"over_queue,omitzero"`
	Grace       units.Time `key:"grace,omitzero"`
	UsageFactor *float64   `key:"usage_factor" max:"1000000"`
}

// Check refuses an amount that cannot be counted.
func (l *Limit) Check() error {
	for _, name := range slices.Sorted(maps.Keys(l.Resources)) {
		if _, err := l.Resources[name].Amount(name); err != nil {
			return units.BadKey(name, "%v", err)
		}
	}
	return nil
}

const (
	// Root stands above all accounts, and defaultQOS is that of a job with none, as in Slurm.
	Root       = "root"
	defaultQOS = "normal"
)

// A Directory looks up the entries of one configuration by name.
type Directory struct {
	Queues   []Queue
	Accounts []Account
	QOS      []QOS

	queues   map[string]*Queue
	accounts map[string]*Account
	users    map[[2]string]*User
	qos      map[string]*QOS
	// fallback serves the jobs that name no listed queue.
	fallback *Queue
}

// New indexes the entries, which it does not change.
func New(queues []Queue, accounts []Account, qos []QOS, defaultQueue string) *Directory {
	d := &Directory{
		Queues: queues, Accounts: accounts, QOS: qos,
		queues: map[string]*Queue{}, accounts: map[string]*Account{}, users: map[[2]string]*User{}, qos: map[string]*QOS{},
	}
	for i := range queues {
		d.queues[queues[i].Name] = &queues[i]
	}
	for i := range accounts {
		a := &accounts[i]
		d.accounts[a.Name] = a
		for j := range a.Users {
			d.users[[2]string{a.Name, a.Users[j].Name}] = &a.Users[j]
		}
	}
	for i := range qos {
		d.qos[qos[i].Name] = &qos[i]
	}
	d.fallback = cmp.Or(d.queues[defaultQueue], &Queue{})
	return d
}

// Account returns the account of that name, or nil.
func (d *Directory) Account(name string) *Account { return d.accounts[name] }

// User returns a user's entry in an account, or nil.
func (d *Directory) User(account, name string) *User { return d.users[[2]string{account, name}] }

// QueueOf returns a job's queue, and false if the job names only unknown ones.
// Of a Slurm list of partitions it takes the first.
func (d *Directory) QueueOf(o *sim.Owner) (*Queue, bool) {
	for name := range strings.SplitSeq(o.Queue, ",") {
		if q := d.queues[name]; q != nil {
			return q, true
		}
	}
	return d.fallback, o.Queue == "" || len(d.Queues) == 0
}

// QOSOf returns a job's QOS, which has no settings if it is not listed.
func (d *Directory) QOSOf(o *sim.Owner) *QOS {
	name := cmp.Or(o.QOS, defaultQOS)
	if q := d.qos[name]; q != nil {
		return q
	}
	return &QOS{Name: name}
}

// Parent returns the listed account above a, if there is one.
func (d *Directory) Parent(a *Account) *Account {
	if a.Name == Root {
		return nil
	}
	return d.accounts[cmp.Or(a.Parent, Root)]
}

// UserOf returns a job's user. A job without one is that of its account's only user.
func (d *Directory) UserOf(o *sim.Owner) string {
	if a := d.accounts[o.Account]; o.User == "" && a != nil && len(a.Users) == 1 {
		return a.Users[0].Name
	}
	return o.User
}

// maxAccountDepth bounds how deep accounts nest.
const maxAccountDepth = 64

// Check refuses accounts whose parents lead nowhere.
func (d *Directory) Check() error {
	for i := range d.Accounts {
		a, depth := &d.Accounts[i], 0
		for up := a; up != nil && depth <= maxAccountDepth; up = d.Parent(up) {
			depth++
		}
		path := []string{"accounts", a.Name, "parent"}
		switch {
		case a.Parent != "" && a.Parent != Root && d.accounts[a.Parent] == nil:
			return &units.KeyError{Path: path, Message: fmt.Sprintf("there is no account %q; add it under scheduler.accounts", a.Parent)}
		case depth > maxAccountDepth:
			return &units.KeyError{Path: path, Message: fmt.Sprintf("the parents go round in a circle, or more than %d deep", maxAccountDepth)}
		}
	}
	return nil
}
