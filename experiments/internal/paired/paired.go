// Package paired runs scenarios that differ in a few settings: on the same jobs,
// with the same random draws, and on all cores.
package paired

import (
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces"
)

// Each calls do for n scenarios. The cores go either to the scenarios or to their
// replications, so do must pass serial on in its [run.Options].
func Each(n, replications int, do func(i int, serial bool) error) error {
	across := n >= min(replications, 2*runtime.GOMAXPROCS(0))
	return run.Each(n, !across, func(i int) error { return do(i, across) })
}

// Replicated returns the settings with the number of replications added.
func Replicated(settings []scenario.Setting, n int) []scenario.Setting {
	return append(slices.Clip(settings), scenario.Setting{Path: "replications", Value: strconv.Itoa(n)})
}

// maxKept bounds the jobs that a Runner keeps. Further ones are made again for each
// scenario, which gives the same jobs and only takes longer.
const maxKept = 2_000_000

// A Runner makes the jobs of each workload once. Its zero value is ready, and it
// is safe for concurrent use.
type Runner struct {
	mu   sync.Mutex
	made map[workload]func() ([]sim.Job, error)
	kept int
}

// A workload is all that one replication's jobs depend on.
type workload struct {
	trace            *traces.Trace
	settings, origin string
	until            sim.Time
	seed             uint64
	replication      int
}

// Run simulates every replication of s.
func (r *Runner) Run(s *scenario.Scenario, opts run.Options) (*run.Outcome, error) {
	key := workloadOf(s)
	opts.Jobs = func(replication int) ([]sim.Job, error) { return r.maker(s, key, replication)() }
	return run.Scenario(s, opts)
}

// Jobs returns the jobs of one replication of s.
func (r *Runner) Jobs(s *scenario.Scenario, replication int) ([]sim.Job, error) {
	return r.maker(s, workloadOf(s), replication)()
}

func workloadOf(s *scenario.Scenario) workload {
	key := workload{settings: s.Value("workload"), origin: s.Origin.String(), until: s.Until, seed: s.Seed}
	// Each scenario without a trace has an empty one of its own.
	if len(s.Trace().Jobs) > 0 {
		key.trace = s.Trace()
	}
	return key
}

func (r *Runner) maker(s *scenario.Scenario, key workload, replication int) func() ([]sim.Job, error) {
	key.replication = replication
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.made == nil {
		r.made = map[workload]func() ([]sim.Job, error){}
	}
	if r.made[key] == nil {
		r.made[key] = sync.OnceValues(func() ([]sim.Job, error) {
			jobs, err := s.Jobs(key.replication)
			r.mu.Lock()
			defer r.mu.Unlock()
			r.kept += len(jobs)
			if r.kept > maxKept {
				delete(r.made, key)
			}
			return jobs, err
		})
	}
	return r.made[key]
}

// Warnings joins the warnings of runs that differ at the varied paths. A warning that a
// setting has no effect is kept only if every run gave it, or if that setting is varied.
func Warnings(varied []string, lists ...[]string) []string {
	return slices.DeleteFunc(words.Distinct(lists...), func(warning string) bool {
		key, unused := scenario.Unused(warning)
		related := func(path string) bool {
			return strings.HasPrefix(path+".", key+".") || strings.HasPrefix(key, path+".")
		}
		return unused && !slices.ContainsFunc(varied, related) && slices.ContainsFunc(lists, func(list []string) bool { return !slices.Contains(list, warning) })
	})
}
