package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Heat is a grid of coloured cells, with their values where there is room.
type Heat struct {
	// X and Y need Names. The first row is at the bottom.
	X, Y Axis
	// Value gives the title, the unit and the scale of the colours.
	Value Axis
	// Values is indexed by row, then column. NaN leaves a cell empty.
	Values [][]float64
}

func (h *Heat) keys() []Key { return nil }

func (h *Heat) insets(p *pen) (left, right vg.Length) {
	for _, name := range p.distinct(smallText, h.Y.Names, p.width/4) {
		left = max(left, p.measure(smallText, p.fit(smallText, name, p.width/4)))
	}
	return left + 8, 0
}

func (h *Heat) draw(f frame) vg.Length {
	colors := h.colors()
	f.top = f.paragraph(headingText, h.Value.Title, f.top)
	f.top = f.colorBar(&colors, f.top+4)
	f.top = f.paragraph(smallText, h.Y.Title, f.top+4) + 4
	f.bottom = f.top + min(32*vg.Length(max(1, len(h.Y.Names))), 560)
	rows := Axis{Names: f.distinct(smallText, h.Y.Names, f.width/4)}
	f.x, f.y = h.X.settle(nil, f.mostTicks()*3/2, false), rows.settle(nil, int((f.bottom-f.top)/15), false)
	bottom := f.axes()
	// One path for each shade keeps a large grid small.
	var cells [heatShades + 1]vg.Path
	for row, values := range h.Values {
		for column, v := range values {
			left, top, right, bottom := f.cell(column, row)
			shade := colors.shade(v)
			cells[shade] = f.box(cells[shade], left, top, right, bottom)
		}
	}
	for shade, path := range cells {
		f.fill(shadeColor(shade), path)
	}
	f.writeCells(h.Values, &colors)
	return bottom
}

// heatShades is the number of colours for values. Shade 0 is for a cell with none.
const heatShades = 48

func (s *scale) shade(value float64) int {
	if !finite(value) {
		return 0
	}
	text := s.Unit.Format(value)
	if s.shades[text] == 0 {
		s.shades[text] = 1 + int(math.Round(s.norm(value)*(heatShades-1)))
	}
	return s.shades[text]
}

func shadeColor(shade int) color.Color {
	if shade == 0 {
		return color.White
	}
	return heatColor(float64(shade-1) / (heatShades - 1))
}

// cell gives whole pixels, which leave no seams.
func (f *frame) cell(column, row int) (left, top, right, bottom vg.Length) {
	whole := func(v vg.Length) vg.Length { return vg.Length(math.Round(float64(v))) }
	x, y := float64(column), float64(row)
	return whole(f.pageX(x - 0.5)), whole(f.pageY(y + 0.5)), whole(f.pageX(x + 0.5)), whole(f.pageY(y - 0.5))
}

// writeCells writes all the values or none. Writing only those that fit would make them stand out.
func (f *frame) writeCells(grid [][]float64, colors *scale) {
	left, top, right, bottom := f.cell(0, 0)
	tooWide := func(v float64) bool { return f.measure(smallText, colors.Unit.Format(v))+3 > right-left }
	if bottom-top < 13 || slices.ContainsFunc(slices.Concat(grid...), tooWide) {
		return
	}
	for row, values := range grid {
		for column, v := range values {
			style := textStyle{size: smallText.size, color: Ink}
			if colors.shade(v) > heatShades*3/5 {
				style.color = color.White
			}
			left, top, right, bottom := f.cell(column, row)
			f.write(style, colors.Unit.Format(v), (left+right)/2, (top+bottom)/2, draw.XCenter)
		}
	}
}

func (p *pen) colorBar(colors *scale, top vg.Length) (bottom vg.Length) {
	const steps, stepWidth, height = 24, 5, 10
	low, high := colors.Unit.Format(colors.Min), colors.Unit.Format(colors.Max)
	if colors.Log {
		high += " (log)"
	}
	p.write(smallText, low, margin, top+height/2, draw.XLeft)
	x := margin + p.measure(smallText, low) + 6
	for i := range steps {
		p.fill(heatColor(float64(i)/(steps-1)), p.box(nil, x, top, x+stepWidth+0.5, top+height))
		x += stepWidth
	}
	p.write(smallText, high, x+6, top+height/2, draw.XLeft)
	return top + height
}

// colors returns the scale of the colours. A linear one starts at zero, or values that
// hardly differ would get opposite colours.
func (h *Heat) colors() scale {
	colors := scale{Axis: h.Value, shades: map[string]int{}}
	colors.Tight = true
	if colors.Min >= colors.Max {
		colors.cover(slices.Concat(h.Values...))
	}
	// On a linear scale, a few very large values would leave all other cells alike.
	colors.Log = colors.Min > 0 && colors.Max > 30*colors.Min
	if !colors.Log && h.Value.Min >= h.Value.Max {
		colors.Tight = false
		colors.cover(slices.Concat(h.Values...))
	}
	return colors
}
