package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	tutorialFolder = regexp.MustCompile(`cp -r (\S+) `)
	tutorialStep   = regexp.MustCompile("(?s)```sh\n(gpuqsim .*?)```\n(?:\n```text\n(.*?)```)?")
)

// TestTutorial runs the page's own commands, and looks for each excerpt that it quotes.
func TestTutorial(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("the commands are written for a POSIX shell")
	}
	page, err := os.ReadFile("../../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("../..", string(tutorialFolder.FindSubmatch(page)[1])))); err != nil {
		t.Fatal(err)
	}
	steps := tutorialStep.FindAllStringSubmatch(string(page), -1)
	if len(steps) != 5 {
		t.Fatalf("the page has %d commands, want 5", len(steps))
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, step := range steps {
		cmd := exec.Command("sh", "-c", step[1])
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", step[1], err, out)
		}
		for excerpt := range strings.SplitSeq(step[2], "...\n") {
			if !strings.Contains(words(string(out)), words(excerpt)) {
				t.Errorf("%s does not print\n%s\nbut\n%s", step[1], excerpt, out)
			}
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "decision", "report.html")); err != nil {
		t.Error(err)
	}
}
