package keys

import (
	"iter"
	"reflect"
	"strings"
)

// Leaves yields the path of each key in *config that takes a value, and its choices if
// it has a fixed set. It includes absent sections, but only existing members of a
// collection. Choices come from the enum tag, or from a method Choices(key).
func Leaves(config any) iter.Seq2[[]string, []string] {
	return func(yield func(path, choices []string) bool) { leaves(reflect.ValueOf(config), nil, nil, yield) }
}

func leaves(v reflect.Value, path, choices []string, yield func(path, choices []string) bool) bool {
	v = addressable(v)
	switch {
	case v.Type() == nodeType:
		return true
	case v.Kind() == reflect.Pointer && v.IsNil():
		return leaves(newDefault(v.Type().Elem()), path, choices, yield)
	case v.Kind() == reflect.Pointer:
		return leaves(v.Elem(), path, choices, yield)
	case hasUnmarshalText(v):
	case v.Kind() == reflect.Struct:
		for _, f := range fieldsOf(v) {
			at := path
			if f.key != "" {
				at = child(path, f.key)
			}
			if f.option != "name" && !leaves(f.value, at, choicesOf(v, f), yield) {
				return false
			}
		}
		return true
	case v.Kind() == reflect.Map || isNamedSlice(v.Type()):
		for name, member := range members(v) {
			if !leaves(member, child(path, name), choices, yield) {
				return false
			}
		}
		return true
	case v.Kind() == reflect.Bool:
		choices = []string{"true", "false"}
	}
	return yield(path, choices)
}

func choicesOf(owner reflect.Value, f field) []string {
	if enum := f.tag.Get("enum"); enum != "" {
		return strings.Split(enum, ",")
	}
	if c, ok := as[interface{ Choices(key string) []string }](owner); ok {
		return c.Choices(f.key)
	}
	return nil
}
