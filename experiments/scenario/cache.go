package scenario

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/gpuqsim/gpuqsim/traces"
)

// A traceCache reads each set of files once.
type traceCache struct {
	files  traces.Opener
	mu     sync.Mutex
	traces map[string]*traces.Trace
	// streams holds pipes, which were opened to be recognised and cannot be reopened.
	// An entry is nil once it has been read.
	streams map[string]*traces.Source
}

func newTraceCache(files traces.Opener) *traceCache {
	return &traceCache{files: files, traces: map[string]*traces.Trace{}, streams: map[string]*traces.Source{}}
}

func (c *traceCache) keep(path string, source *traces.Source) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.streams[path] = source
}

// read returns what the files hold. optionsKey tells one set of options from another.
func (c *traceCache) read(paths []string, options traces.Options, optionsKey string) (*traces.Trace, error) {
	if len(paths) == 0 {
		return &traces.Trace{}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	key := fmt.Sprintf("%q %s", paths, optionsKey)
	if trace := c.traces[key]; trace != nil {
		return trace, nil
	}
	sources, err := c.open(paths)
	defer func() {
		for _, source := range sources {
			_ = source.Close() // it was only read
		}
	}()
	if err != nil {
		return nil, err
	}
	trace, err := traces.Read(sources, options)
	if err == nil {
		c.traces[key] = trace
	}
	return trace, err
}

func (c *traceCache) open(paths []string) (sources []*traces.Source, err error) {
	for _, path := range paths {
		source, isStream := c.streams[path]
		if isStream && source == nil {
			return sources, fmt.Errorf("%s cannot be read a second time with other settings; save it to a file", path)
		}
		if isStream {
			c.streams[path] = nil
		} else if source, err = c.files.Open(path); err != nil {
			return sources, err
		}
		sources = append(sources, source)
	}
	return sources, nil
}

// expandAll replaces folders by their files. It drops repeats, and files whose realPath is in taken.
func (c *traceCache) expandAll(paths []string, taken map[string]bool) ([]string, error) {
	var all []string
	seen := map[string]bool{}
	for _, path := range paths {
		if _, err := c.files.Stat(path); errors.Is(err, fs.ErrNotExist) && path != "-" {
			return nil, fmt.Errorf("there is no file %s; a scenario's paths are relative to its own folder", path)
		}
		files, err := c.files.Expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if key := c.realPath(file); !seen[key] && !taken[key] {
				seen[key] = true
				all = append(all, file)
			}
		}
	}
	return all, nil
}

// realPath gives all the paths to one file the same spelling.
func (c *traceCache) realPath(path string) string {
	if c.files.FS != nil {
		return filepath.Clean(path)
	}
	full, err := filepath.Abs(path)
	if err == nil {
		full, err = filepath.EvalSymlinks(full)
	}
	if err != nil || path == "-" {
		return path // a pipe, an example, or a file that Open will refuse
	}
	return full
}
