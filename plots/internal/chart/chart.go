// Package chart draws charts with gonum/plot, as SVG and PNG. A chart is plain
// data: callers say what to show, and this package lays it out at any width.
package chart

import (
	"image/color"
	"image/png"
	"io"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// The widths at which charts are drawn, in CSS pixels: for a page and for a phone.
const (
	Wide   = 800
	Narrow = 360
)

const (
	margin = 12
	// pngDPI gives two dots to a pixel.
	pngDPI = 144
)

// A Chart is a title, a note, a legend and panels, from top to bottom. All its
// strings are plain text, of any length and in any script.
type Chart struct {
	// Name is that of its files, without the extension.
	Name        string
	Title, Note string
	// Legend comes before the keys that the panels' named series add.
	Legend []Key
	Panels []Panel
}

// A Key is one entry of a legend.
type Key struct {
	Name  string
	Color color.Color
	Style Style
}

// A Panel is an [XY], a [Rows] or a [Heat].
type Panel interface {
	// insets returns the room that the panel needs on each side of its data.
	insets(p *pen) (left, right vg.Length)
	// draw draws the panel below the frame's top, and returns where it ends.
	draw(f frame) (bottom vg.Length)
	keys() []Key
}

// WritePNG writes the chart at the Wide width, with two dots to a pixel.
func (c *Chart) WritePNG(w io.Writer) error {
	height := c.height(Wide, true)
	canvas := vgimg.NewWith(vgimg.UseWH(Wide, height), vgimg.UseDPI(pngDPI))
	c.draw(newPen(canvas, Wide, height, true))
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, canvas.Image())
}

// height measures the chart by drawing it on a canvas that is thrown away.
func (c *Chart) height(width vg.Length, raster bool) vg.Length {
	return vg.Length(int(c.draw(newPen(&recorder.Canvas{}, width, 0, raster))))
}

func (c *Chart) draw(p *pen) (bottom vg.Length) {
	if !p.raster {
		p.fill(color.White, p.box(nil, 0, 0, p.width, p.height))
	}
	y := p.paragraph(titleText, c.Title, margin)
	y = p.paragraph(noteText, c.Note, y+2)
	y = p.legend(c.keys(), y+6)
	// All panels get the same left and right edges, so that their axes line up.
	shared := frame{pen: p, right: p.width}
	for _, panel := range c.Panels {
		left, right := panel.insets(p)
		shared.left, shared.right = max(shared.left, margin+left), min(shared.right, p.width-margin-max(right, 14))
	}
	for _, panel := range c.Panels {
		shared.top = y + 8
		y = panel.draw(shared)
	}
	return y + margin
}

func (c *Chart) keys() (keys []Key) {
	all := slices.Concat(c.Legend, slices.Concat(words.Each(c.Panels, Panel.keys)...))
	seen := map[string]bool{"": true}
	for _, key := range all {
		if !seen[key.Name] {
			seen[key.Name] = true
			keys = append(keys, key)
		}
	}
	return keys
}

// legend flows keys into lines above the panels, where they cannot hide any data.
func (p *pen) legend(keys []Key, top vg.Length) (bottom vg.Length) {
	const swatch, gap, lineHeight, nameWidth = 14, 14, 18, 260
	if len(keys) == 0 {
		return top
	}
	x := vg.Length(margin)
	names := p.distinct(labelText, words.Each(keys, func(key Key) string { return key.Name }), nameWidth)
	for i, key := range keys {
		name := p.fit(labelText, names[i], nameWidth)
		width := swatch + 5 + p.measure(labelText, name)
		if x > margin && x+width > p.width-margin {
			x, top = margin, top+lineHeight
		}
		y := top + lineHeight/2
		switch key.Style {
		case Area, Stacked:
			p.fill(key.Color, p.box(nil, x, y-5, x+swatch, y+5))
		case Dots, Crosses:
			p.mark(key.Style, key.Color, p.at(x+swatch/2, y))
		default:
			p.canvas.StrokeLines(key.Style.line(key.Color), []vg.Point{p.at(x, y), p.at(x+swatch, y)})
		}
		p.write(labelText, name, x+swatch+5, y, draw.XLeft)
		x += width + gap
	}
	return top + lineHeight
}
