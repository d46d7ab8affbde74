package traces

import (
	"errors"

	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

const sacctCommand = "sacct"

var errComing = errors.New("this format is not read yet")

type slurmRuns struct{}
type kubeObjects struct{}

func (r *reader) joinSlurm() error                               { return nil }
func (r *reader) joinKubernetes() error                          { return nil }
func isSWF([]byte) bool                                          { return false }
func isJobComp([]byte) bool                                      { return false }
func (r *reader) readSWF(*input, *Source, []byte) error          { return errComing }
func (r *reader) readJobComp(*input, *Source) error              { return errComing }
func (p *rowParser) readSlurm(*table.Reader, table.Layout) error { return errComing }
func checkSlurmHeader(*input, *header) error                     { return errComing }
