package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/plots"
	"github.com/gpuqsim/gpuqsim/traces"
)

// A format is the value of --format.
type format string

var formats = []string{"table", "json", "csv", "markdown"}

func addFormatFlag(flags *pflag.FlagSet) *format {
	f := new(format("table"))
	flags.Var(f, "format", "print as "+strings.Join(formats, ", "))
	offer(flags, "format", formats...)
	return f
}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "name" }

func (f *format) Set(name string) error {
	if !slices.Contains(formats, name) {
		return errors.New("use one of " + strings.Join(formats, ", "))
	}
	*f = format(name)
	return nil
}

// An answer is a command's result in each of its forms.
type answer struct {
	document *plots.Document
	data     any
	rows     [][]string
}

func (f *format) write(c *console, a answer) error {
	a.document.Warn(c.warnings...)
	switch *f {
	case "json":
		return c.writeJSON(c.stdout, a)
	case "csv":
		return writeCSV(c.stdout, a.rows)
	case "markdown":
		return a.document.WriteMarkdown(c.stdout)
	}
	return a.document.WriteText(c.stdout)
}

// conclude writes the answer, and then fails if anything was missed.
func (f *format) conclude(c *console, a answer, misses []string) error {
	return cmp.Or(f.write(c, a), missed(misses))
}

// writeJSON writes a result, which is an object, with the warnings so far as its last key.
func (c *console) writeJSON(w io.Writer, a answer) error {
	object, err := json.Marshal(a.data)
	if err != nil {
		return err
	}
	a.document.Warn(c.warnings...)
	warnings, _ := json.Marshal(append([]string{}, a.document.Warnings()...)) // strings always encode
	object = fmt.Appendf(object[:len(object)-1], `,"warnings":%s}`, warnings)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(json.RawMessage(object))
}

// noteAside prints notes on standard error if the format has no place for them.
func (f *format) noteAside(c *console, notes []string) {
	if *f != "json" && *f != "csv" {
		return
	}
	for _, note := range notes {
		c.note(note)
	}
}

var negativeNumber = regexp.MustCompile(`^-\d+(\.\d+)?$`)

// writeCSV escapes text as jobs.csv does, so that no spreadsheet runs it as a formula
// and an id reads the same in both files.
func writeCSV(w io.Writer, rows [][]string) error {
	var line []byte
	for _, row := range rows {
		line = line[:0]
		for _, cell := range row {
			if strings.HasPrefix(cell, "-") && negativeNumber.MatchString(cell) {
				line = append(line, cell...)
			} else {
				line = traces.AppendText(line, cell)
			}
			line = append(line, ',')
		}
		if _, err := w.Write(append(line[:len(line)-1], '\n')); err != nil {
			return err
		}
	}
	return nil
}
