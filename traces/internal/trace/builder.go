// Package trace gathers the jobs that the readers of all formats find, and accounts for every row.
package trace

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/cell"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/source"
)

// A Builder gathers a trace. Until Finish, the times of dated files count from 1970.
type Builder struct {
	Trace
	request.Catalog
	Options Options
	Inputs  []*File
	// Mapped holds the keys of Options.Map that some file had a use for.
	Mapped map[string]bool
	// Numbered counts the rows of all files that may lack an id.
	Numbered int

	parser  cell.Parser
	list    jobList
	warned  map[string]*sharedWarning
	arena   strings.Builder
	details []sim.Details
}

// NewBuilder checks the options, and returns an empty builder.
func NewBuilder(opts Options) (*Builder, error) {
	parser, err := opts.parser()
	return &Builder{Options: opts, Mapped: map[string]bool{}, parser: parser, warned: map[string]*sharedWarning{}}, err
}

// Open starts the account of one more file.
func (b *Builder) Open(s *source.Source) *File {
	f := &File{FileReport: FileReport{Name: s.Name}, Trace: b, Source: s, Head: s.Head(), Parser: b.parser}
	b.Inputs = append(b.Inputs, f)
	return f
}

// Finish makes the ids unique and the clocks one, and returns the trace.
func (b *Builder) Finish() (*Trace, error) {
	b.alignEpochs(b.Inputs)
	if err := b.list.settleIDs(); err != nil {
		return nil, err
	}
	if err := b.list.checkDependencies(); err != nil {
		return nil, err
	}
	t := b.Trace // a copy, so that the builder's tables can be freed
	t.setClock(&b.list, b.Inputs)
	for _, at := range b.list.unfinishedPlaces {
		at.File.unfinished++
	}
	t.Jobs, t.Unfinished = b.list.ended, b.list.unfinished
	sim.SortJobs(t.Jobs)
	sim.SortJobs(t.Unfinished)
	for _, f := range b.Inputs {
		t.Files = append(t.Files, f.report())
	}
	return &t, nil
}

// Expect makes room for more jobs. Spare room is never touched, so it costs no memory.
func (b *Builder) Expect(jobs int) { b.list.ended = slices.Grow(b.list.ended, jobs) }

// RowNumber returns the id of the present row of a file that gives none.
func (b *Builder) RowNumber() string {
	var digits [20]byte
	return b.Text(strconv.AppendInt(digits[:0], int64(b.Numbered), 10))
}

// Text returns text as a string that shares its allocation with many others.
func (b *Builder) Text(text []byte) string {
	if size := b.arena.Cap(); size-b.arena.Len() < len(text) {
		b.arena.Reset()
		b.arena.Grow(max(min(2*size+256, 256<<10), len(text)))
	}
	start := b.arena.Len()
	b.arena.Write(text)
	return b.arena.String()[start:]
}

// NewDetails returns empty details that share their allocation with many others.
func (b *Builder) NewDetails() *sim.Details {
	n := len(b.details)
	if n == cap(b.details) {
		n, b.details = 0, make([]sim.Details, 0, min(2*n+8, 1024))
	}
	b.details = b.details[:n+1]
	return &b.details[n]
}

// Keep is like NewDetails, but returns a copy of d.
func (b *Builder) Keep(d *sim.Details) *sim.Details {
	kept := b.NewDetails()
	*kept = *d
	return kept
}
