package source

import (
	"io"
	"strings"
	"testing"
	"testing/fstest"
)

func TestUnpackingIsBounded(t *testing.T) {
	u := unpacker{packed: counter{bytes: 1000}, plain: counter{r: strings.NewReader("x"), bytes: freeUnpacked + 1}}
	_, err := u.Read(make([]byte, 1))
	if err == nil || !strings.Contains(err.Error(), "500 times its size") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyALongTableIsForeseen(t *testing.T) {
	for rows, want := range map[int]int{100: 0, 80_000: 90_000} {
		foreseen := 0
		files := fstest.MapFS{"jobs": {Data: []byte(strings.Repeat("1,2\n", rows))}}
		s, err := Opener{FS: files, Foresee: func(rows int) { foreseen = rows }}.Open("jobs")
		if err != nil {
			t.Fatal(err)
		}
		if likely := Lines(s, s.Head(), 1e6, true); likely != want || foreseen != want {
			t.Errorf("%d rows: %d are likely and %d were foreseen, want %d", rows, likely, foreseen, want)
		}
	}
}

func TestMixedEncodingsAcrossBuffers(t *testing.T) {
	s, err := New("a", strings.NewReader(strings.Repeat("é€\xe9 ", 50_000)))
	if err != nil {
		t.Fatal(err)
	}
	if text, err := io.ReadAll(s); err != nil || string(text) != strings.Repeat("é€é ", 50_000) {
		t.Errorf("got %.20q, %v", text, err)
	}
}

func TestCharacterSets(t *testing.T) {
	for _, c := range []struct{ encoding, bytes, text, warning string }{
		{"", "Zoë", "Zoë", ""},
		{"", "Zo\xeb", "Zoë", "read as Windows-1252"},
		{"cp1252", "Zo\xeb", "Zoë", ""},
		{"GBK", "\xd1\xd0\xbe\xbf", "研究", ""},
		{"cp850", "Zo\x89", "Zoë", ""},
		{"gbk", "\ufeffZoë", "Zoë", ""},
		{"utf-8", "Zo\xeb", "Zo\ufffd", "some bytes are not utf-8"},
	} {
		s, err := Opener{Encoding: c.encoding}.stream("a", strings.NewReader(c.bytes))
		if err != nil {
			t.Fatal(err)
		}
		text, err := io.ReadAll(s)
		warning := strings.Join(s.Warnings(), "")
		if err != nil || string(text) != c.text || !strings.Contains(warning, c.warning) || (warning == "") != (c.warning == "") {
			t.Errorf("%q as %q: got %q, %q, %v", c.bytes, c.encoding, text, warning, err)
		}
	}
}
