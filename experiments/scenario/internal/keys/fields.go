package keys

import (
	"encoding"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A field is a tagged struct field, with its value.
type field struct {
	value       reflect.Value
	key, option string
	tag         reflect.StructTag
}

// A layout is a field without its value, and its index for FieldByIndex.
type layout struct {
	field
	index []int
}

// layouts caches them by struct type, since a large site decodes one type for thousands of users.
var layouts sync.Map

// fieldsOf lists the tagged fields of an addressable struct and of those that it embeds.
func fieldsOf(v reflect.Value) []field {
	known, isKnown := layouts.Load(v.Type())
	if !isKnown {
		known, _ = layouts.LoadOrStore(v.Type(), layoutsOf(v.Type(), nil))
	}
	all := known.([]layout)
	fields := make([]field, len(all))
	for i, l := range all {
		fields[i] = l.field
		fields[i].value = v.FieldByIndex(l.index)
	}
	return fields
}

func layoutsOf(t reflect.Type, above []int) (all []layout) {
	for f := range t.Fields() {
		index := slices.Concat(above, f.Index)
		if tag, tagged := f.Tag.Lookup("key"); tagged {
			key, option, _ := strings.Cut(tag, ",")
			all = append(all, layout{field{key: key, option: option, tag: f.Tag}, index})
		} else if f.Anonymous && f.Type.Kind() == reflect.Struct {
			all = append(all, layoutsOf(f.Type, index)...)
		}
	}
	return all
}

func withOption(fields []field, option string) *field {
	for i := range fields {
		if fields[i].option == option {
			return &fields[i]
		}
	}
	return nil
}

// nameOf returns the field that names a member of a collection, if v has one.
func nameOf(v reflect.Value) *field {
	v = reflect.Indirect(v)
	if v.Kind() != reflect.Struct {
		return nil
	}
	return withOption(fieldsOf(v), "name")
}

func isNamedSlice(t reflect.Type) bool {
	if t.Kind() != reflect.Slice {
		return false
	}
	member := t.Elem()
	if member.Kind() == reflect.Pointer {
		member = member.Elem()
	}
	return nameOf(reflect.New(member)) != nil
}

// as returns v as a T, using the methods of its pointer.
func as[T any](v reflect.Value) (T, bool) {
	if !v.CanAddr() || !v.CanInterface() {
		var none T
		return none, false
	}
	t, ok := v.Addr().Interface().(T)
	return t, ok
}

func hasUnmarshalText(v reflect.Value) bool {
	_, ok := as[encoding.TextUnmarshaler](v)
	return ok
}

func isResource(key string) bool {
	switch key {
	case units.GPU, units.CPU, units.Memory, "pods", "ephemeral-storage":
		return true
	}
	return strings.Contains(key, "/") || strings.HasPrefix(key, "hugepages-")
}

// addressable returns a copy of v whose pointer methods can be called.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	c := reflect.New(v.Type()).Elem()
	c.Set(v)
	return c
}

var nodeType = reflect.TypeFor[*Node]()

// Random reports whether any setting in *config is drawn at random.
func Random(config any) bool { return random(reflect.ValueOf(config)) }

func random(v reflect.Value) bool {
	if r, ok := as[interface{ Random() bool }](v); ok && r.Random() {
		return true
	}
	switch v.Kind() {
	case reflect.Pointer:
		return !v.IsNil() && random(v.Elem())
	case reflect.Struct:
		return slices.ContainsFunc(fieldsOf(v), func(f field) bool { return random(f.value) })
	case reflect.Slice, reflect.Map:
		for _, item := range v.Seq2() {
			if random(addressable(item)) {
				return true
			}
		}
	}
	return false
}

// Names lists the keys of the struct that config points to.
func Names(config any) []string { return keysOf(fieldsOf(reflect.ValueOf(config).Elem())) }

func keysOf(fields []field) []string {
	var names []string
	for _, f := range fields {
		if f.key != "" {
			names = append(names, f.key)
		} else if f.option == "resources" {
			names = append(names, units.GPU, units.CPU, units.Memory)
		}
	}
	return names
}
