package sim

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A TopologyRequest asks Kueue to keep the pods of a set close together.
type TopologyRequest struct {
	Mode TopologyMode `json:"mode,omitempty"`
	// Level is the node label of the domain that is required or preferred.
	Level string `json:"level,omitempty"`
	// Slices has up to three layers, widest first.
	Slices []Slice `json:"slices,omitempty"`
	// Group joins two sets, a leader of one pod and its workers, which are placed as one.
	Group string `json:"group,omitempty"`
}

// A TopologyMode says how much a set minds where its pods are. It is empty for slices alone.
type TopologyMode string

// The modes of a [TopologyRequest].
const (
	Required      TopologyMode = "required"
	Preferred     TopologyMode = "preferred"
	Unconstrained TopologyMode = "unconstrained"
)

// A Slice keeps each run of Size pods within one domain of a level.
type Slice struct {
	Size  int    `json:"size"`
	Level string `json:"level"`
}

// ParseTopology reads a request as a job CSV has it: "required:rack" and "4:rack+2:host".
// It returns nil if both are empty.
func ParseTopology(topology, slices string) (*TopologyRequest, error) {
	if topology == "" && slices == "" {
		return nil, nil
	}
	mode, level, _ := strings.Cut(topology, ":")
	r := &TopologyRequest{Mode: TopologyMode(strings.ToLower(strings.TrimSpace(mode))), Level: strings.TrimSpace(level)}
	for text := range strings.FieldsFuncSeq(slices, func(c rune) bool { return c == '+' }) {
		size, level, _ := strings.Cut(text, ":")
		n, err := strconv.Atoi(strings.TrimSpace(size))
		if err != nil {
			return nil, fmt.Errorf("%q is not a slice; write SIZE:LABEL, as in 4:example.com/rack", text)
		}
		r.Slices = append(r.Slices, Slice{n, strings.TrimSpace(level)})
	}
	return r, r.Check()
}

// Check refuses what Kueue's webhook would.
func (r *TopologyRequest) Check() error {
	named := r.Mode == Required || r.Mode == Preferred
	switch {
	case named != (r.Level != "") || !named && r.Mode != Unconstrained && r.Mode != "":
		return fmt.Errorf("%q is not a topology request; write required:LABEL, preferred:LABEL or unconstrained", strings.TrimSuffix(string(r.Mode)+":"+r.Level, ":"))
	case r.Group != "" && (!named || len(r.Slices) > 0):
		return errors.New("a leader and its workers need a required or preferred topology, and no slices")
	case len(r.Slices) > 3:
		return errors.New("there are more than three layers of slices; drop some")
	}
	for i, s := range r.Slices {
		if s.Size < 1 || s.Level == "" {
			return errors.New("a slice needs a size of at least 1 and a label, as in 4:example.com/rack")
		}
		if i > 0 && r.Slices[i-1].Size%s.Size != 0 {
			return fmt.Errorf("slices of %d pods do not divide those of %d; put the widest layer first", s.Size, r.Slices[i-1].Size)
		}
	}
	return nil
}

// Text returns the two texts that [ParseTopology] reads. r may be nil.
func (r *TopologyRequest) Text() (topology, slices string) {
	if r == nil {
		return "", ""
	}
	layers := make([]string, len(r.Slices))
	for i, s := range r.Slices {
		layers[i] = fmt.Sprintf("%d:%s", s.Size, s.Level)
	}
	return strings.TrimSuffix(string(r.Mode)+":"+r.Level, ":"), strings.Join(layers, "+")
}
