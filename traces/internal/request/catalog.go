// Package request turns what jobs ask for into shapes that equal jobs share.
package request

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// MaxPods bounds the pods of one job.
const MaxPods = 1_000_000

// A Catalog gives equal shapes, and equal owners, one pointer. The zero value is ready.
type Catalog struct {
	shapes map[string]*sim.Shape
	owners map[sim.Owner]*sim.Owner
	arrays map[string]*sim.Array
	key    []byte
}

// Owner returns the one pointer to an owner.
func (c *Catalog) Owner(o sim.Owner) *sim.Owner {
	if known := c.owners[o]; known != nil {
		return known
	}
	if c.owners == nil {
		c.owners = map[sim.Owner]*sim.Owner{}
	}
	// The strings may be slices of a large buffer.
	kept := &sim.Owner{
		Queue: strings.Clone(o.Queue), User: strings.Clone(o.User), Account: strings.Clone(o.Account),
		QOS: strings.Clone(o.QOS), Namespace: strings.Clone(o.Namespace), PriorityClass: strings.Clone(o.PriorityClass),
		Reservation: strings.Clone(o.Reservation),
	}
	c.owners[*kept] = kept
	return kept
}

// Array returns the one pointer to the job array of a name.
func (c *Catalog) Array(name string) *sim.Array {
	if c.arrays == nil {
		c.arrays = map[string]*sim.Array{}
	}
	if c.arrays[name] == nil {
		name = strings.Clone(name)
		c.arrays[name] = &sim.Array{Name: name}
	}
	return c.arrays[name]
}

// Shape returns the shape of one or more pod sets. Their requests may be in any
// order and hold zeros, and the caller may reuse them.
func (c *Catalog) Shape(sets ...sim.PodSet) (*sim.Shape, error) {
	return c.ShapeLike(&sim.Shape{}, sets...)
}

// ShapeLike is Shape for a job that asks for what whole does beside its pods, such as licences.
func (c *Catalog) ShapeLike(whole *sim.Shape, sets ...sim.PodSet) (*sim.Shape, error) {
	c.key = appendWholeKey(c.key[:0], whole)
	for i := range sets {
		c.key = appendSetKey(c.key, &sets[i])
	}
	if known := c.shapes[string(c.key)]; known != nil {
		return known, nil
	}
	if c.shapes == nil {
		c.shapes = map[string]*sim.Shape{}
	}
	written, tidy := string(c.key), make([]sim.PodSet, len(sets))
	c.key = appendWholeKey(c.key[:0], whole)
	for i, set := range sets {
		var err error
		if tidy[i], err = tidySet(set, len(sets)); err != nil {
			return nil, err
		}
		c.key = appendSetKey(c.key, &tidy[i])
	}
	shape := c.shapes[string(c.key)]
	if shape == nil {
		shape = new(*whole)
		shape.PodSet, shape.Others = tidy[0], append([]sim.PodSet(nil), tidy[1:]...)
		c.shapes[string(c.key)] = shape
	}
	c.shapes[written] = shape
	return shape, nil
}

func tidySet(set sim.PodSet, sets int) (sim.PodSet, error) {
	if set.Pods < 1 || set.Pods > MaxPods {
		return set, fmt.Errorf("a job has %d pods; give it 1 to %d", set.Pods, MaxPods)
	}
	if set.MinPods < 0 || set.MinPods > set.Pods {
		return set, fmt.Errorf("a job has %d pods, and at least %d; lower that minimum", set.Pods, set.MinPods)
	}
	if set.Topology != nil {
		if err := set.Topology.Check(); err != nil {
			return set, err
		}
	}
	var requests []sim.Request
	for _, r := range set.Requests {
		if r.Amount > units.MaxAmount/int64(set.Pods)/int64(sets) {
			return set, fmt.Errorf("a job asks for more %s than can be counted; check its unit", r.Resource)
		}
		if r.Amount > 0 {
			requests = append(requests, sim.Request{Resource: sharedName(r.Resource), Amount: r.Amount})
		}
	}
	slices.SortFunc(requests, func(a, b sim.Request) int { return strings.Compare(a.Resource, b.Resource) })
	set.Requests, set.GPUType = requests, strings.Clone(set.GPUType)
	return set, nil
}

// sharedName gives the usual resources one copy of their name, which a run compares for every job.
func sharedName(resource string) string {
	for _, name := range [...]string{units.GPU, units.CPU, units.Memory} {
		if name == resource {
			return name
		}
	}
	return strings.Clone(resource)
}

func appendWholeKey(key []byte, s *sim.Shape) []byte {
	for _, n := range [...]int64{int64(s.Switches), int64(s.SwitchWait), int64(s.Segment), int64(len(s.Licenses))} {
		key = binary.AppendVarint(key, n)
	}
	for _, l := range s.Licenses {
		key = binary.AppendVarint(appendText(key, l.Resource), l.Amount)
	}
	return key
}

func appendSetKey(key []byte, set *sim.PodSet) []byte {
	key = binary.AppendVarint(key, int64(set.Pods))
	key = strconv.AppendBool(appendText(appendText(key, set.GPUType), set.Features), set.Exclusive)
	key = binary.AppendVarint(key, int64(len(set.Requests)))
	for _, r := range set.Requests {
		key = binary.AppendVarint(appendText(key, r.Resource), r.Amount)
	}
	var rules []byte
	if set.Constraints != nil || set.Topology != nil {
		rules, _ = json.Marshal([]any{set.Constraints, set.Topology}) // strings, numbers and maps of them always encode
	}
	return appendText(binary.AppendVarint(key, int64(set.MinPods)), string(rules))
}

func appendText(key []byte, text string) []byte {
	return append(binary.AppendVarint(key, int64(len(text))), text...)
}
