package chart

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"io"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// WriteSVG writes the chart as one svg element, which is a whole file and may also
// stand in an HTML page.
func (c *Chart) WriteSVG(w io.Writer, width int) error {
	height := c.height(vg.Length(width), false)
	canvas := &svgCanvas{Canvas: vgsvg.New(vg.Length(width), height), height: height}
	c.draw(newPen(canvas, vg.Length(width), height, false))
	var drawn bytes.Buffer
	if _, err := canvas.WriteTo(&drawn); err != nil {
		return err
	}
	// The library's header is cut off: it has no title, and is not valid inside HTML.
	shapes := drawn.Bytes()[bytes.Index(drawn.Bytes(), []byte("<g ")):bytes.LastIndex(drawn.Bytes(), []byte("</svg>"))]
	_, err := fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>%[3]s</title>
<desc>%[4]s</desc>
%[5]s<g font-family="Liberation Sans,Arial,Helvetica,sans-serif">
%[6]s</g>
</svg>
`, width, int(height), html.EscapeString(clean(c.Title)), html.EscapeString(clean(c.Note)), shapes, canvas.text.Bytes())
	return err
}

// An svgCanvas writes text that keeps its place in whatever font the viewer has.
// Text must be horizontal, and is drawn over everything else.
type svgCanvas struct {
	*vgsvg.Canvas
	height vg.Length
	color  color.NRGBA
	text   bytes.Buffer
}

func (c *svgCanvas) SetColor(next color.Color) {
	c.color = plain(next)
	c.Canvas.SetColor(next)
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	fmt.Fprintf(&c.text, `<text x="%.1f" y="%.1f" font-size="%g" fill="%s"`, at.X, c.height-at.Y, face.Font.Size, Hex(c.color))
	if face.Font.Weight > 0 {
		c.text.WriteString(` font-weight="bold"`)
	}
	// The width is known only if the font has every character.
	if !strings.ContainsFunc(text, func(r rune) bool { return !hasGlyph(face, r) }) {
		fmt.Fprintf(&c.text, ` textLength="%.1f" lengthAdjust="spacingAndGlyphs"`, face.Width(text))
	}
	fmt.Fprintf(&c.text, ">%s</text>\n", html.EscapeString(text))
}
