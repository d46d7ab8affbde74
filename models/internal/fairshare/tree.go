// Package fairshare keeps the tree of shares, and the past use of each account and user in it.
package fairshare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/models/internal/limits"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Config says how past use is counted.
type Config struct {
	// HalfLife of 0 never forgets.
	HalfLife units.Time `key:"half_life"`
	// Algorithm turns use into a multifactor priority.
	Algorithm string `key:"algorithm" enum:"tree,classic"`
	// Billing is the charge per second for one unit of each resource; GPUs when absent.
	Billing map[string]float64 `key:"billing" max:"1000000000"`
}

// Defaults are Slurm's.
func (f *Config) Defaults() { f.HalfLife, f.Algorithm = 7*units.Day, "tree" }

// CheckBilling refuses a price for what no job can ask for, which would charge nothing.
func CheckBilling(prices map[string]float64, path ...string) error {
	plain := []string{units.GPU, units.CPU, units.Memory, "pods", limits.Jobs}
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		if !slices.Contains(plain, name) && !strings.ContainsAny(name, "/-") {
			message := fmt.Sprintf("%q is not a resource; write %s or a name with a /", name, strings.Join(plain, ", "))
			return &units.KeyError{Path: append(path, "billing", name), Message: message}
		}
	}
	return nil
}

// A Share is an account, or one user in an account, with its past use.
type Share struct {
	parent   *Share
	children []*Share
	// ranked has the children in their last order under Fair Tree, which is quick to sort again.
	ranked []*Share
	isUser bool
	shares float64

	// usage grows by rate each second while its jobs hold nodes.
	usage, rate float64
	jobs        int
	// mark is a Continuous clock when usage was last brought up to date.
	mark float64
	// seen is the usage that the last Periodic refresh went by, and factor its result.
	seen, factor float64
}

// run adds a job to the rate, or with sign -1 takes it off.
func (s *Share) run(billing float64, sign int) {
	s.rate += float64(float64(sign) * billing)
	s.jobs += sign
	if s.jobs == 0 {
		s.rate = 0 // whatever rounding has left
	}
}

// A Bill is what a job's user is charged for each second that the job holds nodes.
type Bill struct {
	user *Share
	rate float64
}

// A tree holds all the shares. Accounts and users that the directory does not
// list join it with one share when their first job comes.
type tree struct {
	config *Config
	dir    *directory.Directory
	root   *Share
	// all has every parent before its children.
	all      []*Share
	accounts map[string]*Share
	users    map[[2]string]*Share
	// stale is whether the tree has changed since factors were worked out.
	stale bool
}

func (t *tree) configure(config *Config, dir *directory.Directory) {
	first := t.root == nil
	if first {
		t.root = &Share{shares: 1}
		t.all, t.accounts, t.users = []*Share{t.root}, map[string]*Share{directory.Root: t.root}, map[[2]string]*Share{}
	}
	t.config, t.dir, t.stale = config, dir, true
	for _, a := range dir.Accounts {
		t.account(a.Name).shares = *cmp.Or(a.Shares, new(1.0))
		for _, u := range a.Users {
			t.user(a.Name, u.Name).shares = *cmp.Or(u.Shares, new(1.0))
		}
	}
	if first {
		t.startFrom(dir)
	}
}

// startFrom gives each share its use at second 0. An account's is at least that of all below it.
func (t *tree) startFrom(dir *directory.Directory) {
	for _, a := range dir.Accounts {
		t.account(a.Name).usage = a.Usage
		for _, u := range a.Users {
			t.user(a.Name, u.Name).usage = u.Usage
		}
	}
	for _, s := range slices.Backward(t.all) {
		s.usage = max(s.usage, s.childrensUsage())
	}
}

func (s *Share) childrensUsage() (total float64) {
	for _, child := range s.children {
		total += child.usage
	}
	return total
}

func (t *tree) add(parent *Share, isUser bool) *Share {
	s := &Share{parent: parent, isUser: isUser, shares: 1}
	parent.children, t.all, t.stale = append(parent.children, s), append(t.all, s), true
	return s
}

func (t *tree) account(name string) *Share {
	if t.accounts[name] == nil {
		parent := t.root
		if a := t.dir.Account(name); a != nil && a.Parent != "" {
			parent = t.account(a.Parent)
		}
		t.accounts[name] = t.add(parent, false)
	}
	return t.accounts[name]
}

func (t *tree) user(account, name string) *Share {
	key := [2]string{account, name}
	if t.users[key] == nil {
		t.users[key] = t.add(t.account(account), true)
	}
	return t.users[key]
}

// Bill finds whom a job in a queue is charged to, and how much. Jobs with neither
// account nor user are shared out among their namespaces or queues.
func (t *tree) Bill(job *sim.Job, q *directory.Queue) Bill {
	o, account := job.Owner, job.Owner.Account
	if account == "" && o.User == "" {
		account = cmp.Or(o.Namespace, o.Queue)
	}
	bill := Bill{user: t.user(account, t.dir.UserOf(o))}
	prices := map[string]float64{units.GPU: 1}
	if len(q.Billing) > 0 {
		prices = q.Billing
	} else if len(t.config.Billing) > 0 {
		prices = t.config.Billing
	}
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		amount := limits.AmountOf(job.Shape, units.Resource(name))
		if name == units.CPU && amount == 0 {
			amount = limits.AmountOf(job.Shape, "pods") // Slurm gives a job at least one on each node
		}
		if name == limits.Jobs {
			amount *= units.OneGPU
		}
		bill.rate += float64(prices[name] * float64(units.QuantityOf(name, amount)))
	}
	if factor := t.dir.QOSOf(o).UsageFactor; factor != nil {
		bill.rate *= *factor
	}
	return bill
}
