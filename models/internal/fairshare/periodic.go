package fairshare

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Periodic counts use as Slurm's priority/multifactor does: running jobs are
// charged, and all use decays, once a period. Refreshes are worked out when they
// are next needed, any number at once.
type Periodic struct {
	tree
	// Last is the time of the latest refresh.
	Last, period sim.Time
	// young lists the jobs placed since then. They are not in their user's rate yet.
	young []newcomer
	// tiedUsers counts those who have the rank that fairTree is giving out, and are not yet counted as ahead.
	tiedUsers int
}

// A newcomer is a job that was placed at from.
type newcomer struct {
	Bill
	from sim.Time
	slot *int
}

// Configure takes the settings in force from the refresh after last on.
func (p *Periodic) Configure(config *Config, dir *directory.Directory, last, period sim.Time) {
	first := p.root == nil
	p.configure(config, dir)
	// Here an account keeps only the use that is not its children's.
	for i := 0; first && i < len(p.all); i++ {
		s := p.all[i]
		s.usage -= s.childrensUsage()
		s.seen = s.usage
	}
	p.Last, p.period = last, period
}

// decay returns what is left of use after a time. Slurm has ln 2 as 0.693.
func (p *Periodic) decay(t sim.Time) float64 {
	if p.config.HalfLife == 0 {
		return 1
	}
	return math.Pow(max(0, 1-0.693/p.config.HalfLife.Seconds()), t.Seconds())
}

// cost returns the charge for one unit of billing held for a time.
func (p *Periodic) cost(t sim.Time) float64 { return t.Seconds() * p.decay(t) }

// Start begins to charge a job. Until the next refresh, *slot is its place in young, plus 1.
func (p *Periodic) Start(b Bill, slot *int, now sim.Time) {
	p.Refresh(now - 1)
	p.young = append(p.young, newcomer{b, now, slot})
	*slot = len(p.young)
}

// Stop charges a job for the last time.
func (p *Periodic) Stop(b Bill, slot *int, now sim.Time) {
	p.Refresh(now - 1)
	from := p.Last
	if at, last := *slot-1, len(p.young)-1; at < 0 {
		b.user.run(b.rate, -1)
	} else {
		from, p.young[at] = p.young[at].from, p.young[last]
		*p.young[at].slot = at + 1
		p.young, *slot = p.young[:last], 0
	}
	b.user.usage += float64(b.rate * p.cost(now-from))
}

// Refresh applies the refreshes that are due by a time.
func (p *Periodic) Refresh(until sim.Time) {
	if until-p.Last < p.period {
		return
	}
	due := int64((until - p.Last) / p.period)
	// The first refresh takes in the young jobs, and the last decides the factors.
	for _, periods := range []int64{1, due - 2, min(due-1, 1)} {
		if periods > 0 {
			p.advance(periods)
		}
	}
}

// advance applies so many refreshes at once.
func (p *Periodic) advance(periods int64) {
	p.Last += sim.Time(periods) * p.period
	once := p.decay(p.period)
	decay, sum := math.Pow(once, float64(periods)), float64(periods)
	if once < 1 {
		sum = (1 - decay) / (1 - once)
	}
	cost := p.cost(p.period) * sum
	for _, s := range p.all {
		s.seen = s.usage * decay
		s.usage = s.seen + float64(s.rate*cost)
	}
	for _, job := range p.young {
		job.user.usage += float64(job.rate * p.cost(p.Last-job.from))
		job.user.run(job.rate, 1)
		*job.slot = 0
	}
	p.young, p.stale = p.young[:0], true
	if p.config.Algorithm != "classic" {
		// The classic formula goes by the use from before this refresh's charges.
		for _, s := range p.all {
			s.seen = s.usage
		}
	}
}

// Epoch grows with each refresh, and with each account or user that joins.
func (p *Periodic) Epoch() uint64 { return uint64(p.Last+p.period) + uint64(len(p.all)) }

// Factor returns the fair-share factor of a bill's user, from 0 to 1.
func (p *Periodic) Factor(b Bill) float64 {
	if p.stale {
		p.setFactors()
	}
	return b.user.factor
}

func (p *Periodic) setFactors() {
	p.stale = false
	for _, s := range slices.Backward(p.all) {
		if !s.isUser {
			s.seen = s.usage
			for _, child := range s.children {
				s.seen += child.seen
			}
		}
	}
	if p.config.Algorithm == "classic" {
		p.classic(p.root, 1, 1)
	} else {
		p.fairTree([]*Share{p.root}, new(int))
	}
}

// classic gives each user 2^(-U/S). U is its part of all use, drawn towards its
// account's, and S its part of all shares.
func (p *Periodic) classic(s *Share, usage, shares float64) {
	s.factor = 0
	if shares > 0 {
		s.factor = math.Exp2(-usage / shares)
	}
	total := totalShares(s)
	for _, child := range s.children {
		part, own := child.shares/total, 0.0
		if p.root.seen > 0 {
			own = child.seen / p.root.seen
		}
		if s != p.root {
			own += float64((usage - own) * part)
		}
		p.classic(child, own, shares*part)
	}
}

func totalShares(s *Share) float64 {
	total := math.SmallestNonzeroFloat64
	for _, child := range s.children {
		total += child.shares
	}
	return total
}

// fairTree ranks the users below some tied accounts, after the given number that
// are ahead of them. Siblings go by shares over use; tied accounts are merged.
func (p *Periodic) fairTree(accounts []*Share, ahead *int) {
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
		}
		account.ranked = append(account.ranked, account.children[len(account.ranked):]...)
	}
	level := accounts[0].ranked
	if len(accounts) > 1 {
		level = slices.Clone(level)
	}
	for _, account := range accounts[1:] {
		level = append(level, account.ranked...)
	}
	slices.SortStableFunc(level, func(a, b *Share) int { return cmp.Compare(b.factor, a.factor) })
	for len(level) > 0 {
		measure, first := level[0].factor, *ahead
		tied := make([]*Share, 0, 1)
		users := 0
		for ; len(level) > 0 && level[0].factor == measure; level = level[1:] {
			if s := level[0]; s.isUser {
				s.factor = float64(len(p.users)-first) / float64(len(p.users))
				users++
			} else {
				tied = append(tied, s)
			}
		}
		// Users that tie with an account share the rank of its best user.
		p.tiedUsers += users
		if len(tied) > 0 {
			p.fairTree(tied, ahead)
		}
		*ahead, p.tiedUsers = *ahead+p.tiedUsers, 0
	}
}
