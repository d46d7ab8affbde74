package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Style is how a series is drawn.
type Style uint8

// The styles. Steps, Area and Stacked hold each value until the next X.
const (
	Area    Style = iota // filled steps
	Stacked              // filled steps on top of the panel's earlier Stacked series, which have the same X
	Line                 // with a dot at each point, if they are few
	Dashed
	Steps
	Dots
	Crosses
	dotted // for vertical rules, so that a legend can tell them from horizontal ones
)

func (s Style) line(c color.Color) draw.LineStyle {
	style := draw.LineStyle{Color: orInk(c), Width: 1.75}
	switch s {
	case Dashed:
		style.Width, style.Dashes = 1.25, []vg.Length{4, 3}
	case dotted:
		style.Width, style.Dashes = 1.25, []vg.Length{1.25, 2}
	}
	return style
}

// A Series is a list of points. A line breaks where Y is NaN.
type Series struct {
	// Name, unless empty, goes in the legend.
	Name  string
	Color color.Color
	Style Style
	X, Y  []float64
	// Low and High, if given, are a band around a line, or whiskers on dots.
	Low, High []float64
	// Labels, if given, are written beside the points where there is room.
	Labels []string
}

// An XY is a panel of series. The title of Y is its heading.
type XY struct {
	X, Y   Axis
	Series []Series
	// XRules are vertical and YRules horizontal.
	XRules, YRules []Rule
	// Height is that of the data, in pixels; 220 if it is 0.
	Height float64
}

func (xy *XY) keys() (keys []Key) {
	for _, s := range xy.Series {
		keys = append(keys, Key{Name: s.Name, Color: s.Color, Style: s.Style})
	}
	return slices.Concat(keys, ruleKeys(xy.XRules, dotted), ruleKeys(xy.YRules, Dashed))
}

// stacked returns the series with each Stacked one lifted by those before it.
func (xy *XY) stacked() []Series {
	series := slices.Clone(xy.Series)
	var floor []float64
	for i := range series {
		if s := &series[i]; s.Style == Stacked {
			s.Y = slices.Clone(s.Y)
			for k := range min(len(floor), len(s.Y)) {
				s.Y[k] += floor[k]
			}
			floor = s.Y
		}
	}
	return series
}

func (xy *XY) height() vg.Length { return vg.Length(cmp.Or(xy.Height, 220)) }

func (xy *XY) yScale(series []Series) scale {
	values := ruleValues(xy.YRules)
	for _, s := range series {
		values = slices.Concat(values, s.Y, s.Low, s.High)
	}
	return xy.Y.settle(values, max(2, int(xy.height()/32)), true)
}

// insets has a least width, so that separate charts mostly line up too.
func (xy *XY) insets(p *pen) (left, right vg.Length) {
	for _, tick := range xy.yScale(xy.stacked()).ticks {
		left = max(left, p.measure(smallText, tick.Label))
	}
	return max(28, min(left, p.width/4)) + 6, 0
}

func (xy *XY) draw(f frame) vg.Length {
	series, xs := xy.stacked(), ruleValues(xy.XRules)
	for _, s := range series {
		xs = append(xs, s.X...)
	}
	f.top = f.paragraph(headingText, xy.Y.Title, f.top) + 10
	f.bottom = f.top + xy.height()
	f.x, f.y = xy.X.settle(xs, f.mostTicks(), false), xy.yScale(series)
	bottom := f.axes()
	// Each layer of a stack is filled from zero, and covered by those below it.
	for _, s := range slices.Backward(series) {
		f.drawFill(s)
	}
	f.rules(xy.XRules, xy.YRules)
	for _, s := range series {
		f.drawLine(s)
	}
	f.drawLabels(series)
	return bottom
}

// stretches returns the runs of indexes at which every list has a finite value.
func stretches(lists ...[]float64) (runs [][2]int) {
	n := len(slices.MinFunc(lists, func(a, b []float64) int { return len(a) - len(b) }))
	for i := range n {
		if slices.ContainsFunc(lists, func(list []float64) bool { return !finite(list[i]) }) {
			continue
		}
		if last := len(runs) - 1; last >= 0 && runs[last][1] == i {
			runs[last][1]++
		} else {
			runs = append(runs, [2]int{i, i + 1})
		}
	}
	return runs
}

func (f *frame) trace(xs, ys []float64, run [2]int, stepped bool) (points []vg.Point) {
	for i := run[0]; i < run[1]; i++ {
		if stepped && i > run[0] {
			points = append(points, f.point(xs[i], ys[i-1]))
		}
		points = append(points, f.point(xs[i], ys[i]))
	}
	return points
}

// drawFill draws an area, or the band around a line.
func (f *frame) drawFill(s Series) {
	fill, low, high := plain(s.Color), s.Low, s.High
	switch s.Style {
	case Dots, Crosses:
		return
	case Area, Stacked:
		low, high = make([]float64, len(s.Y)), s.Y
	default:
		fill.A = 0x38
	}
	var path vg.Path
	stepped := s.Style != Line && s.Style != Dashed
	for _, run := range stretches(s.X, low, high) {
		back := f.trace(s.X, low, run, stepped)
		slices.Reverse(back)
		path = polygon(path, append(f.trace(s.X, high, run, stepped), back...))
	}
	f.fill(fill, path)
}

func (f *frame) drawLine(s Series) {
	const fewPoints = 40
	if s.Style == Area || s.Style == Stacked {
		return
	}
	marked := s.Style == Dots || s.Style == Crosses
	for _, run := range stretches(s.X, s.Y) {
		points := f.trace(s.X, s.Y, run, s.Style == Steps)
		if !marked {
			f.stroke(s.Style.line(s.Color), points...)
		}
		if marked || len(points) == 1 || s.Style == Line && len(s.X) <= fewPoints {
			for _, point := range points {
				f.mark(s.Style, s.Color, point)
			}
		}
	}
	for _, run := range stretches(s.X, s.Low, s.High) {
		for i := run[0]; i < run[1] && (marked || run[1]-run[0] == 1); i++ {
			f.stroke(draw.LineStyle{Color: orInk(s.Color), Width: 1}, f.point(s.X[i], s.Low[i]), f.point(s.X[i], s.High[i]))
		}
	}
}

// drawLabels leaves out a label that would cover an earlier one.
func (f *frame) drawLabels(series []Series) {
	var taken []vg.Rectangle
	for _, s := range series {
		for i, label := range s.Labels[:min(len(s.Labels), len(s.X), len(s.Y))] {
			if label == "" || !finite(s.X[i]) || !finite(s.Y[i]) {
				continue
			}
			label = f.fit(smallText, label, (f.right-f.left)/2-6)
			width := f.measure(smallText, label)
			x, y := f.pageX(s.X[i])+6, max(f.pageY(s.Y[i])-8, f.top+2) // clear of the heading
			if x+width > f.width-margin {
				x -= width + 12
			}
			box := vg.Rectangle{Min: vg.Point{X: x, Y: y - 6}, Max: vg.Point{X: x + width, Y: y + 6}}
			if !slices.ContainsFunc(taken, func(r vg.Rectangle) bool {
				return r.Min.X < box.Max.X && box.Min.X < r.Max.X && r.Min.Y < box.Max.Y && box.Min.Y < r.Max.Y
			}) {
				taken = append(taken, box)
				f.write(smallText, label, x, y, draw.XLeft)
			}
		}
	}
}
