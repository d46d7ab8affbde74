// Package source turns files into UTF-8 text, for every reader in the product.
package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// HeadSize is how much of a file its kind is told from.
const HeadSize = 64 << 10

// A Source is one input as plain UTF-8 text: compression, a byte order mark and
// the character set are undone, and a workbook or Parquet is CSV. A file is open only from the first Read until Close.
type Source struct {
	Name string

	opener Opener
	// reopens is set for a regular file, which can be opened again.
	path    string
	reopens bool
	// size is the length of the text, or 0 if that is unknown.
	size    int64
	text    *bufio.Reader
	closers []io.Closer
	err     error
	// doubtful is set once some bytes did not fit the character set.
	doubtful bool
	// converted is set for a workbook or Parquet, and unread tells what of it was passed over.
	converted bool
	unread    []string
}

// New returns a source that reads from r. Close leaves r open.
func New(name string, r io.Reader) (*Source, error) { return Opener{}.stream(name, r) }

func (o Opener) stream(name string, r io.Reader) (*Source, error) {
	s := &Source{Name: name, opener: o}
	if err := s.start(r); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

// Head returns the first 64 KiB without consuming them. Call it before Read,
// which reports any error that Head met.
func (s *Source) Head() []byte {
	if s.text == nil && s.reopens {
		defer s.release()
	}
	if s.open() != nil {
		return nil
	}
	head, err := s.text.Peek(HeadSize)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = s.readError(err)
	}
	return bytes.Clone(head)
}

// Read implements io.Reader. Its errors name the file.
func (s *Source) Read(p []byte) (int, error) {
	if err := s.open(); err != nil {
		return 0, err
	}
	n, err := s.text.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = s.readError(err)
		err = s.err
	}
	return n, err
}

// Close releases the file. It may be called more than once.
func (s *Source) Close() error {
	s.release()
	s.err = fileError(s.Name, fs.ErrClosed)
	return nil
}

func (s *Source) readError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the compressed file is cut short; copy it again", s.Name)
	}
	return fileError(s.Name, err)
}

func (s *Source) release() {
	for _, c := range s.closers {
		_ = c.Close() // nothing was written
	}
	s.text, s.closers = nil, nil
}

func (s *Source) open() error {
	if s.text != nil || s.err != nil {
		return s.err
	}
	file, err := s.opener.open(s.path)
	if err != nil {
		s.err = fileError(s.Name, err)
		return s.err
	}
	s.closers = append(s.closers, file)
	s.err = s.start(file)
	return s.err
}

// Lines returns a little more than the lines that a large file's size and head promise.
// It counts them where it cannot tell or where they may pass the limit, if exact is set.
func Lines(s *Source, head []byte, limit int, exact bool) int {
	likely, inHead := 0, int64(bytes.Count(head, []byte("\n")))
	if s.size > HeadSize && inHead >= 16 {
		likely = int(min(s.size/max(int64(len(head))/inHead, 2)*9/8, int64(limit)))
	}
	packed := s.size == 0 && !s.converted && len(head) == HeadSize
	if exact && s.reopens && (packed || likely == limit) {
		likely = countLines(s.opener, s.path, limit)
	}
	if likely > 0 && s.opener.Foresee != nil {
		s.opener.Foresee(likely)
	}
	return likely
}

// countLines counts the lines that are not empty. It stops soon after enough, or at a fault, which reading will report.
func countLines(o Opener, path string, enough int) (lines int) {
	s, err := o.Open(path)
	if err != nil {
		return 0
	}
	defer s.release()
	last := byte('\n')
	for buf := make([]byte, HeadSize); err == nil && lines <= enough; {
		var n int
		n, err = s.Read(buf)
		for _, c := range buf[:n] {
			if c != '\n' && c != '\r' && (last == '\n' || last == '\r') {
				lines++
			}
			last = c
		}
	}
	return lines
}
