package scenario

import (
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/models/autoscale"
	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
)

// stages lists the models in the order in which a job meets their gates. Each
// adds its gate to the build if the scenario asks for it.
var stages = []func(*build) error{
	describeMachines, lockStage, serviceStage, quotaStage, volcanoStage, schedulerStage, followScaler, sharingStage,
}

// A build is one run being put together.
type build struct {
	cfg  *config
	jobs []sim.Job
	// notable is the jobs that need a closer look; see Scenario.notable.
	notable []sim.Job
	// origin is the wall clock at second 0, or zero.
	origin time.Time
	// events is in time order.
	events []event

	// machines describes the fleet that all gates share. scaler may be nil.
	machines nodes.Setup
	scaler   *autoscale.Scaler

	gates   []sim.Gate
	changes []sim.Change
	// followed lists the sections that events may change.
	followed []string
}

func (b *build) add(g sim.Gate) { b.gates = append(b.gates, g) }

// follow makes a gate obey the events that set any of the given top-level sections.
// plan is called now for each event, in time order, with the scenario as the event
// leaves it. The function that it returns is called at the event's time.
func (b *build) follow(plan func(next *config) (apply func(), err error), sections ...string) error {
	b.followed = append(b.followed, sections...)
	for _, e := range b.eventsOn(sections) {
		apply, err := plan(e.config)
		if err != nil {
			return e.errorf("%v", err)
		}
		b.changes = append(b.changes, sim.Change{At: e.at, Apply: apply})
	}
	return nil
}

// eventsOn returns the events that set any of the given top-level sections.
func (b *build) eventsOn(sections []string) []event {
	return filter(b.events, func(e event) bool {
		return slices.ContainsFunc(e.sections, func(s string) bool { return slices.Contains(sections, s) })
	})
}

// Config returns one replication over the given jobs, with new gates, ready for
// [sim.Run]. A caller may add gates of its own, watch jobs or ask for the log.
func (s *Scenario) Config(jobs []sim.Job, replication int) (sim.Config, error) {
	jobs = routed(jobs, s.config.Workload.QueueBySize)
	b := s.newBuild(jobs)
	c := b.cfg
	for _, stage := range stages {
		// A *units.KeyError from a stage has a path from the scenario's root.
		if err := stage(b); err != nil {
			return sim.Config{}, keys.Place(err, s.given)
		}
	}
	for _, e := range s.events {
		for _, section := range e.sections {
			if !slices.Contains(b.followed, section) {
				return sim.Config{}, e.errorf("%s cannot change during this run; an event may change a lock, quota, volcano, nodes or services that the scenario already has", section)
			}
		}
	}
	if len(s.events) > 0 {
		b.add(&eventWatch{events: s.events})
	}
	return sim.Config{
		Jobs: jobs, Gates: b.gates, Changes: b.changes,
		Startup: c.Startup, Retry: c.Retry, Preemption: c.Preemption.Cost(),
		Until: c.Until, Warmup: c.Warmup, Random: s.stream(replication),
	}, nil
}

func (s *Scenario) newBuild(jobs []sim.Job) *build {
	events := edited(s.events, func(e *event) { e.config = e.config.scaled() })
	return &build{cfg: s.config.scaled(), jobs: jobs, notable: s.notable(jobs), origin: s.Origin, events: events}
}

// Machines returns the pools, after capacity, with their topology and calendar. It is read-only.
func (s *Scenario) Machines() (nodes.Setup, error) {
	b := s.newBuild(nil)
	err := describeMachines(b)
	return b.machines, keys.Place(err, s.given)
}

func (s *Scenario) stream(replication int) sim.Stream { return sim.NewStream(s.Seed, replication) }
