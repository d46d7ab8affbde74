// Package fault holds the error by which a tokenizer tells a reader where its input is wrong.
package fault

import "fmt"

// An Error is a fault at one line of the input.
type Error struct {
	Line    int
	Message string
}

// At returns the fault of a line.
func At(line int, message string) error { return &Error{line, message} }

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }
