// Package chart draws charts with gonum/plot, as SVG and PNG. A chart is plain
// data: callers say what to show, and this package lays it out at any width.
package chart

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"image/png"
	"io"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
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
	// draw draws the panel below top, and returns where it ends.
	draw(p *pen, top vg.Length) (bottom vg.Length)
	keys() []Key
}

// WriteSVG writes the chart as one svg element, which is a whole file and may also
// stand in an HTML page. Its text is left to the viewer's fonts.
func (c *Chart) WriteSVG(w io.Writer, width int) error {
	height := c.height(vg.Length(width), false)
	canvas := vgsvg.New(vg.Length(width), height)
	c.draw(newPen(canvas, vg.Length(width), height, false))
	var text bytes.Buffer
	if _, err := canvas.WriteTo(&text); err != nil {
		return err
	}
	// The library's own header has no title, and names a font that few viewers have.
	body := text.Bytes()[bytes.Index(text.Bytes(), []byte("<g ")):]
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>%[3]s</title>
<desc>%[4]s</desc>
<style>text{font-family:"Liberation Sans",Arial,Helvetica,sans-serif!important;white-space:pre}</style>
%[5]s`, width, int(height), html.EscapeString(clean(c.Title)), html.EscapeString(clean(c.Note)), body)
	return err
}

// WritePNG writes the chart at the Wide width, with two dots to a pixel.
func (c *Chart) WritePNG(w io.Writer) error {
	height := c.height(Wide, true)
	canvas := vgimg.NewWith(vgimg.UseWH(Wide, height), vgimg.UseDPI(pngDPI))
	c.draw(newPen(canvas, Wide, height, true))
	return (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(w, canvas.Image())
}

// height finds the chart's height by drawing it nowhere.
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
	for _, panel := range c.Panels {
		y = panel.draw(p, y+8)
	}
	return y + margin
}

func (c *Chart) keys() (keys []Key) {
	seen := map[string]bool{"": true}
	add := func(list []Key) {
		for _, key := range list {
			if !seen[key.Name] {
				seen[key.Name], keys = true, append(keys, key)
			}
		}
	}
	add(c.Legend)
	for _, panel := range c.Panels {
		add(panel.keys())
	}
	return keys
}

// legend flows keys into lines above the panels, where they cannot hide any data.
func (p *pen) legend(keys []Key, top vg.Length) (bottom vg.Length) {
	const swatch, gap, lineHeight = 14, 14, 18
	if len(keys) == 0 {
		return top
	}
	x := vg.Length(margin)
	for _, key := range keys {
		name := p.fit(labelText, key.Name, 260)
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
