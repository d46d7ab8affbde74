package workbench

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing/fstest"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	maxUploadBytes, maxUploadFiles = 256 << 20, 200
	// keptUploads stay in memory, so that the back button finds them.
	keptUploads = 4
	givenID     = "given"
)

// A Source is a set of files that what-ifs start from.
type Source struct {
	// Inputs must not be able to open any further file.
	Inputs *scenario.Inputs
	// Arguments name the same files on a command line.
	Arguments []string
	// Settings are applied before those of the page.
	Settings []scenario.Setting
}

// A library holds the sources: the one given, the examples, and the latest uploads.
type library struct {
	given   *Source
	uploads *lru.Cache[string, *Source]
}

func newLibrary(given *Source) *library {
	uploads, _ := lru.New[string, *Source](keptUploads) // the size is valid
	return &library{given: given, uploads: uploads}
}

func (l *library) find(id string) (*Source, error) {
	if id == givenID && l.given != nil {
		return l.given, nil
	}
	if strings.HasPrefix(id, "example:") {
		return inMemory(fstest.MapFS{}, id)
	}
	if source, kept := l.uploads.Get(id); kept {
		return source, nil
	}
	return nil, &fieldError{"source", errors.New("the files of this what-if are no longer here; drop them on the page again")}
}

func inMemory(files fstest.MapFS, names ...string) (*Source, error) {
	inputs, err := scenario.ReadWith(traces.Opener{FS: files}, names...)
	return &Source{Inputs: inputs, Arguments: names}, err
}

type example struct {
	Name  string `json:"name"`
	About string `json:"about"`
}

func (l *library) start() any {
	start := struct {
		Given    []string  `json:"given"`
		Examples []example `json:"examples"`
		Limits   string    `json:"limits"`
	}{Limits: fmt.Sprintf("Up to %d files and %d MiB; they stay in the memory of gpuqsim serve.", maxUploadFiles, maxUploadBytes>>20)}
	if l.given != nil {
		start.Given = l.given.Arguments
	}
	for _, name := range examples.Names() {
		start.Examples = append(start.Examples, example{name, examples.About(name)})
	}
	return start
}

// upload reads files into memory. The same files get the same id, so an old address
// works again once they are dropped again.
func (s *Server) upload(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxUploadBytes)
	id, err := s.inTurn(r.Context(), func(context.Context) (any, error) {
		files, err := readParts(r)
		if err != nil {
			return nil, err
		}
		names, hash := slices.Sorted(maps.Keys(files)), sha256.New()
		for _, name := range names {
			fmt.Fprintf(hash, "%q %x\n", name, sha256.Sum256(files[name].Data))
		}
		source, err := inMemory(files, arguments(names)...)
		if err != nil {
			return nil, err
		}
		id := fmt.Sprintf("upload:%.8x", hash.Sum(nil))
		s.library.uploads.Add(id, source)
		return id, nil
	})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("%w: over %d MiB; compress the files, or name them on the command line", err, maxUploadBytes>>20)
	}
	reply(w, id, err)
}

// arguments names the files and folders that were dropped, as a command line would.
func arguments(sortedPaths []string) (names []string) {
	for _, path := range sortedPaths {
		name, _, _ := strings.Cut(path, "/")
		if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "example:") {
			name = "./" + name
		}
		names = append(names, name)
	}
	return slices.Compact(names)
}

// readParts takes each part's form name as its path, since a browser cuts the folders off a file name.
func readParts(r *http.Request) (fstest.MapFS, error) {
	parts, err := r.MultipartReader()
	files := fstest.MapFS{}
	for err == nil {
		part, next := parts.NextPart()
		switch {
		case errors.Is(next, io.EOF) && len(files) == 0:
			return nil, errors.New("no files were sent")
		case errors.Is(next, io.EOF):
			return files, nil
		case next != nil:
			return nil, next
		case len(files) == maxUploadFiles:
			return nil, fmt.Errorf("more than %d files were sent; name their folder on the command line", maxUploadFiles)
		}
		name := part.FormName()
		if !fs.ValidPath(name) || name == "." || files[name] != nil {
			return nil, fmt.Errorf("%q cannot name a file here, or names two; rename it", name)
		}
		files[name] = &fstest.MapFile{}
		files[name].Data, err = io.ReadAll(part)
	}
	return nil, err
}
