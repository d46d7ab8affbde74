// Package labels holds Kubernetes' rules for labels and taints, which both quota
// flavors and nodes follow.
package labels

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
)

// Holds reports whether a label's value, or its absence, satisfies a rule.
func Holds(rule sim.LabelRule, value string, present bool) bool {
	switch rule.Operator {
	case "In":
		return present && slices.Contains(rule.Values, value)
	case "NotIn":
		return !present || !slices.Contains(rule.Values, value)
	case "Exists":
		return present
	case "DoesNotExist":
		return !present
	}
	have, err := strconv.ParseInt(value, 10, 64)
	bound, badBound := strconv.ParseInt(strings.Join(rule.Values, " "), 10, 64)
	return err == nil && badBound == nil && (rule.Operator == "Gt" && have > bound || rule.Operator == "Lt" && have < bound)
}

// A Taint keeps pods off a node unless they tolerate it.
type Taint struct{ Key, Value, Effect string }

// ParseTaint reads key=value:Effect, and reports whether it has a key and a known effect.
func ParseTaint(text string) (t Taint, valid bool) {
	t.Key, t.Effect, _ = strings.Cut(text, ":")
	t.Key, t.Value, _ = strings.Cut(t.Key, "=")
	return t, t.Key != "" && slices.Contains([]string{"NoSchedule", "NoExecute", "PreferNoSchedule"}, t.Effect)
}

// ToleratedBy reports whether a toleration covers the taint.
func (t Taint) ToleratedBy(by sim.Toleration) bool {
	return (by.Effect == "" || by.Effect == t.Effect) && (by.Key == "" || by.Key == t.Key) &&
		(by.Operator == "Exists" || by.Value == t.Value)
}
