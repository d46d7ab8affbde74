package plots

import (
	"cmp"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// loadBins gives each step of a chart about two pixels.
	loadBins = 360
	// maxTracked is the number of queues that are followed one by one.
	maxTracked = 36
)

// A load is a run's queue lengths and GPU use, step by step.
type load struct {
	// edges has one more entry than there are bins.
	edges []sim.Time
	// queues has the busiest first. If there are too many, the last stands for the rest.
	queues []*queueLoad
	// queueCount includes those that the last one stands for.
	queueCount int
	services   gauge
	// waiting and gpus are the totals; gpus includes the services'.
	waiting, gpus gauge
}

type queueLoad struct {
	name          string
	waiting, gpus gauge
	// atPeak is the queue's length when the total was at its highest in each bin.
	// Unlike the queues' own peaks, these add up to a length that the queue had.
	atPeak []float64
}

// A gauge follows a level through the bins. What lasts no time does not count.
type gauge struct {
	level      int64
	since      sim.Time
	bin        int
	peak, mean []float64
}

func newGauge(edges []sim.Time) gauge {
	return gauge{since: edges[0], peak: make([]float64, len(edges)-1), mean: make([]float64, len(edges)-1)}
}

// add changes the level at now. If given, rose hears of each new peak before that.
func (g *gauge) add(edges []sim.Time, now sim.Time, change int64, rose func(bin int)) {
	for g.since < now && g.bin < len(g.peak) {
		from, to := edges[g.bin], edges[g.bin+1]
		until, level := min(now, to), float64(g.level)
		g.mean[g.bin] += level * float64(until-g.since) / float64(to-from)
		if level > g.peak[g.bin] {
			if g.peak[g.bin] = level; rose != nil {
				rose(g.bin)
			}
		}
		if g.since = until; until == to {
			g.bin++
		}
	}
	g.level += change
}

func (p period) edges(bins int) []sim.Time {
	bins = int(min(sim.Time(bins), p.length()))
	edges := make([]sim.Time, bins+1)
	whole, rest := p.length()/sim.Time(bins), p.length()%sim.Time(bins)
	for i := range edges {
		edges[i] = p.from + whole*sim.Time(i) + rest*sim.Time(i)/sim.Time(bins)
	}
	return edges
}

// exactEdges has a bin for each stretch in which no job starts or stops. It returns nil if they are too many.
func (p period) exactEdges(events []sim.Event) []sim.Time {
	edges := []sim.Time{p.from}
	for _, event := range events {
		if event.Kind != sim.EventSubmit && event.At > edges[len(edges)-1] && event.At < p.to {
			if edges = append(edges, event.At); len(edges) > loadBins {
				return nil
			}
		}
	}
	return append(edges, p.to)
}

func measureLoad(r *sim.Result, edges []sim.Time) *load {
	end := edges[len(edges)-1]
	l := &load{edges: edges, services: newGauge(edges), waiting: newGauge(edges), gpus: newGauge(edges)}
	queueOf := l.chooseQueues(r)
	snapshot := func(bin int) {
		for _, q := range l.queues {
			q.atPeak[bin] = float64(q.waiting.level)
		}
	}
	running := make([]bool, len(r.Jobs)+len(r.Background))
	for _, event := range r.Events {
		index := int(event.Job)
		waiters, runners := step(event.Kind, running[index])
		gpus := int64(0)
		if runners != 0 {
			running[index], gpus = runners > 0, runners*r.Job(index).Shape.GPUs()
			l.gpus.add(edges, event.At, gpus, nil)
		}
		if index >= len(r.Jobs) {
			l.services.add(edges, event.At, gpus, nil)
			continue
		}
		q := l.queues[queueOf[index]]
		l.waiting.add(edges, event.At, waiters, snapshot)
		q.waiting.add(edges, event.At, waiters, nil)
		q.gpus.add(edges, event.At, gpus, nil)
	}
	l.waiting.add(edges, end, 0, snapshot)
	amounts := []*gauge{&l.gpus, &l.services}
	for _, q := range l.queues {
		q.waiting.add(edges, end, 0, nil)
		amounts = append(amounts, &q.gpus)
	}
	for _, g := range amounts {
		g.add(edges, end, 0, nil)
		for bin := range g.peak {
			g.peak[bin] /= float64(units.OneGPU)
			g.mean[bin] /= float64(units.OneGPU)
		}
	}
	return l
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
// the GPU time, and returns each job's place among them.
func (l *load) chooseQueues(r *sim.Result) (queueOf []int32) {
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
			name := metrics.Label("queue", job)
			if current = byName[name]; current == nil {
				current = &tally{name: name, number: int32(len(all))}
				byName[name], all = current, append(all, current)
			}
		}
		wait, used := float64(r.Records[i].Wait), float64(float64(r.Records[i].Ran)*float64(job.Shape.GPUs()))
		current.wait, current.used, total.wait, total.used = current.wait+wait, current.used+used, total.wait+wait, total.used+used
		queueOf[i] = current.number
	}
	weight := func(t *tally) float64 { return t.wait/max(total.wait, 1) + t.used/max(total.used, 1) }
	slices.SortFunc(all, func(a, b *tally) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a.name, b.name)) })

	l.queueCount = len(all)
	place := make([]int32, len(all))
	for rank, t := range all {
		if place[t.number] = int32(min(rank, maxTracked-1)); rank < maxTracked {
			l.queues = append(l.queues, &queueLoad{
				name: t.name, waiting: newGauge(l.edges), gpus: newGauge(l.edges), atPeak: make([]float64, len(l.edges)-1),
			})
		}
	}
	if len(all) > maxTracked {
		l.queues[maxTracked-1].name = otherQueues(len(all) - maxTracked + 1)
	}
	for i, number := range queueOf {
		queueOf[i] = place[number]
	}
	return queueOf
}

func otherQueues(n int) string { return counted(float64(n), "other queue") }
