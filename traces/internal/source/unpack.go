package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/gpuqsim/gpuqsim/traces/internal/sheet"
)

const (
	// maxUnpacked bounds what a compressed file holds. Past freeUnpacked, it may
	// also be at most maxRatio times what was read of the file.
	maxUnpacked  = 64 << 30
	freeUnpacked = 256 << 20
	maxRatio     = 500
)

// foreignFormats are files that people bring, by their first bytes.
var foreignFormats = []struct{ magic, fix string }{
	{"\xd0\xcf\x11\xe0", "an Excel workbook of the old kind, or one with a password; save it as a plain .xlsx or as CSV"},
	{"\xfd7zXZ", "compressed with xz; unpack it, or use gzip or zstd"},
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
	table, err := sheet.Open(text, first)
	if err != nil {
		return s.readError(err)
	}
	if table != nil {
		s.text, s.closers, s.size = bufio.NewReaderSize(table, HeadSize), append(s.closers, table), 0
		s.converted, s.unread = true, table.Warnings
		return nil
	}
	decoded, err := s.decode(text, first)
	if err != nil {
		return err
	}
	text = bufio.NewReaderSize(decoded, HeadSize)
	const mark = "\ufeff"
	for {
		first, _ = text.Peek(len(mark))
		if string(first) != mark {
			s.text = text
			return nil
		}
		_, _ = text.Discard(len(mark)) // just seen
	}
}

func (s *Source) unpack(r io.Reader) (*bufio.Reader, error) {
	guard := &unpacker{packed: counter{r: r}}
	raw := bufio.NewReaderSize(&guard.packed, HeadSize)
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
	return bufio.NewReaderSize(guard, HeadSize), nil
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
