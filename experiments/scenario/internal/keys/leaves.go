package keys

import (
	"iter"
	"reflect"
	"slices"
	"strings"
)

// Leaves yields the path of each key under *config that takes a value, with the words
// that it is limited to, if any. It walks absent sections too, but of a collection only
// the members that exist. A struct may name the words with a method Choices(key).
func Leaves(config any) iter.Seq2[[]string, []string] {
	return func(yield func(path, choices []string) bool) { leaves(reflect.ValueOf(config), nil, nil, yield) }
}

func leaves(v reflect.Value, path, choices []string, yield func(path, choices []string) bool) bool {
	v = addressable(v)
	switch {
	case v.Type() == nodeType:
		return true
	case v.Kind() == reflect.Pointer && v.IsNil():
		return leaves(fresh(v.Type().Elem()), path, choices, yield)
	case v.Kind() == reflect.Pointer:
		return leaves(v.Elem(), path, choices, yield)
	case isText(v):
	case v.Kind() == reflect.Struct:
		return !slices.ContainsFunc(fieldsOf(v), func(f field) bool {
			at := path
			if f.key != "" {
				at = child(path, f.key)
			}
			return f.option != "name" && !leaves(f.value, at, choicesOf(v, f), yield)
		})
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
