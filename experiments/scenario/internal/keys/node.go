// Package keys holds settings as a tree that remembers where each came from, and
// maps it to and from the models' Config structs.
//
// A struct field takes part if it has a tag:
//
//	key:"limit"        a key
//	key:"x,omitzero"   left out when written if zero, as empty values always are
//	key:"x,short"      a scalar may stand for the whole struct, and goes here
//	key:",name"        makes a slice of this struct a map keyed by name, in order
//	key:",resources"   a map that takes the keys that are resource names
//	key:",rest"        a map or named slice that takes all remaining keys
//	enum:"a,b"         the values of a string
//	min:"1" max:"9"    the range of a number; it starts at 0 unless min is given
//
// Embedded structs are flattened. A struct may have the methods Defaults(), called
// before its keys are read, and Check() error, called after.
package keys

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

// A Kind is a kind of node.
type Kind uint8

// The kinds of node. Null stands for a key that is absent or removed.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// A Node is a value in the tree. A finished node is never changed, so trees share nodes.
type Node struct {
	Kind Kind
	Text string
	// Keys names each of the Items of a Map.
	Keys  []string
	Items []*Node
	// Where is "file:line", or the flag that gave the value.
	Where string
}

// Text returns a scalar node.
func Text(text, where string) *Node { return &Node{Kind: Scalar, Text: text, Where: where} }

// NewMap returns an empty map node.
func NewMap(where string) *Node { return &Node{Kind: Map, Where: where} }

// Add appends an entry to a map that is still being built.
func (n *Node) Add(key string, value *Node) {
	n.Keys = append(n.Keys, key)
	n.Items = append(n.Items, value)
}

// Entries yields the entries of a map in order, and none of a nil one.
func (n *Node) Entries() iter.Seq2[string, *Node] {
	return func(yield func(string, *Node) bool) {
		for i := 0; n != nil && i < len(n.Keys); i++ {
			if !yield(n.Keys[i], n.Items[i]) {
				return
			}
		}
	}
}

// TextAt returns the scalar at path, or "".
func (n *Node) TextAt(path ...string) string { return cmp.Or(n.Get(path...), &Node{}).Text }

// Get returns the node at path, or nil.
func (n *Node) Get(path ...string) *Node {
	for _, key := range path {
		if n == nil {
			return nil
		}
		i := slices.Index(n.Keys, key)
		if i < 0 {
			return nil
		}
		n = n.Items[i]
	}
	if n == nil || n.Kind == Null {
		return nil
	}
	return n
}

// Nest returns the tree that holds only value, at path.
func Nest(path []string, value *Node) *Node {
	for _, key := range slices.Backward(path) {
		value = &Node{Kind: Map, Keys: []string{key}, Items: []*Node{value}, Where: value.Where}
	}
	return value
}

// Merge lays over on top of base. Maps are merged key by key; anything else,
// Null included, replaces what was there. Either may be nil.
func Merge(base, over *Node) *Node {
	if over == nil {
		return base
	}
	if base == nil || base.Kind != Map || over.Kind != Map {
		return over
	}
	merged := &Node{Kind: Map, Keys: slices.Clone(base.Keys), Items: slices.Clone(base.Items), Where: base.Where}
	index := make(map[string]int, len(base.Keys))
	for i, key := range base.Keys {
		index[key] = i
	}
	for i, key := range over.Keys {
		if at, known := index[key]; known {
			merged.Items[at] = Merge(merged.Items[at], over.Items[i])
		} else {
			merged.Add(key, over.Items[i])
		}
	}
	return merged
}

// Errorf returns an error that starts with the node's file and line, and with path.
func (n *Node) Errorf(path []string, format string, args ...any) error {
	message := fmt.Sprintf(format, args...)
	if len(path) > 0 {
		message = JoinPath(path) + ": " + message
	}
	if n.Where != "" {
		message = n.Where + ": " + message
	}
	return &placedError{message}
}

type placedError struct{ message string }

func (e *placedError) Error() string { return e.message }

// Closest returns the deepest node on the way to path.
func (n *Node) Closest(path []string) *Node {
	for _, key := range path {
		next := n.Get(key)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// With returns tree with value merged in at path.
func With(tree, value *Node, path ...string) *Node { return Merge(tree, Nest(path, value)) }

// Without returns tree with the key at path removed.
func Without(tree *Node, path ...string) *Node {
	if tree.Get(path...) == nil {
		return tree
	}
	i := slices.Index(tree.Keys, path[0])
	rest := &Node{Kind: Map, Keys: slices.Clone(tree.Keys), Items: slices.Clone(tree.Items), Where: tree.Where}
	if len(path) > 1 {
		rest.Items[i] = Without(tree.Items[i], path[1:]...)
	} else {
		rest.Keys, rest.Items = slices.Delete(rest.Keys, i, i+1), slices.Delete(rest.Items, i, i+1)
	}
	return rest
}
