// Package fault holds the error by which a tokenizer tells a reader where its input is wrong.
package fault

import (
	"errors"
	"fmt"
)

// An Error is a fault at one line of the input.
type Error struct {
	Line    int
	Message string
}

// At returns the fault of a line.
func At(line int, message string) error { return &Error{line, message} }

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// In gives a fault the name of its file. It returns any other error as it is.
func In(file string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return fmt.Errorf("%s:%d: %s", file, e.Line, e.Message)
	}
	return err
}
