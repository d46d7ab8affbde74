package quota

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/internal/topology"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Our words for the settings that take one of a few.
const (
	bestEffort, strict = "best-effort", "strict"

	never, lowerPriority       = "never", "lower-priority"
	lowerOrNewer, anyPriority  = "lower-or-newer-equal", "any"
	stopSearch, nextFlavor     = "stop", "next"
	preferBorrow, preferEvict  = "borrowing", "preemption"
	running, holding, draining = "none", "hold", "drain"
	finalShare, initialShare   = "final-share", "initial-share"
	ready, retry               = "ready", "retry"
	rejected, expired          = "rejected", "expired"
	slower                     = "slower"
)

// kueueWords gives Kueue's spellings of each of our words.
var kueueWords = map[string][]string{
	bestEffort: {"BestEffortFIFO"}, strict: {"StrictFIFO"},
	lowerPriority: {"LowerPriority"}, lowerOrNewer: {"LowerOrNewerEqualPriority"},
	stopSearch: {"MayStopSearch", "Borrow", "Preempt"}, nextFlavor: {"TryNextFlavor"},
	preferBorrow: {"BorrowingOverPreemption"}, preferEvict: {"PreemptionOverBorrowing"},
	draining:   {"HoldAndDrain"},
	finalShare: {"LessThanOrEqualToFinalShare"}, initialShare: {"LessThanInitialShare"},
	ready: {"Provisioned"}, retry: {"Failed"}, rejected: {"CapacityRevoked"}, expired: {"BookingExpired"},
}

// respell turns *word into one of our words.
func respell(key string, word *string, ours ...string) error {
	if *word == "" {
		return nil
	}
	var choices []string
	for _, our := range ours {
		if strings.EqualFold(*word, our) || slices.Contains(kueueWords[our], *word) {
			*word = our
			return nil
		}
		if theirs := kueueWords[our]; theirs != nil {
			our += " (" + theirs[0] + ")"
		}
		choices = append(choices, our)
	}
	return units.BadKey(key, "%q is not one of %s", *word, strings.Join(choices, ", "))
}

// under puts path before that of a KeyError.
func under(err error, path ...string) error {
	if fault, ok := errors.AsType[*units.KeyError](err); ok {
		return &units.KeyError{Path: append(path, fault.Path...), Message: fault.Message}
	}
	return err
}

// Check refuses what Kueue would refuse. It turns Kueue's words into ours, and
// gives each quantity that names no flavor to the one flavor that it can mean.
func (c *Config) Check() error {
	if _, ok := parseRelease(c.Version); !ok {
		return units.BadKey("version", "%q is not a Kueue release from 0.15 to 0.19; write one such as \"0.19\" or \"0.15.6\"", c.Version)
	}
	if c.QPS != nil && *c.QPS > 0 && *c.QPS < 0.001 {
		return units.BadKey("qps", "is below the limit of 0.001; write 0 for no rate limit")
	}
	if len(c.Queues) == 0 {
		return units.BadKey("queues", "needs at least one ClusterQueue, such as general: {nominal: {gpu: 8}}")
	}
	if err := cmp.Or(c.checkQuotas(), c.checkTopologies()); err != nil {
		return err
	}
	for i := range c.Queues {
		if err := c.Queues[i].checkPolicies(); err != nil {
			return under(err, "queues", c.Queues[i].Name)
		}
	}
	for i := range c.LocalQueues {
		l := &c.LocalQueues[i]
		if l.Queue == "" {
			return under(units.BadKey("queue", "must name a ClusterQueue"), "local_queues", l.Name)
		}
		if err := respell("stop", &l.Stop, running, holding, draining); err != nil {
			return under(err, "local_queues", l.Name)
		}
	}
	return cmp.Or(under(c.FairSharing.check(), "fair_sharing"), under(c.AdmissionFairSharing.check(), "admission_fair_sharing"))
}

func (c *Config) checkTopologies() error {
	for i := range c.Flavors {
		if err := checkLevels(c.Flavors[i].Topology); err != nil {
			return under(err, "flavors", c.Flavors[i].Name)
		}
	}
	return checkLevels(c.Topology)
}

func checkLevels(levels []string) error {
	for i := range levels {
		levels[i] = topology.Label(levels[i])
		switch {
		case levels[i] == "" || slices.Contains(levels[:i], levels[i]):
			return units.BadKey("topology", "the level %q is empty or listed twice; list each node label once, widest first", levels[i])
		case levels[i] == topology.Hostname && i < len(levels)-1:
			return units.BadKey("topology", "Kueue allows %s only as the last level; list the widest first", topology.Hostname)
		}
	}
	return nil
}

func (q *Queue) checkPolicies() error {
	p, f := &q.Preemption, &q.Fungibility
	err := cmp.Or(
		respell("strategy", &q.Strategy, bestEffort, strict),
		respell("stop", &q.Stop, running, holding, draining),
		under(respell("within", &p.Within, never, lowerPriority, lowerOrNewer), "preemption"),
		under(respell("reclaim", &p.Reclaim, never, lowerPriority, anyPriority), "preemption"),
		under(respell("borrow", &p.Borrow, never, lowerPriority), "preemption"),
		under(respell("borrow", &f.Borrow, stopSearch, nextFlavor), "fungibility"),
		under(respell("preempt", &f.Preempt, stopSearch, nextFlavor), "fungibility"),
		under(respell("prefer", &f.Prefer, preferBorrow, preferEvict), "fungibility"),
	)
	switch {
	case err != nil:
		return err
	case p.Borrow == lowerPriority && (p.Reclaim == never || p.Reclaim == ""):
		return under(units.BadKey("borrow", "Kueue refuses borrowWithinCohort while reclaimWithinCohort is Never; set reclaim to lower-priority or any"), "preemption")
	case f.Prefer != "" && (f.Borrow != nextFlavor || f.Preempt == stopSearch):
		return under(units.BadKey("prefer", "Kueue allows a preference only if whenCanBorrow and whenCanPreempt are both TryNextFlavor; set both to next"), "fungibility")
	}
	for _, rule := range q.Namespaces.Rules {
		if !slices.Contains([]string{"In", "NotIn", "Exists", "DoesNotExist"}, rule.Operator) {
			return units.BadKey("namespaces", "the rule on %q needs an operator: In, NotIn, Exists or DoesNotExist", rule.Key)
		}
	}
	return nil
}

func (f *FairSharing) check() error {
	if f == nil {
		return nil
	}
	for i := range f.Strategies {
		if err := respell("strategies", &f.Strategies[i], finalShare, initialShare); err != nil {
			return err
		}
	}
	if len(f.Strategies) > 1 && !slices.Equal(f.Strategies, []string{finalShare, initialShare}) {
		return units.BadKey("strategies", "Kueue takes one strategy, or both in this order: %s, %s", finalShare, initialShare)
	}
	return nil
}

func (a *AdmissionFairSharing) check() error {
	switch {
	case a == nil:
		return nil
	case a.HalfLife <= 0:
		return units.BadKey("half_life", "must be longer than 0s, such as 168h")
	case a.Interval < units.Second:
		return units.BadKey("interval", "must be at least 1s")
	}
	return nil
}

// list writes names for a message, and only the first few of many.
func list(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
