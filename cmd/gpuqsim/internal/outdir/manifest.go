package outdir

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	manifestName   = ".gpuqsim-files"
	manifestHeader = "# gpuqsim wrote these files, and may replace them: CRC-32, size, name\n"
	// maxManifest is room for some five million files.
	maxManifest = 256 << 20
)

// A sum is a checksum, which shows whether a file has been edited.
type sum struct {
	crc  uint32
	size int64
}

func (s *sum) Write(data []byte) (int, error) {
	s.crc, s.size = crc32.Update(s.crc, crc32.IEEETable, data), s.size+int64(len(data))
	return len(data), nil
}

// matches reports whether name is a plain file with one of the sums.
func (d *Dir) matches(name string, sums ...sum) bool {
	info, err := d.root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || !slices.ContainsFunc(sums, func(s sum) bool { return s.size == info.Size() }) {
		return false
	}
	file, err := d.root.Open(name)
	if err != nil {
		return false
	}
	var found sum
	_, err = io.Copy(&found, file)
	return cmp.Or(err, file.Close()) == nil && slices.Contains(sums, found)
}

// A manifest has, for each name, the sums of what this program wrote there.
type manifest map[string][]sum

func validName(name string) bool {
	return fs.ValidPath(name) && !strings.HasPrefix(name, ".") && !strings.ContainsAny(name, "\\\r\n")
}

// parseManifest skips what it cannot read, such as a line that a full disk cut short:
// the worst that follows is that a file is left alone.
func parseManifest(text string) manifest {
	m := manifest{}
	for line := range strings.Lines(text) {
		line, whole := strings.CutSuffix(line, "\n")
		fields := strings.SplitN(line, " ", 3)
		if !whole || len(fields) < 3 || !validName(fields[2]) {
			continue
		}
		crc, crcErr := strconv.ParseUint(fields[0], 16, 32)
		size, sizeErr := strconv.ParseInt(fields[1], 10, 64)
		if crcErr == nil && sizeErr == nil {
			m[fields[2]] = append(m[fields[2]], sum{crc: uint32(crc), size: size})
		}
	}
	return m
}

func (m manifest) lines() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(m)) {
		for _, s := range m[name] {
			fmt.Fprintf(&text, "%08x %d %s\n", s.crc, s.size, name)
		}
	}
	return text.String()
}

func (d *Dir) readManifest() (manifest, error) {
	info, err := d.root.Lstat(manifestName)
	if errors.Is(err, fs.ErrNotExist) {
		return manifest{}, nil
	}
	data := []byte("?") // what is no plain file, or too large, is no manifest
	if err == nil && info.Mode().IsRegular() && info.Size() <= maxManifest {
		data, err = d.root.ReadFile(manifestName)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", d.Path(manifestName), cause(err))
	}
	if text := string(data); strings.HasPrefix(text, manifestHeader) || strings.HasPrefix(manifestHeader, text) {
		return parseManifest(text), nil
	}
	return nil, fmt.Errorf("%s is not gpuqsim's list of files; move it, or choose another output folder", d.Path(manifestName))
}

// appendManifest needs the lock.
func (d *Dir) appendManifest(parts []part) error {
	added := manifest{}
	for _, p := range parts {
		added[p.name] = append(added[p.name], p.sum)
	}
	file, err := d.root.OpenFile(manifestName, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	// The leading newline ends any line that was cut short.
	text := "\n" + added.lines()
	info, err := file.Stat()
	if err == nil && info.Size() < int64(len(manifestHeader)) {
		text = manifestHeader[info.Size():] + added.lines()
	}
	if err == nil {
		_, err = file.WriteString(text)
	}
	return cmp.Or(err, file.Close())
}

// rewriteManifest drops stale lines. It reads the manifest again first, to keep what
// another process has added. It needs the lock.
func (d *Dir) rewriteManifest(removed map[string]bool) error {
	all, err := d.readManifest()
	if err != nil {
		return err
	}
	for name, sums := range d.owned {
		all[name] = sums
		if removed[name] {
			delete(all, name)
			delete(d.owned, name)
		}
	}
	file, temporary, err := d.createPart()
	if err == nil {
		_, err = file.WriteString(manifestHeader + all.lines())
		err = cmp.Or(err, file.Close())
	}
	if err == nil {
		err = d.root.Rename(temporary, manifestName)
	}
	if err != nil {
		return d.failure(manifestName, err)
	}
	delete(d.parts, temporary)
	return nil
}
