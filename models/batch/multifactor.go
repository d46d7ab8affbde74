package batch

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// multifactor follows Slurm's priority/multifactor: priorities change only once a
// period, when running jobs are charged and all use decays. Refreshes are worked
// out when they are next needed, any number at once.
type multifactor struct {
	shareTree
	weights *Multifactor
	// last is the time of the latest refresh.
	last sim.Time
	// young lists the jobs placed since then, which are not in their user's rate yet.
	young []charge
	// The highest priorities, and the number of nodes, scale the factors to 1.
	topQOS, topQueue, nodes int
	// tiedUsers have the rank that fairTree is giving out, and are not yet counted as ahead.
	tiedUsers int
}

type charge struct {
	entry *entry
	from  sim.Time
}

func newMultifactor(g *Gate) ranker { return &multifactor{shareTree: newShareTree(g)} }

func (m *multifactor) configure() {
	if m.weights != nil {
		m.refresh(m.g.port.Now() - 1)
	}
	m.shareTree.configure()
	config := m.g.config
	m.weights = orDefaults(config.Multifactor)
	m.last = m.g.nextTick(m.weights.Period, m.g.port.Now()) - m.weights.Period
	m.topQOS, m.topQueue, m.nodes = 1, 1, max(1, len(m.g.cluster.Nodes()))
	for i := range config.QOS {
		m.topQOS = max(m.topQOS, config.QOS[i].Priority)
	}
	for i := range config.Queues {
		m.topQueue = max(m.topQueue, config.Queues[i].Priority)
	}
}

func (m *multifactor) join(l *lane, t *sim.Task) {
	m.shareTree.join(l, t)
	w := m.weights
	l.points = w.QOS*float64(m.g.config.qosOf(t.Owner).Priority)/float64(m.topQOS) +
		w.Queue*float64(l.queue.Priority)/float64(m.topQueue) + float64(w.Size*m.size(t))
}

// size is the job's part of the cluster's nodes, or of an undivided pool's GPUs.
func (m *multifactor) size(t *sim.Task) float64 {
	size := float64(units.QuantityOf("pods", amountOf(t.Shape, "pods"))) / float64(m.nodes)
	if c := m.g.cluster; c.Undivided() {
		size = float64(t.Shape.GPUs()) / float64(max(1, c.GPUs()))
	}
	if size = min(size, 1); m.weights.FavorSmall {
		return 1 - size
	}
	return size
}

// decay returns what is left of use after a time. Slurm has ln 2 as 0.693.
func (m *multifactor) decay(t sim.Time) float64 {
	if m.settings.HalfLife == 0 {
		return 1
	}
	return math.Pow(max(0, 1-0.693/m.settings.HalfLife.Seconds()), t.Seconds())
}

// cost returns the charge for one unit of billing held for a time.
func (m *multifactor) cost(t sim.Time) float64 { return t.Seconds() * m.decay(t) }

func (m *multifactor) start(e *entry) {
	now := m.g.port.Now()
	m.refresh(now - 1)
	m.young = append(m.young, charge{e, now})
	e.young = len(m.young)
}

func (m *multifactor) stop(e *entry) {
	now, l := m.g.port.Now(), e.lane
	m.refresh(now - 1)
	from := m.last
	if e.young == 0 {
		l.user.run(l.billing, -1)
	} else {
		from = m.young[e.young-1].from
		m.young[len(m.young)-1].entry.young = e.young
		m.young, e.young = swapOut(m.young, e.young-1), 0
	}
	l.user.usage += float64(l.billing * m.cost(now-from))
}

func (m *multifactor) refresh(until sim.Time) {
	due := int64((until - m.last) / m.weights.Period)
	// The first refresh takes in the young jobs, and the last decides the factors.
	for _, periods := range []int64{min(due, 1), due - 2, min(due-1, 1)} {
		if periods > 0 {
			m.advance(periods)
		}
	}
}

func (m *multifactor) advance(periods int64) {
	period := m.weights.Period
	m.last += sim.Time(periods) * period
	once := m.decay(period)
	decay, sum := math.Pow(once, float64(periods)), float64(periods)
	if once < 1 {
		sum = (1 - decay) / (1 - once)
	}
	cost := m.cost(period) * sum
	for _, s := range m.all {
		s.seen = s.usage * decay
		s.usage = s.seen + float64(s.rate*cost)
	}
	for _, c := range m.young {
		l := c.entry.lane
		l.user.usage += float64(l.billing * m.cost(m.last-c.from))
		l.user.run(l.billing, 1)
		c.entry.young = 0
	}
	m.young, m.stale = m.young[:0], true
	if m.settings.Algorithm != "classic" {
		// The classic formula goes by the use from before this refresh's charges.
		for _, s := range m.all {
			s.seen = s.usage
		}
	}
}

func (m *multifactor) rank(lanes []*lane) {
	w := m.weights
	if m.stale && w.FairShare > 0 {
		m.setFactors()
	}
	for _, l := range lanes {
		age, eligible := 1.0, sim.Time(l.cursor.key)
		if l.key.trait.requeued {
			eligible += m.g.sitOut()
		}
		if waited := max(0, m.last-eligible); waited < w.MaxAge {
			age = float64(waited) / float64(w.MaxAge)
		}
		l.rank[0] = -max(1, math.Floor(float64(w.Age*age)+float64(w.FairShare*l.user.factor)+l.points))
	}
}

func (m *multifactor) setFactors() {
	m.stale = false
	for _, s := range slices.Backward(m.all) {
		if !s.isUser {
			s.seen = 0
			for _, child := range s.children {
				s.seen += child.seen
			}
		}
	}
	if m.settings.Algorithm == "classic" {
		m.classic(m.root, 1, 1)
	} else {
		m.fairTree([]*share{m.root}, new(int))
	}
}

// classic gives each user 2^(-U/S). U is its part of all use, drawn towards its
// account's, and S its part of all shares.
func (m *multifactor) classic(s *share, usage, shares float64) {
	if s.factor = 0; shares > 0 {
		s.factor = math.Exp2(-usage / shares)
	}
	total := totalShares(s)
	for _, child := range s.children {
		part, own := child.shares/total, 0.0
		if m.root.seen > 0 {
			own = child.seen / m.root.seen
		}
		if s != m.root {
			own += float64((usage - own) * part)
		}
		m.classic(child, own, shares*part)
	}
}

func totalShares(s *share) float64 {
	total := math.SmallestNonzeroFloat64
	for _, child := range s.children {
		total += child.shares
	}
	return total
}

// fairTree ranks the users below some tied accounts, after the given number that
// are ahead of them. Siblings go by shares over use; tied accounts are merged.
func (m *multifactor) fairTree(accounts []*share, ahead *int) {
	var level []*share
	for _, account := range accounts {
		total := totalShares(account)
		for _, child := range account.children {
			// factor holds the level's measure until the child has been ranked.
			switch {
			case child.shares == 0:
				child.factor = 0
			case child.seen == 0:
				child.factor = math.Inf(1)
			default:
				child.factor = child.shares / total / (child.seen / account.seen)
			}
			level = append(level, child)
		}
	}
	slices.SortStableFunc(level, func(a, b *share) int { return cmp.Compare(b.factor, a.factor) })
	for len(level) > 0 {
		measure, first := level[0].factor, *ahead
		var tied []*share
		users := 0
		for ; len(level) > 0 && level[0].factor == measure; level = level[1:] {
			if s := level[0]; s.isUser {
				s.factor = float64(len(m.users)-first) / float64(len(m.users))
				users++
			} else {
				tied = append(tied, s)
			}
		}
		// Users that tie with an account share the rank of its best user.
		m.tiedUsers += users
		if len(tied) > 0 {
			m.fairTree(tied, ahead)
		}
		*ahead, m.tiedUsers = *ahead+m.tiedUsers, 0
	}
}

func (m *multifactor) restless() bool { return false }

// next is never if no weight changes with time.
func (m *multifactor) next() sim.Time {
	if m.weights.Age == 0 && m.weights.FairShare == 0 {
		return units.Never
	}
	return m.last + m.weights.Period
}
