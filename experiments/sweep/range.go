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

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// maxRange bounds the values of one range. A plan tries few of them, so it may be large.
const maxRange = 1_000_000_000

var (
	rangeLike   = regexp.MustCompile(`^(-?\d[\w.]*\s*\.\.[^/\\]*|\.\.\d[\w.]*)$`)
	rangeSyntax = regexp.MustCompile(`^(-?\d[\w.]*?)\s*\.\.\s*(-?\d[\w.]*)\s*(?::\s*([x*]?)([\w.]+))?$`)
	lastUnit    = regexp.MustCompile(`[A-Za-z]*$`)
	withUnit    = regexp.MustCompile(`^(-?\d+(?:\.(\d+))?)([A-Za-z]*)$`)
)

// parseRange makes the values from first to last. step may be empty; with multiplies it is a factor.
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

// A scale has a range's ends and step as numbers, and writes a number back in their unit.
type scale struct {
	numbers []float64
	// step is the default step: 1 in the finest unit or decimal place that was written.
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

// mixedScale counts in what parse gives, such as seconds, for texts in different units.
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
