package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// charset finds a character set by its name on the web or at IANA.
func charset(name string) (encoding.Encoding, error) {
	if set, err := htmlindex.Get(name); err == nil && set != encoding.Replacement {
		return set, nil
	}
	if set, err := ianaindex.IANA.Encoding(name); err == nil && set != nil {
		return set, nil
	}
	return nil, fmt.Errorf("%.40q is no known character set; write a name such as utf-8, windows-1252, latin2, gbk or shift_jis", name)
}

// decode returns the UTF-8 for the bytes of r, which start with first.
func (s *Source) decode(r io.Reader, first []byte) (io.Reader, error) {
	var decoder transform.Transformer = utf8Or1252{doubt: &s.doubtful}
	if s.opener.Encoding != "" {
		set, err := charset(s.opener.Encoding)
		if err != nil {
			return nil, err
		}
		decoder = watched{unicode.BOMOverride(set.NewDecoder()), &s.doubtful}
	} else if order, wide := utf16Order(first); wide {
		decoder, s.size = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder(), 0
	}
	return transform.NewReader(r, decoder), nil
}

// Warnings tells what may be wrong with the text that has been read so far, without naming the file.
func (s *Source) Warnings() []string {
	switch {
	case s.converted:
		return s.unread
	case !s.doubtful:
		return nil
	case s.opener.Encoding != "":
		return []string{fmt.Sprintf("some bytes are not %s, so names may be garbled; check --encoding", s.opener.Encoding)}
	}
	return []string{"the text is not UTF-8 and was read as Windows-1252; if names look wrong, give its character set with --encoding, as in --encoding gbk"}
}

// watched notes when a decoder meets bytes that have no character.
type watched struct {
	transform.Transformer
	doubt *bool
}

func (w watched) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = w.Transformer.Transform(dst, src, atEOF)
	*w.doubt = *w.doubt || bytes.Contains(dst[:written], []byte("\ufffd"))
	return written, read, err
}

// utf8Or1252 passes UTF-8 on, and takes other bytes as Windows-1252, which spreadsheets write.
type utf8Or1252 struct {
	transform.NopResetter
	doubt *bool
}

func (u utf8Or1252) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	for {
		n, _, err := encoding.UTF8Validator.Transform(dst[written:], src[read:], atEOF)
		written, read = written+n, read+n
		if !errors.Is(err, encoding.ErrInvalidUTF8) {
			return written, read, err
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		written += utf8.EncodeRune(dst[written:], charmap.Windows1252.DecodeByte(src[read]))
		read, *u.doubt = read+1, true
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
