package batch

import (
	"math"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// fairShare puts first the account, and in it the user, with the least decayed
// use per share; among equals, the one that holds least now.
//
// Rather than shrink all past use as time passes, it counts each new second for
// more, which gives the same order: clock is the weighted time since epoch.
type fairShare struct {
	shareTree
	epoch, now sim.Time
	clock      float64
}

// maxHalfLives pass before the weights are scaled back, far from overflow.
const maxHalfLives = 8

func newFairShare(g *Gate) ranker { return &fairShare{shareTree: newShareTree(g)} }

func (f *fairShare) configure() {
	if f.settings != nil {
		f.tick()
		f.rescale()
	}
	f.shareTree.configure()
}

func (f *fairShare) halfLives() float64 {
	if f.settings.HalfLife == 0 {
		return 0
	}
	return float64(f.now-f.epoch) / float64(f.settings.HalfLife)
}

func (f *fairShare) tick() {
	if now := f.g.port.Now(); now != f.now {
		f.now = now
		switch passed := f.halfLives(); {
		case passed == 0:
			f.clock = (f.now - f.epoch).Seconds()
		case passed > maxHalfLives:
			f.rescale()
		default:
			f.clock = math.Expm1(passed*math.Ln2) * f.settings.HalfLife.Seconds() / math.Ln2
		}
	}
}

// rescale moves the epoch to now.
func (f *fairShare) rescale() {
	passed := f.halfLives()
	scale, clock := math.Exp2(-passed), (f.now - f.epoch).Seconds()
	if passed > 0 {
		clock = -math.Expm1(-passed*math.Ln2) * f.settings.HalfLife.Seconds() / math.Ln2
	}
	for _, s := range f.all {
		s.usage, s.mark = float64(s.usage*scale)+float64(s.rate*(clock-float64(s.mark*scale))), 0
	}
	f.epoch, f.clock = f.now, 0
}

func (f *fairShare) usage(s *share) float64 { return s.usage + float64(s.rate*(f.clock-s.mark)) }

func (f *fairShare) start(e *entry) { f.change(e.lane, 1) }
func (f *fairShare) stop(e *entry)  { f.change(e.lane, -1) }

func (f *fairShare) change(l *lane, sign int) {
	f.tick()
	for s := l.user; s != f.root; s = s.parent {
		s.usage, s.mark = f.usage(s), f.clock
		s.run(l.billing, sign)
	}
}

func (f *fairShare) rank(lanes []*lane) {
	f.tick()
	for _, l := range lanes {
		top := l.user
		for top.parent != f.root {
			top = top.parent
		}
		l.rank[0], l.rank[1] = f.perShare(top)
		l.rank[2], l.rank[3] = f.perShare(l.user)
	}
}

func (f *fairShare) perShare(s *share) (usage, rate float64) {
	if s.shares == 0 {
		return math.Inf(1), s.rate
	}
	return f.usage(s) / s.shares, s.rate / s.shares
}

func (f *fairShare) restless() bool   { return true }
func (f *fairShare) refresh(sim.Time) {}
func (f *fairShare) next() sim.Time   { return units.Never }
