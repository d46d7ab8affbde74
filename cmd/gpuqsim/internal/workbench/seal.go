package workbench

import (
	"errors"
	"sync"
)

// A Seal keeps the page away from the server's disk. It notes the paths that are read
// before Close, and afterwards refuses all others.
type Seal struct {
	mu     sync.Mutex
	read   map[string]bool
	closed bool
}

var errSealed = errors.New("the workbench reads only the files that it was started with; drop others on the page")

// Permit is for [traces.Opener].
func (s *Seal) Permit(path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.read == nil {
		s.read = map[string]bool{}
	}
	// Paths are kept as they are spelt, since "link/../x" may be another file than "x".
	if s.closed && !s.read[path] {
		return errSealed
	}
	s.read[path] = true
	return nil
}

// Close ends the time in which new paths may be read.
func (s *Seal) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
}
