package slurm

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/traces/internal/jobtable"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// shownKeys are the keys read from scontrol show job.
var shownKeys = strings.Fields(`JobId ArrayJobId ArrayTaskId ArrayTaskThrottle HetJobId HetJobOffset JobName UserId Account QOS Partition Priority
	JobState Reason Dependency RunTime TimeLimit SubmitTime EligibleTime StartTime EndTime NumNodes NumTasks Socks/Node TRES AllocTRES ReqTRES
	TresPerNode TresPerJob TresPerTask TresPerSocket Features Licenses Reservation OverSubscribe Switches SegmentSize
	ReqNodeList ExcNodeList Contiguous Deadline TimeMin Prefer BurstBuffer MCS_label`)

var shownDialect = &jobtable.Dialect{
	Format: "scontrol show job", Slurm: true, Recorded: true,
	Names: jobtable.NewVocabulary(map[string]string{
		"":         "job_name tres switches segment_size",
		"duration": "run_time", "constraint": "features", "dependency": "dependency", "reason": "reason",
	}),
}

var (
	shownPair = regexp.MustCompile(`(?:^|\s)([\w/]+)=(\S*)`)
	// Users' own text may look like keys. It runs to the end of the line, and a name to the key after it.
	freeText = regexp.MustCompile(`\s(Command|(Admin|System)?Comment|Extra|SubmitLine|WorkDir|Std(Err|In|Out))=.*?(\s(Tres[A-Z]\w+|SegmentSize|Switches)=|$)`)
	nameText = regexp.MustCompile(`\sJobName=(.*?)(\sUserId=|$)`)
)

// IsScontrol tells what scontrol show job prints, with or without -o.
func IsScontrol(f *trace.File) bool {
	head := bytes.TrimSpace(f.Head)
	return len(f.Trace.Options.Columns) == 0 && bytes.HasPrefix(head, []byte("JobId=")) && bytes.Contains(head, []byte(" SubmitTime="))
}

// ReadScontrol reads the jobs that the controller still knows: those that wait, run or have just ended.
func (r *Reader) ReadScontrol(f *trace.File) error {
	f.Holds(shownDialect.Format, "")
	h, err := jobtable.NewHeader(r.trace, shownKeys, shownDialect)
	if err != nil {
		return f.Fail(1, err)
	}
	p, job, from := r.newRowReader(jobtable.NewParser(f, h)), map[string]string{}, 0
	flush := func() error {
		if len(job) == 0 {
			return nil
		}
		defer clear(job)
		return f.Fail(from, p.addRow(shownCells(job), f.At(from)))
	}
	lines := table.NewReader(f.Source, table.Layout{Separator: "\x00", BareQuotes: true})
	for lines.Next() {
		line := " " + strings.TrimSpace(string(lines.Cells[0]))
		if strings.HasPrefix(line, " JobId=") {
			if err := flush(); err != nil {
				return err
			}
			from = lines.Line
		}
		readPairs(line, job)
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return flush()
}

func readPairs(line string, job map[string]string) {
	if name := nameText.FindStringSubmatch(line); name != nil {
		job["JobName"], line = name[1], strings.Replace(line, name[0], name[2], 1)
	}
	for _, pair := range shownPair.FindAllStringSubmatch(freeText.ReplaceAllString(line, "$4"), -1) {
		if _, isKnown := job[pair[1]]; !isKnown && slices.Contains(shownKeys, pair[1]) {
			job[pair[1]] = pair[2]
		}
	}
}

// shownCells returns a job as the row that squeue would print.
func shownCells(job map[string]string) [][]byte {
	switch task := job["ArrayTaskId"]; {
	case strings.ContainsAny(task, "-,%"):
		job["JobId"] = job["ArrayJobId"] + "_[" + task + "]"
	case task != "":
		job["JobId"] = job["ArrayJobId"] + "_" + task
	case job["HetJobOffset"] != "":
		job["JobId"] = job["HetJobId"] + "+" + job["HetJobOffset"]
	}
	job["UserId"], _, _ = strings.Cut(job["UserId"], "(")
	// Before Slurm 23.02 one key gives what a job holds, or until then what it asks for.
	if job["AllocTRES"] == "" {
		job["AllocTRES"] = job["TRES"]
	}
	cells := make([][]byte, len(shownKeys))
	for i, key := range shownKeys {
		cells[i] = []byte(job[key])
	}
	return cells
}
