package outdir

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is a single output outside any output folder. It has no manifest, so its
// first bytes show that this program wrote it.
type File struct {
	Path string
	// Mark is what the file starts with, such as a comment line.
	Mark   string
	Inputs []string
}

// Check returns an error if the file cannot or may not be written.
func (f File) Check() error {
	if _, err := os.Stat(filepath.Dir(f.Path)); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, cause(err))
	}
	info, err := os.Lstat(f.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("cannot write %s: %w", f.Path, cause(err))
	case statInputs(f.Inputs).contain(info):
		return fmt.Errorf("%s is an input, and would be overwritten; choose another name", f.Path)
	case !info.Mode().IsRegular() || !f.marked():
		return fmt.Errorf("%s is in the way, and gpuqsim did not write it; move it, or choose another name", f.Path)
	}
	return nil
}

func (f File) marked() bool {
	file, err := os.Open(f.Path)
	if err != nil {
		return false
	}
	start := make([]byte, len(f.Mark))
	_, err = io.ReadFull(file, start)
	return cmp.Or(err, file.Close()) == nil && f.Mark != "" && string(start) == f.Mark
}

// Write writes the mark and then the text, whole or not at all.
func (f File) Write(text []byte) error {
	if err := f.Check(); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(f.Path), partPrefix+rand.Text())
	err := os.WriteFile(temporary, append([]byte(f.Mark), text...), 0o666)
	if err == nil {
		err = os.Rename(temporary, f.Path)
	}
	if err != nil {
		_ = os.Remove(temporary) // it may not exist
		return fmt.Errorf("cannot write %s: %w", f.Path, cause(err))
	}
	return nil
}
