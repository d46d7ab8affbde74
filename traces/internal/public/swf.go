package public

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/table"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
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

// IsSWF recognises the Standard Workload Format. The head must not be blank.
func IsSWF(f *trace.File) bool {
	first := bytes.TrimSpace(f.Head)[0]
	return len(f.Trace.Options.Columns) == 0 && (first == ';' || first >= '0' && first <= '9') && (swfRow.Match(f.Head) || swfHeader.Match(f.Head))
}

// An swfReader counts processors as GPUs.
type swfReader struct {
	f *trace.File
	// count and fallback are the fields that give a job's processors.
	count, fallback int
	values          [swfFields + 1]float64
	cells           [][]byte
}

// ReadSWF reads a file in the Standard Workload Format.
func ReadSWF(f *trace.File) error {
	f.Holds("SWF", "")
	f.Parser.Decimal = '.'
	if parts := swfStarted.FindSubmatch(f.Head); parts != nil {
		if start, _ := strconv.ParseInt(string(parts[1]), 10, 64); start > 0 {
			f.Origin = time.Unix(start, 0).UTC()
		}
	}
	w := swfReader{f: f, count: swfAllocated, fallback: swfRequested}
	for _, key := range slices.Sorted(maps.Keys(f.Trace.Options.Map)) {
		switch key + "=" + f.Trace.Options.Map[key] {
		case "gpu=8", "8=gpu", "gpu=requested", "requested=gpu":
			w.count, w.fallback, f.Trace.Mapped[key] = swfRequested, swfAllocated, true
		case "gpu=5", "5=gpu", "gpu=allocated", "allocated=gpu":
			f.Trace.Mapped[key] = true
		}
	}
	f.Trace.Expect(f.LikelyRows())
	rows := table.NewReader(f.Source, table.Layout{Separator: " "})
	for rows.Next() {
		w.cells = rows.Cells
		if w.cells[0][0] == ';' {
			continue
		}
		if err := w.addRow(f.At(rows.Line)); err != nil {
			return f.Fail(rows.Line, err)
		}
	}
	return rows.Err()
}

func (w *swfReader) parse() error {
	if len(w.cells) < swfFields {
		return fmt.Errorf("the row has %d fields, but SWF has 18; write -1 for those that are unknown", len(w.cells))
	}
	for _, field := range [...]int{swfSubmit, swfWait, swfRunTime, swfAllocated, swfRequested, swfLimit, swfStatus} {
		text := w.cells[field-1]
		if string(text) == "-1" {
			w.values[field] = -1
			continue
		}
		value, err := w.f.Parser.Number(text)
		if err != nil {
			return fmt.Errorf("field %d: %w", field, err)
		}
		if value > units.MaxTime.Seconds() {
			return fmt.Errorf("field %d: it is past the limit of 1000 years; check its unit", field)
		}
		w.values[field] = value
	}
	return nil
}

func (w *swfReader) name(field int) string {
	if text := w.cells[field-1]; string(text) != "-1" {
		return string(text)
	}
	return ""
}

func (w *swfReader) addRow(at trace.Place) error {
	if err := w.parse(); err != nil {
		return err
	}
	v := &w.values
	processors := cmp.Or(max(v[w.count], 0), max(v[w.fallback], 0))
	switch {
	case v[swfStatus] >= 2 && v[swfStatus] <= 4:
		w.f.Skip("part of a swapped job", 1)
	case v[swfRunTime] < 0:
		w.f.Skip("no run time", 1)
	case v[swfSubmit] < 0:
		w.f.Skip(trace.NoSubmit, 1)
	case processors == 0:
		w.f.Skip(trace.NoGPU, 1)
	default:
		return w.addJob(at, processors)
	}
	return nil
}

func (w *swfReader) addJob(at trace.Place, processors float64) error {
	v := &w.values
	job := sim.Job{
		ID: w.f.Trace.Text(w.cells[swfID-1]), Submit: units.FromSeconds(v[swfSubmit]), Duration: units.FromSeconds(v[swfRunTime]),
		Owner: w.f.Trace.Owner(sim.Owner{User: w.name(swfUser), Account: w.name(swfGroup), Queue: w.name(swfQueue)}),
	}
	if v[swfLimit] > 0 {
		// The sites let jobs run on past their limit, where ours would end them.
		job.Limit = max(units.FromSeconds(v[swfLimit]), job.Duration)
	}
	shape, err := w.f.Trace.Shape(sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: int64(processors * 1000)}}})
	if err != nil {
		return err
	}
	job.Shape = shape
	w.f.Saw(sim.At(job.Submit))
	if v[swfWait] >= 0 {
		start := job.Submit + units.FromSeconds(v[swfWait])
		history := sim.Recorded{Start: sim.At(start), End: sim.At(start + job.Duration)}
		history.Outcome = map[float64]sim.Outcome{0: sim.Failed, 1: sim.Succeeded, 5: sim.Cancelled}[v[swfStatus]]
		job.Details = w.f.Trace.Keep(&sim.Details{Recorded: history})
		w.f.Saw(history.End)
	}
	return at.Add(&job)
}
