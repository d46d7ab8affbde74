package compare

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// effects is in the order of the verdict, with the wording for one variant and for several.
var effects = []struct{ name, one, many string }{
	{Better, "is better", "are better"}, {Mixed, "is mixed", "are mixed"},
	{Same, "changes little", "change little"}, {Worse, "is worse", "are worse"},
}

// judge sets the verdict.
func (c *Result) judge() {
	variants := c.Runs[1:]
	var parts []string
	for _, effect := range effects {
		var names []string
		for _, r := range variants {
			if r.Effect == effect.name {
				names = append(names, r.Name)
			}
		}
		switch n := len(names); {
		case n == 0:
			continue
		case len(variants) == 1 && variants[0].Uncertain:
			c.Verdict = fmt.Sprintf("with %s, %s", names[0], variants[0].Reason)
			return
		case len(variants) == 1:
			c.Verdict = fmt.Sprintf("%s %s: %s", names[0], effect.one, variants[0].Reason)
			return
		case n == len(variants):
			parts = append(parts, "every variant "+effect.one)
		case n == 1:
			parts = append(parts, names[0]+" "+effect.one)
		case len(parts) == 0:
			parts = append(parts, fmt.Sprintf("%d of %d variants %s", n, len(variants), effect.many))
		default:
			parts = append(parts, fmt.Sprintf("%d %s", n, effect.many))
		}
	}
	c.Verdict = words.Listed(parts)
	if name := c.quickest(); name != "" {
		c.Verdict += "; jobs end soonest with " + name
	}
	if slices.ContainsFunc(variants, func(r Run) bool { return r.Uncertain }) {
		c.Verdict += "; a large change is uncertain"
	}
}

// quickest names the better variant that cuts the turnaround most, if there are several
// and they all serve the same jobs.
func (c *Result) quickest() string {
	baseline := &c.Runs[0]
	better := slices.DeleteFunc(slices.Clone(c.Runs[1:]), func(r Run) bool { return r.Effect != Better })
	if len(better) < 2 || slices.ContainsFunc(better, func(r Run) bool { return r.Summary.Unserved() != baseline.Summary.Unserved() }) {
		return ""
	}
	gain := func(r Run) float64 { return -r.Change[turnaround.Name].Difference }
	slices.SortStableFunc(better, func(a, b Run) int { return cmp.Compare(gain(b), gain(a)) })
	if better[0].Direction(baseline, turnaround) >= 0 || gain(better[0]) <= (1+negligible)*gain(better[1]) {
		return ""
	}
	return better[0].Name
}
