// Package pbs reads the accounting logs of OpenPBS, PBS Professional and Torque.
package pbs

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

var (
	// firstRecord allows for a few lines of a title, and for a log that was cut within a record.
	firstRecord = regexp.MustCompile(`\A(?:\s*#.*|\s*\S.*\n){0,5}\s*` + stamp + `;[A-Za-z];`)
	recordStart = regexp.MustCompile(`^` + stamp + `$`)
)

const stamp = `\d\d/\d\d/\d{4} \d\d:\d\d:\d\d(?:\.\d+)?`

// IsLog recognises an accounting log, whose lines are "time;type;id;key=value ...".
func IsLog(f *trace.File) bool {
	return len(f.Trace.Options.Columns) == 0 && firstRecord.Match(f.Head) && pbsKey.Match(f.Head)
}

var pbsKey = regexp.MustCompile(`;(user=|queue=|requestor=|floating license)`)

// A Reader joins the records of all logs, since a job may be queued on one day and end on another.
type Reader struct {
	jobs []*job
	byID map[string]*job
}

type job struct {
	sim.Job
	at trace.Place
	// written is the latest time in its record. Of two records, the later counts.
	written sim.Time
}

// NewReader returns a reader with no jobs.
func NewReader() *Reader { return &Reader{byID: map[string]*job{}} }

// Read takes the records of one log.
func (r *Reader) Read(f *trace.File) error {
	f.Holds("PBS accounting", "")
	f.Dated, f.Parser.Zoned = true, true // the times in a record are seconds since 1970
	rows, begun := table.NewReader(f.Source, table.Layout{Separator: "\n", BareQuotes: true}), false
	for rows.Next() {
		parts := strings.SplitN(string(cell.Trim(rows.Cells[0])), ";", 4)
		if len(parts) < 4 || !recordStart.MatchString(parts[0]) {
			if begun {
				return f.Fail(rows.Line, errors.New("this is no PBS record, which is time;type;id;text; remove the line"))
			}
			continue
		}
		begun = true
		if err := r.add(f.At(rows.Line), parts[1], parts[2], parts[3]); err != nil {
			return f.Fail(rows.Line, err)
		}
	}
	return rows.Err()
}

func (r *Reader) add(at trace.Place, kind, id, text string) error {
	f := at.File
	switch known := r.byID[id]; {
	case kind == "R":
		f.Note("of a job that was rerun, only the last run is read")
	case (kind == "D" || kind == "A") && known != nil && !known.Details.Recorded.Start.Known:
		known.Details.Recorded.Outcome = sim.Cancelled
	}
	// Torque, and older PBS, give no requests on queueing. An array's own record spans its subjobs.
	describesJob := kind == "E" || kind == "S" || kind == "Q" && strings.Contains(text, "Resource_List.")
	if !describesJob || strings.Contains(id, "[]") {
		f.Skip(trace.OtherRecord, 1)
		return nil
	}
	j, err := parse(f, kind, id, pairsOf(text))
	if err != nil {
		return err
	}
	j.at = at
	switch known := r.byID[id]; {
	case len(r.jobs) == trace.MaxJobs:
		return at.TooMany()
	case known == nil || known.Submit != j.Submit: // ids start again at 0
		r.jobs, r.byID[id] = append(r.jobs, j), j
	case j.written > known.written || j.written == known.written && kind == "E":
		known.at.File.Skip(trace.OtherRecord, 1)
		*known = *j
	default:
		f.Skip(trace.OtherRecord, 1)
	}
	return nil
}

// Finish hands over the jobs.
func (r *Reader) Finish() error {
	for _, j := range r.jobs {
		if err := j.at.AddRecorded(&j.Job, false); err != nil {
			return err
		}
	}
	return nil
}

// pairsOf splits at blanks, but for those in a quoted value.
func pairsOf(text string) map[string]string {
	pairs := map[string]string{}
	for text != "" {
		var pair string
		key, rest, _ := strings.Cut(text, "=")
		if !strings.Contains(key, " ") && rest != "" && (rest[0] == '"' || rest[0] == '\'') {
			if value, after, closed := strings.Cut(rest[1:], rest[:1]); closed {
				pairs[key], text = value, after
				continue
			}
		}
		pair, text, _ = strings.Cut(text, " ")
		if key, value, found := strings.Cut(pair, "="); found {
			pairs[key] = value
		}
	}
	return pairs
}

func parse(f *trace.File, kind, id string, pairs map[string]string) (*job, error) {
	var faults []error
	instant := func(key string) sim.Stamp {
		seconds, err := strconv.ParseInt(cmp.Or(pairs[key], "0"), 10, 35)
		if err != nil || seconds < 0 {
			faults = append(faults, fmt.Errorf("%s is %.40q; PBS writes seconds since 1970", key, pairs[key]))
		}
		return sim.Stamp{At: sim.Time(seconds) * units.Second, Known: seconds > 0}
	}
	submit, d := cmp.Or(instant("ctime"), instant("qtime")), &sim.Details{}
	if !submit.Known || kind == "E" && pairs["end"] == "" {
		faults = append(faults, errors.New("the record lacks ctime or end, as one that is cut short does; copy the log again"))
	}
	h := &d.Recorded
	if eligible := instant("etime"); eligible.At > submit.At {
		d.Eligible = eligible.At
	}
	h.Start = instant("start")
	if kind == "E" {
		h.End, h.Outcome = instant("end"), outcomeOf(pairs["Exit_status"])
	}
	name, _, _ := strings.Cut(id, ".")
	j := &job{written: max(submit.At, h.Start.At, h.End.At), Job: sim.Job{
		ID: strings.Clone(cmp.Or(name, f.Trace.RowNumber())), Submit: submit.At, Duration: trace.Unknown, Details: d,
		Owner: f.Trace.Owner(sim.Owner{Queue: pairs["queue"], User: pairs["user"], Account: accountOf(pairs)}),
	}}
	var err error
	if limit := pairs["Resource_List.walltime"]; limit != "" {
		if j.Limit, err = units.ParseTime(limit); err != nil {
			faults = append(faults, fmt.Errorf("walltime: %w", err))
		}
	}
	demand, err := demandOf(pairs)
	if err == nil {
		j.Shape, err = f.Trace.ShapeFor(demand)
	}
	return j, cmp.Or(append(faults, err)...)
}

func accountOf(pairs map[string]string) string {
	project := strings.TrimPrefix(pairs["project"], "_pbs_project_default")
	return cmp.Or(pairs["account"], project, pairs["group"])
}

func outcomeOf(status string) sim.Outcome {
	switch status {
	case "":
		return sim.Cancelled // it never ran
	case "0":
		return sim.Succeeded
	}
	return sim.Failed
}
