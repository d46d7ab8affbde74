package traces

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	headSize = 64 << 10
	maxFiles = 100_000
)

// A Source is one input as plain UTF-8 text: compression, a byte order mark and
// UTF-16 are undone. A file is open only from the first Read until Close.
type Source struct {
	Name string

	// path is set for a regular file, which can be opened again.
	path string
	// size is the length of the text, or 0 if that is unknown.
	size    int64
	text    *bufio.Reader
	closers []io.Closer
	err     error
}

// Expand returns the files in a folder and below it, sorted and without hidden
// ones, READMEs and licences. For any other path it returns that path.
func Expand(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() || path == "-" {
		return []string{path}, nil //nolint:nilerr // Open reports it
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(path, filepath.FromSlash(name))
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fileError(full, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir() || isProse(entry.Name()):
			return nil
		case len(files) == maxFiles:
			return fmt.Errorf("%s: the folder has more than %d files; join them, or name a smaller folder", path, maxFiles)
		}
		if info, err := os.Stat(full); err != nil || info.Mode().IsRegular() {
			files = append(files, full)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder has no files; name the exports themselves", path)
	}
	return files, err
}

func isProse(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	return stem == "README" || stem == "LICENSE"
}

// Open returns the source for a file, or for standard input if path is "-".
func Open(path string) (*Source, error) {
	if path == "-" {
		return NewSource("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
		err = fileError(path, err)
	case info.IsDir():
		err = fmt.Errorf("%s: this is a folder; name a file in it", path)
	default:
		s := &Source{Name: path, closers: []io.Closer{file}}
		if info.Mode().IsRegular() {
			s.path, s.size = path, info.Size()
		}
		if err = s.start(file); err != nil || s.path != "" {
			s.release()
		}
		if err != nil {
			return nil, err
		}
		return s, nil
	}
	_ = file.Close() // nothing was written
	return nil, err
}

// NewSource returns a source that reads from r. Close leaves r open.
func NewSource(name string, r io.Reader) (*Source, error) {
	s := &Source{Name: name}
	if err := s.start(r); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w; check the path", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Head returns the first 64 KiB without consuming them. Call it before Read,
// which reports any error that Head met.
func (s *Source) Head() []byte {
	if s.text == nil && s.path != "" {
		defer s.release()
	}
	if s.open() != nil {
		return nil
	}
	head, err := s.text.Peek(headSize)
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
	file, err := os.Open(s.path)
	if err != nil {
		s.err = fileError(s.Name, err)
		return s.err
	}
	s.closers = append(s.closers, file)
	s.err = s.start(file)
	return s.err
}
