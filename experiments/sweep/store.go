package sweep

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

const (
	manifestFile     = "sweep.json"
	manifestKind     = "gpuqsim sweep"
	runsFolder       = "runs"
	fingerprintBytes = 16
)

// A manifest says which runs make up a sweep. Every shard writes the same one.
type manifest struct {
	Kind     string         `json:"kind"`
	Version  int            `json:"version"`
	Vary     Grid           `json:"vary"`
	Expect   []metrics.Goal `json:"expect,omitempty"`
	Scenario string         `json:"scenario"`
	// Shards is the number of parts in which it is being run, if more than one.
	Shards int `json:"shards,omitempty"`
	// Runs has each point's fingerprint, which names its file.
	Runs []string `json:"runs"`
}

// A Store is a folder of finished runs. Each file is named for its content and appears
// whole, so shards on many machines can share one folder without a lock.
type Store struct {
	dir      string
	manifest manifest
}

// Open makes dir the sweep's store. program names the simulator's build, whose runs
// no other build reuses. shards and expect are noted for [Merge].
func (s *Sweep) Open(dir, program string, shards int, expect ...metrics.Goal) (*Store, error) {
	prints, err := s.fingerprints(program)
	if err != nil {
		return nil, err
	}
	return create(dir, manifest{
		Kind: manifestKind, Version: metrics.Version, Vary: s.grid, Expect: expect, Scenario: s.settings, Shards: shards, Runs: prints,
	})
}

func create(dir string, m manifest) (*Store, error) {
	if _, err := open(dir); errors.Is(err, errForeign) {
		return nil, fmt.Errorf("%w; move it, or choose another folder", err)
	}
	if err := os.MkdirAll(filepath.Join(dir, runsFolder), 0o777); err != nil {
		return nil, err
	}
	return &Store{dir: dir, manifest: m}, writeWhole(filepath.Join(dir, manifestFile), m)
}

var errForeign = errors.New("was not written by gpuqsim sweep")

func badFingerprint(name string) bool {
	return len(name) != 2*fingerprintBytes || strings.Trim(name, "0123456789abcdef") != ""
}

func open(dir string) (*Store, error) {
	path := filepath.Join(dir, manifestFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s holds no sweep; name the folder that was given to gpuqsim sweep --out", dir)
	}
	if err != nil {
		return nil, err
	}
	store := &Store{dir: dir}
	m := &store.manifest
	err = json.Unmarshal(text, m)
	switch {
	case m.Kind != manifestKind:
		return nil, fmt.Errorf("%s %w", path, errForeign)
	case m.Version != metrics.Version:
		return nil, fmt.Errorf("%s has version %d, and this program reads %d; merge with the program that ran the sweep", path, m.Version, metrics.Version)
	case err != nil || m.Vary.Check() != nil || m.Vary.Len() != len(m.Runs) || m.Shards < 0 || slices.ContainsFunc(m.Runs, badFingerprint):
		return nil, fmt.Errorf("%s is damaged; run the sweep again, which keeps its finished runs", path)
	}
	return store, nil
}

func (s *Store) path(point int) string {
	return filepath.Join(s.dir, runsFolder, s.manifest.Runs[point]+".json")
}

// read returns a kept run, or nil if it is absent or damaged.
func (s *Store) read(point int) *finished {
	text, err := os.ReadFile(s.path(point))
	f := &finished{reused: true}
	if err != nil || json.Unmarshal(text, f) != nil || f.Summary == nil && f.Impossible == "" || f.Fingerprint != s.manifest.Runs[point] {
		return nil
	}
	return f
}

func (s *Store) write(point int, f *finished) error {
	f.Fingerprint = s.manifest.Runs[point]
	return writeWhole(s.path(point), f)
}

// writeWhole writes a file of JSON whole or not at all.
func writeWhole(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	writing.RLock()
	defer writing.RUnlock()
	draft := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	err = os.WriteFile(draft, append(text, '\n'), 0o666)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft) // it may never have been made
		// The error's own text would name the draft.
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

// Each write of any store holds a read lock on writing, so that StopWriting can wait for them all.
var writing sync.RWMutex

// StopWriting waits for the writes in progress in any store, and blocks all later ones
// for ever. A program calls it before it exits, so as to leave no temporary file behind.
func StopWriting() { writing.Lock() }

// Count returns how many of the sweep's runs have a file, and how many it has in all.
func (s *Store) Count() (kept, total int) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, runsFolder)) // what cannot be listed is not kept
	present := make(map[string]bool, len(entries))
	for _, entry := range entries {
		present[strings.TrimSuffix(entry.Name(), ".json")] = true
	}
	for _, name := range s.manifest.Runs {
		if present[name] {
			kept++
		}
	}
	return kept, len(s.manifest.Runs)
}

// Unfinished lists those of count shards that lack a run.
func (s *Store) Unfinished(count int) []Shard {
	return unfinished(len(s.manifest.Runs), count, func(point int) bool { return s.read(point) != nil })
}
