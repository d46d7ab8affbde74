package chart

import (
	"image/color"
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
	for _, name := range h.Y.Names {
		left = max(left, p.measure(smallText, p.fit(smallText, name, p.width/4)))
	}
	return left + 8, 0
}

func (h *Heat) draw(f frame) vg.Length {
	colors := scale{Axis: h.Value}
	if colors.Tight = true; colors.Min >= colors.Max {
		colors.cover(slices.Concat(h.Values...))
	}
	colors.Log = colors.Log && colors.Min > 0
	f.top = f.paragraph(headingText, h.Value.Title, f.top)
	f.top = f.colorBar(&colors, f.top+4)
	f.top = f.paragraph(smallText, h.Y.Title, f.top+4) + 4
	f.bottom = f.top + min(32*vg.Length(max(1, len(h.Y.Names))), 560)
	f.x, f.y = h.X.settle(nil, f.mostTicks()*3/2, false), h.Y.settle(nil, int((f.bottom-f.top)/15), false)
	bottom := f.axes()
	for row, values := range h.Values {
		for column, v := range values {
			f.drawCell(float64(column), float64(row), v, &colors)
		}
	}
	return bottom
}

func (f *frame) drawCell(x, y, value float64, colors *scale) {
	left, top, right, bottom := f.pageX(x-0.5), f.pageY(y+0.5), f.pageX(x+0.5), f.pageY(y-0.5)
	fill, style := color.Color(color.White), textStyle{size: smallText.size, color: Ink}
	if finite(value) {
		level := colors.norm(value)
		if fill = heatColor(level); level > 0.62 {
			style.color = color.White
		}
	}
	f.fill(fill, f.box(nil, left, top, right, bottom))
	if text := colors.Unit.Format(value); bottom-top >= 13 && right-left >= 16 && f.measure(style, text)+3 <= right-left {
		f.write(style, text, (left+right)/2, (top+bottom)/2, draw.XCenter)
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
