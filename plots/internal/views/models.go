package views

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots/internal/document"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxColumns is the most figures that fit across a page.
const maxColumns = 8

func addModels(d *document.Document, s *metrics.Summary) {
	for _, name := range metrics.Labels(s.Models) {
		members, columns := s.Models[name], map[string]bool{}
		for _, figures := range members {
			for key := range figures {
				columns[key] = true
			}
		}
		maps.DeleteFunc(columns, func(key string, _ bool) bool { return isRenamed(key) })
		keys, heading := metrics.Labels(columns), keyWords(name)
		t := &document.Table{Header: append([]string{"name"}, words.Each(keys, keyWords)...), Align: "lr"}
		labels := metrics.Labels(members)
		if len(labels) > maxGroupRows {
			heading += fmt.Sprintf(": the first %d of %d", maxGroupRows, len(labels))
			labels = labels[:maxGroupRows]
		}
		for _, label := range labels {
			t.AddRow(append([]string{label}, words.Each(keys, func(key string) string { return figure(members[label], key) })...)...)
		}
		if len(keys) > maxColumns && len(labels) < len(keys) {
			t.Transpose("figure")
		}
		d.Add(document.Section{Heading: strings.ToUpper(heading[:min(1, len(heading))]) + heading[min(1, len(heading)):], Table: t})
	}
}

// isRenamed reports whether a key is the old name of a service's figure, which only JSON keeps.
func isRenamed(key string) bool { return key == "mean_delay_s" || key == "max_delay_s" }

func figure(figures map[string]float64, key string) string {
	v, known := figures[key]
	switch {
	case !known:
		return "-"
	case strings.HasSuffix(key, "_s"):
		return units.HumanSeconds(v)
	}
	return units.HumanNumber(math.Round(v*100) / 100)
}

// A modelFigure is a place in a summary's Models.
type modelFigure struct{ section, name, key string }

var inMainTable = []string{"cost", "api_writes", "loop_evictions", "stranded_gpu_hours", "preferred_met"}

// modelFigures lists the figures that any run has, but for those in the main table.
func modelFigures(runs []compare.Run) []modelFigure {
	found := map[modelFigure]bool{}
	for _, r := range runs {
		for section, members := range r.Summary.Models {
			for name, figures := range members {
				for key := range figures {
					if !slices.Contains(inMainTable, key) && !isRenamed(key) {
						found[modelFigure{section, name, key}] = true
					}
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b modelFigure) int {
		return cmp.Or(cmp.Compare(a.section, b.section), cmp.Compare(a.name, b.name), cmp.Compare(a.key, b.key))
	})
}

// addModelsByRun shows those of the models' own figures that differ between runs.
func addModelsByRun(d *document.Document, runs []compare.Run) {
	t := &document.Table{Header: append([]string{"figure"}, runNames(runs)...), Align: "lr"}
	for _, f := range modelFigures(runs) {
		values := words.Each(runs, func(r compare.Run) string { return figure(r.Summary.Models[f.section][f.name], f.key) })
		// With many variants, a figure that the baseline lacks would leave its row mostly empty.
		if (values[0] != "-" || len(runs) <= sideBySide) && slices.Min(values) != slices.Max(values) {
			t.AddRow(append([]string{f.name + ": " + keyWords(f.key)}, values...)...)
		}
	}
	heading := "Other figures that change"
	if shown := 2 * maxGroupRows; len(t.Rows) > shown {
		heading += fmt.Sprintf(": the first %d of %d", shown, len(t.Rows))
		t.Rows = t.Rows[:shown]
	}
	if len(runs) > 2*len(t.Rows) && len(t.Rows) > 0 && len(runs) > sideBySide {
		t.Transpose("variant")
	}
	if len(t.Rows) > 0 {
		d.Add(document.Section{Heading: heading, Table: t})
	}
}
