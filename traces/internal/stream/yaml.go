package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gpuqsim/gpuqsim/traces/internal/fault"
)

// MaxYAMLBytes bounds a YAML file, which is parsed a whole document at a time.
const MaxYAMLBytes = 64 << 20

// maxAliasBytes bounds what aliases may add to a file.
const maxAliasBytes = 16 << 20

var yamlLine = regexp.MustCompile(`(?s)^yaml: line (\d+): (.*)`)

// YAML calls each for every object in r: one a document, or in a list.
func YAML(r io.Reader, each func(*Item) error) error {
	text, err := io.ReadAll(io.LimitReader(r, MaxYAMLBytes+1))
	if err != nil {
		return err
	}
	if len(text) > MaxYAMLBytes {
		return fault.At(1, fmt.Sprintf("YAML is limited to %d MiB; export with -o json, which streams", MaxYAMLBytes>>20))
	}
	text = withoutHelmWords(text)
	c := converter{budget: 4*len(text) + maxAliasBytes, each: each, anchored: map[*yaml.Node][]byte{}}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ")
			if parts := yamlLine.FindStringSubmatch(err.Error()); parts != nil {
				line, _ = strconv.Atoi(parts[1])
				message = parts[2]
			}
			return fault.At(line, "this is not valid YAML: "+message+"; check the indentation, and quote values that hold ':'")
		}
		if err := c.objects(&document, nil); err != nil {
			return err
		}
	}
}

// A converter turns YAML objects into JSON items.
type converter struct {
	out    []byte
	budget int
	each   func(*Item) error
	// anchored holds the JSON of each value that an alias has named.
	anchored map[*yaml.Node][]byte
}

func (c *converter) objects(node *yaml.Node, list *Item) error {
	switch {
	case node.Kind == yaml.DocumentNode || node.Kind == yaml.SequenceNode:
		for _, child := range node.Content {
			if err := c.objects(child, list); err != nil {
				return err
			}
		}
		return nil
	case node.Tag == "!!null":
		return nil
	case node.Kind == yaml.ScalarNode:
		return fault.At(node.Line, "this is plain text where an object belongs; remove it, or start the line with #")
	}
	for i := 0; i+1 < len(node.Content); i += 2 {
		if items := node.Content[i+1]; node.Content[i].Value == "items" && items.Kind == yaml.SequenceNode {
			rest := *node
			rest.Content = slices.Concat(node.Content[:i], node.Content[i+2:])
			return c.emit(&rest, nil, func(list *Item) error {
				if err := c.objects(items, list); err != nil {
					return err
				}
				list.Wraps, list.Listed = true, len(items.Content)
				return c.each(list)
			})
		}
	}
	return c.emit(node, list, c.each)
}

func (c *converter) emit(node *yaml.Node, list *Item, each func(*Item) error) error {
	c.out = nil
	if err := c.value(node, 0); err != nil {
		return err
	}
	c.budget -= len(c.out)
	s := splitter{buf: c.out, line: node.Line, each: func(it *Item) error {
		it.List = list
		return each(it)
	}}
	return s.all()
}

func (c *converter) value(node *yaml.Node, depth int) error {
	if depth > MaxDepth {
		return tooDeep(node.Line)
	}
	c.budget--
	if len(c.out) > c.budget {
		return fault.At(node.Line, fmt.Sprintf("aliases expand this file by more than %d MiB; write the values out", maxAliasBytes>>20))
	}
	switch node.Kind {
	case yaml.AliasNode:
		if text, seen := c.anchored[node.Alias]; seen {
			c.out = append(c.out, text...)
			return nil
		}
		start := len(c.out)
		err := c.value(node.Alias, depth+1)
		c.anchored[node.Alias] = c.out[start:]
		return err
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		err := c.members(node, map[string]*yaml.Node{}, depth)
		c.out = append(c.out, '}')
		return err
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i, child := range node.Content {
			if i > 0 {
				c.out = append(c.out, ',')
			}
			if err := c.value(child, depth+1); err != nil {
				return err
			}
		}
		c.out = append(c.out, ']')
	default:
		c.out = appendScalar(c.out, node)
	}
	return nil
}

// members writes a mapping's own keys, then those that it merges in. Seen says
// which mapping gave each key.
func (c *converter) members(node *yaml.Node, seen map[string]*yaml.Node, depth int) error {
	var merged []*yaml.Node
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		c.budget--
		switch from := seen[key.Value]; {
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case key.Kind != yaml.ScalarNode:
			return fault.At(key.Line, "a key is not plain text; render the template first (helm template, kustomize build)")
		case from == node:
			return fault.At(key.Line, fmt.Sprintf("%q is given twice; remove one, or put --- between two objects", key.Value))
		case from == nil:
			if len(seen) > 0 {
				c.out = append(c.out, ',')
			}
			seen[key.Value] = node
			c.out = append(appendString(c.out, key.Value), ':')
			if err := c.value(value, depth+1); err != nil {
				return err
			}
		}
	}
	for _, other := range merged {
		if err := c.merge(other, seen, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) merge(node *yaml.Node, seen map[string]*yaml.Node, depth int) error {
	c.budget--
	if depth > MaxDepth || c.budget < 0 {
		return fault.At(node.Line, "merge keys (<<) refer to each other too often; write the values out")
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.merge(node.Alias, seen, depth+1)
	case yaml.MappingNode:
		visit := *node // the same mapping may be merged twice
		return c.members(&visit, seen, depth)
	}
	for _, child := range node.Content {
		if err := c.merge(child, seen, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func appendScalar(out []byte, node *yaml.Node) []byte {
	switch node.ShortTag() {
	case "!!null":
		return append(out, "null"...)
	case "!!bool", "!!int", "!!float":
		var v any
		if node.Decode(&v) == nil {
			if text, err := json.Marshal(v); err == nil {
				return append(out, text...)
			}
		}
	}
	return appendString(out, node.Value)
}

func appendString(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(out, quoted...)
}
