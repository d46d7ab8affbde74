package main

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCases runs small inputs whose right answers are known from elsewhere. Each script says from where.
func TestCases(t *testing.T) {
	folders, err := filepath.Glob("testdata/cases/*")
	if err != nil || len(folders) == 0 {
		t.Fatalf("there are no cases: %v", err)
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			testscript.Run(t, testscript.Params{Dir: folder, Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "want": want}})
		})
	}
}

// want checks a value of the last command, against a text or a range with both its ends:
//
//	want job/ID/outcome succeeded     a cell of out/jobs.csv, else of the CSV on standard output
//	want summary/wait_s/max 0 35      a key of the JSON on standard output
func want(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 || len(args) > 3 {
		ts.Fatalf("usage: want PATH TEXT, or want PATH LEAST MOST")
	}
	var got string
	if source, path, _ := strings.Cut(args[0], "/"); source == "job" {
		got = jobCell(ts, path)
	} else {
		got = summaryValue(ts, path)
	}
	number := func(text string) float64 {
		v, err := strconv.ParseFloat(text, 64)
		ts.Check(err)
		return v
	}
	if len(args) == 2 && got != args[1] || len(args) == 3 && (number(got) < number(args[1]) || number(got) > number(args[2])) {
		ts.Fatalf("%s is %q, want %s", args[0], got, strings.Join(args[1:], " to "))
	}
}

func jobCell(ts *testscript.TestScript, path string) string {
	text := ts.ReadFile("stdout")
	if written, err := os.ReadFile(ts.MkAbs("out/jobs.csv")); err == nil {
		text = string(written)
	}
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	ts.Check(err)
	id, name, _ := strings.Cut(path, "/")
	for _, row := range rows {
		if ids, at := slices.Index(rows[0], "id"), slices.Index(rows[0], name); ids >= 0 && at >= 0 && row[ids] == id {
			return row[at]
		}
	}
	ts.Fatalf("there is no job %s with the column %s", id, name)
	return ""
}

func summaryValue(ts *testscript.TestScript, path string) string {
	var value any
	decoder := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout")))
	decoder.UseNumber()
	ts.Check(decoder.Decode(&value))
	for key := range strings.SplitSeq(path, "/") {
		object, _ := value.(map[string]any)
		if value = object[key]; value == nil {
			ts.Fatalf("the result has no %s", path)
		}
	}
	return fmt.Sprint(value)
}
