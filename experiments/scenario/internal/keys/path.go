package keys

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// splitDomain matches what is left of "example.com/x" after a split at its dot.
var splitDomain = regexp.MustCompile(`^(com|io|org|net|ai|dev|sh)/`)

// SplitPath reads a path such as "quota.queues.a.nominal[example.com/gpu-memory]".
func SplitPath(text string) ([]string, error) {
	var path []string
	rest := strings.ReplaceAll(strings.TrimSpace(text), ".nvidia.com/gpu", ".gpu")
	for {
		var key string
		if inner, bracketed := strings.CutPrefix(rest, "["); bracketed {
			var closed bool
			key, rest, closed = strings.Cut(inner, "]")
			if !closed {
				return nil, fmt.Errorf("the path %q lacks a closing bracket", text)
			}
		} else {
			end := strings.IndexAny(rest+".", ".[")
			key, rest = rest[:end], rest[end:]
			if splitDomain.MatchString(key) {
				return nil, fmt.Errorf("in the path %q, put the name with dots in brackets, as in nominal[example.com/gpu-memory]", text)
			}
		}
		if key == "" || len(path) == maxDepth {
			return nil, fmt.Errorf("%q is not a path; write keys joined by dots, as in lock.limit", text)
		}
		path = append(path, units.Resource(key))
		if rest == "" {
			return path, nil
		}
		rest = strings.TrimPrefix(rest, ".")
	}
}

// JoinPath is the inverse of SplitPath.
func JoinPath(path []string) string {
	var out strings.Builder
	for i, key := range path {
		switch {
		case strings.ContainsAny(key, ".["):
			out.WriteString("[" + key + "]")
		case i > 0:
			out.WriteString("." + key)
		default:
			out.WriteString(key)
		}
	}
	return out.String()
}
