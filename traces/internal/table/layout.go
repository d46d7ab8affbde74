package table

import (
	"bytes"
	"regexp"
	"strings"
)

// searchedLines is how many lines that are not comments may stand above a header.
const searchedLines = 50

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// ownSeparator finds what sacct --delimiter put between two names.
	ownSeparator = regexp.MustCompile(`^[A-Za-z]+([^\w\s"]{1,8})[A-Za-z]`)
	dashes       = regexp.MustCompile(`-+`)
)

func linesOf(head []byte) []string {
	return strings.SplitN(lineEnds.Replace(string(head)), "\n", 1000)
}

// FindHeader returns the line at the top of a file, and the way to split it,
// whose names score highest. The first of equals wins.
func FindHeader(head []byte, score func(names []string) int) (layout Layout, names []string) {
	best, searched := -1, 0
	lines := linesOf(head)
	for i, line := range lines {
		if strings.TrimSpace(line) == "" {
			continue
		}
		for _, candidate := range candidates(line, lines[i+1:]) {
			cells := cellsOf(line, candidate)
			points := 2 * score(cells)
			// A comment or a title may mention columns. It does not beat a real header.
			if line[0] == '#' || candidate.Separator == " " {
				points = points/2 - 1
			}
			if points > best || points == best && layout.Above == i+1 && len(cells) > len(names) && candidate.Separator != " " {
				best, layout, names = points, candidate, cells
				layout.Above = i + 1
			}
		}
		if line[0] != '#' {
			searched++
			if searched == searchedLines || best >= 8 {
				break
			}
		}
	}
	return layout, names
}

// FindRows returns the layout of a file whose columns are known. A line with
// those very names is passed over.
func FindRows(head []byte, columns []string) Layout {
	for i, line := range linesOf(head) {
		if strings.TrimSpace(line) == "" || line[0] == '#' {
			continue
		}
		best, miss := Layout{Separator: ","}, MaxColumns*3
		for _, candidate := range candidates(line, nil) {
			cells := cellsOf(line, candidate)
			off := len(cells) - len(columns)
			if off < 0 {
				off = MaxColumns - off
			}
			if off < miss && (candidate.Separator != " " || miss > MaxColumns) {
				best, miss = candidate, off
				if strings.EqualFold(strings.Join(cells, ","), strings.Join(columns, ",")) {
					best.Above = i + 1
				}
			}
		}
		return best
	}
	return Layout{Separator: ","}
}

func candidates(line string, below []string) []Layout {
	if len(below) > 0 && strings.Trim(below[0], "- ") == "" && strings.Contains(below[0], "- -") {
		var fixed Layout
		for _, span := range dashes.FindAllStringIndex(below[0], MaxColumns) {
			fixed.Starts = append(fixed.Starts, span[0])
		}
		return []Layout{fixed}
	}
	layouts := []Layout{{Separator: ","}, {Separator: ";"}, {Separator: "\t"}, {Separator: "|"}}
	if own := ownSeparator.FindStringSubmatch(line); own != nil && strings.Count(line, own[1]) > 2 {
		layouts = append([]Layout{{Separator: own[1]}}, layouts...)
	}
	return append(layouts, Layout{Separator: " "})
}

func cellsOf(line string, layout Layout) []string {
	layout.BareQuotes = true
	t := Reader{layout: layout, separator: []byte(layout.Separator), raw: []byte(line)}
	t.split()
	names := make([]string, min(len(t.Cells), MaxColumns))
	for i := range names {
		names[i] = string(bytes.TrimSpace(t.Cells[i]))
	}
	return names
}
