package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots"
)

// A console is where a command writes. Results go to stdout, all else to stderr.
type console struct {
	stdout *bufio.Writer
	stderr io.Writer
	said   map[string]bool
	// warnings holds those given so far, for the answer to repeat.
	warnings []string
}

func newConsole(stdout, stderr io.Writer) *console {
	if file, isFile := stdout.(*os.File); isFile && isTerminal(file) {
		stdout = &screen{w: file}
	}
	return &console{stdout: bufio.NewWriter(stdout), stderr: stderr, said: map[string]bool{}}
}

// note writes a line to standard error, once.
func (c *console) note(line string) {
	if !c.said[line] {
		c.said[line] = true
		fmt.Fprintln(c.stderr, printableLines(line))
	}
}

func (c *console) warn(warnings ...string) {
	told := len(c.warnings)
	c.warnings = words.Distinct(c.warnings, warnings)
	for _, w := range c.warnings[told:] {
		c.note("warning: " + w)
	}
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = plots.Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// A screen strips control characters on their way to a terminal. Output to a file
// keeps them, so that a job's name reads back from CSV as it was.
type screen struct {
	w io.Writer
	// last is the byte before, which may have come in an earlier write.
	last byte
}

func (s *screen) Write(p []byte) (int, error) {
	shown := make([]byte, len(p))
	for i, c := range p {
		shown[i] = c
		switch {
		case c < ' ' && c != '\n' && c != '\t', c == 0x7f:
			shown[i] = ' '
		case s.last == 0xc2 && c >= 0x80 && c < 0xa0:
			shown[i] = 0xa0 // U+0080 to U+009F become a no-break space
		}
		s.last = c
	}
	return s.w.Write(shown)
}
