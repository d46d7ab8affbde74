package traces

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	headSize = 64 << 10
	// maxUnpacked bounds what a compressed file holds. Past freeUnpacked, it may
	// also be at most maxRatio times what was read of the file.
	maxUnpacked  = 64 << 30
	freeUnpacked = 256 << 20
	maxRatio     = 500
	maxFiles     = 100_000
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

// foreignFormats are files that people bring, by their first bytes.
var foreignFormats = []struct{ magic, fix string }{
	{"PK\x03\x04", "a zip archive or a workbook; unzip it, or save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook; save the sheet as CSV"},
	{"\xfd7zXZ", "compressed with xz; unpack it, or use gzip or zstd"},
	{"PAR1\x15", "a Parquet file; convert it to CSV"},
	{"\xff\xfe\x00\x00", "UTF-32 text; save it as UTF-8"},
	{"\x00\x00\xfe\xff", "UTF-32 text; save it as UTF-8"},
}

// start stacks the readers that turn r into text.
func (s *Source) start(r io.Reader) error {
	text, err := s.unpack(r)
	if err != nil {
		return s.readError(err)
	}
	first, err := text.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return s.readError(err)
	}
	for _, f := range foreignFormats {
		if bytes.HasPrefix(first, []byte(f.magic)) {
			return fmt.Errorf("%s: this is %s", s.Name, f.fix)
		}
	}
	if len(first) == 512 && string(first[257:262]) == "ustar" {
		return fmt.Errorf("%s: this is a tar archive; unpack it and name the folder", s.Name)
	}
	if order, wide := utf16Order(first); wide {
		decoder := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder()
		text, s.size = bufio.NewReaderSize(transform.NewReader(text, decoder), headSize), 0
	}
	const mark = "\ufeff"
	for {
		if first, _ = text.Peek(len(mark)); string(first) != mark {
			s.text = text
			return nil
		}
		_, _ = text.Discard(len(mark)) // just seen
	}
}

func utf16Order(first []byte) (order unicode.Endianness, wide bool) {
	switch {
	case len(first) < 2:
	case first[0] == 0xff && first[1] == 0xfe, first[0] != 0 && first[1] == 0:
		return unicode.LittleEndian, true
	case first[0] == 0xfe && first[1] == 0xff, first[0] == 0 && first[1] != 0:
		return unicode.BigEndian, true
	}
	return order, false
}

func (s *Source) unpack(r io.Reader) (*bufio.Reader, error) {
	guard := &unpacker{packed: counter{r: r}}
	raw := bufio.NewReaderSize(&guard.packed, headSize)
	magic, err := raw.Peek(10)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		if guard.plain.r, err = gzip.NewReader(raw); err != nil {
			return nil, err
		}
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(magic, []byte("\x50\x2a\x4d\x18")):
		decoder, err := zstd.NewReader(raw, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
		if err != nil {
			return nil, err
		}
		guard.plain.r, s.closers = decoder, append(s.closers, decoder.IOReadCloser())
	case bytes.HasPrefix(magic, []byte("BZh")) && bytes.HasSuffix(magic, []byte("1AY&SY")):
		guard.plain.r = bzip2.NewReader(raw)
	default:
		return raw, nil
	}
	s.size = 0
	return bufio.NewReaderSize(guard, headSize), nil
}

type counter struct {
	r     io.Reader
	bytes int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.bytes += int64(n)
	return n, err
}

// An unpacker stops a compressed file that grows beyond reason.
type unpacker struct{ packed, plain counter }

func (u *unpacker) Read(p []byte) (int, error) {
	if n := u.plain.bytes; n > maxUnpacked || n > freeUnpacked && n/maxRatio > u.packed.bytes {
		return 0, fmt.Errorf("it unpacks to more than %d times its size or %d GiB; if it is sound, unpack it first", maxRatio, maxUnpacked>>30)
	}
	return u.plain.Read(p)
}
