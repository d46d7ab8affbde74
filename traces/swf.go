package traces

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
)

// The fields of the Standard Workload Format, counted from 1 as its definition does.
const (
	swfID        = 1
	swfSubmit    = 2
	swfWait      = 3
	swfRunTime   = 4
	swfAllocated = 5
	swfRequested = 8
	swfLimit     = 9
	swfStatus    = 11
	swfUser      = 12
	swfGroup     = 13
	swfQueue     = 15
	swfFields    = 18
)

var (
	swfRow     = regexp.MustCompile(`\A(?:\s*;[^\r\n]*)*\s*(?:-?[0-9.]+[ \t]+){17}-?[0-9]`)
	swfHeader  = regexp.MustCompile(`(?m)^\s*; *(?:MaxProcs|MaxNodes|MaxJobs|UnixStartTime):`)
	swfStarted = regexp.MustCompile(`; *UnixStartTime: *([0-9]{1,10})\b`)
)

func isSWF(head []byte) bool {
	first := bytes.TrimSpace(head)[0]
	return (first == ';' || first >= '0' && first <= '9') && (swfRow.Match(head) || swfHeader.Match(head))
}

// An swfReader counts processors as GPUs.
type swfReader struct {
	*reader
	f *input
	// count and fallback are the fields that give a job's processors.
	count, fallback int
	values          [swfFields + 1]float64
	cells           [][]byte
}

func (r *reader) readSWF(f *input, s *Source, head []byte) error {
	f.holds("SWF")
	f.parser.Decimal = '.'
	if parts := swfStarted.FindSubmatch(head); parts != nil {
		if start, _ := strconv.ParseInt(string(parts[1]), 10, 64); start > 0 {
			f.origin = time.Unix(start, 0).UTC()
		}
	}
	w := swfReader{reader: r, f: f, count: swfAllocated, fallback: swfRequested}
	for _, key := range r.opts.mapKeys() {
		switch key + "=" + r.opts.Map[key] {
		case "gpu=8", "8=gpu", "gpu=requested", "requested=gpu":
			w.count, w.fallback, r.mapped[key] = swfRequested, swfAllocated, true
		case "gpu=5", "5=gpu", "gpu=allocated", "allocated=gpu":
			r.mapped[key] = true
		}
	}
	r.expect(likelyRows(s, head))
	rows := table.NewReader(s, table.Layout{Separator: " "})
	for rows.Next() {
		if w.cells = rows.Cells; w.cells[0][0] == ';' {
			continue
		}
		if err := w.addRow(f.at(rows.Line)); err != nil {
			return f.errorf(rows.Line, "%w", err)
		}
	}
	return rows.Err()
}

func (w *swfReader) parse() (err error) {
	if len(w.cells) < swfFields {
		return fmt.Errorf("the row has %d fields, but SWF has 18; write -1 for those that are unknown", len(w.cells))
	}
	for _, field := range [...]int{swfSubmit, swfWait, swfRunTime, swfAllocated, swfRequested, swfLimit, swfStatus} {
		if text := w.cells[field-1]; string(text) == "-1" {
			w.values[field] = -1
		} else if w.values[field], err = w.f.parser.Number(text); err == nil && w.values[field] > units.MaxTime.Seconds() {
			err = errors.New("it is past the limit of 1000 years; check its unit")
		}
		if err != nil {
			return fmt.Errorf("field %d: %w", field, err)
		}
	}
	return nil
}

func (w *swfReader) name(field int) string {
	if text := w.cells[field-1]; string(text) != "-1" {
		return string(text)
	}
	return ""
}

func (w *swfReader) addRow(at place) error {
	if err := w.parse(); err != nil {
		return err
	}
	v := &w.values
	processors := cmp.Or(max(v[w.count], 0), max(v[w.fallback], 0))
	switch {
	case v[swfStatus] >= 2 && v[swfStatus] <= 4:
		w.f.skip("part of a swapped job", 1)
	case v[swfRunTime] < 0:
		w.f.skip("no run time", 1)
	case v[swfSubmit] < 0:
		w.f.skip(noSubmit, 1)
	case processors == 0:
		w.f.skip(noGPU, 1)
	default:
		return w.addJob(at, processors)
	}
	return nil
}

func (w *swfReader) addJob(at place, processors float64) error {
	v := &w.values
	job := sim.Job{
		ID: w.text(w.cells[swfID-1]), Submit: units.FromSeconds(v[swfSubmit]), Duration: units.FromSeconds(v[swfRunTime]),
		Owner: w.owner(sim.Owner{User: w.name(swfUser), Account: w.name(swfGroup), Queue: w.name(swfQueue)}),
	}
	if v[swfLimit] > 0 {
		// The sites let jobs run on past their limit, where ours would end them.
		job.Limit = max(units.FromSeconds(v[swfLimit]), job.Duration)
	}
	var err error
	if job.Shape, err = w.shape(sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: int64(processors * 1000)}}}); err != nil {
		return err
	}
	if w.f.saw(sim.At(job.Submit)); v[swfWait] >= 0 {
		start := job.Submit + units.FromSeconds(v[swfWait])
		history := sim.Recorded{Start: sim.At(start), End: sim.At(start + job.Duration)}
		history.Outcome = map[float64]sim.Outcome{0: sim.Failed, 1: sim.Succeeded, 5: sim.Cancelled}[v[swfStatus]]
		job.Details = w.keep(&sim.Details{Recorded: history})
		w.f.saw(history.End)
	}
	return w.add(at, &job)
}
