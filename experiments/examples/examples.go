// Package examples holds the scenarios that are built into the program.
package examples

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

//go:embed *.yaml
var files embed.FS

// Names lists the examples in alphabetical order.
func Names() []string {
	names, _ := fs.Glob(files, "*.yaml") // the pattern is well formed
	for i := range names {
		names[i] = strings.TrimSuffix(names[i], ".yaml")
	}
	return names
}

// About returns the line that describes an example, or "" if there is no such one.
func About(name string) string {
	text, _ := Text(name)
	line, _, _ := strings.Cut(strings.TrimPrefix(string(text), "# "), "\n")
	return line
}

// Text returns an example's YAML. Its first line is a comment that describes it.
func Text(name string) ([]byte, error) {
	text, err := files.ReadFile(name + ".yaml")
	if err == nil {
		return text, nil
	}
	if nearest := units.Nearest(name, Names()); nearest != "" {
		return nil, fmt.Errorf("there is no example %q; did you mean %q?", name, nearest)
	}
	return nil, fmt.Errorf("there is no example %q; choose one of %s", name, strings.Join(Names(), ", "))
}
