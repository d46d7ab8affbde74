package main

import (
	"io"

	"github.com/gpuqsim/gpuqsim/cmd/gpuqsim/internal/jobfiles"
	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/plots"
)

// openRun opens the folder for one run's files, and writes the scenario. It returns nil without --out.
func (o *outFlag) openRun(s *scenario.Scenario) (*folder, error) {
	f, err := o.open(s.Files, append([]string{jobsFile, eventsFile}, plots.RunFiles()...)...)
	if f == nil {
		return nil, err
	}
	// The folder's scenario may be an input. Saving it now refuses a change to it before the run.
	if err := s.Save(f.Create); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

// addRunFiles writes the first replication job by job. It must have been run with Log.
func (f *folder) addRunFiles(o *run.Outcome) error {
	return run.Each(2, false, func(i int) error {
		if i == 0 {
			return f.Create(jobsFile, func(w io.Writer) error { return jobfiles.WriteJobs(w, o.First) })
		}
		return f.Create(eventsFile, func(w io.Writer) error { return jobfiles.WriteEvents(w, o.First) })
	})
}

// finishRun writes a run's files, with its charts under the answer. It does nothing on nil.
func (f *folder) finishRun(c *console, a answer, o *run.Outcome) error {
	if f == nil {
		return nil
	}
	if err := f.addRunFiles(o); err != nil {
		return err
	}
	report, err := plots.RunReport(a.document, o)
	if err != nil {
		return err
	}
	return f.finish(c, a, report)
}
