package units

import (
	"fmt"
	"strings"
)

// A KeyError is a fault in one setting. Path leads to it from the value that
// was checked, so that the loader can add the file and the line.
type KeyError struct {
	Path    []string
	Message string
}

func (e *KeyError) Error() string { return strings.Join(e.Path, ".") + ": " + e.Message }

// BadKey returns a KeyError for a key of the value being checked.
func BadKey(key, format string, args ...any) error {
	return &KeyError{Path: []string{key}, Message: fmt.Sprintf(format, args...)}
}

// Nearest returns the name that word is most likely a misspelling of, or "".
func Nearest(word string, names []string) string {
	best, least := "", max(2, len(word)/3)+1
	for _, name := range names {
		d := editDistance(strings.ToLower(word), strings.ToLower(name))
		if d < least && d < max(len(word), len(name)) {
			best, least = name, d
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
