package units

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"
)

// A Distribution is a constant or a random number that is never negative. The
// zero value is the constant 0.
//
// A draw maps one uniform number through the quantile function, so two variants
// that differ in a parameter still see the same luck.
type Distribution struct {
	constant float64
	law      law
}

type law interface {
	Quantile(p float64) float64
	Mean() float64
}

// Random reports whether draws can differ.
func (d Distribution) Random() bool { return d.law != nil }

// Quantile returns the draw for a uniform number u in (0, 1).
func (d Distribution) Quantile(u float64) float64 {
	if d.law == nil {
		return d.constant
	}
	if v := d.law.Quantile(u); v > 0 {
		return v
	}
	return 0
}

// Mean returns the mean, before negative draws are raised to 0.
func (d Distribution) Mean() float64 {
	if d.law == nil {
		return d.constant
	}
	return d.law.Mean()
}

// ParseDistribution reads a constant or a call such as "uniform(2s, 3s)".
// value reads each argument that has the distribution's unit.
func ParseDistribution(text string, value func(string) (float64, error)) (Distribution, error) {
	name, rest, isCall := strings.Cut(strings.TrimSpace(text), "(")
	if !isCall {
		v, err := value(name)
		return Distribution{constant: v}, err
	}
	body, closed := strings.CutSuffix(rest, ")")
	if !closed {
		return Distribution{}, fmt.Errorf("%q lacks its closing bracket; inside {...} or [...], put the whole distribution in quotes", text)
	}
	name = strings.ToLower(strings.TrimSpace(name))
	var l law
	var err error
	if name == "choice" {
		l, err = parseChoice(body, value)
	} else {
		l, err = parseFamily(name, body, value)
	}
	if err != nil {
		return Distribution{}, fmt.Errorf("%q: %w", text, err)
	}
	if c, ok := l.(*choice); ok && len(c.values) == 1 {
		return Distribution{constant: c.values[0]}, nil
	}
	return Distribution{law: l}, nil
}

// A form is one way to give a family's parameters. Unnamed arguments take the
// family's first form.
type form struct {
	parameters []string
	// build returns nil if the parameters break the rule in needs.
	build func(a, b float64) law
	needs string
}

const z95 = 1.6448536269514722

var families = map[string][]form{
	"uniform": {{[]string{"min", "max"}, uniform, "min <= max"}},
	"exp": {{[]string{"mean"}, func(mean, _ float64) law {
		return provided(mean > 0, distuv.Exponential{Rate: 1 / mean})
	}, "mean > 0"}},
	"normal": {{[]string{"mean", "sd"}, func(mean, sd float64) law {
		return distuv.Normal{Mu: mean, Sigma: sd}
	}, ""}},
	"lognormal": {
		{[]string{"median", "sigma"}, logNormal, "median > 0"},
		{[]string{"median", "p95"}, func(median, p95 float64) law {
			return logNormal(median, math.Log(p95/median)/z95)
		}, "0 < median <= p95"},
		{[]string{"mean", "sd"}, func(mean, sd float64) law {
			variance := math.Log1p(sd * sd / (mean * mean))
			return logNormal(mean/math.Exp(variance/2), math.Sqrt(variance))
		}, "mean > 0"},
	},
	"gamma": {
		{[]string{"shape", "scale"}, gamma, "scale > 0 and a shape from 0.01 to 1000000"},
		{[]string{"shape", "mean"}, func(shape, mean float64) law {
			return gamma(shape, mean/shape)
		}, "mean > 0 and a shape from 0.01 to 1000000"},
		{[]string{"mean", "sd"}, func(mean, sd float64) law {
			return gamma(mean*mean/(sd*sd), sd*sd/mean)
		}, "an sd from 0.001 to 10 times the mean"},
	},
	"weibull": {{[]string{"shape", "scale"}, func(shape, scale float64) law {
		return provided(shape > 0 && scale > 0, distuv.Weibull{K: shape, Lambda: scale})
	}, "shape > 0 and scale > 0"}},
	"pareto": {
		{[]string{"shape", "min"}, pareto, "shape > 0 and min > 0"},
		{[]string{"shape", "scale"}, pareto, "shape > 0 and scale > 0"},
	},
}

func provided(valid bool, l law) law {
	if !valid {
		return nil
	}
	return l
}

func uniform(low, high float64) law {
	if low == high {
		return &choice{values: []float64{low}, upTo: []float64{1}}
	}
	return provided(low < high, distuv.Uniform{Min: low, Max: high})
}

func logNormal(median, sigma float64) law {
	return provided(median > 0 && sigma >= 0, distuv.LogNormal{Mu: math.Log(median), Sigma: sigma})
}

func gamma(shape, scale float64) law {
	return provided(shape >= 0.01 && shape <= 1e6 && scale > 0, distuv.Gamma{Alpha: shape, Beta: 1 / scale})
}

func pareto(shape, least float64) law {
	return provided(shape > 0 && least > 0, distuv.Pareto{Alpha: shape, Xm: least})
}

func parseFamily(name, body string, value func(string) (float64, error)) (law, error) {
	forms, known := families[name]
	if !known {
		return nil, fmt.Errorf("unknown distribution %q; use choice, %s", name, strings.Join(slices.Sorted(maps.Keys(families)), ", "))
	}
	arguments := strings.Split(body, ",")
	given := map[string]string{}
	for i, argument := range arguments {
		key, text, named := strings.Cut(argument, "=")
		if !named && i < len(forms[0].parameters) {
			key, text = forms[0].parameters[i], argument
		}
		key = strings.TrimSpace(key)
		if key == "alpha" {
			key = "shape"
		}
		given[key] = strings.TrimSpace(text)
	}
	var usage []string
	for _, f := range forms {
		missing := func(p string) bool { return given[p] == "" }
		if len(arguments) == len(f.parameters) && !slices.ContainsFunc(f.parameters, missing) {
			return f.parse(given, value)
		}
		usage = append(usage, name+"("+strings.Join(f.parameters, "=..., ")+"=...)")
	}
	return nil, errors.New("write " + strings.Join(usage, " or "))
}

func (f form) parse(given map[string]string, value func(string) (float64, error)) (law, error) {
	var v [2]float64
	for i, p := range f.parameters {
		read := value
		if p == "shape" || p == "sigma" {
			read = plainNumber
		}
		var err error
		v[i], err = read(given[p])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p, err)
		}
	}
	if l := f.build(v[0], v[1]); l != nil {
		return l, nil
	}
	return nil, errors.New("it needs " + f.needs)
}

func plainNumber(text string) (float64, error) {
	v, ok := parseNumber(strings.TrimSpace(text))
	if !ok || v < 0 || v > 1e15 {
		return 0, fmt.Errorf("%q is not a plain number from 0 to 1e15", text)
	}
	return v, nil
}

// A choice picks among values; upTo holds the running sums of their weights.
type choice struct {
	values, upTo []float64
}

func parseChoice(body string, value func(string) (float64, error)) (law, error) {
	c, total := &choice{}, 0.0
	for option := range strings.SplitSeq(body, ",") {
		weight := 1.0
		if colon := strings.LastIndexByte(option, ':'); colon >= 0 {
			var err error
			weight, err = plainNumber(option[colon+1:])
			if err != nil {
				return nil, fmt.Errorf("weight: %w", err)
			}
			option = option[:colon]
		}
		v, err := value(strings.TrimSpace(option))
		if err != nil {
			return nil, err
		}
		if weight > 0 {
			total += weight
			c.values, c.upTo = append(c.values, v), append(c.upTo, total)
		}
	}
	if total == 0 {
		return nil, errors.New("give one value a weight above 0")
	}
	return c, nil
}

func (c *choice) Quantile(p float64) float64 {
	last := len(c.upTo) - 1
	return c.values[min(sort.SearchFloat64s(c.upTo, p*c.upTo[last]), last)]
}

func (c *choice) Mean() float64 {
	sum, below := 0.0, 0.0
	for i, v := range c.values {
		sum += v * (c.upTo[i] - below)
		below = c.upTo[i]
	}
	return sum / below
}
