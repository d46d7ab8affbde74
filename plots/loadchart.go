package plots

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/sim"
)

// maxLayers is the number of queues that one stack can tell apart.
const maxLayers = 7

// profileBins is the number of bins that make one step of a queue's own small chart.
const profileBins = 3

func queueLengthChart(l *load, clock runClock) *chart.Chart {
	c := &chart.Chart{Name: queueLengthName, Title: "Queue length", Note: "No job waited."}
	if peak := slices.Max(l.waiting.peak); peak > 0 {
		c.Note = fmt.Sprintf("The peak is %s. Each step shows the longest queue in %s.%s",
			counted(peak, "job"), l.binLength().Human(), clock.ending)
	}
	c.Panels = []chart.Panel{&chart.XY{
		X: clock.axis(), Y: chart.Axis{Title: "Jobs waiting", Unit: chart.Count}, XRules: clock.rules(), Height: 190,
		Series: l.layers(clock, func(q *queueLoad) []float64 { return q.atPeak }),
	}}
	if len(l.queues) > maxLayers {
		c.Panels = append(c.Panels, l.profiles(clock, func(q *queueLoad) ([]float64, float64) {
			return regroup(q.waiting.peak, slices.Max), slices.Max(q.waiting.peak)
		}))
	}
	return c
}

// gpuUseChart returns nil for a run in which nothing asks for a GPU.
func gpuUseChart(binned *load, clock runClock, r *sim.Result) *chart.Chart {
	peak := slices.Max(binned.gpus.peak)
	if peak == 0 && !slices.ContainsFunc(r.Jobs, func(j sim.Job) bool { return j.Shape.GPUs() > 0 }) {
		return nil
	}
	l, steps := binned, " Each step is the mean of "+binned.binLength().Human()+"."
	if edges := clock.exactEdges(r.Events); edges != nil {
		l, steps = measureLoad(r, edges), ""
	}
	rules, capacityNote := capacity(r, clock)
	c := &chart.Chart{Name: gpuUseName, Title: "GPU use", Note: "No GPU was used."}
	if peak > 0 {
		c.Note = fmt.Sprintf("The peak is %s.%s Start-up does not count as use.%s%s", counted(peak, "GPU"), capacityNote, steps, clock.ending)
	}
	stack := &chart.XY{
		X: clock.axis(), Y: chart.Axis{Title: "GPUs in use", Unit: chart.Count}, XRules: clock.rules(), YRules: rules, Height: 190,
		Series: l.layers(clock, func(q *queueLoad) []float64 { return q.gpus.mean }),
	}
	if slices.Max(l.services.peak) > 0 {
		if len(stack.Series) == 1 {
			stack.Series[0].Name = "jobs"
		}
		stack.Series = append(stack.Series, l.series(clock, "services", chart.Service, l.services.mean))
	}
	// Fills are drawn from last to first, so the peaks lie behind the stack.
	peaks := l.series(clock, "peak within the step", chart.Tint(chart.Running, 0.3), l.gpus.peak)
	if peaks.Style = chart.Area; sum(l.gpus.peak) > 1.02*sum(l.gpus.mean) {
		stack.Series = append(stack.Series, peaks)
	}
	if c.Panels = []chart.Panel{stack}; len(l.queues) > maxLayers {
		c.Panels = append(c.Panels, binned.profiles(clock, func(q *queueLoad) ([]float64, float64) {
			mean := func(values []float64) float64 { return sum(values) / float64(len(values)) }
			return regroup(q.gpus.mean, mean), slices.Max(q.gpus.peak)
		}))
	}
	return c
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// capacity gives what utilization is measured against. A run keeps only its mean,
// which is drawn if it is a whole number; any other has varied, and gets a sentence.
func capacity(r *sim.Result, clock runClock) (rules []chart.Rule, note string) {
	name := map[sim.Basis]string{sim.BasisGPUs: "available", sim.BasisQuota: "in the quota"}[r.Usage.Basis]
	if name == "" || r.Usage.Offered <= 0 || len(r.Jobs) == 0 {
		return nil, ""
	}
	mean := r.Usage.Offered / max(1, r.End-max(r.Jobs[0].Submit, clock.warmup)).Seconds()
	if whole := math.Round(mean); math.Abs(mean-whole) < 1e-6 {
		return []chart.Rule{{Name: count(whole) + " " + name, At: whole}}, ""
	}
	return nil, " On average " + count(mean) + " were " + name + "."
}

func (l *load) binLength() sim.Time { return l.edges[1] - l.edges[0] }

func (l *load) series(clock runClock, name string, c color.Color, values []float64) chart.Series {
	s := chart.Series{Name: name, Color: c, Style: chart.Stacked, Y: append(slices.Clone(values), values[len(values)-1])}
	for _, edge := range l.edges {
		s.X = append(s.X, clock.at(edge))
	}
	return s
}

// colored returns the queues that have a colour of their own, in the order of the colours.
func (l *load) colored() []*queueLoad {
	if len(l.queues) > maxLayers {
		return inReadingOrder(l.queues[:maxLayers-1])
	}
	return inReadingOrder(l.queues)
}

func inReadingOrder(queues []*queueLoad) (sorted []*queueLoad) {
	byName := map[string]*queueLoad{}
	for _, q := range queues {
		byName[q.name] = q
	}
	for _, name := range metrics.Labels(byName) {
		sorted = append(sorted, byName[name])
	}
	return sorted
}

// layers stacks the busiest queues, and then the rest as one.
func (l *load) layers(clock runClock, values func(*queueLoad) []float64) (layers []chart.Series) {
	if len(l.queues) == 1 {
		return []chart.Series{l.series(clock, "", chart.Neutral, values(l.queues[0]))}
	}
	for i, q := range l.colored() {
		layers = append(layers, l.series(clock, q.name, chart.SeriesColor(i), values(q)))
	}
	if named := len(layers); named < len(l.queues) {
		rest := make([]float64, len(l.edges)-1)
		for _, q := range l.queues[named:] {
			for bin, v := range values(q) {
				rest[bin] += v
			}
		}
		layers = append(layers, l.series(clock, otherQueues(l.queueCount-named), chart.Neutral, rest))
	}
	return layers
}

// profiles gives each queue a small chart of its own.
func (l *load) profiles(clock runClock, values func(*queueLoad) (steps []float64, peak float64)) *chart.Rows {
	panel := &chart.Rows{Heading: "Each queue, on a scale of its own", X: clock.axis(), RowHeight: 20}
	colored, queues := l.colored(), inReadingOrder(l.queues)
	if l.queueCount > maxTracked {
		queues = append(inReadingOrder(l.queues[:maxTracked-1]), l.queues[maxTracked-1])
	}
	for _, q := range queues {
		steps, peak := values(q)
		profile := &chart.Series{Color: chart.Neutral, Y: append(steps, 0)}
		if i := slices.Index(colored, q); i >= 0 {
			profile.Color = chart.SeriesColor(i)
		}
		for i := range profile.Y {
			profile.X = append(profile.X, clock.at(l.edges[min(i*profileBins, len(l.edges)-1)]))
		}
		panel.Rows = append(panel.Rows, chart.Row{Label: q.name, Note: "peak " + count(peak), Profile: profile})
	}
	return panel
}

func regroup(values []float64, combine func([]float64) float64) (steps []float64) {
	for group := range slices.Chunk(values, profileBins) {
		steps = append(steps, combine(group))
	}
	return steps
}
