package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A pen draws one chart. Its own methods measure y down from the top of the page,
// while its canvas measures up from the bottom.
type pen struct {
	canvas        draw.Canvas
	width, height vg.Length
	// raster is set for a PNG, whose text has only the embedded font.
	raster bool
}

func newPen(c vg.Canvas, width, height vg.Length, raster bool) *pen {
	return &pen{canvas: draw.NewCanvas(c, width, height), width: width, height: height, raster: raster}
}

func (p *pen) narrow() bool { return p.width < (Wide+Narrow)/2 }

// at converts a point of the page to one of the canvas. Rounding keeps SVG short.
func (p *pen) at(x, y vg.Length) vg.Point {
	round := func(v vg.Length) vg.Length { return vg.Length(math.Round(float64(v)*10) / 10) }
	return vg.Point{X: round(x), Y: round(p.height - y)}
}

// box adds a rectangle to a path.
func (p *pen) box(path vg.Path, left, top, right, bottom vg.Length) vg.Path {
	return polygon(path, []vg.Point{p.at(left, top), p.at(right, top), p.at(right, bottom), p.at(left, bottom)})
}

func polygon(path vg.Path, points []vg.Point) vg.Path {
	points = simplify(points)
	if len(points) < 3 {
		return path
	}
	path.Move(points[0])
	for _, point := range points[1:] {
		path.Line(point)
	}
	path.Close()
	return path
}

// simplify drops the points that lie within a horizontal or vertical segment.
func simplify(points []vg.Point) (kept []vg.Point) {
	within := func(a, b, c vg.Length) bool { return min(a, c) <= b && b <= max(a, c) }
	for _, c := range points {
		if n := len(kept); n >= 2 {
			a, b := kept[n-2], kept[n-1]
			if a.Y == b.Y && b.Y == c.Y && within(a.X, b.X, c.X) || a.X == b.X && b.X == c.X && within(a.Y, b.Y, c.Y) {
				kept = kept[:n-1]
			}
		}
		kept = append(kept, c)
	}
	return kept
}

func (p *pen) fill(c color.Color, path vg.Path) {
	if len(path) > 0 {
		p.canvas.SetColor(orInk(c))
		p.canvas.Fill(path)
	}
}

func (p *pen) stroke(style draw.LineStyle, points ...vg.Point) {
	if len(points) > 1 {
		p.canvas.StrokeLines(style, simplify(points))
	}
}

func (p *pen) mark(style Style, c color.Color, at vg.Point) {
	const r = 3
	if style != Crosses {
		p.canvas.DrawGlyphNoClip(draw.GlyphStyle{Color: orInk(c), Radius: r, Shape: draw.CircleGlyph{}}, at)
		return
	}
	line := draw.LineStyle{Color: orInk(c), Width: 1.5}
	p.canvas.StrokeLine2(line, at.X-r, at.Y-r, at.X+r, at.Y+r)
	p.canvas.StrokeLine2(line, at.X-r, at.Y+r, at.X+r, at.Y-r)
}
