package main

import (
	"io"
	"os"
)

func isTerminal(file *os.File) bool {
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// A screen keeps control characters from a terminal. CSV must keep them in a file,
// where a job's name has to read back as it was.
type screen struct {
	w io.Writer
	// last is the byte before, which may have come in an earlier write.
	last byte
}

func (s *screen) Write(p []byte) (int, error) {
	shown := make([]byte, len(p))
	for i, c := range p {
		switch shown[i] = c; {
		case c < ' ' && c != '\n' && c != '\t', c == 0x7f:
			shown[i] = ' '
		case s.last == 0xc2 && c >= 0x80 && c < 0xa0:
			shown[i] = 0xa0 // U+0080 to U+009F become a no-break space
		}
		s.last = c
	}
	return s.w.Write(shown)
}
