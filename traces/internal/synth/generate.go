package synth

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// maxMadeJobs bounds the jobs that are generated, repeated or resampled, and
// the links between generated jobs.
const maxMadeJobs = 10_000_000

var errTooManyMade = fmt.Errorf("that makes more than the limit of %s jobs", units.HumanNumber(maxMadeJobs))

// pace is what the rest of a scenario says about arrivals.
type pace struct {
	until sim.Time
	load  float64
	// origin is the wall clock at second 0; if zero, that is midnight on a Monday.
	origin time.Time
}

// generateAll returns the generators' jobs in submit order, ties in the generators'
// order. Every draw is keyed by generator, job and purpose, so changing one setting
// leaves the other draws as they were.
func generateAll(generators []Generator, p pace, random sim.Stream) ([]sim.Job, error) {
	batches, total := make([]generated, len(generators)), 0
	for i := range generators {
		g, b := &generators[i], &batches[i]
		b.random = random.Key("generate").Key(g.Name)
		var err error
		if b.recipe, err = g.compile(); err != nil {
			return nil, g.fault(err)
		}
		if b.submits, err = b.arrivals(p, maxMadeJobs-total); err != nil {
			return nil, g.fault(err)
		}
		b.ids = numberedIDs(g, len(b.submits))
		total += len(b.submits)
	}
	if err := checkGeneratedIDs(batches); err != nil {
		return nil, err
	}
	if err := checkGeneratorCycle(generators); err != nil {
		return nil, err
	}
	var shared request.Catalog
	jobs := make([]sim.Job, 0, total)
	for i := range batches {
		b := &batches[i]
		after, err := b.dependencies(batches)
		if err == nil {
			jobs, err = b.appendJobs(jobs, after, &shared)
		}
		if err != nil {
			return nil, b.fault(err)
		}
	}
	sim.SortJobs(jobs)
	return jobs, nil
}

// generated is one generator's part of one replication.
type generated struct {
	*recipe
	random  sim.Stream
	submits []sim.Time
	ids     []string
}

// arrivals returns the submit time of each job. More than room jobs are an error.
func (b *generated) arrivals(p pace, room int) ([]sim.Time, error) {
	first := b.At.Quantile(b.random.Key("at").Uniform(0))
	count, end := room+1, units.Never // without a count, one job past the room shows that there are too many
	if b.Count != nil {
		count = *b.Count
	} else if p.until > 0 {
		end = p.until
	}
	if b.rhythm != nil {
		b.rhythm.offset = sinceMonday(p.origin)
	}
	if b.Until > 0 {
		end = min(end, b.Until)
	}
	tooMany := fmt.Errorf("%w; lower count or until, or widen every", errTooManyMade)
	switch {
	case b.Count == nil && end == units.Never:
		return nil, errors.New("its arrivals would never stop; give it a count, or set until")
	// Where the mean rate is far too high, say so before any job is made.
	case count > room && (b.Count != nil || float64(end-first)/float64(b.Every.Mean())*p.load > 2*float64(room)):
		return nil, tooMany
	}
	var submits []sim.Time
	gaps, bursts := b.random.Key("every"), b.random.Key("burst")
	for n, steady, at := 0, b.rhythm.steady(first), first; len(submits) < count; n++ {
		at = max(at, b.rhythm.actual(steady))
		if at >= end {
			break
		}
		if at > units.MaxTime {
			return nil, errors.New("its arrivals go on for more than 1000 years; check the unit of every")
		}
		for range min(int(b.burst.draw(bursts, n)), count-len(submits)) {
			submits = append(submits, at)
		}
		if b.Every != nil {
			steady += b.Every.Quantile(gaps.Uniform(n)).Scale(1 / p.load)
		}
	}
	if len(submits) > room {
		return nil, tooMany
	}
	return submits, nil
}

func numberedIDs(g *Generator, count int) []string {
	if count == 1 && g.Count != nil && *g.Count == 1 {
		return []string{g.Name}
	}
	ids := make([]string, count)
	for i := range ids {
		ids[i] = g.Name + "-" + strconv.Itoa(i+1)
	}
	return ids
}

// checkGeneratedIDs finds a lone job that is named like another generator's job.
func checkGeneratedIDs(batches []generated) error {
	counts := map[string]int{}
	for _, b := range batches {
		if len(b.ids) > 0 && b.ids[0] != b.Name {
			counts[b.Name] = len(b.ids)
		}
	}
	for _, b := range batches {
		dash := strings.LastIndexByte(b.Name, '-')
		if len(b.ids) != 1 || b.ids[0] != b.Name || dash < 0 {
			continue
		}
		other, number := b.Name[:dash], b.Name[dash+1:]
		if n, err := strconv.Atoi(number); err == nil && strconv.Itoa(n) == number && n >= 1 && n <= counts[other] {
			return b.fault(fmt.Errorf("generator %q also makes a job of this name; rename one of them", other))
		}
	}
	return nil
}

// checkGeneratorCycle refuses generators that wait for each other.
func checkGeneratorCycle(generators []Generator) error {
	before := make([][]int, len(generators))
	for i := range generators {
		for _, name := range splitNames(generators[i].After) {
			if other := slices.IndexFunc(generators, func(g Generator) bool { return g.Name == name }); other >= 0 {
				before[i] = append(before[i], other)
			}
		}
	}
	switch cycle := trace.FindCycle(before); len(cycle) {
	case 0:
		return nil
	case 1:
		return generators[cycle[0]].fault(errors.New("its jobs are after themselves; name another generator or job"))
	default:
		return generators[cycle[0]].fault(fmt.Errorf("its jobs are after those of %q, which in turn wait for them; remove one after", generators[cycle[1]].Name))
	}
}

// dependencies returns the ids that each of the generator's jobs is after.
func (b *generated) dependencies(all []generated) ([]string, error) {
	var after []string
	for _, name := range splitNames(b.After) {
		ids := []string{name}
		for i := range all {
			if all[i].Name == name {
				ids = all[i].ids
			}
		}
		after = append(after, ids...)
		if len(after)*len(b.ids) > maxMadeJobs {
			return nil, fmt.Errorf("after makes more than the limit of %s links; put one short job between the two groups", units.HumanNumber(maxMadeJobs))
		}
	}
	return after, nil
}

func (b *generated) appendJobs(jobs []sim.Job, after []string, shared *request.Catalog) ([]sim.Job, error) {
	durations, limits := b.random.Key("duration"), b.random.Key("limit")
	priorities, fails := b.random.Key("priority"), b.random.Key("fails")
	shapeOf, ownerOf, detailsOf := b.shapes(shared), b.owners(shared), b.details(after)
	var job sim.Job
	for n, submit := range b.submits {
		job.ID, job.Submit = b.ids[n], submit
		job.Duration, job.Limit = b.Duration.Quantile(durations.Uniform(n)), b.Limit.Quantile(limits.Uniform(n))
		job.Priority, job.Fails = int32(b.priority.draw(priorities, n)), int32(b.fails.draw(fails, n))
		if n == 0 || b.randomShape {
			var err error
			if job.Shape, err = shapeOf(n); err != nil {
				return nil, err
			}
		}
		if n == 0 || b.randomOwner {
			job.Owner = ownerOf(n)
		}
		if n == 0 || b.randomDetails {
			job.Details = detailsOf(n, job.Duration)
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func (b *generated) shapes(shared *request.Catalog) func(n int) (*sim.Shape, error) {
	sets := []sim.PodSet{{Requests: make([]sim.Request, len(b.resources)), Topology: b.topology, MinPods: b.MinPods}}
	pods, gpuTypes := b.random.Key("pods"), b.random.Key("gpu_type")
	amounts := make([]sim.Stream, len(b.resources))
	for i, name := range b.resources {
		amounts[i] = b.random.Key("request").Key(name)
	}
	return func(n int) (*sim.Shape, error) {
		set := &sets[0]
		set.Pods, set.GPUType = int(b.pods.draw(pods, n)), b.gpuType.draw(gpuTypes, n)
		for i, name := range b.resources {
			set.Requests[i] = sim.Request{Resource: name, Amount: int64(b.amounts[i].draw(amounts[i], n))}
		}
		return shared.Shape(sets...)
	}
}

func (b *generated) owners(shared *request.Catalog) func(n int) *sim.Owner {
	queues, users, accounts, qos := b.random.Key("queue"), b.random.Key("user"), b.random.Key("account"), b.random.Key("qos")
	return func(n int) *sim.Owner {
		return shared.Owner(sim.Owner{
			Queue: b.queue.draw(queues, n), User: b.user.draw(users, n),
			Account: b.account.draw(accounts, n), QOS: b.qos.draw(qos, n),
		})
	}
}

func (b *generated) details(after []string) func(n int, duration sim.Time) *sim.Details {
	locks := splitNames(b.Locks)
	if len(after)+len(locks) == 0 && b.Cancel == nil && b.Checkpoint == 0 && b.Hold.Mean() == 0 && !b.Hold.Random() {
		return func(int, sim.Time) *sim.Details { return nil }
	}
	holds, cancels := b.random.Key("hold"), b.random.Key("cancel")
	all := make([]sim.Details, 1)
	if b.randomDetails {
		all = make([]sim.Details, len(b.submits))
	}
	return func(n int, duration sim.Time) *sim.Details {
		d := &all[n]
		d.After, d.Locks, d.Hold = after, locks, min(b.Hold.Quantile(holds.Uniform(n)), duration)
		d.Checkpoint = b.Checkpoint
		if b.Cancel != nil {
			d.Cancel = sim.At(b.Cancel.Quantile(cancels.Uniform(n)))
		}
		return d
	}
}
