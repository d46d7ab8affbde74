package synth

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// filter returns the jobs in the window that belong to the queues and users.
func (w *Workload) filter(t *trace.Trace) ([]sim.Job, error) {
	jobs, err := w.window(t)
	if err != nil {
		return nil, err
	}
	if len(w.Queues)+len(w.Users) > 0 {
		if err := checkOwners(t.Jobs, "queues", w.Queues, func(o *sim.Owner) string { return o.Queue }); err != nil {
			return nil, err
		}
		if err := checkOwners(t.Jobs, "users", w.Users, func(o *sim.Owner) string { return o.User }); err != nil {
			return nil, err
		}
		jobs = slices.DeleteFunc(slices.Clone(jobs), func(j sim.Job) bool {
			return len(w.Queues) > 0 && !slices.Contains(w.Queues, j.Owner.Queue) || len(w.Users) > 0 && !slices.Contains(w.Users, j.Owner.User)
		})
	}
	switch len(jobs) {
	case len(t.Jobs):
		return t.Jobs, nil
	case 0:
		return nil, fmt.Errorf("no job is left after from, to, queues and users; the trace's submits run from %s to %s",
			describeTime(t, t.Jobs[0].Submit), describeTime(t, t.Jobs[len(t.Jobs)-1].Submit))
	}
	return dropLooseDependencies(jobs), nil
}

func describeTime(t *trace.Trace, at sim.Time) string {
	if t.Origin.IsZero() {
		return at.String()
	}
	return time.UnixMicro(t.Origin.UnixMicro() + int64(at)).In(t.Origin.Location()).Format(time.RFC3339)
}

func (w *Workload) window(t *trace.Trace) ([]sim.Job, error) {
	jobs := t.Jobs
	firstFrom := func(key, text string) (int, error) {
		at, err := t.ParseTime(text)
		if err != nil {
			return 0, units.BadKey(key, "%v", err)
		}
		return sort.Search(len(jobs), func(i int) bool { return jobs[i].Submit >= at }), nil
	}
	from, to := 0, len(jobs)
	var err error
	if w.From != "" {
		from, err = firstFrom("from", w.From)
	}
	if w.To != "" && err == nil {
		to, err = firstFrom("to", w.To)
	}
	return jobs[from:max(from, to)], err
}

// checkOwners refuses a name that no job has, which is most likely misspelt.
func checkOwners(jobs []sim.Job, key string, wanted []string, nameOf func(*sim.Owner) string) error {
	if len(wanted) == 0 {
		return nil
	}
	present := map[string]bool{}
	for i := range jobs {
		present[nameOf(jobs[i].Owner)] = true
	}
	for _, name := range wanted {
		if present[name] {
			continue
		}
		delete(present, "")
		names := slices.Sorted(maps.Keys(present))
		hint := fmt.Sprintf("its %s include %q", key, names[:min(len(names), 8)])
		if near := units.Nearest(name, names); near != "" {
			hint = fmt.Sprintf("did you mean %q?", near)
		} else if len(names) == 0 {
			hint = "it names no " + key
		}
		return units.BadKey(key, "the trace has no %s %q; %s", strings.TrimSuffix(key, "s"), name, hint)
	}
	return nil
}

// dropLooseDependencies forgets dependencies on jobs that are not among jobs.
func dropLooseDependencies(jobs []sim.Job) []sim.Job {
	if !slices.ContainsFunc(jobs, func(j sim.Job) bool { return len(j.More().After) > 0 }) {
		return jobs
	}
	present := idsOf(jobs)
	absent := func(id string) bool { return !present[id] }
	jobs = slices.Clone(jobs)
	for i := range jobs {
		if d := jobs[i].Details; d != nil && slices.ContainsFunc(d.After, absent) {
			own := *d
			own.After = slices.DeleteFunc(slices.Clone(d.After), absent)
			own.AfterOK = slices.DeleteFunc(slices.Clone(d.AfterOK), absent)
			jobs[i].Details = &own
		}
	}
	return jobs
}
