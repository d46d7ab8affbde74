package outdir

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"
)

const (
	partPrefix = ".gpuqsim-part-"
	// A part older than abandonedAfter was left by a killed process. A younger one may
	// belong to a process that shares the folder.
	abandonedAfter = 24 * time.Hour
)

// A part is a finished file under a hidden, temporary name.
type part struct {
	name, temporary string
	sum             sum
}

func (d *Dir) writePart(name string, write func(io.Writer) error) (part, error) {
	d.mu.Lock()
	file, temporary, err := d.createPart()
	d.mu.Unlock()
	if err != nil {
		return part{}, err
	}
	p := part{name: name, temporary: temporary}
	p.sum, err = fill(file, write)
	if err != nil {
		d.dropPart(p)
	}
	return p, err
}

// createPart needs the lock.
func (d *Dir) createPart() (file *os.File, temporary string, err error) {
	if d.closed {
		return nil, "", errClosed
	}
	temporary = partPrefix + rand.Text()
	file, err = d.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		d.parts[temporary] = true
	}
	return file, temporary, err
}

// fill writes a file and closes it.
func fill(file *os.File, write func(io.Writer) error) (s sum, err error) {
	out := bufio.NewWriterSize(io.MultiWriter(file, &s), 64<<10)
	err = cmp.Or(write(out), out.Flush(), file.Close())
	return s, err
}

func (d *Dir) dropPart(p part) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.root.Remove(p.temporary) == nil {
		delete(d.parts, p.temporary)
	}
}

func (d *Dir) removeAbandonedParts() {
	entries, _ := fs.ReadDir(d.root.FS(), ".") // this is only tidying
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), partPrefix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = d.root.Remove(entry.Name())
		}
	}
}
