package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// Rows is a panel of labelled rows along one axis: bars, stacked bars, intervals,
// timelines or profiles. Callers keep the rows few enough to read.
type Rows struct {
	Heading string
	X       Axis
	Rows    []Row
	Rules   []Rule
	// RowHeight is in pixels; 22 if it is 0.
	RowHeight float64
}

// A Row has a label on its left and a note on its right.
type Row struct {
	Label, Note string
	Bars        []Bar
	// Marks are drawn over the bars.
	Marks []Mark
	// Profile is drawn as an area that fills the row at its own highest value.
	Profile *Series
}

// A Bar covers a stretch of its row, and is never too thin to be seen.
type Bar struct {
	From, To float64
	Color    color.Color
}

// A Mark is a dot, or a cross if its Style says so, with a whisker if Low < High.
type Mark struct {
	At, Low, High float64
	Color         color.Color
	Style         Style
}

// Stack adds a bar where the last one ends.
func (r *Row) Stack(length float64, c color.Color) {
	from := 0.0
	if n := len(r.Bars); n > 0 {
		from = r.Bars[n-1].To
	}
	r.Bars = append(r.Bars, Bar{From: from, To: from + length, Color: c})
}

func (r *Row) values() (values []float64) {
	for _, b := range r.Bars {
		values = append(values, b.From, b.To)
	}
	for _, m := range r.Marks {
		values = append(values, m.At)
		if m.Low < m.High {
			values = append(values, m.Low, m.High)
		}
	}
	if r.Profile != nil {
		values = append(values, r.Profile.X...)
	}
	return values
}

func (r *Rows) keys() []Key { return ruleKeys(r.Rules, dotted) }

// texts returns the rows' labels and notes as they are drawn.
func (r *Rows) texts(p *pen) (labels, notes []string) {
	room := p.width * 0.3
	labels = p.distinct(p.rowText(), words.Each(r.Rows, func(row Row) string { return row.Label }), room)
	return words.Each(labels, func(label string) string { return p.fit(p.rowText(), label, room) }),
		words.Each(r.Rows, func(row Row) string { return p.fit(smallText, row.Note, p.width*0.28) })
}

func (p *pen) rowText() textStyle {
	if p.narrow() {
		return textStyle{size: smallText.size, color: Ink}
	}
	return labelText
}

func (r *Rows) insets(p *pen) (left, right vg.Length) {
	labels, notes := r.texts(p)
	for i, label := range labels {
		left, right = max(left, p.measure(p.rowText(), label)), max(right, p.measure(smallText, notes[i]))
	}
	return left + 8, right + 8
}

func (r *Rows) draw(f frame) vg.Length {
	values := ruleValues(r.Rules)
	for _, row := range r.Rows {
		values = append(values, row.values()...)
	}
	height := vg.Length(cmp.Or(r.RowHeight, 22))
	f.top = f.paragraph(headingText, r.Heading, f.top) + 4
	f.bottom = f.top + height*vg.Length(max(1, len(r.Rows)))
	f.x, f.y = r.X.settle(values, f.mostTicks(), false), scale{Axis: Axis{Max: 1}}
	bottom := f.axes()
	if f.x.Min < 0 && f.x.Max > 0 {
		f.stroke(draw.LineStyle{Color: Muted, Width: 1}, f.at(f.pageX(0), f.top), f.at(f.pageX(0), f.bottom))
	}
	labels, notes := r.texts(f.pen)
	for i, row := range r.Rows {
		middle := f.top + height*(vg.Length(i)+0.5)
		f.write(f.rowText(), labels[i], f.left-8, middle, draw.XRight)
		f.write(smallText, notes[i], f.width-margin, middle, draw.XRight)
		f.drawBars(row.Bars, middle, min(height*0.36, 10))
		f.drawProfile(row.Profile, middle, height/2-2)
		f.drawMarks(row.Marks, middle)
	}
	f.rules(r.Rules, nil)
	return bottom
}

// drawBars draws a crowded row on a grid, which bounds the size of the drawing.
func (f *frame) drawBars(bars []Bar, middle, half vg.Length) {
	const crowded = 48
	var pieces []piece
	for _, b := range bars {
		if finite(b.From) && finite(b.To) && b.From != b.To {
			pieces = append(pieces, piece{f.pageX(min(b.From, b.To)), f.pageX(max(b.From, b.To)), orInk(b.Color)})
		}
	}
	if len(pieces) > crowded {
		pieces = byPixel(pieces, int(f.width))
	}
	// A row that is too short to see is widened, in the colour of its widest bar.
	if n := len(pieces); n > 0 && pieces[n-1].right < pieces[0].left+1.5 && pieces[n-1].left >= pieces[0].left {
		widest := slices.MaxFunc(pieces, func(a, b piece) int { return cmp.Compare(a.right-a.left, b.right-b.left) })
		pieces = []piece{{pieces[0].left, pieces[0].left + 1.5, widest.color}}
	}
	var colors []color.Color
	paths := map[color.Color]vg.Path{}
	for _, piece := range pieces {
		if _, seen := paths[piece.color]; !seen {
			colors = append(colors, piece.color)
		}
		paths[piece.color] = f.box(paths[piece.color], piece.left, middle-half, piece.right, middle+half)
	}
	for _, c := range colors {
		f.fill(c, paths[c])
	}
}

// A piece is a bar's place on the page.
type piece struct {
	left, right vg.Length
	color       color.Color
}

// byPixel redraws pieces on a grid, with one colour to a cell. A colour that loses a cell
// carries its share to the next, so that a cause that is always brief still shows.
func byPixel(pieces []piece, width int) (merged []piece) {
	const cell = 3
	var colors []color.Color
	cover := map[color.Color][]vg.Length{}
	for _, p := range pieces {
		if cover[p.color] == nil {
			colors, cover[p.color] = append(colors, p.color), make([]vg.Length, width/cell+2)
		}
		for i := int(p.left / cell); vg.Length(i*cell) < p.right; i++ {
			cover[p.color][i] += min(p.right, vg.Length((i+1)*cell)) - max(p.left, vg.Length(i*cell))
		}
	}
	first := slices.MinFunc(pieces, func(a, b piece) int { return cmp.Compare(a.left, b.left) }).left
	owed := make([]vg.Length, len(colors))
	for i := range width/cell + 2 {
		best, covered := -1, vg.Length(0)
		for k, c := range colors {
			if part := cover[c][i]; part > 0 {
				owed[k], covered = owed[k]+part, covered+part
				if best < 0 || owed[k] > owed[best] {
					best = k
				}
			}
		}
		if best < 0 {
			continue
		}
		owed[best] -= covered
		left := max(first, vg.Length(i*cell))
		if n := len(merged); n > 0 && merged[n-1].color == colors[best] && merged[n-1].right > left-0.01 {
			merged[n-1].right = left + covered
		} else {
			merged = append(merged, piece{left, left + covered, colors[best]})
		}
	}
	return merged
}

func (f *frame) drawProfile(s *Series, middle, half vg.Length) {
	if s == nil {
		return
	}
	row := *f
	row.top, row.bottom, row.y = middle-half, middle+half, scale{}
	row.y.cover(s.Y)
	f.stroke(draw.LineStyle{Color: Running, Width: 0.75}, f.at(f.left, row.bottom), f.at(f.right, row.bottom))
	row.drawFill(Series{Color: s.Color, X: s.X, Y: s.Y})
}

func (f *frame) drawMarks(marks []Mark, middle vg.Length) {
	last := vg.Length(-100)
	for _, m := range marks {
		if m.Low < m.High {
			style, low, high := draw.LineStyle{Color: orInk(m.Color), Width: 1.25}, f.pageX(m.Low), f.pageX(m.High)
			f.stroke(style, f.at(low, middle), f.at(high, middle))
			f.stroke(style, f.at(low, middle-3.5), f.at(low, middle+3.5))
			f.stroke(style, f.at(high, middle-3.5), f.at(high, middle+3.5))
		}
		if !finite(m.At) {
			continue
		}
		// There may be thousands of crosses, so those that would overlap are left out.
		if x := f.pageX(m.At); m.Style != Crosses || x < last || x >= last+7 {
			f.mark(m.Style, m.Color, f.at(x, middle))
			last = x
		}
	}
}
