// Package outdir writes a command's files. A file appears whole or not at all, and
// never in place of an input or of a file that this program did not write.
package outdir

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
)

// A Dir is an output folder. Files are named with slashes, relative to it. It is
// safe for concurrent use.
type Dir struct {
	path   string
	root   *os.Root
	inputs inputs
	// made lists the folders that Open created, deepest first.
	made []string

	mu    sync.Mutex
	owned manifest
	// parts holds the temporary files that exist, and staged those that await Commit.
	parts  map[string]bool
	staged []part
	// current holds the files of this run.
	current map[string]bool
	closed  bool
}

var errClosed = errors.New("the output folder was closed")

// Open makes the folder if need be. It refuses at once if one of the named files
// could not be written later.
func Open(dir string, inputFiles []string, names ...string) (*Dir, error) {
	d := &Dir{path: dir, inputs: statInputs(inputFiles), parts: map[string]bool{}, current: map[string]bool{}}
	for missing := filepath.Clean(dir); missing != filepath.Dir(missing); missing = filepath.Dir(missing) {
		if _, err := os.Lstat(missing); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		d.made = append(d.made, missing)
	}
	err := os.MkdirAll(dir, 0o777)
	if err == nil {
		d.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use %s as the output folder: %w", dir, cause(err))
	}
	if err := d.prepare(names); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *Dir) prepare(names []string) (err error) {
	if d.owned, err = d.readManifest(); err != nil {
		return err
	}
	for _, name := range names {
		if err := d.mayReplace(name); err != nil {
			return err
		}
	}
	probe, err := d.writePart(manifestName, func(io.Writer) error { return nil })
	if err != nil {
		return fmt.Errorf("cannot use %s as the output folder: %w", d.path, cause(err))
	}
	d.dropPart(probe)
	d.removeAbandonedParts()
	return nil
}

// Path returns where a file of the folder is.
func (d *Dir) Path(name string) string { return filepath.Join(d.path, filepath.FromSlash(name)) }

// mayReplace returns an error if name is taken by a file that must be left alone.
func (d *Dir) mayReplace(name string) error {
	info, err := d.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return d.failure(name, err)
	case d.inputs.contain(info):
		return fmt.Errorf("%s is an input, and would be overwritten; choose another output folder", d.Path(name))
	}
	d.mu.Lock()
	sums := slices.Clone(d.owned[name])
	d.mu.Unlock()
	switch {
	case len(sums) == 0:
		return fmt.Errorf("%s is in the way, and gpuqsim did not write it; move it, or choose another output folder", d.Path(name))
	case !d.matches(name, sums...):
		return fmt.Errorf("%s has changed since gpuqsim wrote it; move it, or choose another output folder", d.Path(name))
	}
	return nil
}

// Create writes a file that appears at Commit. An input or someone else's file that
// already holds the same bytes is left as it is.
func (d *Dir) Create(name string, write func(io.Writer) error) error {
	p, needed, err := d.stage(name, write)
	if needed {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.staged = append(d.staged, p)
	}
	return err
}

// Keep writes a file that appears at once, and so outlasts an interrupt.
func (d *Dir) Keep(name string, write func(io.Writer) error) error {
	p, needed, err := d.stage(name, write)
	if !needed {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.publish(p)
}

func (d *Dir) stage(name string, write func(io.Writer) error) (p part, needed bool, err error) {
	if !validName(name) {
		return p, false, fmt.Errorf("%q cannot name a file of %s", name, d.path)
	}
	if p, err = d.writePart(name, write); err != nil {
		return p, false, d.failure(name, err)
	}
	refusal := d.mayReplace(name)
	if refusal != nil {
		d.dropPart(p)
		if !d.matches(name, p.sum) {
			return p, false, refusal
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.current[name] = true
	return p, refusal == nil, nil
}

// publish moves parts into place. It adds them to the manifest first, so that the
// manifest covers both the old files and the new, whenever the process is killed.
func (d *Dir) publish(parts ...part) error {
	if d.closed {
		return errClosed
	}
	if err := d.appendManifest(parts); err != nil {
		return d.failure(manifestName, err)
	}
	for _, p := range parts {
		if err := d.root.MkdirAll(path.Dir(p.name), 0o777); err != nil {
			return d.failure(p.name, err)
		}
		if err := d.root.Rename(p.temporary, p.name); err != nil {
			return d.failure(p.name, err)
		}
		delete(d.parts, p.temporary)
		d.owned[p.name] = []sum{p.sum}
	}
	return nil
}

// Commit puts the created files in place, and removes what earlier runs wrote and
// this one did not, unless it is an input or has been changed.
func (d *Dir) Commit() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.publish(d.staged...); err != nil {
		return err
	}
	d.staged = nil
	removed := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(d.owned)) {
		if d.current[name] {
			continue
		}
		if info, err := d.root.Lstat(name); err == nil && d.inputs.contain(info) {
			continue
		}
		removed[name] = true
		if !d.matches(name, d.owned[name]...) {
			continue
		}
		if err := d.root.Remove(name); err != nil {
			return d.failure(name, err)
		}
		for dir := path.Dir(name); dir != "." && d.root.Remove(dir) == nil; {
			dir = path.Dir(dir)
		}
	}
	return d.rewriteManifest(removed)
}

// Close discards whatever was not committed, and the folder too if it is new and
// empty. It may be called twice, and on nil.
func (d *Dir) Close() {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return
	}
	d.closed = true
	// Whatever cannot be removed stays hidden, and a later run tries again.
	for name := range d.parts {
		_ = d.root.Remove(name)
	}
	_ = d.root.Close()
	for _, dir := range d.made {
		_ = os.Remove(dir)
	}
}

func (d *Dir) failure(name string, err error) error {
	return fmt.Errorf("cannot write %s: %w", d.Path(name), cause(err))
}

// cause drops the name of the temporary file from an error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// inputs compares files by identity, so that a link or another spelling of a path matches too.
type inputs []fs.FileInfo

func statInputs(files []string) (in inputs) {
	for _, file := range files {
		info, err := os.Stat(file)
		if file == "-" {
			info, err = os.Stdin.Stat()
		}
		if err == nil {
			in = append(in, info)
		}
	}
	return in
}

func (in inputs) contain(file fs.FileInfo) bool {
	return slices.ContainsFunc(in, func(input fs.FileInfo) bool { return os.SameFile(input, file) })
}
