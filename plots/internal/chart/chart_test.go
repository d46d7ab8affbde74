package chart

import (
	"bytes"
	"encoding/xml"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"
	"pgregory.net/rapid"
)

type svgText struct {
	X      float64 `xml:"x,attr"`
	Length float64 `xml:"textLength,attr"`
	Text   string  `xml:",chardata"`
}

// svgTexts draws a chart, and fails unless that gives well-formed XML with finite numbers.
func svgTexts(t rapid.TB, c *Chart, width int) []svgText {
	var out bytes.Buffer
	if err := c.WriteSVG(&out, width); err != nil {
		t.Fatal(err)
	}
	var parsed struct {
		Groups []struct {
			Paths []struct {
				D string `xml:"d,attr"`
			} `xml:"path"`
			Texts []svgText `xml:"text"`
		} `xml:"g"`
	}
	if err := xml.Unmarshal(out.Bytes(), &parsed); err != nil {
		t.Fatalf("%v in\n%s", err, out.String())
	}
	for _, path := range parsed.Groups[0].Paths {
		if strings.Contains(path.D, "NaN") || strings.Contains(path.D, "Inf") {
			t.Fatalf("a path is %s", path.D)
		}
	}
	return parsed.Groups[1].Texts
}

func TestTicksAreRoundAndInOneUnit(t *testing.T) {
	for _, test := range []struct {
		axis   Axis
		values []float64
		want   string
	}{
		{Axis{Unit: Seconds}, []float64{160}, "0|0.5 min|1 min|1.5 min|2 min|2.5 min"},
		{Axis{Unit: Seconds}, []float64{5 * hour}, "0|1 h|2 h|3 h|4 h|5 h"},
		{Axis{Unit: Seconds}, []float64{109 * day}, "0|20 d|40 d|60 d|80 d|100 d"},
		{Axis{Unit: Seconds}, []float64{0.3}, "0|0.05 s|0.1 s|0.15 s|0.2 s|0.25 s|0.3 s"},
		{Axis{Unit: Seconds}, []float64{-70, 50}, "-60 s|-30 s|0|30 s"},
		{Axis{Unit: Seconds, Log: true}, []float64{0, 5, 2 * hour}, "10 s|1 min|10 min|1 h"},
		{Axis{Unit: Count}, []float64{2}, "0|1|2"},
		{Axis{Unit: Count}, nil, "0|1"},
		{Axis{Unit: Count}, []float64{511245}, "0|100k|200k|300k|400k|500k"},
		{Axis{Unit: Percent, Tight: true}, []float64{0.91, 0.97}, "91%|92%|93%|94%|95%|96%|97%"},
	} {
		var labels []string
		for _, tick := range test.axis.settle(test.values, 6, false).ticks {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, "|"); got != test.want {
			t.Errorf("ticks for %v are %s, want %s", test.values, got, test.want)
		}
	}
}

func TestAnyDataGivesAWellFormedChartWithItsTextOnThePage(t *testing.T) {
	number := rapid.OneOf(rapid.Float64Range(-1e13, 1e13), rapid.Float64Range(0, 100), rapid.SampledFrom([]float64{0, 1, 1e-9, math.NaN(), math.Inf(1)}))
	numbers := rapid.SliceOfN(number, 0, 4)
	name := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"<script>", "\x00\xff\uffff", strings.Repeat("W", 500)}))
	axis := rapid.Custom(func(t *rapid.T) Axis {
		return Axis{Title: name.Draw(t, "title"), Unit: Unit(rapid.IntRange(0, 3).Draw(t, "unit")), Log: rapid.Bool().Draw(t, "log"), Tight: rapid.Bool().Draw(t, "tight")}
	})
	rapid.Check(t, func(t *rapid.T) {
		values, names := numbers.Draw(t, "values"), rapid.SliceOfN(name, 1, 3).Draw(t, "names")
		row := Row{Label: names[0], Note: names[0], Marks: []Mark{{At: number.Draw(t, "at"), Low: number.Draw(t, "low"), High: 1}}}
		for _, v := range values {
			row.Stack(v, Ink)
		}
		c := &Chart{Title: names[0], Note: names[0], Panels: []Panel{
			&XY{X: axis.Draw(t, "x"), Y: axis.Draw(t, "y"), Series: []Series{{
				Name: names[0], Style: Style(rapid.IntRange(0, int(Crosses)).Draw(t, "style")), Labels: names,
				X: values, Y: numbers.Draw(t, "ys"), Low: numbers.Draw(t, "lows"), High: numbers.Draw(t, "highs"),
			}}},
			&Rows{X: axis.Draw(t, "along"), Rows: []Row{row}},
			&Heat{X: Axis{Names: names}, Y: Axis{Names: names}, Value: axis.Draw(t, "value"), Values: [][]float64{values[:min(len(values), len(names))]}},
		}}
		width := rapid.SampledFrom([]int{Wide, Narrow}).Draw(t, "width")
		for _, text := range svgTexts(t, c, width) {
			if !(text.X >= 0 && text.X+text.Length <= float64(width)) {
				t.Fatalf("%q runs from %g for %g on a page of %d", text.Text, text.X, text.Length, width)
			}
		}
	})
}

func TestLongNamesKeepBothEnds(t *testing.T) {
	p := newPen(&recorder.Canvas{}, Wide, 0, false)
	got := p.fit(labelText, "train-"+strings.Repeat("x", 200)+"-17", 120)
	if !strings.HasPrefix(got, "train-") || !strings.HasSuffix(got, "-17") || p.measure(labelText, got) > 120 {
		t.Errorf("the name became %q", got)
	}
}

func TestOnlyAPNGSpellsOutWhatTheFontLacks(t *testing.T) {
	for raster, want := range map[bool]string{false: "é-я-研", true: `é-я-\u7814`} {
		if got := newPen(&recorder.Canvas{}, Wide, 0, raster).spell("é-я-研"); got != want {
			t.Errorf("raster %v: got %q, want %q", raster, got, want)
		}
	}
}

func TestBarsLieWhereTheAxisSays(t *testing.T) {
	c := &Chart{Panels: []Panel{&Rows{X: Axis{Max: 100}, Rows: []Row{{Label: "a", Bars: []Bar{{From: 20, To: 60, Color: Worse}}}}}}}
	var out bytes.Buffer
	if err := c.WritePNG(&out); err != nil {
		t.Fatal(err)
	}
	picture, err := png.Decode(&out)
	if err != nil {
		t.Fatal(err)
	}
	var columns []int
	for x := range picture.Bounds().Dx() {
		for y := range picture.Bounds().Dy() {
			if plain(picture.At(x, y)) == Worse {
				columns = append(columns, x/2)
			}
		}
	}
	ticks := map[string]float64{}
	for _, text := range svgTexts(t, c, Wide) {
		ticks[text.Text] = text.X + text.Length/2
	}
	if len(columns) == 0 || math.Abs(float64(slices.Min(columns))-ticks["20"]) > 1.5 || math.Abs(float64(slices.Max(columns))-ticks["60"]) > 1.5 {
		t.Errorf("the bar does not run from the tick at %g to that at %g", ticks["20"], ticks["60"])
	}
}

func TestACrowdedRowKeepsEachColoursShare(t *testing.T) {
	var pieces []piece
	for i := range 6000 {
		left := vg.Length(i) / 10
		pieces = append(pieces, piece{left, left + 0.08, Better}, piece{left + 0.08, left + 0.1, Worse})
	}
	merged, got := byPixel(pieces, Wide), map[color.Color]int{}
	for _, p := range merged {
		got[p.color] += int(math.Round(float64(p.right - p.left)))
	}
	if diff := cmp.Diff(map[color.Color]int{Better: 480, Worse: 120}, got); diff != "" || len(merged) > 200 {
		t.Errorf("%d pieces, with widths (-want +got):\n%s", len(merged), diff)
	}
}
