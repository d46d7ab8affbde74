package traces

import (
	"bytes"

	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

func (r *reader) readObjects(f *input, s *Source, split splitFunc) error {
	f.Format = "Kubernetes objects"
	return split(s, func(it *stream.Item) error {
		r.Objects = append(r.Objects, Object{File: f.Name, Line: it.Line, APIVersion: it.Text("apiVersion"), Kind: it.Text("kind"), JSON: bytes.Clone(it.JSON)})
		return nil
	})
}
