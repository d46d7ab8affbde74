package kube

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"
)

// Trim leaves in an object only the fields that its kind's reader declares.
func (k *Kind) Trim(object map[string]any) error {
	if k.Unpack != nil {
		if err := k.Unpack(object); err != nil {
			return err
		}
	}
	trim(object, k.Fields)
	if k.Withhold != nil {
		k.Withhold(object)
	}
	object["kind"] = k.Name
	return nil
}

func trim(value any, t reflect.Type) {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return
	}
	switch value := value.(type) {
	case []any:
		for i := range value {
			if t.Kind() == reflect.Slice {
				trim(value[i], t.Elem())
			} else {
				value[i] = nil
			}
		}
	case map[string]any:
		for key, member := range value {
			switch field := memberType(t, key); {
			case field != nil:
				trim(member, field)
			case isUnmodelled(key):
				value[key] = "" // the key is enough for the warning
			default:
				delete(value, key)
			}
		}
	}
}

// declared holds the fields of each struct by their keys, in lower case as encoding/json ignores it.
var declared sync.Map

// memberType returns nil for a key that is not read.
func memberType(t reflect.Type, key string) reflect.Type {
	if t.Kind() == reflect.Map {
		return t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields, known := declared.Load(t)
	if !known {
		fields, _ = declared.LoadOrStore(t, fieldsOf(t))
	}
	return fields.(map[string]reflect.Type)[strings.ToLower(key)]
}

func fieldsOf(t reflect.Type) map[string]reflect.Type {
	byKey := map[string]reflect.Type{}
	for field := range t.Fields() {
		if field.Anonymous {
			maps.Copy(byKey, fieldsOf(field.Type))
		} else if name := cmp.Or(field.Tag.Get("json"), field.Name); name != "-" {
			byKey[strings.ToLower(name)] = field.Type
		}
	}
	return byKey
}

// MayUseGPUs reports whether a trimmed Pod or Job asks for an accelerator, or belongs to a queue, a gang or a Workflow.
func MayUseGPUs(object []byte) bool {
	var found struct {
		Metadata Meta
		Spec     struct {
			PodSpec
			Template Template
		}
	}
	if json.Unmarshal(object, &found) != nil || bytes.Contains(object, []byte(`"resourceClaims":`)) {
		return true // its reader will tell
	}
	labels, pod := &found.Metadata.Labels, &Pod{Metadata: found.Metadata, Spec: found.Spec.PodSpec}
	return labels.Queue+labels.Workflow != "" || memberOf(pod) != nil || pod.Spec.mayUseGPUs() || found.Spec.Template.Spec.mayUseGPUs()
}

func (s *PodSpec) mayUseGPUs() bool {
	amounts, err := s.Requests()
	for name, amount := range amounts {
		if amount > 0 && isAccelerator(name) {
			return true
		}
	}
	return err != nil
}
