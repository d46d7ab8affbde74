package batch

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// slurm runs the passes when Slurm's controller would. A submission or a
// completion brings a main pass at once; all else waits for a timer, which is set
// only while its pass could start a job.
type slurm struct {
	*Slurm
	g *Gate
	// table is nil without Slurm's backfill.
	table planner
	depth int

	// ended lists the jobs that have ended in this instant and still hold their nodes.
	ended            []*entry
	submitted, freed bool
	// unseen is whether a requeued job has become eligible since the last main pass.
	unseen bool
	// From these times on, each kind of pass could do something that its last did not.
	mainFrom, backfillFrom sim.Time

	users map[string]*tally
}

// A tally counts jobs within one pass.
type tally struct {
	pass uint64
	jobs int
}

// admits counts a job, and reports whether it is within most; 0 is no limit.
func (t *tally) admits(pass uint64, most int) bool {
	if most == 0 {
		return true
	}
	if t.pass != pass {
		t.pass, t.jobs = pass, 0
	}
	t.jobs++
	return t.jobs <= most
}

func newSlurm(g *Gate) *slurm {
	s := &slurm{Slurm: orDefaults(g.config.Slurm), g: g, users: map[string]*tally{}}
	if g.config.Slurm == nil {
		s.MaxJobTest = defaultDepth
	}
	s.depth = cmp.Or(g.config.Depth, s.MaxJobTest)
	if g.config.Backfill == "slurm" && g.plan != nil {
		s.table = g.plan
	} else if g.config.Backfill == "slurm" {
		s.table = &timetable{slurm: s, outlook: outlook{known: map[question]answer{}}}
	}
	return s
}

func (s *slurm) tallyOf(user string) *tally {
	if s.users[user] == nil {
		s.users[user] = &tally{}
	}
	return s.users[user]
}

// pass is one instant: submissions and their passes, completions, the refresh of
// priorities, the main pass and the backfill pass.
func (s *slurm) pass() {
	g, now := s.g, s.g.port.Now()
	if g.scaler != nil {
		s.freed = true // it may have opened nodes
	}
	if len(g.fresh) > 0 {
		s.unseen, s.mainFrom, s.backfillFrom = true, now, now
		g.enqueueFresh()
	}
	s.refresh(now - 1)
	if s.submitted {
		s.main()
		s.backfill()
	}
	s.releaseEnded()
	s.refresh(now)
	if s.freed || g.nextTick(s.SchedInterval, max(now, s.mainFrom)) == now {
		s.main()
	}
	s.backfill()
	s.submitted, s.freed = false, false
	s.sleep()
}

func (s *slurm) releaseEnded() {
	for _, e := range s.ended {
		if e.state != absent {
			s.g.release(e)
		}
	}
	s.g.spare, s.ended = append(s.g.spare, s.ended...), s.ended[:0]
}

func (s *slurm) refresh(until sim.Time) {
	if r := s.g.ranker; r != nil {
		if due := r.next(); due <= until {
			s.mainFrom, s.backfillFrom = min(s.mainFrom, due), min(s.backfillFrom, due)
		}
		r.refresh(until)
	}
}

func (s *slurm) main() {
	s.g.backfill(s.g)
	s.unseen, s.mainFrom, s.backfillFrom = false, units.Never, s.g.port.Now()
}

func (s *slurm) backfill() {
	g, now := s.g, s.g.port.Now()
	if s.table == nil || g.nextTick(s.Interval, max(now, s.backfillFrom)) != now {
		return
	}
	version := g.version
	s.backfillFrom = units.Never
	g.reserveAll(s.table, s.depth)
	if g.version != version {
		// The next passes will see the jobs that this one started from the outset.
		s.mainFrom, s.backfillFrom = now+1, now+1
	}
}

// sleep sets the timer for the next pass that could start a job.
func (s *slurm) sleep() {
	g, soon := s.g, s.g.port.Now()+1
	wake := units.Never
	if g.anyHope() {
		reordered := g.nextReordering()
		wake = g.nextTick(s.SchedInterval, max(soon, min(s.mainFrom, reordered)))
		if s.table != nil {
			wake = min(wake, g.nextTick(s.Interval, max(soon, min(s.backfillFrom, reordered))))
		}
	}
	if wake != g.wake.When() {
		g.port.Set(&g.wake, wake)
	}
}
