package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
)

// An Item is one object. It is good until the callback that got it returns.
type Item struct {
	Line int
	// JSON keeps the line breaks of the input, and no other blanks.
	JSON []byte
	// List holds the members that came before the list in which the item stands. It may be nil.
	List *Item
	// Wraps marks the object around a list. It comes after the objects of the list, which Listed counts.
	Wraps  bool
	Listed int

	members []member
	// opened counts the envelopes around it.
	opened int
}

// A member locates a key, without its quotes, and its value.
type member struct{ key, colon, end int }

// Len returns the number of members.
func (it *Item) Len() int { return len(it.members) }

// Member returns a key and its JSON value.
func (it *Item) Member(i int) (key, value []byte) {
	m := it.members[i]
	return it.JSON[m.key : m.colon-1], bytes.TrimLeft(it.JSON[m.colon+1:m.end], "\n")
}

// Value returns the JSON of a member, or nil if there is none.
func (it *Item) Value(name string) []byte {
	if it == nil {
		return nil
	}
	if at := it.Index(name); at >= 0 {
		_, value := it.Member(at)
		return value
	}
	return nil
}

// Has reports whether the object has all the members in a list such as "kind spec".
func (it *Item) Has(names string) bool {
	for name := range strings.FieldsSeq(names) {
		if it.Value(name) == nil {
			return false
		}
	}
	return true
}

// Text returns a member that is a string, or "".
func (it *Item) Text(name string) string {
	var text string
	_ = json.Unmarshal(it.Value(name), &text) // anything else leaves it empty
	return text
}

// Decode fills v from the object.
func (it *Item) Decode(v any) error {
	err := json.Unmarshal(it.JSON, v)
	lineAt := func(offset int64) int {
		return it.Line + bytes.Count(it.JSON[:min(int(offset), len(it.JSON))], []byte("\n"))
	}
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fault.At(lineAt(e.Offset), "this is not valid JSON: "+e.Error()+"; export it again")
	}
	if e, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fault.At(lineAt(e.Offset), fmt.Sprintf("%s cannot be a JSON %s; export it again", e.Field, e.Value))
	}
	if err != nil {
		return fault.At(it.Line, err.Error())
	}
	return nil
}

// Index returns the place of a member, or -1.
func (it *Item) Index(name string) int {
	for i := range it.members {
		if key, _ := it.Member(i); string(key) == name {
			return i
		}
	}
	return -1
}
