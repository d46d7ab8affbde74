package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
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
	return append(append([]metrics.Goal{}, s.Expect...), *g...)
}

func missesOf(verdicts []metrics.Verdict) (misses []string) {
	for _, v := range verdicts {
		if !v.Met {
			misses = append(misses, fmt.Sprintf("%s (it is %s)", v.Goal, v.Goal.Metric.Human(v.Value)))
		}
	}
	return misses
}

// missed returns the error for the verdicts that were not met, or nil.
func missed(verdicts []metrics.Verdict) error {
	misses := missesOf(verdicts)
	if len(misses) == 0 {
		return nil
	}
	return missedf("missed: %s", strings.Join(misses, "; "))
}
