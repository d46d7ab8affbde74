package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxRange bounds the values of one range. A plan tries few of them, so it may be large.
const maxRange = 1_000_000_000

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
	seen := map[string]bool{}
	axis := listOf(slices.DeleteFunc(values, func(v string) (repeated bool) {
		repeated, seen[v] = seen[v], true
		return repeated
	}))
	axis.Path, axis.text = path, list
	return axis, nil
}

func listOf(values []string) Axis {
	return Axis{count: len(values), value: func(i int) string { return values[i] }}
}

var (
	rangeLike   = regexp.MustCompile(`^(-?\d[\w.]*\s*\.\.[^/\\]*|\.\.\d[\w.]*)$`)
	rangeSyntax = regexp.MustCompile(`^(-?\d[\w.]*?)\s*\.\.\s*(-?\d[\w.]*)\s*(?::\s*([x*]?)([\w.]+))?$`)
	secondKey   = regexp.MustCompile(`^[\w.\[\]/-]+\s*=`)
	withUnit    = regexp.MustCompile(`^(-?\d+(?:\.(\d+))?)([A-Za-z]*)$`)
)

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

func parseRange(first, last, step string, multiplies bool) (Axis, error) {
	texts := []string{first, last}
	if step != "" && !multiplies {
		texts = append(texts, step)
	}
	s, err := scaleOf(texts)
	switch {
	case err != nil:
		return Axis{}, err
	case s.numbers[0] > s.numbers[1]:
		return Axis{}, errors.New("it runs backwards; put the smaller end first")
	case multiplies:
		return s.geometric(step)
	}
	from, by := s.numbers[0], s.step
	if len(texts) == 3 {
		by = s.numbers[2]
	}
	if by <= 0 {
		return Axis{}, errors.New("its step must be more than 0")
	}
	steps := math.Floor((s.numbers[1]-from)/by + 1e-9)
	if steps >= maxRange || from+by == from || s.numbers[1]+by == s.numbers[1] {
		return Axis{}, fmt.Errorf("it has more than %s values, or steps too fine to count; take larger steps", units.HumanNumber(maxRange))
	}
	return Axis{count: int(steps) + 1, value: func(i int) string { return s.write(from + float64(float64(i)*by)) }}, nil
}

// A scale is the ends and step of a range as numbers, and the way back to text.
type scale struct {
	numbers []float64
	// step is one of the finest unit or decimal place that was written.
	step  float64
	write func(float64) string
}

func (s scale) geometric(factor string) (Axis, error) {
	by, err := strconv.ParseFloat(factor, 64)
	if err != nil || !(by >= 1.01) || s.numbers[0] <= 0 {
		return Axis{}, errors.New("to multiply, start above 0 and give a factor of at least 1.01, as in 1..64:x2")
	}
	var values []string
	for v := s.numbers[0]; v <= s.numbers[1]*(1+1e-9) && !math.IsInf(v, 0); v *= by {
		values = append(values, s.write(v))
	}
	return listOf(slices.Compact(values)), nil
}

func scaleOf(texts []string) (scale, error) {
	if s, ok := oneUnitScale(texts); ok {
		return s, nil
	}
	// "m" is minutes or thousandths, so 500m..2 only makes sense as a quantity.
	times, isTime := mixedScale(texts, parseSeconds, func(v float64) string { return units.FromSeconds(v).String() })
	if isTime && times.numbers[0] <= times.numbers[1] {
		return times, nil
	}
	write := func(v float64) string { return units.Quantity(math.Round(v*1000) / 1000).String() }
	if quantities, ok := mixedScale(texts, parseAmount, write); ok {
		return quantities, nil
	}
	if isTime {
		return times, nil
	}
	return scale{}, errors.New("its ends and step must all be numbers, durations or quantities")
}

// oneUnitScale counts in the unit that all of texts share, whatever it means.
func oneUnitScale(texts []string) (scale, bool) {
	var (
		s        scale
		suffixes []string
		decimals int
	)
	for _, text := range texts {
		parts := withUnit.FindStringSubmatch(text)
		if parts == nil {
			return s, false
		}
		v, err := strconv.ParseFloat(parts[1], 64)
		if err != nil {
			return s, false
		}
		s.numbers, decimals = append(s.numbers, v), max(decimals, len(parts[2]))
		if v != 0 || parts[3] != "" {
			suffixes = append(suffixes, parts[3])
		}
	}
	suffix := cmp.Or(suffixes...)
	s.step = math.Pow10(-decimals)
	s.write = func(v float64) string {
		text := strconv.FormatFloat(v, 'f', decimals, 64)
		if decimals > 0 {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		if text == "-0" {
			text = "0"
		}
		return text + suffix
	}
	return s, len(slices.Compact(suffixes)) <= 1
}

var lastUnit = regexp.MustCompile(`[A-Za-z]*$`)

func mixedScale(texts []string, parse func(string) (float64, bool), write func(float64) string) (scale, bool) {
	s := scale{step: math.Inf(1), write: write}
	for _, text := range texts {
		v, ok := parse(text)
		unit, hasUnit := parse("1" + lastUnit.FindString(text))
		if !ok || !hasUnit {
			return s, false
		}
		s.numbers, s.step = append(s.numbers, v), min(s.step, unit)
	}
	return s, true
}

func parseSeconds(text string) (float64, bool) {
	t, err := units.ParseTime(text)
	return t.Seconds(), err == nil
}

func parseAmount(text string) (float64, bool) {
	q, err := units.ParseQuantity(text)
	return float64(q), err == nil
}

func parsePlain(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	return v, err == nil && !math.IsNaN(v) && !math.IsInf(v, 0)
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
