package main

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/plots"
)

// A format is the value of --format.
type format string

var formats = []string{"table", "json", "csv", "markdown"}

func addFormatFlag(flags *pflag.FlagSet) *format {
	f := new(format("table"))
	flags.Var(f, "format", "print as "+strings.Join(formats, ", "))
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

func (f *format) write(w io.Writer, a answer) error {
	switch *f {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(a.data)
	case "csv":
		return plots.WriteCSV(w, a.rows)
	case "markdown":
		return a.document.WriteMarkdown(w)
	}
	return a.document.WriteText(w)
}
