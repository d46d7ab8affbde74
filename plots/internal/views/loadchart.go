package views

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/chart"
	"github.com/gpuqsim/gpuqsim/sim"
)

// loadBins gives each step of a chart about two pixels.
const loadBins = 360

// A load is a run's figures over time, with the methods that chart them.
type load struct{ *metrics.Series }

// maxLayers is the number of queues that one stack can tell apart.
const maxLayers = 7

// profileBins is the number of bins that make one step of a queue's own small chart.
const profileBins = 3

func queueLengthChart(l *load, clock runClock) *chart.Chart {
	c := &chart.Chart{Name: queueLengthName, Title: "Queue length", Note: "No job waited."}
	if peak := slices.Max(l.Waiting.Peak); peak > 0 {
		c.Note = fmt.Sprintf("The peak is %s. Each step shows the longest queue in %s.%s",
			words.Counted(peak, "job"), l.binLength().Human(), clock.ending)
	}
	c.Panels = []chart.Panel{&chart.XY{
		X: clock.axis(), Y: chart.Axis{Title: "Jobs waiting", Unit: chart.Count}, XRules: clock.rules(), Height: 190,
		Series: l.layers(clock, func(q *metrics.QueueSeries) []float64 { return q.AtPeak }),
	}}
	if len(l.Queues) > maxLayers {
		c.Panels = append(c.Panels, l.profiles(clock, func(q *metrics.QueueSeries) ([]float64, float64) {
			return regroup(q.Waiting.Peak, slices.Max), slices.Max(q.Waiting.Peak)
		}))
	}
	return c
}

// gpuUseChart returns nil for a run in which nothing asks for a GPU.
func gpuUseChart(binned *load, clock runClock, r *sim.Result) *chart.Chart {
	peak := slices.Max(binned.GPUs.Peak)
	if peak == 0 && !slices.ContainsFunc(r.Jobs, func(j sim.Job) bool { return j.Shape.GPUs() > 0 }) {
		return nil
	}
	l, steps := binned, " Each step is the mean of "+binned.binLength().Human()+"."
	if edges := clock.exactEdges(r.Events); edges != nil {
		l, steps = &load{metrics.NewSeries(r, edges)}, ""
	}
	rules, capacityNote := capacity(r, clock)
	c := &chart.Chart{Name: gpuUseName, Title: "GPU use", Note: "No GPU was used."}
	if peak > 0 {
		c.Note = fmt.Sprintf("The peak is %s.%s Start-up does not count as use.%s%s", words.Counted(peak, "GPU"), capacityNote, steps, clock.ending)
	}
	stack := &chart.XY{
		X: clock.axis(), Y: chart.Axis{Title: "GPUs in use", Unit: chart.Count}, XRules: clock.rules(), YRules: rules, Height: 190,
		Series: l.layers(clock, func(q *metrics.QueueSeries) []float64 { return q.GPUs.Mean }),
	}
	if slices.Max(l.Services.Peak) > 0 {
		if len(stack.Series) == 1 {
			stack.Series[0].Name = "jobs"
		}
		stack.Series = append(stack.Series, l.series(clock, "services", chart.Service, l.Services.Mean))
	}
	// Fills are drawn from last to first, so the peaks lie behind the stack.
	peaks := l.series(clock, "peak within the step", chart.Tint(chart.Running, 0.3), l.GPUs.Peak)
	peaks.Style = chart.Area
	if floats.Sum(l.GPUs.Peak) > 1.02*floats.Sum(l.GPUs.Mean) {
		stack.Series = append(stack.Series, peaks)
	}
	c.Panels = []chart.Panel{stack}
	if len(l.Queues) > maxLayers {
		c.Panels = append(c.Panels, binned.profiles(clock, func(q *metrics.QueueSeries) ([]float64, float64) {
			mean := func(values []float64) float64 { return floats.Sum(values) / float64(len(values)) }
			return regroup(q.GPUs.Mean, mean), slices.Max(q.GPUs.Peak)
		}))
	}
	return c
}

// strandedChart returns nil unless GPUs were stranded.
func strandedChart(l *load, clock runClock) *chart.Chart {
	if l.Stranded == nil {
		return nil
	}
	return &chart.Chart{
		Name: strandedName, Title: "Stranded GPUs",
		Note: fmt.Sprintf("GPUs that were free while a job waited only for a host, rack or block with room. The peak is %s. Each step is the mean of %s.%s",
			words.Counted(slices.Max(l.Stranded.Peak), "GPU"), l.binLength().Human(), clock.ending),
		Panels: []chart.Panel{&chart.XY{
			X: clock.axis(), Y: chart.Axis{Title: "GPUs stranded", Unit: chart.Count}, XRules: clock.rules(), Height: 190,
			Series: []chart.Series{l.series(clock, "", chart.Neutral, l.Stranded.Mean)},
		}},
	}
}

// capacity shows what utilization is measured against. A run keeps only its mean. A whole
// number is drawn as a line; any other means that capacity varied, and gets a sentence.
func capacity(r *sim.Result, clock runClock) (rules []chart.Rule, note string) {
	name := map[sim.Basis]string{sim.BasisGPUs: "available", sim.BasisQuota: "in the quota"}[r.Usage.Basis]
	if name == "" || r.Usage.Offered <= 0 || len(r.Jobs) == 0 {
		return nil, ""
	}
	mean := r.Usage.Offered / max(1, r.End-max(r.Jobs[0].Submit, clock.warmup)).Seconds()
	if whole := math.Round(mean); math.Abs(mean-whole) < 1e-6 {
		return []chart.Rule{{Name: words.Count(whole) + " " + name, At: whole}}, ""
	}
	return nil, " On average " + words.Count(mean) + " were " + name + "."
}

func (l *load) binLength() sim.Time { return l.Edges[1] - l.Edges[0] }

func (l *load) series(clock runClock, name string, c color.Color, values []float64) chart.Series {
	s := chart.Series{Name: name, Color: c, Style: chart.Stacked, Y: append(slices.Clone(values), values[len(values)-1])}
	s.X = words.Each(l.Edges, clock.at)
	return s
}

// colored returns the queues that have a colour of their own, in the order of the colours.
func (l *load) colored() []*metrics.QueueSeries {
	if len(l.Queues) > maxLayers {
		return inReadingOrder(l.Queues[:maxLayers-1])
	}
	return inReadingOrder(l.Queues)
}

func inReadingOrder(queues []*metrics.QueueSeries) []*metrics.QueueSeries {
	byName := map[string]*metrics.QueueSeries{}
	for _, q := range queues {
		byName[q.Name] = q
	}
	return words.Each(metrics.Labels(byName), func(name string) *metrics.QueueSeries { return byName[name] })
}

// layers stacks the busiest queues, and then the rest as one.
func (l *load) layers(clock runClock, values func(*metrics.QueueSeries) []float64) (layers []chart.Series) {
	if len(l.Queues) == 1 {
		return []chart.Series{l.series(clock, "", chart.Neutral, values(l.Queues[0]))}
	}
	for i, q := range l.colored() {
		layers = append(layers, l.series(clock, q.Name, chart.SeriesColor(i), values(q)))
	}
	if named := len(layers); named < len(l.Queues) {
		rest := make([]float64, len(l.Edges)-1)
		for _, q := range l.Queues[named:] {
			floats.Add(rest, values(q))
		}
		layers = append(layers, l.series(clock, words.Counted(float64(l.QueueCount-named), "other queue"), chart.Neutral, rest))
	}
	return layers
}

// profiles gives each queue a small chart of its own.
func (l *load) profiles(clock runClock, values func(*metrics.QueueSeries) (steps []float64, peak float64)) *chart.Rows {
	panel := &chart.Rows{Heading: "Each queue, on a scale of its own", X: clock.axis(), RowHeight: 20}
	colored, queues := l.colored(), inReadingOrder(l.Queues)
	if l.QueueCount > metrics.MaxQueues {
		queues = append(inReadingOrder(l.Queues[:metrics.MaxQueues-1]), l.Queues[metrics.MaxQueues-1])
	}
	for _, q := range queues {
		steps, peak := values(q)
		profile := &chart.Series{Color: chart.Neutral, Y: append(steps, 0)}
		if i := slices.Index(colored, q); i >= 0 {
			profile.Color = chart.SeriesColor(i)
		}
		for i := range profile.Y {
			profile.X = append(profile.X, clock.at(l.Edges[min(i*profileBins, len(l.Edges)-1)]))
		}
		panel.Rows = append(panel.Rows, chart.Row{Label: q.Name, Note: "peak " + words.Count(peak), Profile: profile})
	}
	return panel
}

func regroup(values []float64, combine func([]float64) float64) (steps []float64) {
	for group := range slices.Chunk(values, profileBins) {
		steps = append(steps, combine(group))
	}
	return steps
}

// exactEdges has a bin for each stretch in which no job starts or stops. It returns nil if they are too many.
func (p period) exactEdges(events []sim.Event) []sim.Time {
	edges := []sim.Time{p.from}
	for _, event := range events {
		if event.Kind != sim.EventSubmit && event.At > edges[len(edges)-1] && event.At < p.to {
			edges = append(edges, event.At)
			if len(edges) > loadBins {
				return nil
			}
		}
	}
	return append(edges, p.to)
}

// causesOverTimeChart returns nil unless jobs waited for several causes.
func causesOverTimeChart(l *load, clock runClock) *chart.Chart {
	if len(l.Causes) < 2 {
		return nil
	}
	panel := &chart.XY{X: clock.axis(), Y: chart.Axis{Title: "Jobs waiting, on average"}, XRules: clock.rules(), Height: 190}
	for _, cause := range sim.Causes() {
		if values := l.Causes[cause.String()]; values != nil {
			panel.Series = append(panel.Series, l.series(clock, cause.String(), chart.CauseColor(cause), values))
		}
	}
	return &chart.Chart{
		Name: causesOverTimeName, Title: "Why jobs waited, over time", Panels: []chart.Panel{panel},
		Note: "A waiting job counts towards its causes in the shares that they have in its whole wait.",
	}
}
