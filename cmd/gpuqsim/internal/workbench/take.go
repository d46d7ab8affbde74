package workbench

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/outdir"
	"github.com/gpuqsim/gpuqsim/plots"
)

// A download is a file for the page to save.
type download []byte

type creator = func(name string, write func(io.Writer) error) error

// take returns the report, or an archive with a folder for each configuration of an answer.
func (s *Server) take(ctx context.Context, q *question, _ func(int, int)) (any, error) {
	a, err := s.find(ctx, &q.whatIf, quietly)
	if err != nil {
		return nil, err
	}
	switch q.Take {
	case "report":
		return page(a)
	case "apply":
		return archive(a.chosen, "apply", func(c choice) func(creator) error { return c.scenario.Apply })
	case "scenario":
		return archive(a.chosen, "scenario", func(c choice) func(creator) error { return c.scenario.Save })
	}
	return nil, fmt.Errorf("there is no %q to take away", q.Take)
}

func page(a *answer) (download, error) {
	report, err := a.report()
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = report.Save(func(name string, write func(io.Writer) error) error {
		if name != plots.ReportFile {
			return nil
		}
		return write(&out)
	})
	return out.Bytes(), err
}

func archive(chosen []choice, root string, writer func(choice) func(creator) error) (download, error) {
	var out bytes.Buffer
	files := zip.NewWriter(&out)
	names := make([]string, len(chosen))
	for i, c := range chosen {
		names[i] = c.name
	}
	for i, folder := range outdir.Folders(root, names) {
		err := writer(chosen[i])(func(name string, write func(io.Writer) error) error {
			w, err := files.Create(folder + name)
			if err != nil {
				return err
			}
			return write(w)
		})
		if err != nil {
			return nil, err
		}
	}
	err := files.Close()
	return out.Bytes(), err
}
