package traces

import (
	"bytes"
	"fmt"
	"slices"
)

// maxJobs bounds the jobs of all files together.
const maxJobs = 20_000_000

var errTooMany = fmt.Errorf("there are more than %d million jobs; export a shorter period", maxJobs/1_000_000)

func (r *reader) tooMany(at place) error {
	return fmt.Errorf("%s: %w", r.where(at), errTooMany)
}

// expect makes room for a file's jobs. Spare room is never touched, so it costs no memory.
func (r *reader) expect(rows int) {
	r.Jobs = slices.Grow(r.Jobs, rows)
}

// expectEveryRow is expect for a table in which each row is a job. It refuses one
// that is too long before reading it, which would take gigabytes.
func (r *reader) expectEveryRow(s *Source, head []byte, linesAbove int) error {
	rows, packed := likelyRows(s, head), s.size == 0 && len(head) == headSize
	if s.path != "" && (packed || rows == maxJobs) {
		if rows = countLines(s.path, maxJobs+linesAbove); rows > maxJobs+linesAbove {
			return fmt.Errorf("%s: %w", s.Name, errTooMany)
		}
	}
	r.expect(rows)
	return nil
}

// likelyRows returns a little more than a large file's size and first lines promise.
func likelyRows(s *Source, head []byte) int {
	lines := int64(bytes.Count(head, []byte("\n")))
	if s.size <= headSize || lines < 16 {
		return 0
	}
	return int(min(s.size/max(int64(len(head))/lines, 2)*9/8, maxJobs))
}

// countLines counts the lines that are not empty. It stops soon after enough, or at a fault, which reading will report.
func countLines(path string, enough int) (lines int) {
	s, err := Open(path)
	if err != nil {
		return 0
	}
	defer s.release()
	inLine := false
	for buf := make([]byte, headSize); err == nil && lines <= enough; {
		var n int
		n, err = s.Read(buf)
		for _, c := range buf[:n] {
			wasInLine := inLine
			if inLine = c != '\n' && c != '\r'; inLine && !wasInLine {
				lines++
			}
		}
	}
	return lines
}
