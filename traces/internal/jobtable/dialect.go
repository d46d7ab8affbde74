package jobtable

import (
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Dialect is a kind of table, known by its header.
type Dialect struct {
	Format string
	// Signs lists sets of names. A header that has all of one set is of this dialect.
	Signs []string
	// Names come before the common ones.
	Names Vocabulary
	// Recorded is set for exports, of which only jobs that ran to an end on a GPU are usable.
	Recorded bool
	// Slurm is set for the output of sacct and squeue, which has its own Check of the header and reads its own Rows.
	Slurm bool
	Check func(*trace.File, *Header) error
	Rows  func(*Parser, *table.Reader, table.Layout) error
}

var jobCSV = &Dialect{Format: "job CSV"}

func countsGPUs(name string) bool { return jobCSV.lookUp(name).Field.perPod() == GPU }

func (r *Reader) dialectOf(header []string) *Dialect {
	names := make([]string, len(header))
	for i, name := range header {
		names[i] = cell.Normal(name)
	}
	lacks := func(name string) bool { return !slices.Contains(names, name) }
	for _, d := range r.dialects {
		for _, sign := range d.Signs {
			// A table of somebody's own may have a job_id and a node list, beside a count of GPUs.
			if d.Slurm && strings.HasPrefix(sign, "jobid") && slices.ContainsFunc(header, countsGPUs) {
				continue
			}
			if !slices.ContainsFunc(strings.Fields(sign), lacks) {
				return d
			}
		}
	}
	return jobCSV
}

func (d *Dialect) lookUp(name string) meaning {
	if m, known := d.Names[cell.Normal(name)]; known {
		m.rank -= 100
		return m
	}
	m, known := commonNames.lookUp(name)
	if resourceNamed(name) != "" && (!known || m.Field != GPU && m.Field != TotalGPU) {
		return meaning{Field: Resource}
	}
	return m
}
