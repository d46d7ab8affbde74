package main

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestTheReadmeShowsRealOutput(t *testing.T) {
	shown := regexp.MustCompile("(?s)```console\n\\$ gpuqsim ([^\n]*)\n(.*?)```").FindStringSubmatch(readText(t, "../../README.md"))
	if shown == nil {
		t.Fatal("the README shows no output")
	}
	var stdout bytes.Buffer
	if execute(strings.Fields(shown[1]), &stdout, io.Discard); stdout.String() != shown[2] {
		t.Errorf("gpuqsim %s now prints:\n%s", shown[1], &stdout)
	}
}

func TestLinksBetweenPagesLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(#[\w-]+)?\)`).FindAllStringSubmatch(readText(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
