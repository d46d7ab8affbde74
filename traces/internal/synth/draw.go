package synth

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A textDraw is a constant text, or a weighted choice among several.
type textDraw struct {
	options []string
	// index draws a place in options.
	index units.Distribution
}

func isChoice(text string) bool {
	name, _, isCall := strings.Cut(text, "(")
	return isCall && strings.EqualFold(strings.TrimSpace(name), "choice")
}

func parseTextDraw(text string) (d textDraw, err error) {
	if !isChoice(text) {
		return textDraw{options: []string{strings.TrimSpace(text)}}, nil
	}
	d.index, err = units.ParseDistribution(text, func(option string) (float64, error) {
		d.options = append(d.options, option)
		return float64(len(d.options) - 1), nil
	})
	return d, err
}

func (d textDraw) random() bool { return d.index.Random() }

func (d textDraw) draw(s sim.Stream, n int) string {
	return d.options[int(d.index.Quantile(s.Uniform(n)))]
}

// A numberDraw is a constant, a choice or a continuous distribution.
type numberDraw struct {
	law units.Distribution
	// finish turns what law gives into the column's value.
	finish func(float64) float64
}

func constantDraw(v float64) numberDraw {
	return numberDraw{finish: func(float64) float64 { return v }}
}

func (d numberDraw) random() bool { return d.law.Random() }

func (d numberDraw) draw(s sim.Stream, n int) float64 {
	if !d.random() {
		return d.finish(d.law.Mean())
	}
	return d.finish(d.law.Quantile(s.Uniform(n)))
}

// parseListedDraw reads a constant or a choice, whose values are used exactly.
func parseListedDraw(text string, value func(string) (float64, error)) (numberDraw, error) {
	listed, err := parseTextDraw(text)
	values := make([]float64, len(listed.options))
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = value(listed.options[i])
	}
	return numberDraw{listed.index, func(i float64) float64 { return values[int(i)] }}, err
}

func isListed(text string) bool { return isChoice(text) || !strings.Contains(text, "(") }

func parseQuantityLaw(text string) (units.Distribution, error) {
	return units.ParseDistribution(text, func(argument string) (float64, error) {
		q, err := units.ParseQuantity(argument)
		return float64(q), err
	})
}

// parseWholeDraw reads a column of whole numbers from least to most.
func parseWholeDraw(text string, least, most float64) (numberDraw, error) {
	if isListed(text) {
		return parseListedDraw(text, func(option string) (float64, error) {
			v, err := strconv.ParseInt(option, 10, 64)
			if err != nil || float64(v) < least || float64(v) > most {
				return 0, fmt.Errorf("%q is not a whole number from %.0f to %.0f", option, least, most)
			}
			return float64(v), nil
		})
	}
	law, err := parseQuantityLaw(text)
	return numberDraw{law, func(v float64) float64 { return max(least, min(math.Round(v), most)) }}, err
}

// parseAmountDraw reads a request, and draws amounts of the resource.
func parseAmountDraw(text, resource string) (numberDraw, error) {
	if isListed(text) {
		return parseListedDraw(text, func(option string) (float64, error) {
			q, err := units.ParseQuantity(option)
			if err != nil {
				return 0, err
			}
			amount, err := q.Amount(resource)
			return float64(amount), err
		})
	}
	law, err := parseQuantityLaw(text)
	if err != nil {
		return numberDraw{}, err
	}
	wholeGPUs := resource == units.GPU && law.Quantile(0.5) >= 1
	return numberDraw{law, func(v float64) float64 {
		if wholeGPUs {
			v = max(1, math.Round(v))
		} else if law.Random() {
			v = twoDigits(v)
		}
		amount, err := units.Quantity(v).Amount(resource)
		if err != nil {
			amount = units.MaxAmount
		}
		return float64(amount)
	}}, nil
}

// twoDigits keeps the distinct requests few, since gates work on classes of like jobs.
func twoDigits(v float64) float64 {
	if v < 1e-3 || v > float64(units.MaxAmount) {
		return v
	}
	place := math.Pow10(int(math.Floor(math.Log10(v))) - 1)
	return math.Round(v/place) * place
}
