package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An Axis is one setting and the values that it is to take.
type Axis struct {
	Path string

	text  string
	count int
	value func(i int) string
}

// Len returns the number of values.
func (a Axis) Len() int { return a.count }

// Setting returns the setting for the i-th value.
func (a Axis) Setting(i int) scenario.Setting {
	return scenario.Setting{Path: a.Path, Value: a.value(i)}
}

func (a Axis) String() string { return a.Path + "=" + a.text }

// MarshalText implements encoding.TextMarshaler.
func (a Axis) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Axis) UnmarshalText(text []byte) (err error) {
	*a, err = ParseAxis(string(text))
	return err
}

// ParseAxis reads "path=values". Values are separated by commas, and each may be a
// range of numbers, durations or quantities: "1..8", "8..64:8", "1..64:x2", "30s..5m:30s".
func ParseAxis(text string) (Axis, error) {
	path, list, _ := strings.Cut(text, "=")
	path, list = strings.TrimSpace(path), strings.TrimSpace(list)
	if path == "" || list == "" {
		return Axis{}, errors.New("write path=values, as in lock.limit=1,2,4 or gpus=8..64:8")
	}
	items := scenario.SplitList(list)
	var values []string
	for _, item := range items {
		part, err := parseItem(item)
		if err != nil {
			return Axis{}, err
		}
		if len(items) == 1 {
			part.Path, part.text = path, list
			return part, nil
		}
		if len(values)+part.count > maxRuns {
			return Axis{}, fmt.Errorf("a list may have at most %s values; take larger steps", units.HumanNumber(maxRuns))
		}
		for i := range part.count {
			values = append(values, part.value(i))
		}
	}
	axis := listOf(words.Distinct(values))
	axis.Path, axis.text = path, list
	return axis, nil
}

func listOf(values []string) Axis {
	return Axis{count: len(values), value: func(i int) string { return values[i] }}
}

var secondKey = regexp.MustCompile(`^[\w.\[\]/-]+\s*=`)

// parseItem reads one value or one range.
func parseItem(item string) (Axis, error) {
	switch {
	case item == "":
		return Axis{}, errors.New("a value is empty; remove the extra comma")
	case secondKey.MatchString(item):
		return Axis{}, fmt.Errorf("%q looks like another setting; give each its own --vary", item)
	case !rangeLike.MatchString(item):
		return listOf([]string{item}), nil
	}
	parts := rangeSyntax.FindStringSubmatch(item)
	if parts == nil {
		return Axis{}, fmt.Errorf("%q is not a range; write FIRST..LAST or FIRST..LAST:STEP, as in 8..64:8", item)
	}
	axis, err := parseRange(parts[1], parts[2], parts[4], parts[3] != "")
	if err != nil {
		return Axis{}, fmt.Errorf("the range %s: %w", item, err)
	}
	return axis, nil
}

// IsResource reports whether "500m" at a path is half of something, and not minutes.
func IsResource(path string) bool {
	return strings.HasSuffix(path, units.CPU) || strings.HasSuffix(path, units.GPU) || strings.HasSuffix(path, "gpus")
}

// positions returns where each value lies on a line: as a number, in seconds or
// as a quantity. It is nil if some value is none of these.
func (a Axis) positions() []float64 {
	parsers := []func(string) (float64, bool){parsePlain, parseSeconds, parseAmount}
	if IsResource(a.Path) {
		parsers = []func(string) (float64, bool){parseAmount}
	}
	for _, parse := range parsers {
		var positions []float64
		for i := range a.count {
			v, ok := parse(a.value(i))
			if !ok {
				break
			}
			positions = append(positions, v)
		}
		if len(positions) == a.count {
			return positions
		}
	}
	return nil
}

// AtLeast drops the values below least from a rising axis. The last value always stays.
func (a Axis) AtLeast(least float64) Axis {
	first := sort.Search(a.count-1, func(i int) bool {
		v, isNumber := parseAmount(a.value(i))
		return !isNumber || v >= least
	})
	rest := a
	rest.count, rest.value = a.count-first, func(i int) string { return a.value(first + i) }
	return rest
}

// Ascending returns the axis with its values in rising order. ok is false, and the
// axis unchanged, if its values have no order.
func (a Axis) Ascending() (sorted Axis, ok bool) {
	if a.count > maxRuns {
		return a, true // only a range is so long
	}
	positions := a.positions()
	if positions == nil {
		return a, false
	}
	order := make([]int, a.count)
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(positions[i], positions[j]) })
	sorted = a
	sorted.value = func(i int) string { return a.value(order[i]) }
	return sorted, true
}

// Only returns the axis that has just one setting.
func Only(s scenario.Setting) Axis {
	axis := listOf([]string{s.Value})
	axis.Path, axis.text = s.Path, s.Value
	return axis
}
