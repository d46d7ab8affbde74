package apply

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	manifests "github.com/gpuqsim/gpuqsim/experiments/scenario/internal/volcano"
	model "github.com/gpuqsim/gpuqsim/models/volcano"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A volcanoConf is the scheduler's ConfigMap. text is empty if the user did not give it.
type volcanoConf struct{ name, namespace, text string }

func ownVolcanoConf(s *Site) volcanoConf {
	own := volcanoConf{name: "volcano-scheduler-configmap", namespace: "volcano-system"}
	for _, o := range s.Objects {
		var given struct {
			Metadata struct{ Name, Namespace string }
			Data     map[string]string
		}
		if o.Kind == "ConfigMap" && json.Unmarshal(o.JSON, &given) == nil && given.Data[manifests.ConfKey] != "" {
			own = volcanoConf{given.Metadata.Name, given.Metadata.Namespace, given.Data[manifests.ConfKey]}
		}
	}
	own.text = cmp.Or(string(s.VolcanoConf), own.text)
	return own
}

// writesVolcanoConf is false if the user gave no configuration and none of it changes.
// Writing one would then replace the real one with a guess.
func writesVolcanoConf(s *Site, own volcanoConf) bool {
	return own.text != "" || !reflect.DeepEqual(renderConf(s.Have), renderConf(s.Want))
}

// renderConf returns the actions and tiers of a scenario, or nil if it does not run Volcano.
func renderConf(scenario *keys.Node) fields {
	var c model.Config
	if section := scenario.Get("volcano"); section == nil || keys.Decode(section, &c) != nil {
		return nil
	}
	var tiers []any
	for _, tier := range c.InForce() {
		var plugins []any
		for _, p := range tier {
			plugins = append(plugins, renderPlugin(p))
		}
		tiers = append(tiers, fields{"plugins": plugins})
	}
	return fields{"actions": strings.Join(c.Actions, ", "), "tiers": tiers}
}

func renderPlugin(p *model.Plugin) any {
	settings, _ := keys.Encode(p, "") // what was decoded encodes
	plugin, arguments := fields{"name": p.Name}, fields{}
	for _, f := range manifests.Switches {
		plugin[f.Name] = scalar(settings.Get(f.Key))
	}
	for _, f := range manifests.Arguments[p.Name] {
		arguments[f.Name] = scalar(settings.Get(f.Key))
	}
	if p.WaitingTime > 0 {
		arguments["sla-waiting-time"] = (time.Duration(p.WaitingTime/units.Microsecond) * time.Microsecond).String() // Go's durations have no days
	}
	var listed []string
	for name, weight := range settings.Get("resources").Entries() {
		if name == units.CPU || name == units.Memory {
			arguments["binpack."+name] = scalar(weight)
		} else {
			arguments[manifests.PackedList+"."+resourceName(name)] = scalar(weight)
			listed = append(listed, resourceName(name))
		}
	}
	arguments[manifests.PackedList] = strings.Join(listed, ", ")
	plugin["arguments"] = compact(arguments)
	return compact(plugin)
}

// scalar returns a value as a number or a bool, if it is one.
func scalar(n *keys.Node) any {
	switch {
	case n == nil:
		return nil
	case n.Text == "true" || n.Text == "false":
		return n.Text == "true"
	}
	if number, err := strconv.ParseFloat(n.Text, 64); err == nil && strings.Contains(n.Text, ".") {
		return number
	}
	return quantity(n.Text)
}

// changed applies the differences between have and want to the user's text. Actions,
// plugins and arguments that are not modelled stay where they are.
func (own volcanoConf) changed(have, want fields) string {
	var was fields
	roots := objectsIn([]byte(own.text))
	if len(roots) != 1 || roots[0].Decode(&was) != nil {
		return confText(want)
	}
	if reflect.DeepEqual(have, want) {
		return own.text
	}
	now, _ := patch(was, have, want).(fields)
	now["tiers"] = patchTiers(was, have, want)
	if have["actions"] != want["actions"] {
		actions := func(conf fields) []string { text, _ := conf["actions"].(string); return manifests.CommaList(text) }
		now["actions"] = strings.Join(withUnmodelled(actions(want), actions(was), model.HasAction), ", ")
	}
	var got fields
	text := applyEdits([]byte(own.text), editsFor(roots[0], was, now))
	if yaml.Unmarshal(text, &got) == nil && reflect.DeepEqual(got, now) {
		return string(text)
	}
	return confText(now)
}

// withUnmodelled puts the user's items that are not modelled back into a list, at their places.
func withUnmodelled[T any](list, own []T, modelled func(T) bool) []T {
	for at, item := range own {
		if !modelled(item) {
			list = slices.Insert(list, min(at, len(list)), item)
		}
	}
	return list
}

func pluginsByTier(conf fields) (tiers [][]any) {
	list, _ := conf["tiers"].([]any)
	for _, tier := range list {
		plugins, _ := dig(tier, "plugins").([]any)
		tiers = append(tiers, plugins)
	}
	return tiers
}

func patchTiers(user, have, want fields) (tiers []any) {
	own, wanted := pluginsByTier(user), pluginsByTier(want)
	ownByName, hadByName := byName(slices.Concat(own...)), byName(slices.Concat(pluginsByTier(have)...))
	for i := range max(len(own), len(wanted)) {
		plugins := []any{}
		for j := 0; i < len(wanted) && j < len(wanted[i]); j++ {
			name := nameOf(wanted[i][j])
			plugins = append(plugins, patch(ownByName[name], hadByName[name], wanted[i][j]))
		}
		if i < len(own) {
			plugins = withUnmodelled(plugins, own[i], func(p any) bool { return model.HasPlugin(nameOf(p)) })
		}
		tiers = append(tiers, fields{"plugins": plugins})
	}
	return tiers
}

// confText writes a configuration with each plugin's name first.
func confText(conf fields) string {
	var root yaml.Node
	var out bytes.Buffer
	_ = root.Encode(conf) // rendered and decoded values are plain
	for _, tier := range member(&root, "tiers").Content {
		for _, plugin := range member(tier, "plugins").Content {
			if at := slices.Index(plugin.Content, member(plugin, "name")); at > 0 {
				plugin.Content = slices.Concat(plugin.Content[at-1:at+1], plugin.Content[:at-1], plugin.Content[at+1:])
			}
		}
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	_ = encoder.Encode(&root) // as above
	return out.String()
}
