package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
)

// A Setting overrides one key of a scenario. Value is plain text, or YAML if it
// is quoted, a list or a map; a map is merged in, and "null" removes the key.
// A * in Path stands for each entry at that place.
type Setting struct {
	Path, Value string

	where string
}

func (s Setting) String() string { return s.Path + "=" + s.Value }

// A Variant is a named list of settings.
type Variant struct {
	Name string
	Set  []Setting
}

// SplitList splits text at the commas outside brackets, parentheses and quotes.
func SplitList(text string) []string {
	var items []string
	depth, start, quote := 0, 0, rune(0)
	for i, r := range text {
		switch {
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case (r == '"' || r == '\'') && (i == 0 || strings.ContainsRune("=,:[{ ", rune(text[i-1]))):
			quote = r
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		case r == ',' && depth <= 0:
			items = append(items, strings.TrimSpace(text[start:i]))
			start = i + 1
		}
	}
	return append(items, strings.TrimSpace(text[start:]))
}

// ParseSettings reads "path=value, path=value".
func ParseSettings(text string) ([]Setting, error) {
	var settings []Setting
	for _, item := range SplitList(text) {
		path, value, ok := strings.Cut(item, "=")
		path, value = strings.TrimSpace(path), strings.TrimSpace(value)
		if !ok || path == "" || value == "" {
			return nil, fmt.Errorf("%q is not a setting; write path=value, as in lock.limit=2, and a list as [a, b]", item)
		}
		settings = append(settings, Setting{Path: path, Value: value})
	}
	return settings, nil
}

func (s Setting) parse() (path []string, value *keys.Node, err error) {
	where := cmp.Or(s.where, "setting "+s.String())
	if path, err = keys.SplitPath(s.Path); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", where, err)
	}
	if path[0] == "include" {
		return nil, nil, fmt.Errorf("%s: include cannot be set; name the file as an argument", where)
	}
	value, err = keys.ParseValue(s.Value, where)
	return path, value, err
}

func (s Setting) apply(tree *keys.Node) (*keys.Node, error) {
	path, value, err := s.parse()
	if err != nil {
		return nil, err
	}
	for _, path := range pathsIn(tree, path) {
		if value.Kind != keys.Null || tree.Get(path[:len(path)-1]...) != nil {
			tree = keys.With(tree, value, path...)
		}
	}
	return tree, nil
}

func applyAll(tree *keys.Node, settings []Setting) (_ *keys.Node, err error) {
	for i := 0; err == nil && i < len(settings); i++ {
		tree, err = settings[i].apply(tree)
	}
	return tree, err
}

// collections lists the maps whose keys are the user's own names.
var collections = []string{
	"workload.generate", "lock.named", "quota.queues", "quota.cohorts", "quota.flavors", "nodes",
	"scheduler.queues", "scheduler.accounts", "scheduler.qos", "services", "windows", "events",
	"reservations", "outages", "volcano.queues", "volcano.priority_classes",
}

// additions warns of a setting inside a queue, pool or other member that does not exist.
// A misspelt name would otherwise create one silently.
func (s Setting) additions(tree *keys.Node) []string {
	path, value, err := s.parse()
	for i := 1; err == nil && i < len(path); i++ {
		members := tree.Get(path[:i]...)
		wholeMember := i == len(path)-1 && value.Kind == keys.Map
		if members != nil && len(members.Keys) > 0 && members.Get(path[i]) == nil && path[i] != everyEntry && !wholeMember &&
			slices.Contains(collections, keys.JoinPath(path[:i])) {
			return []string{fmt.Sprintf("%s: %s has no %q, only %s; it is added as a new one",
				value.Where, keys.JoinPath(path[:i]), path[i], strings.Join(members.Keys, ", "))}
		}
	}
	return nil
}

// settingsOf reads a map of paths to values, as a variant or an event gives it.
func settingsOf(n *keys.Node, path ...string) ([]Setting, error) {
	if n.Kind != keys.Map && n.Kind != keys.Null {
		return nil, n.Errorf(path, "give a map of paths and values, as in {lock.limit: 4}")
	}
	settings := make([]Setting, len(n.Keys))
	for i, key := range n.Keys {
		settings[i] = Setting{Path: key, Value: n.Items[i].String(), where: n.Items[i].Where}
	}
	return settings, nil
}

func variantsOf(n *keys.Node) ([]Variant, error) {
	if n == nil {
		return nil, nil
	}
	if n.Kind != keys.Map {
		return nil, n.Errorf([]string{"variants"}, "give a map keyed by name, as in {wider: {lock.limit: 4}}")
	}
	var variants []Variant
	for i, name := range n.Keys {
		if n.Items[i].Kind == keys.Null {
			continue
		}
		set, err := settingsOf(n.Items[i], "variants", name)
		if err != nil {
			return nil, err
		}
		variants = append(variants, Variant{Name: name, Set: set})
	}
	return variants, nil
}
