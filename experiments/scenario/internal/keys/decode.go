package keys

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

// Decode fills the struct that target points to from n, which stands at path.
func Decode(n *Node, target any, path ...string) error {
	v := reflect.ValueOf(target).Elem()
	setDefaults(v)
	return decode(n, v, "", path)
}

// Place adds the file and line to an error from checking n, which stands at path.
func Place(err error, n *Node, path ...string) error {
	var keyed *units.KeyError
	if errors.As(err, &keyed) {
		return n.Closest(keyed.Path).Errorf(slices.Concat(path, keyed.Path), "%s", keyed.Message)
	}
	var placed *placedError
	if err == nil || errors.As(err, &placed) || len(path) == 0 {
		return err
	}
	return n.Errorf(path, "%v", err)
}

// setDefaults does the fields first, so that a struct can override their defaults.
func setDefaults(v reflect.Value) {
	if v.Kind() != reflect.Struct {
		return
	}
	for i := range v.NumField() {
		if f := v.Type().Field(i); f.Anonymous || f.Tag.Get("key") != "" {
			setDefaults(v.Field(i))
		}
	}
	if d, ok := as[interface{ Defaults() }](v); ok {
		d.Defaults()
	}
}

func check(v reflect.Value) error {
	for i := range v.NumField() {
		if f := v.Type().Field(i); f.Anonymous && f.Type.Kind() == reflect.Struct && f.Tag.Get("key") == "" {
			if err := check(v.Field(i)); err != nil {
				return err
			}
		}
	}
	if c, ok := as[interface{ Check() error }](v); ok {
		return c.Check()
	}
	return nil
}

func newDefault(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	setDefaults(v)
	return v
}

func child(path []string, key string) []string { return append(slices.Clip(path), key) }

func decode(n *Node, v reflect.Value, tag reflect.StructTag, path []string) error {
	switch {
	case v.Type() == nodeType:
		v.Set(reflect.ValueOf(n))
		return nil
	case v.Kind() == reflect.Pointer:
		if v.IsNil() {
			v.Set(newDefault(v.Type().Elem()).Addr())
		}
		return decode(n, v.Elem(), tag, path)
	case hasUnmarshalText(v):
	case v.Kind() == reflect.Struct:
		return decodeStruct(n, v, path)
	case v.Kind() == reflect.Map || isNamedSlice(v.Type()):
		return decodeCollection(n, v, tag, path)
	case v.Kind() == reflect.Slice:
		return decodeList(n, v, tag, path)
	}
	if n.Kind != Scalar {
		return n.Errorf(path, "give a single value here, not a list or a map")
	}
	if err := decodeScalar(strings.TrimSpace(n.Text), v, tag); err != nil {
		return n.Errorf(path, "%v", err)
	}
	return nil
}

func decodeStruct(n *Node, v reflect.Value, path []string) error {
	fields := fieldsOf(v)
	if short := withOption(fields, "short"); short != nil && n.Kind == Scalar {
		n = Nest([]string{short.key}, n)
	}
	if n.Kind != Map {
		return n.Errorf(path, "give a map of keys here; it takes %s", strings.Join(keysOf(fields), ", "))
	}
	for i, key := range n.Keys {
		if err := decodeKey(key, n.Items[i], fields, path); err != nil {
			return err
		}
	}
	// A section that was left out is still checked, as its defaults.
	for _, f := range fields {
		if f.key != "" && f.value.Kind() == reflect.Struct && !hasUnmarshalText(f.value) && n.Get(f.key) == nil {
			if err := decodeStruct(NewMap(n.Where), f.value, child(path, f.key)); err != nil {
				return err
			}
		}
	}
	return Place(check(v), n, path...)
}

func decodeKey(key string, n *Node, fields []field, path []string) error {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.key == key }); i >= 0 {
		if n.Kind == Null {
			return nil
		}
		return decode(n, fields[i].value, fields[i].tag, child(path, key))
	}
	// A map under a resource's name is no amount: it may be a flavor called gpu.
	resources, rest := withOption(fields, "resources"), withOption(fields, "rest")
	if resources != nil && isResource(key) && (rest == nil || n.Kind != Map) {
		return decodeMember(key, n, resources.value, resources.tag, path)
	}
	if rest != nil {
		return decodeMember(key, n, rest.value, rest.tag, path)
	}
	known := keysOf(fields)
	if nearest := units.Nearest(key, known); nearest != "" {
		return n.Errorf(path, "unknown key %q; did you mean %q?", key, nearest)
	}
	return n.Errorf(path, "unknown key %q; the keys here are %s", key, strings.Join(known, ", "))
}

func decodeCollection(n *Node, v reflect.Value, tag reflect.StructTag, path []string) error {
	if n.Kind != Map {
		return n.Errorf(path, "give a map keyed by name here, as in {name: ...}")
	}
	v.SetZero()
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for i, key := range n.Keys {
		if err := decodeMember(key, n.Items[i], v, tag, path); err != nil {
			return err
		}
	}
	return nil
}

func decodeMember(key string, n *Node, v reflect.Value, tag reflect.StructTag, path []string) error {
	member := newDefault(v.Type().Elem())
	if n.Kind == Null && member.Type() != nodeType {
		return nil
	}
	if v.Kind() == reflect.Slice {
		if member.Kind() == reflect.Pointer {
			member.Set(newDefault(member.Type().Elem()).Addr())
		}
		nameOf(member).value.SetString(key)
	}
	if err := decode(n, member, tag, child(path, key)); err != nil {
		return err
	}
	if v.Kind() == reflect.Slice {
		v.Set(reflect.Append(v, member))
		return nil
	}
	name := newDefault(v.Type().Key())
	if err := decodeScalar(key, name, ""); err != nil {
		return n.Errorf(path, "%v", err)
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	v.SetMapIndex(name, member)
	return nil
}

func decodeList(n *Node, v reflect.Value, tag reflect.StructTag, path []string) error {
	items := n.Items
	if n.Kind != List {
		items = []*Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), 0, len(items)))
	for _, item := range items {
		member := newDefault(v.Type().Elem())
		if err := decode(item, member, tag, path); err != nil {
			return err
		}
		v.Set(reflect.Append(v, member))
	}
	return nil
}

func decodeScalar(text string, v reflect.Value, tag reflect.StructTag) error {
	if u, ok := as[encoding.TextUnmarshaler](v); ok {
		return u.UnmarshalText([]byte(text))
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString(text)
		return checkEnum(text, tag.Get("enum"))
	case reflect.Bool:
		yes := slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(text))
		if !yes && !slices.Contains([]string{"false", "no", "off"}, strings.ToLower(text)) {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		v.SetBool(yes)
		return nil
	default:
		return decodeNumber(text, v, tag)
	}
}

func checkEnum(text, enum string) error {
	values := strings.Split(enum, ",")
	if enum == "" || slices.Contains(values, text) {
		return nil
	}
	if nearest := units.Nearest(text, values); nearest != "" {
		return fmt.Errorf("%q is not one of %s; did you mean %q?", text, strings.Join(values, ", "), nearest)
	}
	return fmt.Errorf("%q is not one of %s", text, strings.Join(values, ", "))
}

func decodeNumber(text string, v reflect.Value, tag reflect.StructTag) error {
	// The default bound keeps whole numbers exact, and products of two far from overflow.
	low, high := 0.0, 1e15
	if v.Kind() == reflect.Int || v.Kind() == reflect.Int32 {
		high = math.MaxInt32
	}
	if bound, err := strconv.ParseFloat(tag.Get("min"), 64); err == nil {
		low = bound
	}
	if bound, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil {
		high = bound
	}
	number, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil || math.IsNaN(number) || strings.ContainsAny(text, "xX"):
		return fmt.Errorf("%q is not a number", text)
	case number < low:
		return fmt.Errorf("%s is too small; the least is %s", text, formatNumber(low))
	case number > high:
		return fmt.Errorf("%s is too large; the most is %s", text, formatNumber(high))
	case v.CanFloat():
		v.SetFloat(number)
	case number != math.Trunc(number):
		return fmt.Errorf("%s is not a whole number", text)
	case v.CanInt():
		v.SetInt(int64(number))
	default:
		v.SetUint(uint64(number))
	}
	return nil
}

func formatNumber(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
