package traces

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

var (
	jsonStart = regexp.MustCompile(`^\s*(\{\s*(["}]|$)|\[\s*([\[{\]]|$))`)
	// buriedObjects finds an export below a comment, a code fence or a tool's warning.
	buriedObjects = regexp.MustCompile(`\A(?:[^\n]*\n){1,5}[\[{]\s*["\[{]|\A\s*` + "```(?:ya?ml|json)")
	yamlKey       = regexp.MustCompile(`(?m)^(- +)?["']?(apiVersion|kind|items|metadata|spec)["']? *:(\s|$)`)
)

func (r *reader) readSource(f *input, s *Source) error {
	head := s.Head()
	switch {
	case s.err != nil:
		return s.err
	case len(bytes.TrimSpace(head)) == 0:
		return fmt.Errorf("%s: the file is empty; export it again, and check that the command printed no error", f.Name)
	case jsonStart.Match(head):
		return r.readObjects(f, s, stream.JSON)
	case startsWithHeader(head):
		// Whatever its cells hold, it is a table.
	case buriedObjects.Match(head):
		return f.errorf(1, "this line stands before the JSON or YAML; remove it, and any such line after the end")
	case yamlKey.Match(head):
		return r.readObjects(f, s, stream.YAML)
	case isSWF(head) && len(r.opts.Columns) == 0:
		return r.readSWF(f, s, head)
	}
	return r.readTable(f, s, head)
}

// startsWithHeader reports whether the first line is a list of names, one of them a submit column.
func startsWithHeader(head []byte) bool {
	line, _, _ := bytes.Cut(head[:min(len(head), 4096)], []byte("\n"))
	names := strings.FieldsFunc(string(line), func(c rune) bool { return strings.ContainsRune(",;|\t", c) })
	isSubmit := func(name string) bool { return jobCSV.lookUp(name).field == fieldSubmit }
	return len(names) > 1 && line[0] != '#' && line[0] != ';' && slices.ContainsFunc(names, isSubmit)
}
