package metrics

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// MaxQueues is the number of queues that a [Series] follows one by one.
const MaxQueues = 36

// A Series is a run's queue lengths and GPU use, step by step.
type Series struct {
	// Edges has one more entry than there are steps.
	Edges []sim.Time `json:"-"`
	// Seconds holds the same instants as Edges.
	Seconds []float64 `json:"edges_s"`
	// Waiting and GPUs are the totals; GPUs includes those of Services.
	Waiting  Gauge `json:"waiting"`
	GPUs     Gauge `json:"gpus"`
	Services Gauge `json:"service_gpus"`
	// Stranded is the GPUs that are free while a job waits for a topology alone, or nil if none ever are.
	Stranded *Gauge `json:"stranded_gpus,omitempty"`
	// Causes splits the mean of Waiting. A job counts towards its causes in the shares of its whole wait.
	Causes map[string][]float64 `json:"waiting_by_cause"`
	// Queues has the busiest first. If QueueCount is larger, the last stands for the rest.
	Queues     []*QueueSeries `json:"queues"`
	QueueCount int            `json:"queue_count"`
}

// A QueueSeries is one queue's part of a [Series].
type QueueSeries struct {
	Name    string `json:"name"`
	Waiting Gauge  `json:"waiting"`
	GPUs    Gauge  `json:"gpus"`
	// AtPeak is the queue's length when the total was at its highest in each step.
	// Unlike the queues' own peaks, these add up to a length that the queue had.
	AtPeak []float64 `json:"waiting_at_peak"`
}

// A Gauge holds a level's peak and mean in each step. What lasts no time does not count.
type Gauge struct {
	Peak []float64 `json:"peak"`
	Mean []float64 `json:"mean"`

	level int64
	since sim.Time
	bin   int
}

func newGauge(edges []sim.Time) Gauge {
	return Gauge{since: edges[0], Peak: make([]float64, len(edges)-1), Mean: make([]float64, len(edges)-1)}
}

// add changes the level at now. If given, rose hears of each new peak before that.
func (g *Gauge) add(edges []sim.Time, now sim.Time, change int64, rose func(bin int)) {
	for g.since < now && g.bin < len(g.Peak) {
		from, to := edges[g.bin], edges[g.bin+1]
		until, level := min(now, to), float64(g.level)
		g.Mean[g.bin] += level * float64(until-g.since) / float64(to-from)
		if level > g.Peak[g.bin] {
			g.Peak[g.bin] = level
			if rose != nil {
				rose(g.bin)
			}
		}
		g.since = until
		if until == to {
			g.bin++
		}
	}
	g.level += change
}

// EvenEdges cuts the time from one instant up to a later one into at most so many steps.
func EvenEdges(from, to sim.Time, steps int) []sim.Time {
	n := max(1, min(sim.Time(steps), to-from))
	edges := make([]sim.Time, n+1)
	for i := range n + 1 {
		edges[i] = from + (to-from)/n*i + (to-from)%n*i/n
	}
	return edges
}

// NewSeries follows a run, which must have kept its log, through the steps between edges.
// If queues are named, it has only their jobs.
func NewSeries(r *sim.Result, edges []sim.Time, queues ...string) *Series {
	end := edges[len(edges)-1]
	s := &Series{Edges: edges, Seconds: words.Each(edges, sim.Time.Seconds), Services: newGauge(edges), Waiting: newGauge(edges), GPUs: newGauge(edges)}
	queueOf := s.chooseQueues(r, queues)
	causes := newCauseSeries(r, edges)
	snapshot := func(bin int) {
		for _, q := range s.Queues {
			q.AtPeak[bin] = float64(q.Waiting.level)
		}
	}
	running := make([]bool, len(r.Jobs)+len(r.Background))
	for _, event := range r.Events {
		index := int(event.Job)
		if index < len(r.Jobs) && queueOf[index] < 0 || index >= len(r.Jobs) && len(queues) > 0 {
			continue
		}
		waiters, runners := step(event.Kind, running[index])
		gpus := int64(0)
		if runners != 0 {
			running[index], gpus = runners > 0, runners*r.Job(index).Shape.GPUs()
			s.GPUs.add(edges, event.At, gpus, nil)
		}
		if index >= len(r.Jobs) {
			s.Services.add(edges, event.At, gpus, nil)
			continue
		}
		q := s.Queues[queueOf[index]]
		causes.add(index, event.At, waiters)
		s.Waiting.add(edges, event.At, waiters, snapshot)
		q.Waiting.add(edges, event.At, waiters, nil)
		q.GPUs.add(edges, event.At, gpus, nil)
	}
	s.Waiting.add(edges, end, 0, snapshot)
	s.Causes = causes.means()
	amounts := []*Gauge{&s.GPUs, &s.Services}
	if len(r.Stranded) > 0 {
		s.Stranded = new(newGauge(edges))
		for _, level := range r.Stranded {
			s.Stranded.add(edges, level.At, level.GPUs-s.Stranded.level, nil)
		}
		amounts = append(amounts, s.Stranded)
	}
	for _, q := range s.Queues {
		q.Waiting.add(edges, end, 0, nil)
		amounts = append(amounts, &q.GPUs)
	}
	for _, g := range amounts {
		g.add(edges, end, 0, nil)
		for bin := range g.Peak {
			g.Peak[bin] /= float64(units.OneGPU)
			g.Mean[bin] /= float64(units.OneGPU)
		}
	}
	return s
}

// step says how an event changes the numbers of waiting and of running jobs.
func step(kind sim.EventKind, running bool) (waiters, runners int64) {
	switch {
	case kind == sim.EventSubmit:
		return 1, 0
	case kind == sim.EventStart:
		return -1, 1
	case kind == sim.EventEnd && running:
		return 0, -1
	case kind == sim.EventEnd:
		return -1, 0
	case running && (kind == sim.EventEvict || kind == sim.EventFail):
		return 1, -1
	}
	return 0, 0
}

// chooseQueues ranks the queues by their share of the waiting plus their share of
// the GPU time, and returns each job's place among them, or -1 if its queue is not wanted.
func (s *Series) chooseQueues(r *sim.Result, wanted []string) (queueOf []int32) {
	type tally struct {
		name       string
		number     int32
		wait, used float64
	}
	var (
		all     []*tally
		current *tally
		total   tally
	)
	byName := map[string]*tally{}
	queueOf = make([]int32, len(r.Jobs))
	for i := range r.Jobs {
		job := &r.Jobs[i]
		if i == 0 || job.Owner != r.Jobs[i-1].Owner {
			name := Label("queue", job)
			current = byName[name]
			if current == nil {
				current = &tally{name: name, number: int32(len(all))}
				byName[name], all = current, append(all, current)
			}
		}
		wait, used := float64(r.Records[i].Wait), float64(float64(r.Records[i].Ran)*float64(job.Shape.GPUs()))
		current.wait, current.used, total.wait, total.used = current.wait+wait, current.used+used, total.wait+wait, total.used+used
		queueOf[i] = current.number
	}
	place := slices.Repeat([]int32{-1}, len(all))
	all = slices.DeleteFunc(all, func(t *tally) bool { return len(wanted) > 0 && !slices.Contains(wanted, t.name) })
	weight := func(t *tally) float64 { return t.wait/max(total.wait, 1) + t.used/max(total.used, 1) }
	slices.SortFunc(all, func(a, b *tally) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.name, b.name)) })

	s.QueueCount = len(all)
	for rank, t := range all {
		place[t.number] = int32(min(rank, MaxQueues-1))
		if rank < MaxQueues {
			s.Queues = append(s.Queues, &QueueSeries{
				Name: t.name, Waiting: newGauge(s.Edges), GPUs: newGauge(s.Edges), AtPeak: make([]float64, len(s.Edges)-1),
			})
		}
	}
	if len(all) > MaxQueues {
		s.Queues[MaxQueues-1].Name = words.Counted(float64(len(all)-MaxQueues+1), "other queue")
	}
	for i, number := range queueOf {
		queueOf[i] = place[number]
	}
	return queueOf
}

// A causeSeries has a gauge for each cause, in millionths of a waiting job.
type causeSeries struct {
	r      *sim.Result
	edges  []sim.Time
	gauges []Gauge
}

const perJob = 1e6

func newCauseSeries(r *sim.Result, edges []sim.Time) *causeSeries {
	return &causeSeries{r, edges, words.Each(causes, func(sim.Cause) Gauge { return newGauge(edges) })}
}

func (c *causeSeries) add(job int, now sim.Time, waiters int64) {
	for _, share := range c.r.Waits(job) {
		part := math.Round(perJob * float64(share.Time) / float64(c.r.Records[job].Wait))
		c.gauges[share.Cause].add(c.edges, now, waiters*int64(part), nil)
	}
}

func (c *causeSeries) means() map[string][]float64 {
	means := map[string][]float64{}
	for cause := range c.gauges {
		g := &c.gauges[cause]
		g.add(c.edges, c.edges[len(c.edges)-1], 0, nil)
		if slices.Max(g.Peak) > 0 {
			means[causes[cause].String()] = words.Each(g.Mean, func(v float64) float64 { return math.Round(v) / perJob })
		}
	}
	return means
}
