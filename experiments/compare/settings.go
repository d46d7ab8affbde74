package compare

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// Settings is what sets one run apart. In JSON it is an object of paths and values.
type Settings []scenario.Setting

func (s Settings) String() string { return strings.Join(words.Each(s, scenario.Setting.String), ", ") }

// MarshalJSON implements json.Marshaler. It keeps the order, and the last of repeats.
func (s Settings) MarshalJSON() ([]byte, error) {
	var members []string
	for i, setting := range s {
		if slices.ContainsFunc(s[i+1:], func(later scenario.Setting) bool { return later.Path == setting.Path }) {
			continue
		}
		path, err := json.Marshal(setting.Path)
		if err != nil {
			return nil, err
		}
		members = append(members, fmt.Sprintf("%s:%s", path, jsonValue(setting.Value)))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), nil
}

var jsonLiteral = regexp.MustCompile(`^(-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,2})?|true|false|null)$`)

func jsonValue(text string) []byte {
	if jsonLiteral.MatchString(text) {
		return []byte(text)
	}
	var value any
	if strings.IndexAny(text, `[{"'`) == 0 && yaml.Unmarshal([]byte(text), &value) == nil {
		if encoded, err := json.Marshal(value); err == nil {
			return encoded
		}
	}
	encoded, _ := json.Marshal(text) // a string always encodes
	return encoded
}

// ParseVariant reads "NAME: path=value, path=value". Settings with no name are
// named after themselves, and a name alone picks one of known.
func ParseVariant(text string, known []scenario.Variant) (scenario.Variant, error) {
	text = strings.TrimSpace(text)
	names := words.Each(known, func(v scenario.Variant) string { return v.Name })
	if i := slices.Index(names, text); i >= 0 {
		return known[i], nil
	}
	equals := strings.Index(text, "=")
	if equals < 0 && len(known) > 0 {
		return scenario.Variant{}, fmt.Errorf("%q is not a variant; write 'NAME: path=value', or name one of %s", text, strings.Join(names, ", "))
	}
	if equals < 0 {
		return scenario.Variant{}, fmt.Errorf("%q is not a variant; write 'NAME: path=value', as in 'wider: lock.limit=4'", text)
	}
	name, settings := splitName(text, equals)
	set, err := scenario.ParseSettings(settings)
	return scenario.Variant{Name: cmp.Or(strings.TrimSpace(name), Settings(set).String()), Set: set}, err
}

// nameWithEquals matches a name such as "limit=2" before a setting.
var nameWithEquals = regexp.MustCompile(`^([^:{(\["']*):\s+([\w.\[\]/-]+\s*=.*)$`)

func splitName(text string, equals int) (name, settings string) {
	if parts := nameWithEquals.FindStringSubmatch(text); parts != nil {
		return parts[1], parts[2]
	}
	head := text[:equals]
	if open := strings.LastIndex(head, "["); open >= 0 && !strings.Contains(head[open:], "]:") {
		head = head[:open]
	}
	if colon := strings.LastIndex(head, ":"); colon >= 0 {
		return text[:colon], text[colon+1:]
	}
	return "", text
}
