package infer

import (
	"maps"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
)

// A policy is an order and a backfill. An empty one stays as it was given.
type policy struct{ order, backfill string }

// policies lists those worth trying, the commonest first.
func policies(runs []history.Run) []policy {
	list := []policy{
		{"priority", "easy"}, {"priority", "greedy"}, {"priority", "none"}, {"fair-share", "easy"}, {"fair-share", "greedy"},
		{"sjf", "easy"}, {"sjf", "greedy"}, {"largest", "easy"}, {"smallest", "greedy"},
	}
	if statesPriorities(runs) {
		list = append(list, policy{"fifo", "easy"}, policy{"fifo", "greedy"})
	}
	if !slices.ContainsFunc(runs, func(r history.Run) bool { return r.Job.Limit > 0 }) {
		// Nothing can be planned without time limits.
		list[0], list[1] = list[1], list[0]
	}
	return list
}

// findTiers ranks queues by overtaking. A queue gains a tier for each other queue whose
// older, no larger jobs it often passed, and that seldom passed its own.
func findTiers(runs []history.Run) map[string]int {
	queues := history.GroupBy(runs, func(r *history.Run) string { return r.Job.Owner.Queue })
	if len(queues) < 2 || len(queues) > maxQueues {
		return nil
	}
	names := slices.Sorted(maps.Keys(queues))
	passed := map[[2]string]int{}
	for _, behind := range names {
		oldest := oldestWaiting(queues[behind])
		for i := range runs {
			r := &runs[i]
			if r.Start-r.Ready < history.Reaction {
				continue // it may only have filled a gap
			}
			if w := oldest(r.Start); w != nil && w.Ready < r.Ready && w.GPUs <= r.GPUs {
				passed[[2]string{r.Job.Owner.Queue, behind}]++
			}
		}
	}
	tiers := map[string]int{}
	for _, a := range names {
		for _, b := range names {
			if passed[[2]string{a, b}] >= 10+5*passed[[2]string{b, a}] {
				tiers[a]++
			}
		}
	}
	return tiers
}

// oldestWaiting returns a function that finds the first run that had not started at a time.
func oldestWaiting(runs []history.Run) func(sim.Time) *history.Run {
	latest := make(history.Times, len(runs))
	for i := range runs {
		latest[i] = max(runs[i].Start, latest[max(i-1, 0)])
	}
	return func(t sim.Time) *history.Run {
		if i := latest.UpTo(t); i < len(runs) {
			return &runs[i]
		}
		return nil
	}
}

// queuedAtSubmits adds up the jobs that each run found waiting.
func queuedAtSubmits(runs []history.Run) (total int) {
	starts := history.TimesOf(runs, func(r *history.Run) sim.Time { return r.Start })
	for i := range runs {
		total += max(0, i-starts.UpTo(runs[i].Job.Submit))
	}
	return total
}

// policies lists the candidates, without the parts that the user has set.
func (g *given) policies() (list []policy) {
	s := g.scenario
	if !g.hasScheduler || s.Given("quota") || s.Given("volcano") {
		return []policy{{}}
	}
	for _, p := range policies(g.runs) {
		if s.Configured("scheduler.order") || s.Configured("scheduler.slurm") {
			p.order = ""
		}
		if s.Configured("scheduler.backfill") {
			p.backfill = ""
		}
		if !slices.Contains(list, p) {
			list = append(list, p)
		}
	}
	return list
}
