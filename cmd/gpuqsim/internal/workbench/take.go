package workbench

import (
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/outdir"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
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
		return archive(a.chosen, "apply", (*scenario.Scenario).Apply)
	case "scenario":
		return archive(a.chosen, "scenario", (*scenario.Scenario).Save)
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

func archive(chosen []choice, root string, save func(*scenario.Scenario, creator) error) (download, error) {
	var out bytes.Buffer
	files := zip.NewWriter(&out)
	names := words.Each(chosen, func(c choice) string { return c.name })
	for i, folder := range outdir.Folders(root, names) {
		err := save(chosen[i].scenario, func(name string, write func(io.Writer) error) error {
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
