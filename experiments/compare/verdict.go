package compare

import (
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// effects has the effects in the order in which they are told, each as it is said of one variant and of several.
var effects = []struct{ name, one, many string }{
	{Better, "is better", "are better"}, {Mixed, "is mixed", "are mixed"},
	{Same, "changes little", "change little"}, {Worse, "is worse", "are worse"},
}

// judge sets the verdict. Of several better variants it names none, since the
// shortest wait need not be the best choice.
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
	if slices.ContainsFunc(variants, func(r Run) bool { return r.Uncertain }) {
		c.Verdict += "; a large change is uncertain"
	}
}
