package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// goalFlag is a repeatable flag of comparisons, such as --expect.
type goalFlag []metrics.Goal

func addExpectFlag(flags *pflag.FlagSet) *goalFlag {
	goals := &goalFlag{}
	flags.Var(goals, "expect", "exit with status 3 unless this `comparison` holds, as in 'drain<=3m'; may be repeated")
	return goals
}

func (g *goalFlag) String() string { return "" }
func (g *goalFlag) Type() string   { return "comparison" }

func (g *goalFlag) Set(list string) error {
	for _, text := range scenario.SplitList(list) {
		goal, err := metrics.ParseGoal(text)
		if err != nil {
			return err
		}
		*g = append(*g, goal)
	}
	return nil
}

// with returns the scenario's own expectations, followed by the flag's.
func (g *goalFlag) with(s *scenario.Scenario) []metrics.Goal {
	return slices.Concat(s.Expect, []metrics.Goal(*g))
}

// blindSpots warns of jobs that never ran, if no expectation would fail on them. Such
// jobs make the drain time and the waits look short.
func blindSpots(goals []metrics.Goal, s *metrics.Summary) (warnings []string) {
	bounded := func(names ...string) bool {
		return slices.ContainsFunc(goals, func(g metrics.Goal) bool { return slices.Contains(names, g.Metric.Name) })
	}
	if len(goals) > 0 && s.Jobs.Rejected > 0 && !bounded("rejected") {
		warnings = append(warnings, "the expectations leave out the jobs that were rejected; add rejected==0 to fail on those")
	}
	if len(goals) > 0 && s.Jobs.Pending > 0 && s.Stop != sim.StopUntil.String() && !bounded("drain", "unfinished") {
		warnings = append(warnings, "some jobs can never start, and their waits count only until the run ended; add unfinished==0 to fail on those")
	}
	return warnings
}

// blindSpotsOfRuns is blindSpots for each run's own expectations.
func blindSpotsOfRuns(runs []compare.Run) (warnings []string) {
	for _, r := range runs {
		goals := words.Each(r.Expect, func(c compare.Check) metrics.Goal { return c.Goal })
		warnings = words.Distinct(warnings, blindSpots(goals, r.Summary))
	}
	return warnings
}

// missesOf describes the verdicts that were not met.
func missesOf(verdicts []metrics.Verdict) (misses []string) {
	for _, v := range verdicts {
		if !v.Met {
			misses = append(misses, fmt.Sprintf("%s (it is %s)", v.Goal, v.Goal.Metric.Human(v.Value)))
		}
	}
	return misses
}

// missesOfRuns describes the first few expectations that runs did not meet.
func missesOfRuns(runs ...compare.Run) (misses []string) {
	const named = 5
	for _, r := range runs {
		for _, check := range r.Expect {
			if !check.Met {
				misses = append(misses, fmt.Sprintf("%s (it is %s with %s)", check.Goal, check.Human(), r.Name))
			}
		}
	}
	if len(misses) > named {
		misses = append(misses[:named], fmt.Sprintf("and %d more", len(misses)-named))
	}
	return misses
}

// missed returns the error for some misses, or nil if there are none.
func missed(misses []string) error {
	if len(misses) == 0 {
		return nil
	}
	return missedf("missed: %s", strings.Join(misses, "; "))
}
