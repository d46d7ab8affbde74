package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim"
)

// An event is the whole scenario as it stands from some time on.
type event struct {
	name   string
	at     sim.Time
	config *config
	// sections lists the top-level keys that the event sets.
	sections []string
	node     *keys.Node
}

func (e *event) errorf(format string, args ...any) error {
	return e.node.Errorf([]string{"events", e.name}, format, args...)
}

// resolveEvents applies the events in time order, each on top of the last.
func (s *Scenario) resolveEvents() ([]event, error) {
	inOrder := slices.Clone(s.config.Events)
	slices.SortStableFunc(inOrder, func(a, b eventKeys) int { return cmp.Compare(*a.At, *b.At) })
	tree := s.given
	for _, section := range []string{"events", "variants", "outages", "reservations"} {
		tree = keys.Without(tree, section)
	}
	var events []event
	for _, k := range inOrder {
		settings, err := settingsOf(k.Set, "events", k.Name, "set")
		if err != nil {
			return nil, err
		}
		e := event{name: k.Name, at: *k.At, config: &config{}, node: k.Set}
		for _, setting := range settings {
			path, _, err := setting.parse()
			if err != nil {
				return nil, err
			}
			e.sections = append(e.sections, path[0])
			s.Warnings = append(s.Warnings, setting.additions(s.withEveryQueue(tree))...)
			if tree, err = setting.apply(tree); err != nil {
				return nil, err
			}
		}
		if err := s.decode(tree, e.config); err != nil {
			return nil, err
		}
		e.config.Outages, e.config.Reservations = s.config.Outages, s.config.Reservations
		events = append(events, e)
	}
	return events, nil
}

// An eventWatch is a gate that holds no job. It warns of the events that a run never reached.
type eventWatch struct {
	events []event
	port   *sim.Port
}

func (w *eventWatch) Open(p *sim.Port)      { w.port = p }
func (w *eventWatch) Enter(t *sim.Task)     { w.port.Grant(t) }
func (w *eventWatch) Leave(*sim.Task, bool) {}
func (w *eventWatch) Pass()                 {}

// Report implements sim.Reporter.
func (w *eventWatch) Report() []sim.Figure {
	late := slices.IndexFunc(w.events, func(e event) bool { return e.at > w.port.Now() })
	if late < 0 {
		return nil
	}
	name := "events." + w.events[late].name
	if late < len(w.events)-1 {
		name += ", like those after it,"
	}
	w.port.Warn(fmt.Sprintf("%s has no effect: the run is over before %s", name, w.events[late].at))
	return nil
}
