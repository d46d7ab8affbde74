package chart

import (
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// A frame is the part of the page that holds a panel's data, with its scales.
type frame struct {
	*pen
	left, top, right, bottom vg.Length
	x, y                     scale
}

// A Rule is a dashed or dotted line across a panel, named in the legend: a goal or a limit.
type Rule struct {
	Name string
	At   float64
}

func ruleKeys(rules []Rule, style Style) (keys []Key) {
	for _, r := range rules {
		keys = append(keys, Key{Name: r.Name, Color: Ink, Style: style})
	}
	return keys
}

func ruleValues(rules []Rule) []float64 {
	return words.Each(rules, func(r Rule) float64 { return r.At })
}

// tickRoom is the width that one label of the x axis may take.
const tickRoom = 56

func (f *frame) mostTicks() int { return max(3, min(int((f.right-f.left)/tickRoom), 10)) }

func (f *frame) pageX(v float64) vg.Length { return f.left + vg.Length(f.x.norm(v))*(f.right-f.left) }
func (f *frame) pageY(v float64) vg.Length { return f.bottom - vg.Length(f.y.norm(v))*(f.bottom-f.top) }
func (f *frame) point(x, y float64) vg.Point {
	return f.at(f.pageX(x), f.pageY(y))
}

// axes draws the grid, the ticks and the title of x, and returns where they end.
func (f *frame) axes() (bottom vg.Length) {
	f.x.ticks, f.y.ticks = f.xTicks(), f.fitted(f.y.ticks, f.left-margin-4)
	grid := draw.LineStyle{Color: gridColor, Width: 1}
	for _, tick := range f.x.ticks {
		f.stroke(grid, f.at(f.pageX(tick.Value), f.top), f.at(f.pageX(tick.Value), f.bottom))
	}
	for _, tick := range f.y.ticks {
		f.stroke(grid, f.at(f.left, f.pageY(tick.Value)), f.at(f.right, f.pageY(tick.Value)))
	}
	p := plot.New()
	p.BackgroundColor = nil
	configure(&p.X, &f.x)
	configure(&p.Y, &f.y)
	p.X.Tick.Label, p.Y.Tick.Label = smallText.forPlot(draw.XCenter, draw.YTop), smallText.forPlot(draw.XRight, draw.YCenter)
	p.X.Width, p.X.Tick.Width, p.X.Tick.Length, p.Y.Padding = 0.75, 0.75, 4, 3
	p.Draw(f.around(p))
	bottom = f.bottom + 20
	if f.x.Title != "" {
		title := f.fit(smallText, f.x.Title, f.width-2*margin)
		half := f.measure(smallText, title) / 2
		middle := max(margin+half, min((f.left+f.right)/2, f.width-margin-half))
		f.write(smallText, title, middle, bottom+7, draw.XCenter)
		bottom += 14
	}
	return bottom
}

func (f *frame) fitted(ticks []plot.Tick, room vg.Length) []plot.Tick {
	ticks = slices.Clone(ticks)
	for i := range ticks {
		ticks[i].Label = f.fit(smallText, ticks[i].Label, room)
	}
	return ticks
}

// xTicks returns the ticks of x whose labels stay on the page and clear of each other.
func (f *frame) xTicks() (kept []plot.Tick) {
	ticks, taken := f.x.ticks, vg.Length(-2)
	if len(f.x.Names) > 0 {
		ticks = f.fitted(ticks, (f.right-f.left)/vg.Length(len(ticks))-4)
	}
	for _, tick := range ticks {
		x, half := f.pageX(tick.Value), f.measure(smallText, tick.Label)/2
		if x-half >= taken+3 && x+half <= f.width-1 {
			kept, taken = append(kept, tick), x+half
		}
	}
	return kept
}

func configure(axis *plot.Axis, s *scale) {
	axis.Min, axis.Max, axis.Scale, axis.Tick.Marker, axis.Padding = s.Min, s.Max, s.normalizer(), plot.ConstantTicks(s.ticks), 0
	axis.LineStyle, axis.Tick.LineStyle, axis.Tick.Length = draw.LineStyle{Color: Muted}, draw.LineStyle{Color: Muted}, 0
}

// around returns the canvas in which a plot puts its data exactly on the frame, so
// that panels line up whatever their labels. The padding depends a little on the
// size, so it is corrected several times.
func (f *frame) around(p *plot.Plot) draw.Canvas {
	want := vg.Rectangle{Min: f.at(f.left, f.bottom), Max: f.at(f.right, f.top)}
	outer := draw.Canvas{Canvas: f.canvas.Canvas, Rectangle: vg.Rectangle{
		Min: want.Min.Sub(vg.Point{X: 40, Y: 20}), Max: want.Max.Add(vg.Point{X: 20, Y: 5}),
	}}
	for range 6 {
		got := p.DataCanvas(outer)
		outer.Min, outer.Max = outer.Min.Add(want.Min.Sub(got.Min)), outer.Max.Add(want.Max.Sub(got.Max))
	}
	return outer
}

func (f *frame) rules(vertical, horizontal []Rule) {
	for _, r := range vertical {
		if f.x.Min <= r.At && r.At <= f.x.Max {
			f.stroke(dotted.line(Ink), f.at(f.pageX(r.At), f.top), f.at(f.pageX(r.At), f.bottom))
		}
	}
	for _, r := range horizontal {
		if f.y.Min <= r.At && r.At <= f.y.Max {
			f.stroke(Dashed.line(Ink), f.at(f.left, f.pageY(r.At)), f.at(f.right, f.pageY(r.At)))
		}
	}
}
