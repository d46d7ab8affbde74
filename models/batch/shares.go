package batch

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A share is an account, or one user in an account, with its past use.
type share struct {
	parent   *share
	children []*share
	isUser   bool
	shares   float64

	// usage grows by rate each second while its jobs hold nodes.
	usage, rate float64
	jobs        int
	// mark is the fair-share clock when usage was last brought up to date.
	mark float64
	// seen is the usage that the last multifactor refresh went by, and factor its result.
	seen, factor float64
}

// run adds a job to the rate, or with sign -1 takes it off.
func (s *share) run(billing float64, sign int) {
	s.rate += float64(float64(sign) * billing)
	if s.jobs += sign; s.jobs == 0 {
		s.rate = 0 // whatever rounding has left
	}
}

// A shareTree holds all the shares. Accounts and users that the settings do not
// list join it with one share when their first job comes.
type shareTree struct {
	g        *Gate
	settings *FairShare
	root     *share
	// all has every parent before its children.
	all      []*share
	accounts map[string]*share
	users    map[[2]string]*share
	// stale is whether the tree has changed since factors were worked out.
	stale bool
}

func newShareTree(g *Gate) shareTree {
	root := &share{shares: 1}
	return shareTree{g: g, root: root, all: []*share{root}, accounts: map[string]*share{rootAccount: root}, users: map[[2]string]*share{}}
}

func (st *shareTree) configure() {
	config := st.g.config
	st.settings, st.stale = orDefaults(config.FairShare), true
	one := 1.0
	for _, a := range config.Accounts {
		st.account(a.Name).shares = *cmp.Or(a.Shares, &one)
		for _, u := range a.Users {
			st.user(a.Name, u.Name).shares = *cmp.Or(u.Shares, &one)
		}
	}
}

func (st *shareTree) add(parent *share, isUser bool) *share {
	s := &share{parent: parent, isUser: isUser, shares: 1}
	parent.children, st.all, st.stale = append(parent.children, s), append(st.all, s), true
	return s
}

func (st *shareTree) account(name string) *share {
	if st.accounts[name] == nil {
		parent := st.root
		if a := st.g.config.accounts[name]; a != nil && a.Parent != "" {
			parent = st.account(a.Parent)
		}
		st.accounts[name] = st.add(parent, false)
	}
	return st.accounts[name]
}

func (st *shareTree) user(account, name string) *share {
	key := [2]string{account, name}
	if st.users[key] == nil {
		st.users[key] = st.add(st.account(account), true)
	}
	return st.users[key]
}

// join finds whom a lane's jobs are charged to, and how much. Jobs with neither
// account nor user are shared out among their namespaces or queues.
func (st *shareTree) join(l *lane, t *sim.Task) {
	o, config := t.Owner, st.g.config
	account := o.Account
	if account == "" && o.User == "" {
		account = cmp.Or(o.Namespace, o.Queue)
	}
	l.user = st.user(account, config.userOf(o))
	prices := map[string]float64{units.GPU: 1}
	if len(l.queue.Billing) > 0 {
		prices = l.queue.Billing
	} else if len(st.settings.Billing) > 0 {
		prices = st.settings.Billing
	}
	for _, name := range slices.Sorted(maps.Keys(prices)) {
		amount := amountOf(t.Shape, units.Resource(name))
		if name == units.CPU && amount == 0 {
			amount = amountOf(t.Shape, "pods") // Slurm gives a job at least one on each node
		}
		if name == jobCount {
			amount *= units.OneGPU
		}
		l.billing += float64(prices[name] * float64(units.QuantityOf(name, amount)))
	}
	if factor := config.qosOf(o).UsageFactor; factor != nil {
		l.billing *= *factor
	}
}
