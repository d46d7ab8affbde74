package chart

import (
	"fmt"
	"image/color"
	"regexp"
	"slices"
	"sort"
	"strings"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
)

type textStyle struct {
	size  vg.Length
	bold  bool
	color color.Color
}

var (
	titleText   = textStyle{size: 16, bold: true, color: Ink}
	headingText = textStyle{size: 12, bold: true, color: Ink}
	labelText   = textStyle{size: 12, color: Ink}
	noteText    = textStyle{size: 12, color: Muted}
	smallText   = textStyle{size: 11, color: Muted}
)

func (s textStyle) font() font.Font {
	f := font.Font{Typeface: "Liberation", Variant: "Sans", Size: s.size}
	if s.bold {
		f.Weight = xfont.WeightBold
	}
	return f
}

func (s textStyle) face() font.Face { return font.DefaultCache.Lookup(s.font(), s.size) }

// forPlot returns the style for text that gonum/plot draws itself.
func (s textStyle) forPlot(x draw.XAlignment, y draw.YAlignment) draw.TextStyle {
	return draw.TextStyle{Color: s.color, Font: s.font(), XAlign: x, YAlign: y, Handler: plot.DefaultTextHandler}
}

// clean replaces the characters that XML cannot hold, or that change the direction of text.
func clean(text string) string { return nonCharacters.Replace(document.Printable(text)) }

var nonCharacters = strings.NewReplacer("\uFFFE", " ", "\uFFFF", " ")

func hasGlyph(face font.Face, r rune) bool {
	if ' ' <= r && r <= '~' {
		return true
	}
	index, err := face.Face.GlyphIndex(nil, r)
	return err == nil && index != 0
}

// spell returns text as it can be drawn. A PNG gives the code of a character that
// the font lacks, as names made of empty boxes could not be told apart.
func (p *pen) spell(text string) string {
	text = clean(text)
	if !p.raster {
		return text
	}
	var out strings.Builder
	face := labelText.face()
	for _, r := range text {
		if hasGlyph(face, r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, `\u%04X`, r)
		}
	}
	return out.String()
}

// measure returns the width of text. A character that the font lacks counts as a full square.
func (p *pen) measure(style textStyle, text string) (width vg.Length) {
	face := style.face()
	known := strings.Map(func(r rune) rune {
		if hasGlyph(face, r) {
			return r
		}
		width += style.size * 1.05
		return -1
	}, text)
	return width + face.Width(known)
}

// fit spells text and shortens it to a width. It cuts the middle, since names
// often differ only at their ends.
func (p *pen) fit(style textStyle, text string, width vg.Length) string {
	runes := []rune(text)
	most := min(len(runes), max(0, int(width/2)))
	without := func(dropped int) string {
		if keep := most - dropped; keep < len(runes) {
			return p.spell(string(runes[:keep/2]) + "…" + string(runes[len(runes)-(keep+1)/2:]))
		}
		return p.spell(text)
	}
	fits := func(dropped int) bool { return p.measure(style, without(dropped)) <= width }
	if fits(0) {
		return without(0)
	}
	return without(sort.Search(most, fits))
}

// write draws one fitted line, whose middle is at y.
func (p *pen) write(style textStyle, text string, x, y vg.Length, align draw.XAlignment) {
	if text != "" {
		p.canvas.SetColor(style.color)
		p.canvas.FillString(style.face(), p.at(x+vg.Length(align)*p.measure(style, text), y+style.size*0.35), text)
	}
}

// paragraph wraps text across the page.
func (p *pen) paragraph(style textStyle, text string, top vg.Length) (bottom vg.Length) {
	const maxLines = 12
	var lines []string
	room := p.width - 2*margin
	for _, word := range strings.Fields(text) {
		word = p.fit(style, word, room)
		if n := len(lines); n > 0 && p.measure(style, lines[n-1]+" "+word) <= room {
			lines[n-1] += " " + word
		} else {
			lines = append(lines, word)
		}
		if len(lines) == maxLines {
			lines[maxLines-1] = "…"
			break
		}
	}
	for _, line := range lines {
		p.write(style, line, margin, top+style.size*2/3, draw.XLeft)
		top += style.size * 4 / 3
	}
	return top
}

var labelParts = regexp.MustCompile(`[^.=, ]*[.=, ]*`)

// distinct shortens labels that do not all fit, by dropping the parts of paths that they
// share. Cutting them blindly could lose what tells them apart.
func (p *pen) distinct(style textStyle, labels []string, width vg.Length) []string {
	tooLong := func(label string) bool { return p.fit(style, label, width) != p.spell(label) }
	if !slices.ContainsFunc(labels, tooLong) {
		return labels
	}
	parts := words.Each(labels, func(label string) []string { return labelParts.FindAllString(label, -1) })
	settings := slices.DeleteFunc(slices.Clone(parts), func(own []string) bool { return !strings.Contains(strings.Join(own, ""), "=") })
	without := func(ends string) []string {
		return words.Each(parts, func(own []string) (label string) {
			for i, part := range own {
				differs := func(other []string) bool { return i >= len(other) || other[i] != part }
				if len(settings) == 0 || !strings.ContainsAny(part, ends) || strings.Trim(part, "0123456789") == "." || slices.ContainsFunc(settings, differs) {
					label += part
				}
			}
			return label
		})
	}
	short := without(".")
	if slices.ContainsFunc(short, tooLong) {
		return without(".=")
	}
	return short
}
