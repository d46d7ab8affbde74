package stream

import "bytes"

// maxEnvelopes bounds the objects that clients may have wrapped around a list.
const maxEnvelopes = 4

// Envelope returns the largest member that holds a list of objects, or -1.
func (it *Item) Envelope() int {
	found, size := -1, 0
	for i := 0; i < it.Len() && it.opened < maxEnvelopes; i++ {
		if _, value := it.Member(i); len(value) > size && holdsList(value) {
			found, size = i, len(value)
		}
	}
	return found
}

func holdsList(value []byte) bool {
	isObjects := func(list []byte) bool { return bytes.HasPrefix(bytes.TrimLeft(list, "\n"), []byte("{")) }
	if value[0] == '[' {
		return isObjects(value[1:])
	}
	for found := value[0] == '{'; found; {
		_, value, found = bytes.Cut(value, []byte("["))
		if isObjects(value) {
			return true
		}
	}
	return false
}

// Open calls each for the objects in a member.
func (it *Item) Open(member int, each func(*Item) error) error {
	m := it.members[member]
	line := it.Line + bytes.Count(it.JSON[:m.colon], []byte("\n"))
	s := splitter{buf: it.JSON[m.colon+1 : m.end], line: line, each: func(inner *Item) error {
		inner.opened = it.opened + 1
		return each(inner)
	}}
	return s.all()
}
