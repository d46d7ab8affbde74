package traces

import (
	"bytes"
	"slices"

	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

// jobCompKeys are the keys read from Slurm's job completion log. The last of
// two equal keys counts, since a job's name may look like one.
var jobCompKeys = []string{"JobId", "UserId", "JobState", "Partition", "TimeLimit", "StartTime", "EndTime", "Tres", "Account", "QOS", "SubmitTime", "EligibleTime", "NodeList"}

var jobCompDialect = &dialect{
	format: "Slurm job completion log", slurm: true, recorded: true,
	names: newVocabulary([fieldCount]string{fieldLimit: "timelimit:min"}),
}

func isJobComp(head []byte) bool {
	return bytes.HasPrefix(head, []byte("JobId=")) && bytes.Contains(head, []byte(" Tres="))
}

// readJobComp reads what JobCompType=jobcomp/filetxt writes: one job a line, as Key=value.
func (r *reader) readJobComp(f *input, s *Source) error {
	f.holds(jobCompDialect.format)
	h, err := r.newHeader(jobCompKeys, jobCompDialect)
	if err != nil {
		return f.errorf(1, "%w", err)
	}
	p, cells := r.newRowParser(f, h), make([][]byte, len(jobCompKeys))
	at := func(key string) *[]byte { return &cells[slices.Index(jobCompKeys, key)] }
	rows := table.NewReader(s, table.Layout{Separator: " "})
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
		if err := p.addSlurmRow(cells, f.at(rows.Line)); err != nil {
			return f.errorf(rows.Line, "%w", err)
		}
	}
	return rows.Err()
}
