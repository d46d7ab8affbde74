package autoscale

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/internal/container"
	"github.com/gpuqsim/gpuqsim/models/internal/fleet"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A tenant is one claim of a placed job.
type tenant struct {
	claim *fleet.Claim
	task  *sim.Task
	index int
	// Of one job's tenants, only the first has all the claims, and the stretch in force.
	claims  []fleet.Claim
	stretch float64
}

// current reports whether the task is still this job's. Slurm frees nodes after a job has ended.
func (t *tenant) current() bool { return t.task.Index() == t.index && !t.task.Outcome().Ended() }

// Placed implements fleet.Scaler.
func (s *Scaler) Placed(t *sim.Task, claims []fleet.Claim) (setup sim.Time, speed float64) {
	stretch, first := s.stretchOn(claims), claims
	for i := range claims {
		m := s.machineOf(claims[i].Node)
		s.unseatAll(m)
		p := m.pool
		if p == nil {
			continue
		}
		// A job that starts at once still sends a request for each machine that it takes.
		if p.edge && (first != nil || len(m.tenants) == 0) && !s.justLeft(t) {
			p.request(t, 1)
		}
		m.tenants = append(m.tenants, tenant{claim: &claims[i], task: t, index: t.Index(), claims: first, stretch: stretch})
		first = nil
		m.recount()
		if t.Booking() {
			continue // the job that follows is set up, and uses up the machine
		}
		if p.ephemeral {
			p.remove(m)
		}
		setup = max(setup, s.port.Draw(&p.setup, t, "setup"))
	}
	return setup, 1 / stretch
}

// Released implements fleet.Scaler.
func (s *Scaler) Released(claims []fleet.Claim) {
	for i := range claims {
		if m := s.machineOf(claims[i].Node); m.pool != nil {
			at := slices.IndexFunc(m.tenants, func(t tenant) bool { return t.claim == &claims[i] })
			m.tenants = container.SwapOut(m.tenants, at)
			m.recount()
		}
	}
}

// stretchOn returns the stretch of a job's slowest scaled pool.
func (s *Scaler) stretchOn(claims []fleet.Claim) (stretch float64) {
	for i := range claims {
		if p := s.machineOf(claims[i].Node).pool; p != nil {
			stretch = max(stretch, p.stretch)
		}
	}
	return cmp.Or(stretch, 1)
}

// restretch makes the jobs on a machine follow a change of stretch.
func (s *Scaler) restretch(m *machine) {
	for i := range m.tenants {
		t := &m.tenants[i]
		if stretch := s.stretchOn(t.claims); t.claims != nil && stretch != t.stretch && t.current() {
			s.port.SetSpeed(t.task, t.task.Speed()*t.stretch/stretch)
			t.stretch = stretch
		}
	}
}
