package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/outdir"
	"github.com/gpuqsim/gpuqsim/experiments/infer"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

// A savedScenario is the file of --save, and the files beside it for its holds and outages.
type savedScenario struct{ yaml, holds, outages outdir.File }

// newSavedScenario checks that the files can be written. It returns nil for an empty path.
func newSavedScenario(path, command string, inputs []string) (*savedScenario, error) {
	if path == "" {
		return nil, nil
	}
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	s := &savedScenario{
		yaml:    outdir.File{Path: path, Mark: "# Written by gpuqsim " + command + ".\n", Inputs: inputs},
		holds:   outdir.File{Path: stem + ".holds.csv", Mark: scenario.HoldsHeader, Inputs: inputs},
		outages: outdir.File{Path: stem + ".outages.csv", Mark: infer.OutagesHeader, Inputs: inputs},
	}
	for _, file := range []outdir.File{s.yaml, s.holds, s.outages} {
		if err := file.Check(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// write saves a scenario, with its traces' paths relative to the new file. It does nothing on nil.
func (f *savedScenario) write(c *console, s *scenario.Scenario, outageRows [][]string) error {
	if f == nil {
		return nil
	}
	var traces []string
	for _, read := range s.Trace().Files {
		if !read.HasJobs {
			continue
		}
		if info, err := os.Stat(read.Name); err != nil || !info.Mode().IsRegular() {
			c.warn(f.yaml.Path + " cannot name " + read.Name + "; give those jobs beside it")
		} else {
			traces = append(traces, pathFrom(filepath.Dir(f.yaml.Path), read.Name))
		}
	}
	holds, err := writeList(c, f.holds, s.HoldRows())
	if err != nil {
		return err
	}
	outages, err := writeList(c, f.outages, outageRows)
	if err != nil {
		return err
	}
	text, err := s.WithLists(holds, outages).YAML(traces...)
	if err == nil {
		err = f.yaml.Write(text)
	}
	if err == nil {
		c.note("wrote " + f.yaml.Path)
	}
	return err
}

// writeList writes rows under the file's header, and returns its name. Without rows it does neither.
func writeList(c *console, file outdir.File, rows [][]string) ([]string, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	var text bytes.Buffer
	err := writeCSV(&text, rows)
	if err == nil {
		err = file.Write(text.Bytes())
	}
	if err != nil {
		return nil, err
	}
	c.note("wrote " + file.Path)
	return []string{filepath.Base(file.Path)}, nil
}

// pathFrom keeps a relative path relative, so that a folder can be moved whole.
func pathFrom(folder, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	if relative, err := filepath.Rel(folder, path); err == nil {
		return filepath.ToSlash(relative)
	}
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}
