package apply

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// fields is a manifest, or a map in one, as YAML decodes it.
type fields = map[string]any

// A system is a controller that is configured by Kubernetes objects.
type system struct {
	// file names the file for objects that the user's own files lack.
	file string
	// render returns the objects that a scenario amounts to, with the fields that we model.
	render func(s *Site, scenario *keys.Node) []fields
	// finish, if set, adds notes and covered paths.
	finish func(s *Site, f *Folder)
}

// A manifest is one of the user's objects, before and after the change.
type manifest struct {
	file     string
	was, now fields
}

func dig(value any, path ...string) any {
	for _, key := range path {
		m, _ := value.(fields)
		value = m[key]
	}
	return value
}

// identity tells the objects of one cluster apart, whatever their API version.
func identity(object fields) string {
	group, _, _ := strings.Cut(fmt.Sprint(object["apiVersion"]), "/")
	id := fmt.Sprint(object["kind"], " ", dig(object, "metadata", "name"), " ", group)
	if object["kind"] == "LocalQueue" {
		id += fmt.Sprint(" ", dig(object, "metadata", "namespace"))
	}
	return id
}

func byIdentity(objects []fields) map[string]fields {
	index := map[string]fields{}
	for _, object := range objects {
		index[identity(object)] = object
	}
	return index
}

var objectName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`)

func (f *Folder) addManifests(s *Site) error {
	var given []*manifest
	for _, o := range s.Objects {
		m := &manifest{file: o.File}
		if err := yaml.Unmarshal(o.JSON, &m.was); err != nil {
			return fmt.Errorf("%s:%d: %w", o.File, o.Line, err)
		}
		m.now = m.was
		given = append(given, m)
	}
	added := make([][]fields, len(systems))
	for i, sys := range systems {
		added[i] = f.change(s, sys, given)
	}
	if err := f.addGiven(s, given); err != nil {
		return err
	}
	for i, sys := range systems {
		if len(added[i]) == 0 {
			continue
		}
		text, err := documents(added[i])
		if err != nil {
			return err
		}
		f.addManifest(sys.file, text)
	}
	return nil
}

// change patches the user's manifests, and returns the objects that must be added.
func (f *Folder) change(s *Site, sys system, given []*manifest) (added []fields) {
	haves, wants := sys.render(s, s.Have), sys.render(s, s.Want)
	have, want, found := byIdentity(haves), byIdentity(wants), map[string]bool{}
	for _, m := range given {
		id := identity(m.was)
		found[id] = true
		if want[id] != nil {
			m.now, _ = patch(m.now, have[id], want[id]).(fields)
			m.now["apiVersion"] = m.was["apiVersion"]
		} else if have[id] != nil {
			m.now = nil
			f.note("Delete %s %s.", m.was["kind"], dig(m.was, "metadata", "name"))
		}
	}
	for _, object := range wants {
		if found[identity(object)] {
			continue
		}
		added = append(added, object)
		if name := fmt.Sprint(dig(object, "metadata", "name")); !objectName.MatchString(name) {
			f.note("Kubernetes does not take %q as a name; rename it in %s and in the jobs.", name, sys.file)
		}
	}
	if sys.finish != nil {
		sys.finish(s, f)
	}
	return added
}

// addGiven writes each of the user's files, changed or not, so that the folder is complete.
func (f *Folder) addGiven(s *Site, given []*manifest) error {
	var files []string
	byFile := map[string][]*manifest{}
	for _, m := range given {
		if byFile[m.file] == nil {
			files = append(files, m.file)
		}
		byFile[m.file] = append(byFile[m.file], m)
	}
	for _, file := range files {
		name := filepath.Base(file)
		text, ok := rewrite(s.Text(file), byFile[file])
		if !ok {
			var objects []fields
			for _, m := range byFile[file] {
				if m.now != nil {
					objects = append(objects, m.now)
				}
			}
			var err error
			if text, err = documents(objects); err != nil {
				return err
			}
			name = strings.TrimSuffix(name, ".json")
			f.note("The objects of %s are written afresh, without its comments and layout.", filepath.Base(file))
		}
		if len(text) > 0 {
			f.addManifest(name, text)
		}
	}
	return nil
}

// addManifest gives the file a name that kubectl reads and that no other has.
func (f *Folder) addManifest(name string, text []byte) {
	name = strings.TrimLeft(name, ".")
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)) {
		name += ".yaml"
	}
	for n, stem := 2, name; slices.ContainsFunc(f.Files, func(other File) bool { return strings.EqualFold(other.Name, name) }); n++ {
		name = strconv.Itoa(n) + "-" + stem
	}
	f.Files = append(f.Files, File{Name: name, Text: text, Manifest: true})
}

func documents(objects []fields) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	for _, object := range objects {
		if err := encoder.Encode(object); err != nil {
			return nil, err
		}
	}
	if len(objects) == 0 {
		return nil, nil
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// patch applies the differences between have and want to the user's value.
func patch(user, have, want any) any {
	if reflect.DeepEqual(have, want) {
		return user
	}
	switch want := want.(type) {
	case fields:
		had, _ := have.(fields)
		own, _ := user.(fields)
		patched := fields{}
		maps.Copy(patched, own)
		for _, key := range slices.Concat(slices.Collect(maps.Keys(had)), slices.Collect(maps.Keys(want))) {
			patched[key] = patch(own[key], had[key], want[key])
			if patched[key] == nil {
				delete(patched, key)
			}
		}
		return patched
	case []any:
		own, _ := user.([]any)
		had, _ := have.([]any)
		hadByName, wantByName := byName(had), byName(want)
		if len(own) != len(want) || len(wantByName) != len(want) || !sameKeys(byName(own), wantByName) {
			return want
		}
		patched := make([]any, len(own))
		for i, item := range own {
			patched[i] = patch(item, hadByName[nameOf(item)], wantByName[nameOf(item)])
		}
		return patched
	}
	return want
}

func sameKeys(a, b map[string]any) bool {
	return maps.EqualFunc(a, b, func(_, _ any) bool { return true })
}

// nameOf names an item of a list. A resource group goes by its first flavor.
func nameOf(item any) string {
	if flavors, _ := dig(item, "flavors").([]any); len(flavors) > 0 {
		item = flavors[0]
	}
	name, _ := dig(item, "name").(string)
	return units.Resource(name)
}

func byName(items []any) map[string]any {
	index := map[string]any{}
	for _, item := range items {
		if name := nameOf(item); name != "" {
			index[name] = item
		}
	}
	return index
}

// compact returns a map without its empty values, or nil if they all are.
func compact(m fields) any {
	maps.DeleteFunc(m, func(_ string, v any) bool {
		list, isList := v.([]any)
		return v == nil || v == "" || isList && len(list) == 0
	})
	if len(m) == 0 {
		return nil
	}
	return m
}

// plain returns a tree as YAML values, with every scalar as text.
func plain(n *keys.Node) any {
	switch {
	case n == nil:
		return nil
	case n.Kind == keys.Scalar:
		return n.Text
	case n.Kind == keys.List:
		var list []any
		for _, item := range n.Items {
			list = append(list, plain(item))
		}
		return list
	}
	m := fields{}
	for key, value := range n.Entries() {
		m[key] = plain(value)
	}
	return m
}

// quantity returns a whole number as an int. Kubernetes wants any other amount as text.
func quantity(text string) any {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return text
}

// resourceName is the inverse of [units.Resource].
func resourceName(name string) string {
	if name == units.GPU {
		return "nvidia.com/gpu"
	}
	return name
}
