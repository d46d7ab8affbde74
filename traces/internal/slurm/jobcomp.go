package slurm

import (
	"bytes"
	"slices"

	"github.com/gpuqsim/gpuqsim/traces/internal/jobtable"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// jobCompKeys are the keys read from Slurm's job completion log. The last of
// two equal keys counts, since a job's name may look like one.
var jobCompKeys = []string{"JobId", "UserId", "JobState", "Partition", "TimeLimit", "StartTime", "EndTime", "Tres", "Account", "QOS", "SubmitTime", "EligibleTime", "NodeList"}

var jobCompDialect = &jobtable.Dialect{
	Format: "Slurm job completion log", Slurm: true, Recorded: true,
	Names: jobtable.NewVocabulary(map[string]string{"limit": "timelimit:min"}),
}

// IsJobComp tells the job completion log.
func IsJobComp(f *trace.File) bool {
	return len(f.Trace.Options.Columns) == 0 && bytes.HasPrefix(f.Head, []byte("JobId=")) && bytes.Contains(f.Head, []byte(" Tres="))
}

// ReadJobComp reads what JobCompType=jobcomp/filetxt writes: one job a line, as Key=value.
func (r *Reader) ReadJobComp(f *trace.File) error {
	f.Holds(jobCompDialect.Format, "")
	h, err := jobtable.NewHeader(r.trace, jobCompKeys, jobCompDialect)
	if err != nil {
		return f.Fail(1, err)
	}
	p, cells := r.newRowReader(jobtable.NewParser(f, h)), make([][]byte, len(jobCompKeys))
	at := func(key string) *[]byte { return &cells[slices.Index(jobCompKeys, key)] }
	rows := table.NewReader(f.Source, table.Layout{Separator: " "})
	for rows.Next() {
		clear(cells)
		for _, pair := range rows.Cells {
			key, value, _ := bytes.Cut(pair, []byte("="))
			if slices.Contains(jobCompKeys, string(key)) {
				*at(string(key)), _, _ = bytes.Cut(value, []byte("(")) // UserId=name(1001), NodeList=(null)
			}
		}
		if len(*at("NodeList")) == 0 {
			*at("StartTime") = nil
		} else if string(*at("JobState")) == "PENDING" {
			*at("JobState") = []byte("REQUEUED")
		}
		if err := p.addRow(cells, f.At(rows.Line)); err != nil {
			return f.Fail(rows.Line, err)
		}
	}
	return rows.Err()
}
