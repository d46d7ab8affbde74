package keys

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

const (
	maxDepth = 64
	// maxNodes and maxText bound a document after its aliases are expanded.
	maxNodes = 1_000_000
	maxText  = 64 << 20
)

var yamlFault = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

// Parse reads one YAML document. file names it in messages.
func Parse(data []byte, file string) (*Node, error) {
	return parse(data, func(line string) string { return strings.TrimSuffix(file+":"+line, ":") })
}

// ParseValue reads the value of a setting given outside a file: YAML if it is
// quoted, a list or a map, and otherwise plain text.
func ParseValue(text, where string) (*Node, error) {
	text = strings.TrimSpace(text)
	if text == "null" || text == "~" {
		return &Node{Where: where}, nil
	}
	if text == "" || !strings.ContainsAny(text[:1], `[{"'`) {
		return Text(text, where), nil
	}
	return parse([]byte(text), func(string) string { return where })
}

func parse(data []byte, where func(line string) string) (*Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var root *Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			line, fault := "", err.Error()
			if parts := yamlFault.FindStringSubmatch(fault); parts != nil {
				line, fault = parts[1], parts[2]
			}
			return nil, fmt.Errorf("%s: this is not valid YAML: %s; check the brackets and quotes, and indent with spaces", where(line), fault)
		}
		node, err := (&converter{where: where}).convert(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case root != nil && node.Kind != Null:
			return nil, node.Errorf(nil, "a second YAML document starts here; put it in a file of its own")
		case node.Kind != Null:
			root = node
		}
	}
	if root == nil {
		return NewMap(where("")), nil
	}
	return root, nil
}

type converter struct {
	where       func(line string) string
	nodes, text int
}

func (c *converter) convert(y *yaml.Node, depth int) (*Node, error) {
	n := &Node{Where: c.where(fmt.Sprint(y.Line))}
	c.nodes++
	c.text += len(y.Value)
	switch {
	case depth > maxDepth:
		return nil, n.Errorf(nil, "values are nested past the limit of %d levels; check the brackets, and that no alias refers to itself", maxDepth)
	case c.nodes > maxNodes || c.text > maxText:
		return nil, n.Errorf(nil, "the document expands past the limit of %d values or %d MiB; use fewer aliases, and put jobs in a trace", maxNodes, maxText>>20)
	}
	switch y.Kind {
	case yaml.AliasNode:
		return c.convert(y.Alias, depth+1)
	case yaml.MappingNode:
		return c.convertMap(n, y, depth)
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			child, err := c.convert(item, depth+1)
			if err != nil {
				return nil, err
			}
			n.Items = append(n.Items, child)
		}
	default:
		if y.Tag != "!!null" {
			n.Kind, n.Text = Scalar, y.Value
		}
	}
	return n, nil
}

func (c *converter) convertMap(n *Node, y *yaml.Node, depth int) (*Node, error) {
	n.Kind = Map
	var inherited *Node
	seen := map[string]bool{}
	for i := 0; i+1 < len(y.Content); i += 2 {
		keyNode := y.Content[i]
		c.text += len(keyNode.Value)
		value, err := c.convert(y.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		value.Where = c.where(fmt.Sprint(keyNode.Line))
		key := units.Resource(keyNode.Value)
		switch {
		case keyNode.Kind != yaml.ScalarNode || key == "":
			return nil, value.Errorf(nil, "a key must be a plain word")
		case keyNode.Tag == "!!merge":
			if inherited, err = inherit(inherited, value); err != nil {
				return nil, err
			}
		case seen[key]:
			return nil, value.Errorf(nil, "the key %q is given twice; keep one", key)
		default:
			seen[key] = true
			n.Add(key, value)
		}
	}
	if inherited == nil {
		return n, nil
	}
	return replaceKeys(inherited, n), nil
}

// inherit adds the maps of a "<<" key to those inherited so far; earlier ones win.
func inherit(soFar, value *Node) (*Node, error) {
	parents := []*Node{value}
	if value.Kind == List {
		parents = value.Items
	}
	for _, parent := range parents {
		if parent.Kind != Map {
			return nil, value.Errorf(nil, "<< takes a map or a list of maps")
		}
		if soFar == nil {
			soFar = parent
		} else {
			soFar = replaceKeys(parent, soFar)
		}
	}
	return soFar, nil
}

// replaceKeys is YAML's merge, which unlike Merge does not look inside values.
func replaceKeys(base, over *Node) *Node {
	cleared := NewMap("")
	for _, key := range over.Keys {
		cleared.Add(key, &Node{})
	}
	merged := Merge(Merge(base, cleared), over)
	merged.Where = over.Where
	return merged
}

// YAML writes the tree as a document.
func (n *Node) YAML() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(n.toYAML(false)); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

// String writes the node on one line, as ParseValue reads it.
func (n *Node) String() string {
	if n.Kind == Scalar && n.Text != "null" && n.Text != "~" && strings.IndexAny(n.Text, `[{"'`) != 0 {
		return n.Text
	}
	y := n.toYAML(true)
	if n.Kind == Scalar {
		y.Style = yaml.DoubleQuotedStyle
	}
	out, _ := yaml.Marshal(y) // a tree of valid text always encodes
	return strings.TrimSpace(string(out))
}

func (n *Node) toYAML(flow bool) *yaml.Node {
	switch n.Kind {
	case Null:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
	case Scalar:
		return scalarYAML(n.Text)
	case List, Map:
	}
	y := &yaml.Node{Kind: yaml.SequenceNode}
	if n.Kind == Map {
		y.Kind = yaml.MappingNode
	}
	if flow {
		y.Style = yaml.FlowStyle
	}
	for i, item := range n.Items {
		if n.Kind == Map {
			y.Content = append(y.Content, scalarYAML(n.Keys[i]))
		}
		y.Content = append(y.Content, item.toYAML(flow))
	}
	return y
}

func scalarYAML(text string) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.ToValidUTF8(text, "\uFFFD")}
	if text == "" || text == "~" || text == "<<" || strings.EqualFold(text, "null") || strings.ContainsAny(text, "\n\r") {
		y.Style = yaml.DoubleQuotedStyle
	}
	return y
}
