// Package kueue turns Kueue's manifests, v1beta1 or v1beta2, as written or as
// exported, into a scenario's quota section.
//
// It refuses what only a manifest can get wrong. The rest is left to
// [quota.Config.Check], which sees the section after overrides.
package kueue

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	strictjson "sigs.k8s.io/json"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/traces"
)

const (
	apiGroup = "kueue.x-k8s.io/"
	// maxObjects is far above any real cluster's count of queues, flavors and classes.
	maxObjects = 100_000
)

// Takes reports whether Convert wants an object.
func Takes(o traces.Object) bool {
	return strings.Contains(o.APIVersion, apiGroup) || o.Kind == "PriorityClass" || o.Kind == "Namespace" ||
		o.Kind == "ConfigMap" && bytes.Contains(o.JSON, []byte("config."+apiGroup))
}

// An object is a manifest, with the fields that several kinds share.
type object struct {
	source   traces.Object
	Metadata struct {
		Name      string            `json:"name"`
		Namespace string            `json:"namespace"`
		Labels    map[string]string `json:"labels"`
	} `json:"metadata"`
	Spec json.RawMessage `json:"spec"`
}

func (o *object) where() string { return fmt.Sprintf("%s:%d", o.source.File, o.source.Line) }

func (o *object) String() string {
	return strings.TrimSpace(o.where() + ": " + o.source.Kind + " " + o.Metadata.Name)
}

func (o *object) isV1beta1() bool { return strings.HasSuffix(o.source.APIVersion, "/v1beta1") }

// A converter builds the quota section, one object at a time.
type converter struct {
	section  *keys.Node
	warnings []string
	// places gives the index of each "collection/name" within its collection.
	places map[string]int
	// used lists each flavor that a queue names, with that queue.
	used []flavorUse
	// podClasses holds the PriorityClasses, which yield to WorkloadPriorityClasses.
	podClasses []*object
	// topologies and provisioning hold, by name, what flavors and admission checks refer to.
	topologies   map[string][]string
	provisioning map[string]*quota.Provisioning
}

type flavorUse struct {
	name string
	by   *object
}

var readers = map[string]func(*converter, *object) error{
	"ResourceFlavor":            (*converter).flavor,
	"Topology":                  (*converter).topology,
	"AdmissionCheck":            (*converter).admissionCheck,
	"ProvisioningRequestConfig": (*converter).provisioningConfig,
	"ClusterQueue":              (*converter).clusterQueue,
	"Cohort":                    (*converter).cohort,
	"LocalQueue":                (*converter).localQueue,
	"WorkloadPriorityClass":     (*converter).priorityClass,
	"PriorityClass":             (*converter).deferPodClass,
	"Namespace":                 (*converter).namespace,
	"Configuration":             (*converter).configuration,
	"ConfigMap":                 (*converter).configMap,
}

// Convert returns the settings that objects amount to, as a tree from the
// scenario's root, or nil if none of them is Kueue's own.
func Convert(objects []traces.Object) (settings *keys.Node, warnings []string, err error) {
	if len(objects) > maxObjects {
		return nil, nil, fmt.Errorf("%s: %d Kueue objects are more than the limit of %d", objects[0].File, len(objects), maxObjects)
	}
	c := &converter{places: map[string]int{}, topologies: map[string][]string{}, provisioning: map[string]*quota.Provisioning{}}
	own := slices.IndexFunc(objects, func(o traces.Object) bool {
		return readers[o.Kind] != nil && o.Kind != "PriorityClass" && o.Kind != "Namespace"
	})
	if own < 0 {
		for _, o := range objects {
			c.warn("%s: %s is left out, since no Kueue queues came with it", o.File, o.Kind)
		}
		return nil, c.warnings, nil
	}
	c.section = keys.NewMap((&object{source: objects[own]}).where())
	// Objects that others refer to are read first.
	referredTo := func(o traces.Object) bool { return o.Kind == "Topology" || o.Kind == "ProvisioningRequestConfig" }
	first := slices.DeleteFunc(slices.Clone(objects), func(o traces.Object) bool { return !referredTo(o) })
	for _, source := range append(first, slices.DeleteFunc(slices.Clone(objects), referredTo)...) {
		o := &object{source: source}
		if err := c.read(o); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", o, err)
		}
	}
	if err := errors.Join(c.addPodClasses(), c.markMissingFlavors()); err != nil {
		return nil, nil, err
	}
	return keys.Nest([]string{"quota"}, c.section), c.warnings, nil
}

func (c *converter) read(o *object) error {
	if err := decode(o.source.JSON, o); err != nil {
		return err
	}
	read := readers[o.source.Kind]
	_, version, isKueue := strings.Cut(o.source.APIVersion, apiGroup)
	switch {
	case read == nil:
		c.warn("%s is not modelled, and is left out", o)
		return nil
	case isKueue && version != "v1beta1" && version != "v1beta2" && o.source.Kind != "Topology": // its v1alpha1 has the same fields
		return fmt.Errorf("API version %s is not read; convert it to v1beta1 or v1beta2", version)
	case o.Metadata.Name == "" && o.source.Kind != "Configuration":
		return errors.New("it has no name; set metadata.name")
	}
	return read(c, o)
}

func (c *converter) warn(format string, args ...any) {
	const most = 200
	if text := fmt.Sprintf(format, args...); len(c.warnings) < most && !slices.Contains(c.warnings, text) {
		c.warnings = append(c.warnings, text)
	}
}

// decode reads JSON, and explains a value of the wrong type in the manifest's terms.
func decode(data []byte, target any) error {
	if len(data) == 0 {
		return nil
	}
	err := json.Unmarshal(data, target)
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	advice := "correct its type"
	if wrong.Type.Kind() == reflect.String {
		advice = "put text in quotes"
	} else if wrong.Value == "string" {
		advice = "correct its type (numbers, true and false take no quotes)"
	}
	return fmt.Errorf("%s cannot be this %s; %s", cmp.Or(wrong.Field, "the value"), wrong.Value, advice)
}

// decodeAll is like decode, and warns of each field that T lacks unless it is listed as harmless.
func decodeAll[T any](c *converter, o *object, data []byte, prefix string, harmless ...string) (target T, err error) {
	if err := decode(data, new(T)); err != nil || len(data) == 0 {
		return target, err
	}
	unknown, err := strictjson.UnmarshalStrict(data, &target, strictjson.DisallowUnknownFields)
	for _, fault := range unknown {
		if field, ok := errors.AsType[strictjson.FieldError](fault); ok && !slices.Contains(harmless, field.FieldPath()) {
			c.warn("%s: %s%s is not modelled, and is left out", o, prefix, field.FieldPath())
		}
	}
	return target, err
}

// put adds a member to a collection. As with kubectl apply, the later of two objects
// with one name wins.
func (c *converter) put(o *object, collection, name string, value any) error {
	node, err := keys.Encode(value, o.where())
	if err != nil {
		return err
	}
	members := c.section.Get(collection)
	if members == nil {
		members = keys.NewMap(o.where())
		c.section.Add(collection, members)
	}
	if i, seen := c.places[collection+"/"+name]; seen {
		if members.Items[i].String() != node.String() {
			c.warn("%s replaces the one at %s", o, members.Items[i].Where)
		}
		members.Items[i] = node
		return nil
	}
	c.places[collection+"/"+name] = len(members.Keys)
	members.Add(name, node)
	return nil
}

func (c *converter) has(collection, name string) bool {
	_, seen := c.places[collection+"/"+name]
	return seen
}

// set lays the keys of settings over the section.
func (c *converter) set(o *object, settings *quota.Config) error {
	node, err := keys.Encode(settings, o.where())
	c.section = keys.Merge(c.section, node)
	return err
}

func (c *converter) markMissingFlavors() error {
	for _, use := range c.used {
		if !c.has("flavors", use.name) {
			if err := c.put(use.by, "flavors", use.name, &quota.Flavor{Missing: true}); err != nil {
				return err
			}
		}
	}
	return nil
}
