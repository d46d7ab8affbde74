// Package directory holds the queues, accounts, users and QOS of a scheduler, and looks them up for a job.
package directory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// Root is the account above all others, as in Slurm.
	Root = "root"
	// defaultQOS is that of a job with none.
	defaultQOS = "normal"
)

// A Directory looks up the entries of one configuration by name.
type Directory struct {
	Queues   []Queue
	Accounts []Account
	QOS      []QOS
	// Defaults serve where a queue has none of its own, and may be nil. Licenses counts each of the cluster's.
	Defaults *JobDefaults
	Licenses map[string]int
	// Slurm gives a job without a time limit the longest that it may have.
	Slurm bool

	queues   map[string]*Queue
	accounts map[string]*Account
	users    map[[2]string]*User
	// queueUsers goes by account, user and queue.
	queueUsers map[[3]string]*User
	qos        map[string]*QOS
	// fallback serves the jobs that name no listed queue.
	fallback *Queue
}

// New indexes the entries, which it does not change.
func New(queues []Queue, accounts []Account, qos []QOS, defaultQueue string) *Directory {
	d := &Directory{
		Queues: queues, Accounts: accounts, QOS: qos,
		queues: map[string]*Queue{}, accounts: map[string]*Account{}, users: map[[2]string]*User{}, qos: map[string]*QOS{},
		queueUsers: map[[3]string]*User{},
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
		for _, q := range a.Queues {
			for j := range q.Users {
				d.queueUsers[[3]string{a.Name, q.Users[j].Name, q.Name}] = &q.Users[j]
			}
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
// Of several it takes the first.
func (d *Directory) QueueOf(o *sim.Owner) (*Queue, bool) {
	if q := d.queues[o.Queue]; q != nil {
		return q, true
	}
	for name := range strings.FieldsFuncSeq(o.Queue, func(r rune) bool { return r == ',' || r == '|' }) {
		if q := d.queues[name]; q != nil {
			return q, true
		}
	}
	return d.fallback, o.Queue == "" || len(d.Queues) == 0
}

// QueuesOf returns the listed queues that a job names, each once and in the order written.
func (d *Directory) QueuesOf(o *sim.Owner) (queues []*Queue) {
	for _, name := range o.Queues() {
		if q := d.queues[name]; q != nil && !slices.Contains(queues, q) {
			queues = append(queues, q)
		}
	}
	return queues
}

// UserIn returns the entry that holds for a job's user in a queue, or nil, and whether it is for that queue alone.
func (d *Directory) UserIn(q *Queue, o *sim.Owner) (u *User, queueOnly bool) {
	name := d.UserOf(o)
	if own := d.queueUsers[[3]string{o.Account, name, q.Name}]; own != nil {
		return own, true
	}
	return d.User(o.Account, name), false
}

// QOSOf returns a job's QOS, which has no settings if it is not listed.
func (d *Directory) QOSOf(o *sim.Owner) *QOS {
	name := o.QOS
	if name == "" {
		q, _ := d.QueueOf(o)
		u, _ := d.UserIn(q, o)
		name = cmp.Or(cmp.Or(u, &User{}).DefaultQOS, cmp.Or(d.accounts[o.Account], &Account{}).DefaultQOS, defaultQOS)
	}
	return d.QOSNamed(name)
}

// QOSNamed returns a QOS, which has no settings if it is not listed.
func (d *Directory) QOSNamed(name string) *QOS {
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

// LimitsSubmissions reports whether any limit is on the jobs that have been submitted.
func (d *Directory) LimitsSubmissions() bool {
	var all []*Limit
	for _, q := range d.Queues {
		all = append(all, q.Limit, q.PerAccount, q.PerUser)
	}
	for _, q := range d.QOS {
		all = append(all, q.Limit, q.PerAccount, q.PerUser)
	}
	for _, a := range d.Accounts {
		all = append(all, a.Limit, a.PerUser)
		for _, q := range append([]AccountQueue{{Users: a.Users}}, a.Queues...) {
			for _, u := range q.Users {
				all = append(all, u.Limit, u.PerUser)
			}
		}
	}
	return slices.ContainsFunc(all, func(l *Limit) bool { return l != nil && l.Submitted != nil })
}

// maxAccountDepth bounds how deep accounts nest.
const maxAccountDepth = 64

// Check refuses names that lead nowhere.
func (d *Directory) Check() error {
	for _, q := range d.Queues {
		if q.QOS != "" && d.qos[q.QOS] == nil {
			return &units.KeyError{Path: []string{"queues", q.Name, "qos"}, Message: fmt.Sprintf("there is no QOS %q; add it under scheduler.qos", q.QOS)}
		}
	}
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
