package collect

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/gpuqsim/gpuqsim/traces/internal/kube"
)

// An event is one line of the history: a watch event of Kubernetes, with more members.
type event struct {
	Type string `json:"type"`
	// Watched is the resource, after its namespace and a slash if only one is watched.
	Watched string `json:"watched"`
	// From starts a gap. At is when the event came; a deletion that came late has none.
	From time.Time `json:"from,omitzero"`
	At   time.Time `json:"at,omitzero"`
	// Resume is the resourceVersion from which a watch goes on.
	Resume string          `json:"resume,omitempty"`
	Object json.RawMessage `json:"object"`
}

// A position is how far one resource has been followed.
type position struct {
	resume  string
	contact time.Time
	// live holds the last state that was written of each object that still exists, by its uid.
	live map[string][]byte
}

func (p *position) advance(e *event, uid string) {
	if e.Resume != "" {
		p.resume = e.Resume
	}
	if e.At.After(p.contact) {
		p.contact = e.At
	}
	if e.Type == kube.Deleted {
		delete(p.live, uid)
	} else if uid != "" {
		p.live[uid] = e.Object
	}
}

// A history is where events are appended, each in one write.
type history struct {
	mu  sync.Mutex
	out io.Writer
	// err is the first failure to write. More lines would bury a part of that one.
	err error
	// past holds the positions that the file had, by what was watched.
	past map[string]*position
}

// A writeError ends the collection. After any other error it tries again.
type writeError struct{ error }

func (h *history) append(e *event) error {
	if e.Object == nil {
		e.Object = []byte("{}")
	}
	line, err := json.Marshal(e)
	if err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.err == nil {
		_, h.err = h.out.Write(append(line, '\n'))
	}
	if h.err != nil {
		return writeError{fmt.Errorf("cannot write the history: %w", h.err)}
	}
	return nil
}

// load finds where an earlier run left off, and removes the line that it was killed in.
func (h *history) load(file *os.File) error {
	const start = `{"type":"`
	lines, whole := bufio.NewReaderSize(file, 1<<20), int64(0)
	for number := 1; ; number++ {
		foreign := fmt.Errorf("%s:%d: this line was not written by gpuqsim collect; name a new file with --out", file.Name(), number)
		if first, _ := lines.Peek(len(start)); number == 1 && !bytes.HasPrefix([]byte(start), first) {
			return foreign
		}
		line, err := lines.ReadBytes('\n')
		switch {
		case err == nil:
		case !errors.Is(err, io.EOF):
			return err
		case len(line) == 0:
			return nil
		case number == 1 && json.Valid(line) && !bytes.Contains(line, []byte(`"watched":`)):
			return foreign
		default:
			return file.Truncate(whole)
		}
		var e event
		var object struct{ Metadata struct{ UID string } }
		if json.Unmarshal(line, &e) != nil || e.Watched == "" || json.Unmarshal(e.Object, &object) != nil {
			return foreign
		}
		if h.past[e.Watched] == nil {
			h.past[e.Watched] = &position{live: map[string][]byte{}}
		}
		h.past[e.Watched].advance(&e, object.Metadata.UID)
		whole += int64(len(line))
	}
}
