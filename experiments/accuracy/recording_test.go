package accuracy

import (
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

// A row is one line of a recording's CSV file, by column name.
type row map[string]string

// number returns a cell's value; ok is false if the cell is empty.
func (r row) number(column string) (v float64, ok bool) {
	v, err := strconv.ParseFloat(r[column], 64)
	return v, err == nil
}

func readRows(t *testing.T, path string) []row {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	lines, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	if err != nil || len(lines) < 2 {
		t.Fatalf("%s has no rows: %v", path, err)
	}
	var rows []row
	for _, line := range lines[1:] {
		r := row{}
		for i, column := range lines[0] {
			r[column] = line[i]
		}
		rows = append(rows, r)
	}
	return rows
}

func readInputs(t *testing.T, set string, files ...string) (*scenario.Inputs, []scenario.Setting) {
	t.Helper()
	var settings []scenario.Setting
	inputs, err := scenario.Read(files...)
	if err == nil && set != "" {
		settings, err = scenario.ParseSettings(set)
	}
	if err != nil {
		t.Fatal(err)
	}
	return inputs, settings
}

// predict runs files as the run command does. set may be empty.
func predict(t *testing.T, set string, files ...string) *run.Outcome {
	t.Helper()
	inputs, settings := readInputs(t, set, files...)
	s, err := inputs.Resolve(settings...)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := run.Scenario(s, run.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

// A markdownTable is printed when its test ends, under -v.
type markdownTable struct{ lines []string }

func newMarkdownTable(t *testing.T, title string, columns ...string) *markdownTable {
	table := &markdownTable{lines: []string{"", "### " + title, ""}}
	table.add("%s", strings.Join(columns, " | "))
	table.lines = append(table.lines, "|---|"+strings.Repeat("--:|", len(columns)-1))
	t.Cleanup(func() {
		if testing.Verbose() {
			fmt.Println(strings.Join(table.lines, "\n"))
		}
	})
	return table
}

func (table *markdownTable) add(format string, args ...any) {
	table.lines = append(table.lines, "| "+fmt.Sprintf(format, args...)+" |")
}

func percentOff(predicted, recorded float64) float64 { return 100 * (predicted - recorded) / recorded }
