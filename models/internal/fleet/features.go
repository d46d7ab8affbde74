package fleet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/models/nodes"
)

var (
	// featureCount finds the "*2" of "a100*2", and featureToken a name or an operator.
	featureCount = regexp.MustCompile(`\*[0-9]+`)
	featureToken = regexp.MustCompile(`[&|,()]|[^&|,()\[\]\s]+`)
)

// withFeatures narrows some pools to those that meet a constraint of sbatch(1). For one
// with brackets, "[a|b]", it also returns the pools of each option, in the order written.
func (c *Cluster) withFeatures(has []bool, constraint string) (all *poolSet, options []*poolSet) {
	if constraint == "" {
		return c.poolSet(has), nil
	}
	if !anyOf(c.where(func(p *nodes.Config) bool { return len(p.Features) > 0 })) {
		c.port.Warn("some jobs have a constraint, but no pool has features; it is ignored")
		return c.poolSet(has), nil
	}
	if featureCount.MatchString(constraint) {
		c.port.Warn("counts in a constraint, as in [a*2&b*4], are not modelled; each node may have any of those features")
		constraint = strings.NewReplacer("&", "|", "[", "(", "]", ")").Replace(featureCount.ReplaceAllString(constraint, ""))
	}
	if c.unknownFeature(constraint) != "" {
		return c.poolSet(make([]bool, len(has))), nil
	}
	meeting := func(constraint string) []bool {
		tokens := featureToken.FindAllString(constraint, -1)
		meets := slices.Clone(has)
		for i, p := range c.pools {
			meets[i] = has[i] && meetsFeatures(p.Config.Features, tokens)
		}
		return meets
	}
	before, rest, bracketed := strings.Cut(constraint, "[")
	inside, after, _ := strings.Cut(rest, "]")
	if !bracketed {
		return c.poolSet(meeting(constraint)), nil
	}
	union := make([]bool, len(has))
	for _, option := range splitOptions(inside) {
		meets := meeting(fmt.Sprintf("%s(%s)%s", before, option, after))
		options = append(options, c.poolSet(meets))
		for i := range union {
			union[i] = union[i] || meets[i]
		}
	}
	return c.poolSet(union), options
}

// splitOptions cuts at each bar outside parentheses.
func splitOptions(text string) (options []string) {
	depth, from := 0, 0
	for i, char := range text {
		switch {
		case char == '(':
			depth++
		case char == ')':
			depth--
		case char == '|' && depth == 0:
			options, from = append(options, text[from:i]), i+1
		}
	}
	return append(options, text[from:])
}

// meetsFeatures goes from left to right, as Slurm does: "a|b&c" is "(a|b)&c".
func meetsFeatures(features, tokens []string) bool {
	type level struct{ value, or bool }
	stack := []level{{value: true}}
	for _, token := range tokens {
		var operand bool
		top := len(stack) - 1
		switch {
		case token == "(":
			stack = append(stack, level{value: true})
			continue
		case token == "&" || token == "," || token == "|":
			stack[top].or = token == "|"
			continue
		case token == ")" && top > 0:
			operand, stack, top = stack[top].value, stack[:top], top-1
		default:
			operand = slices.Contains(features, token)
		}
		l := &stack[top]
		l.value = l.or && (l.value || operand) || l.value && operand
	}
	return len(stack) == 1 && stack[0].value
}

// unknownFeature returns a name in a constraint that no pool has, for which Slurm refuses the job.
func (c *Cluster) unknownFeature(constraint string) string {
	for _, token := range featureToken.FindAllString(featureCount.ReplaceAllString(constraint, ""), -1) {
		known := func(p *Pool) bool { return slices.Contains(p.Config.Features, token) }
		if !strings.ContainsAny(token, "&|,()") && !slices.ContainsFunc(c.pools, known) {
			return token
		}
	}
	return ""
}
