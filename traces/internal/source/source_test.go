package source

import (
	"io"
	"strings"
	"testing"
)

func TestUnpackingIsBounded(t *testing.T) {
	u := unpacker{packed: counter{bytes: 1000}, plain: counter{r: strings.NewReader("x"), bytes: freeUnpacked + 1}}
	_, err := u.Read(make([]byte, 1))
	if err == nil || !strings.Contains(err.Error(), "500 times its size") {
		t.Errorf("got %v", err)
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
