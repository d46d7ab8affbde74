package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func rowsOf(text string, layout Layout) (rows []string, err error) {
	r := NewReader(strings.NewReader(text), layout)
	for r.Next() {
		rows = append(rows, fmt.Sprintf("%d %q", r.Line, r.Cells))
	}
	return rows, r.Err()
}

func TestRows(t *testing.T) {
	for _, c := range []struct {
		layout Layout
		text   string
		want   []string
	}{
		{Layout{Separator: ","}, "a,b\r\n\r\n# note\r, \"x,\"\"y\r\nz\" ,5\"\n,,\n#1,c", []string{`1 ["a" "b"]`, `4 ["" "x,\"y\nz" "5\""]`, `7 ["#1" "c"]`}},
		{Layout{Separator: "|#", BareQuotes: true}, "\"a|b|#c\n", []string{`1 ["\"a|b" "c"]`}},
		{Layout{Starts: []int{0, 3}, Above: 1}, "id n\n-- -\n12 a b\n3\n", []string{`3 ["12 " "a b"]`, `4 ["3" ""]`}},
	} {
		if got, err := rowsOf(c.text, c.layout); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%q gives %v, %v", c.text, got, err)
		}
	}
}

func TestCellsAreThoseOfSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// Beside the comma stand the bytes that differ from it by one bit.
		line := rapid.SliceOfN(rapid.SampledFrom([]byte{',', ',' ^ 1, ',' ^ 0x80, 0, 0xff, 'a'}), 0, 40).Draw(t, "line")
		if got, want := appendCells(nil, line, ','), bytes.Split(line, []byte(",")); !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("%q gives %q", line, got)
		}
	})
}

func TestLineEndAcrossBuffers(t *testing.T) {
	for length := 64<<10 - 3; length < 64<<10+2; length++ {
		rows, err := rowsOf(strings.Repeat("x", length)+"\r\nb", Layout{Separator: ","})
		if err != nil || len(rows) != 2 || rows[1] != `2 ["b"]` {
			t.Errorf("after %d bytes: %d rows, %v", length, len(rows), err)
		}
	}
}

// FuzzRows holds that what encoding/csv writes is read back.
func FuzzRows(f *testing.F) {
	f.Add("a,\"b\"", " c\nd")
	f.Fuzz(func(t *testing.T, a, b string) {
		FindHeader([]byte(a+b), func(names []string) int { return len(names) })
		FindRows([]byte(a), []string{b, "x"})
		want := []string{"x", a, b}
		var text strings.Builder
		if err := csv.NewWriter(&text).WriteAll([][]string{want}); err != nil || strings.Contains(a+b, "\r") {
			return
		}
		if got, err := rowsOf(text.String(), Layout{Separator: ","}); err != nil || len(got) != 1 || got[0] != fmt.Sprintf("1 %q", want) {
			t.Fatalf("%q gives %v, %v", want, got, err)
		}
	})
}
