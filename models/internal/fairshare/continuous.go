package fairshare

import (
	"math"

	"github.com/gpuqsim/gpuqsim/models/internal/directory"
	"github.com/gpuqsim/gpuqsim/sim"
)

// Continuous counts use that decays all the time. Rather than shrink all past use,
// it counts each new second for more, which gives the same order: clock is the
// weighted time since epoch.
type Continuous struct {
	tree
	epoch, now sim.Time
	clock      float64
}

// maxHalfLives pass before the weights are scaled back, far from overflow.
const maxHalfLives = 8

// Configure takes the settings in force from now on.
func (c *Continuous) Configure(config *Config, dir *directory.Directory, now sim.Time) {
	if c.config != nil {
		c.Advance(now)
		c.rescale()
	}
	c.configure(config, dir)
}

func (c *Continuous) halfLives() float64 {
	if c.config.HalfLife == 0 {
		return 0
	}
	return float64(c.now-c.epoch) / float64(c.config.HalfLife)
}

// Advance moves the clock on.
func (c *Continuous) Advance(now sim.Time) {
	if now == c.now {
		return
	}
	c.now = now
	switch passed := c.halfLives(); {
	case passed == 0:
		c.clock = (c.now - c.epoch).Seconds()
	case passed > maxHalfLives:
		c.rescale()
	default:
		c.clock = math.Expm1(passed*math.Ln2) * c.config.HalfLife.Seconds() / math.Ln2
	}
}

// rescale moves the epoch to now.
func (c *Continuous) rescale() {
	passed := c.halfLives()
	scale, clock := math.Exp2(-passed), (c.now - c.epoch).Seconds()
	if passed > 0 {
		clock = -math.Expm1(-passed*math.Ln2) * c.config.HalfLife.Seconds() / math.Ln2
	}
	for _, s := range c.all {
		s.usage, s.mark = float64(s.usage*scale)+float64(s.rate*(clock-float64(s.mark*scale))), 0
	}
	c.epoch, c.clock = c.now, 0
}

func (c *Continuous) usage(s *Share) float64 { return s.usage + float64(s.rate*(c.clock-s.mark)) }

// Run starts to charge a bill, or with sign -1 stops.
func (c *Continuous) Run(b Bill, sign int, now sim.Time) {
	c.Advance(now)
	for s := b.user; s != c.root; s = s.parent {
		s.usage, s.mark = c.usage(s), c.clock
		s.run(b.rate, sign)
	}
}

// Rank gives the use and the present rate, per share, of the bill's top account and then of its user.
func (c *Continuous) Rank(b Bill, rank *[4]float64) {
	top := b.user
	for top.parent != c.root {
		top = top.parent
	}
	rank[0], rank[1] = c.perShare(top)
	rank[2], rank[3] = c.perShare(b.user)
}

func (c *Continuous) perShare(s *Share) (usage, rate float64) {
	if s.shares == 0 {
		return math.Inf(1), s.rate
	}
	return c.usage(s) / s.shares, s.rate / s.shares
}
