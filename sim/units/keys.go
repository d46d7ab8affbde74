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
