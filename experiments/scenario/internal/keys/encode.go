package keys

import (
	"encoding"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Encode returns the tree that Decode would read config from. where says, in
// later messages, where its values came from.
func Encode(config any, where string) (*Node, error) {
	e := &encoder{where: where}
	n := e.encode(reflect.ValueOf(config))
	return n, e.err
}

type encoder struct {
	where string
	err   error
}

func (e *encoder) encode(v reflect.Value) *Node {
	v = addressable(v)
	if m, ok := as[encoding.TextMarshaler](v); ok {
		text, err := m.MarshalText()
		if e.err == nil {
			e.err = err
		}
		return Text(string(text), e.where)
	}
	n := NewMap(e.where)
	switch {
	case v.Kind() == reflect.Pointer && v.IsNil():
		n.Kind = Null
	case v.Type() == nodeType:
		return v.Interface().(*Node)
	case v.Kind() == reflect.Pointer:
		return e.encode(v.Elem())
	case v.Kind() == reflect.Struct:
		e.addFields(n, v)
	case v.Kind() == reflect.Map || isNamedSlice(v.Type()):
		e.addMembers(n, v)
	case v.Kind() == reflect.Slice:
		n.Kind = List
		for _, item := range v.Seq2() {
			n.Items = append(n.Items, e.encode(item))
		}
	case v.Kind() == reflect.String:
		return Text(v.String(), e.where)
	case v.CanFloat():
		return Text(formatNumber(v.Float()), e.where)
	default:
		return Text(fmt.Sprint(v.Interface()), e.where)
	}
	return n
}

func (e *encoder) addFields(n *Node, v reflect.Value) {
	for _, f := range fieldsOf(v) {
		switch {
		case f.option == "rest" || f.option == "resources":
			e.addMembers(n, f.value)
		case f.key == "" || f.option == "omitzero" && f.value.IsZero():
		default:
			// A pointer to an empty section still says that the section is there.
			value := e.encode(f.value)
			if value.Text != "" || len(value.Items) > 0 || value.Kind == Map && f.value.Kind() == reflect.Pointer {
				n.Add(f.key, value)
			}
		}
	}
}

func (e *encoder) addMembers(n *Node, v reflect.Value) {
	for name, member := range members(v) {
		n.Add(units.Resource(name), e.encode(member))
	}
}

// members yields the entries of a named slice in order, and those of a map sorted by name.
func members(v reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		var names []string
		byName := map[string]reflect.Value{}
		for key, member := range v.Seq2() {
			if v.Kind() == reflect.Slice {
				key = nameOf(member).value
			}
			name := new(encoder).encode(key).Text
			names, byName[name] = append(names, name), member
		}
		if v.Kind() == reflect.Map {
			slices.Sort(names)
		}
		for _, name := range names {
			if !yield(name, byName[name]) {
				return
			}
		}
	}
}
