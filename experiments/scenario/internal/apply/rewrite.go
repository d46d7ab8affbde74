package apply

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An edit replaces some characters of one line, counted from 1 as YAML does.
type edit struct {
	line, column, length int
	text                 string
	// block, if not 0, is the number of whole lines to replace instead. The first one's indent is kept.
	block int
}

// rewrite changes the values of manifests in the text of their file, and leaves its
// comments and layout alone. It fails if the text is not plain YAML or JSON, or if
// the result does not read back as it should, as when an alias shares a changed value.
func rewrite(text []byte, manifests []*manifest) (_ []byte, ok bool) {
	objects := objectsIn(text)
	if len(objects) == 0 {
		return nil, false
	}
	wanted := map[string]*manifest{}
	for _, m := range manifests {
		wanted[identity(m.was)] = m
	}
	var edits []edit
	expected := make([]fields, len(objects))
	for i, node := range objects {
		if node.Decode(&expected[i]) != nil {
			return nil, false
		}
		if m := wanted[identity(expected[i])]; m != nil {
			expected[i], _ = patch(expected[i], m.was, m.now).(fields)
			edits = append(edits, editsFor(node, m.was, m.now)...)
			delete(wanted, identity(m.was))
		}
	}
	text = applyEdits(text, edits)
	return text, len(wanted) == 0 && slices.EqualFunc(objectsIn(text), expected, func(node *yaml.Node, want fields) bool {
		var got fields
		return node.Decode(&got) == nil && reflect.DeepEqual(withoutNulls(got), withoutNulls(want))
	})
}

// objectsIn returns the objects in a file. A Kubernetes List stands for its items.
func objectsIn(text []byte) (objects []*yaml.Node) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		if err != nil {
			return nil
		}
		root := document.Content[0]
		if items := member(root, "items"); items != nil {
			objects = append(objects, items.Content...)
		} else if root.Kind == yaml.MappingNode {
			objects = append(objects, root)
		}
	}
}

func member(n *yaml.Node, key string) *yaml.Node {
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

// editsFor returns the edits that replace scalars and add keys. It skips any other
// change, which the caller notices when it reads the result back.
func editsFor(n *yaml.Node, was, now any) (edits []edit) {
	m, isMap := now.(fields)
	list, isList := now.([]any)
	old, _ := was.([]any)
	switch {
	case reflect.DeepEqual(was, now):
	case n.Style == yaml.LiteralStyle:
		text, _ := now.(string)
		return []edit{{line: n.Line + 1, text: text, block: strings.Count(strings.TrimRight(n.Value, "\n"), "\n") + 1}}
	case n.Kind == yaml.ScalarNode:
		length := len([]rune(n.Value))
		if n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
			length += 2
		}
		return []edit{{line: n.Line, column: n.Column, length: length, text: inline(now, n.Style == 0)}}
	case n.Kind == yaml.SequenceNode && isList && len(list) == len(old) && len(list) == len(n.Content):
		for i, item := range n.Content {
			edits = append(edits, editsFor(item, old[i], list[i])...)
		}
	case n.Kind == yaml.MappingNode && isMap:
		for i := 0; i+1 < len(n.Content); i += 2 {
			key := n.Content[i].Value
			edits = append(edits, editsFor(n.Content[i+1], dig(was, key), m[key])...)
		}
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if member(n, key) == nil && dig(was, key) == nil && len(n.Content) > 0 {
				edits = append(edits, insertion(n, key, m[key]))
			}
		}
	}
	return edits
}

// insertion adds a key before the map's last one, since YAML tells where that starts but not where it ends.
func insertion(m *yaml.Node, key string, value any) edit {
	last := m.Content[len(m.Content)-2]
	text := inline(key, last.Style == 0) + ": " + inline(value, last.Style == 0)
	if m.Style&yaml.FlowStyle != 0 {
		return edit{line: last.Line, column: last.Column, text: text + ", "}
	}
	return edit{line: last.Line, column: last.Column, text: text + "\n" + strings.Repeat(" ", last.Column-1)}
}

// inline writes a value on one line, as YAML if allowed and else as JSON.
func inline(value any, mayBeYAML bool) string {
	text, _ := json.Marshal(value) // rendered values are plain
	var n yaml.Node
	if mayBeYAML && n.Encode(value) == nil {
		if n.Kind != yaml.ScalarNode {
			n.Style = yaml.FlowStyle
		}
		text, _ = yaml.Marshal(&n)
	}
	return strings.TrimSpace(string(text))
}

func applyEdits(text []byte, edits []edit) []byte {
	lines := strings.SplitAfter(string(text), "\n")
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.line-b.line, a.column-b.column) })
	for _, e := range slices.Backward(edits) {
		if e.line > len(lines) {
			continue
		}
		line := []rune(lines[e.line-1])
		if strings.HasSuffix(lines[e.line-1], "\r\n") {
			e.text = strings.ReplaceAll(e.text, "\n", "\r\n")
		}
		if e.block > 0 {
			replaceBlock(lines[e.line-1:min(len(lines), e.line-1+e.block)], e.text)
		} else if from := e.column - 1; from+e.length <= len(line) {
			lines[e.line-1] = string(line[:from]) + e.text + string(line[from+e.length:])
		}
	}
	return []byte(strings.Join(lines, ""))
}

func replaceBlock(lines []string, text string) {
	indent := strings.TrimSuffix(lines[0], strings.TrimLeft(lines[0], " "))
	clear(lines)
	for line := range strings.Lines(text) {
		lines[0] += indent + line
	}
}

// withoutNulls drops the keys that Kubernetes reads as absent.
func withoutNulls(value any) any {
	switch value := value.(type) {
	case fields:
		m := fields{}
		for key, item := range value {
			if item != nil {
				m[key] = withoutNulls(item)
			}
		}
		return m
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = withoutNulls(item)
		}
		return list
	}
	return value
}
