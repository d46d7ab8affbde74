package infer

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	// Short losses of capacity are looked for in windows of one of these lengths.
	longWindow, shortWindow = 6 * units.Hour, 2 * units.Hour
	// shortestEra is the fewest days in an era, a long time in which a pool was smaller.
	shortestEra = 7
)

// findEras returns the weeks or months in which the pool was smaller, as before a
// delivery. The sign is that use rose to the same lower ceiling each day while jobs waited.
func (p *pool) findEras() []history.Outage {
	var waits []history.Span
	for i := range p.runs {
		if r := &p.runs[i]; r.Start-r.Ready >= history.LongWait {
			waits = append(waits, history.Span{From: r.Ready, To: r.Start})
		}
	}
	waits = history.Union(waits)
	var days []day
	stated := p.size(p.stated)
	for _, s := range p.windows(units.Day) {
		days = append(days, day{s, p.use.Peak(s) + p.capacity - stated.Peak(s), len(history.Within(waits, s)) > 0})
	}
	return p.erasWithin(days, p.capacity, p.capacity)
}

type day struct {
	history.Span
	// peak includes the GPUs that a stated outage took all day.
	peak   int64
	queued bool
}

// near reports whether use came so close to a ceiling that it may have been held there.
func near(use, ceiling int64) bool { return 100*use >= 97*ceiling }

// erasWithin looks for eras in the stretches between days whose use came near top.
// size is the pool's size around them. It recurses, since eras can nest.
func (p *pool) erasWithin(days []day, top, size int64) (eras []history.Outage) {
	for len(days) >= shortestEra && top > 0 {
		n := slices.IndexFunc(days, func(d day) bool { return near(d.peak, top) })
		if n < 0 {
			n = len(days)
		}
		if n >= shortestEra {
			stretch, inner := days[:n], size
			ceiling, full := ceilingOf(stretch)
			if 2*full >= n && ceiling > 0 {
				inner = history.WholeGPUs(ceiling) * units.OneGPU
				eras = append(eras, history.Outage{Span: history.Span{From: stretch[0].From, To: stretch[n-1].To}, GPUs: size - inner})
			}
			eras = append(eras, p.erasWithin(stretch, ceiling, inner)...)
		}
		days = days[min(n+1, len(days)):]
	}
	return slices.DeleteFunc(eras, func(o history.Outage) bool { return o.GPUs <= 0 })
}

// ceilingOf returns the highest peak, and on how many days jobs waited while use came near it.
func ceilingOf(days []day) (ceiling int64, full int) {
	for _, d := range days {
		ceiling = max(ceiling, d.peak)
	}
	for _, d := range days {
		if d.queued && near(d.peak, ceiling) {
			full++
		}
	}
	return ceiling, full
}

// windows cuts the time from the first submit to the last start into equal steps.
func (p *pool) windows(step sim.Time) (spans []history.Span) {
	for at := p.runs[0].Job.Submit; at < p.starts[len(p.starts)-1]; at += step {
		spans = append(spans, history.Span{From: at, To: at + step})
	}
	return spans
}

func (m *model) withLosses(window sim.Time) *model {
	return m.with(func(m *model) {
		m.lossWindow, m.losses = window, make([][]history.Outage, len(m.pools))
		if window == 0 || !m.machinesCanChange {
			return
		}
		for n, p := range m.pools {
			m.losses[n] = m.findLosses(p)
		}
	})
}

// findLosses lowers the capacity to the peak use in some windows: those in which jobs sat
// in holes for a quarter of the time, and nothing else explains it.
func (m *model) findLosses(p *pool) (losses []history.Outage) {
	var holes []history.Span
	for i := range p.runs {
		r := &p.runs[i]
		if rest := (history.Span{From: m.released(r), To: r.Start}); rest.Length() >= history.LongWait {
			holes = append(holes, history.Within(m.holes[r.Index], rest)...)
		}
	}
	holes = history.Union(holes)
	known := p.size(p.stated, p.eras)
	for _, w := range p.windows(m.lossWindow) {
		gone := known.Peak(w) - history.WholeGPUs(p.use.Peak(w))*units.OneGPU
		if gone <= 0 || 4*history.Total(history.Within(holes, w)) < m.lossWindow {
			continue
		}
		if last := len(losses) - 1; last >= 0 && losses[last].To == w.From && losses[last].GPUs == gone {
			losses[last].To = w.To
		} else {
			losses = append(losses, history.Outage{Span: w, GPUs: gone})
		}
	}
	return losses
}
