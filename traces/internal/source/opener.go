package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxFiles = 100_000

// An Opener opens files by their paths. The zero value reads the disk.
type Opener struct {
	// FS, if set, holds all the files there are: no path then leads to the disk or to standard input.
	FS fs.FS
	// Encoding names the character set of text that has no byte order mark, as in "gbk".
	// Without it text is UTF-8 or UTF-16, and other bytes are taken as Windows-1252.
	Encoding string
	// Permit, if set, is asked before any path is looked at, and may refuse it.
	Permit func(path string) error
	// Foresee, if set, is told about how many rows a long table has, before room is made for its jobs.
	Foresee func(rows int)
}

func (o Opener) permit(path string) error {
	if o.Permit == nil {
		return nil
	}
	return o.Permit(path)
}

// Check refuses an Encoding that is not known.
func (o Opener) Check() (err error) {
	if o.Encoding != "" {
		_, err = charset(o.Encoding)
	}
	return err
}

func (o Opener) open(path string) (fs.File, error) {
	if o.FS == nil {
		return os.Open(path)
	}
	return o.FS.Open(filepath.ToSlash(filepath.Clean(path)))
}

// Stat describes a file or a folder, following links.
func (o Opener) Stat(path string) (fs.FileInfo, error) {
	if err := o.permit(path); err != nil {
		return nil, err
	}
	if o.FS == nil {
		return os.Stat(path)
	}
	return fs.Stat(o.FS, filepath.ToSlash(filepath.Clean(path)))
}

// Expand returns the files in a folder and below it, sorted and without hidden
// ones, READMEs, licences, scripts, patches and the marks of Spark and Excel. For any other path it returns that path.
func (o Opener) Expand(path string) ([]string, error) {
	if info, err := o.Stat(path); err != nil || !info.IsDir() || path == "-" {
		return []string{path}, nil //nolint:nilerr // Open reports it
	}
	folder := os.DirFS(path)
	if o.FS != nil {
		folder, _ = fs.Sub(o.FS, filepath.ToSlash(filepath.Clean(path))) // Stat took this path
	}
	var files []string
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		full := filepath.Join(path, filepath.FromSlash(name))
		hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return fileError(full, err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir() || holdsNoData(entry.Name()):
			return nil
		case len(files) == maxFiles:
			return fmt.Errorf("%s: the folder has more than %d files; join them, or name a smaller folder", path, maxFiles)
		}
		if info, err := o.Stat(full); err != nil || info.Mode().IsRegular() {
			files = append(files, full)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder has no files; name the exports themselves", path)
	}
	return files, err
}

func holdsNoData(name string) bool {
	stem, _, _ := strings.Cut(strings.ToUpper(name), ".")
	return stem == "README" || stem == "LICENSE" || name == "_SUCCESS" || strings.HasPrefix(name, "~$") || slices.Contains([]string{".sh", ".diff", ".patch"}, filepath.Ext(name))
}

// Open returns the source for a file, or for standard input if path is "-".
func (o Opener) Open(path string) (*Source, error) {
	if path == "-" && o.FS == nil && o.permit(path) == nil {
		return o.stream("standard input", os.Stdin)
	}
	info, err := o.Stat(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s: this is a folder; name a file in it", path)
	}
	s := &Source{Name: path, path: path, opener: o, size: info.Size(), reopens: info.Mode().IsRegular()}
	err = s.open()
	if err != nil || s.reopens {
		s.release()
	}
	if err != nil {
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
