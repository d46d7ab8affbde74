// Package stream takes the objects out of a JSON or YAML export one at a time,
// however they are wrapped, so that memory follows one object and not the file.
package stream

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
)

// The limits of one object, and of the lists around it.
const (
	MaxItemBytes = 64 << 20
	MaxDepth     = 200
	maxLists     = 8
)

// CutShort is the message for JSON that ends too soon.
const CutShort = "the JSON is cut short; export it again"

// JSON calls each for every object in r: alone, one after another, in an array,
// or in the "items" or "jobs" of another. It only finds where objects start and
// end; Decode checks the rest of their syntax.
func JSON(r io.Reader, each func(*Item) error) error {
	s := splitter{r: r, buf: make([]byte, 0, 64<<10), line: 1, each: each}
	return s.all()
}

type splitter struct {
	r    io.Reader
	buf  []byte
	at   int
	line int
	err  error
	each func(*Item) error
	// items are reused, one for each depth of lists.
	items [maxLists]Item
}

func (s *splitter) all() error {
	for {
		if _, ok := s.peek(nil); !ok {
			return s.err
		}
		if err := s.value(nil, 0); err != nil {
			return err
		}
	}
}

func (s *splitter) fill() bool {
	if s.r == nil {
		return false
	}
	n, err := io.ReadAtLeast(s.r, s.buf[:cap(s.buf)], 1)
	s.buf, s.at = s.buf[:n], 0
	if err != nil {
		s.r = nil
		if !errors.Is(err, io.EOF) {
			s.err = err
		}
	}
	return n > 0
}

// peek returns the next byte that is not blank. Line breaks are added to out.
func (s *splitter) peek(out *Item) (byte, bool) {
	for s.at < len(s.buf) || s.fill() {
		switch c := s.buf[s.at]; c {
		case '\n':
			s.line++
			if out != nil && len(out.JSON) <= MaxItemBytes {
				out.JSON = append(out.JSON, c)
			}
		case ' ', '\t', '\r':
		default:
			return c, true
		}
		s.at++
	}
	return 0, false
}

// fault describes the byte that peek returned, where want was due.
func (s *splitter) fault(want string) error {
	switch {
	case s.err != nil:
		return s.err
	case s.at == len(s.buf):
		return fault.At(s.line, CutShort)
	}
	return fault.At(s.line, fmt.Sprintf("this is not valid JSON: found %q where %s belongs; export it again", s.buf[s.at], want))
}

func (s *splitter) value(list *Item, depth int) error {
	c, _ := s.peek(nil)
	switch {
	case depth >= maxLists:
		return fault.At(s.line, fmt.Sprintf("lists are nested more than %d deep; give a plain list of objects", maxLists))
	case c == '{':
		return s.object(list, depth)
	case c != '[':
		return s.fault("an object")
	}
	s.at++
	for first := true; ; first = false {
		if more, err := s.separator(nil, ']', first); !more {
			return err
		}
		if err := s.value(list, depth+1); err != nil {
			return err
		}
	}
}

// separator consumes a comma or the closing bracket, and reports whether more follows.
func (s *splitter) separator(out *Item, closing byte, first bool) (bool, error) {
	c, ok := s.peek(out)
	switch {
	case ok && c == closing:
		s.at++
		return false, nil
	case first:
		return true, nil
	case ok && c == ',':
		s.at++
		return true, nil
	}
	return false, s.fault(fmt.Sprintf("',' or '%c'", closing))
}

func (s *splitter) object(list *Item, depth int) error {
	it := &s.items[depth]
	*it = Item{Line: s.line, JSON: append(it.JSON[:0], '{'), List: list, members: it.members[:0]}
	s.at++
	for first := true; ; first = false {
		more, err := s.separator(it, '}', first)
		if err != nil {
			return err
		}
		if !more {
			break
		}
		if !first {
			it.JSON = append(it.JSON, ',')
		}
		wraps, err := s.member(it, depth)
		if err != nil {
			return err
		}
		it.Wraps = it.Wraps || wraps
	}
	it.JSON = append(it.JSON, '}')
	if list != nil {
		list.Listed++
	}
	return s.each(it)
}

// member adds the next member to it, unless that holds a list, which it streams.
func (s *splitter) member(it *Item, depth int) (wraps bool, err error) {
	if c, _ := s.peek(it); c != '"' {
		return false, s.fault("a quoted key")
	}
	m := member{key: len(it.JSON) + 1}
	if err := s.copyString(it); err != nil {
		return false, err
	}
	m.colon = len(it.JSON)
	if c, _ := s.peek(nil); c != ':' {
		return false, s.fault("':'")
	}
	s.at++
	it.JSON = append(it.JSON, ':')
	c, _ := s.peek(it)
	key := string(it.JSON[m.key : m.colon-1])
	isList := key == "items" || key == "jobs"
	if isList && c == '[' || key == "body" && c == '{' {
		it.JSON = append(it.JSON, "null"...)
		return true, s.value(it, depth+1)
	}
	if err := s.copyValue(it); err != nil {
		return false, err
	}
	m.end = len(it.JSON)
	it.members = append(it.members, m)
	return isList && c == 'n', nil // Argo writes an empty list as null
}

func (s *splitter) copyValue(it *Item) error {
	for depth, start := 0, len(it.JSON); ; {
		c, ok := s.peek(it)
		switch {
		case !ok:
			return s.fault("")
		case len(it.JSON) > MaxItemBytes:
			return tooLarge(it.Line)
		case c == '"':
			if err := s.copyString(it); err != nil || depth == 0 {
				return err
			}
			continue
		case c == '{' || c == '[':
			depth++
			if depth > MaxDepth {
				return tooDeep(s.line)
			}
		case depth == 0 && (c == ',' || c == '}' || c == ']'):
			if len(it.JSON) == start {
				return s.fault("a value")
			}
			return nil
		case c == '}' || c == ']':
			depth--
			if depth == 0 {
				it.JSON, s.at = append(it.JSON, c), s.at+1
				return nil
			}
		case c != ',' && c != ':':
			s.copyWord(it)
			continue
		}
		it.JSON, s.at = append(it.JSON, c), s.at+1
	}
}

// copyWord copies a number or a literal. A blank after it is kept, so that "1 2" does not become 12.
func (s *splitter) copyWord(it *Item) {
	for len(it.JSON) <= MaxItemBytes && (s.at < len(s.buf) || s.fill()) {
		switch c := s.buf[s.at]; c {
		case ' ', '\t', '\r':
			it.JSON = append(it.JSON, ' ')
			return
		case '\n', ',', '}', ']', '{', '[', '"':
			return
		default:
			it.JSON, s.at = append(it.JSON, c), s.at+1
		}
	}
}

func (s *splitter) copyString(it *Item) error {
	it.JSON, s.at = append(it.JSON, '"'), s.at+1
	for s.at < len(s.buf) || s.fill() {
		rest := s.buf[s.at:]
		quote := bytes.IndexByte(rest, '"')
		if quote >= 0 {
			rest = rest[:quote+1]
		}
		if bytes.IndexByte(rest, '\n') >= 0 {
			return fault.At(s.line, "this is not valid JSON: a string is not closed; export it again")
		}
		it.JSON, s.at = append(it.JSON, rest...), s.at+len(rest)
		if len(it.JSON) > MaxItemBytes {
			return tooLarge(it.Line)
		}
		if quote < 0 {
			continue
		}
		before := it.JSON[:len(it.JSON)-1]
		if backslashes := len(before) - len(bytes.TrimRight(before, `\`)); backslashes%2 == 0 {
			return nil
		}
	}
	return s.fault("")
}

func tooLarge(line int) error {
	return fault.At(line, fmt.Sprintf(`this object is larger than %d MiB; give a list of jobs, bare or under "items" or "jobs"`, MaxItemBytes>>20))
}

func tooDeep(line int) error {
	return fault.At(line, fmt.Sprintf("values are nested more than %d deep; export the file again", MaxDepth))
}
