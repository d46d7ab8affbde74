package main

import (
	"strings"
	"testing"
)

func TestScreenShowsNoControlCharacters(t *testing.T) {
	var shown strings.Builder
	s := &screen{w: &shown}
	for _, b := range []byte("a\x1b[2J\u009bé日\r\n") {
		if _, err := s.Write([]byte{b}); err != nil {
			t.Fatal(err)
		}
	}
	if want := "a [2J\u00a0é日 \n"; shown.String() != want {
		t.Errorf("got %q, want %q", shown.String(), want)
	}
}
