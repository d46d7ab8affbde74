package kube

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

// A topologyRequest is that of a Workload's pod set.
type topologyRequest struct {
	Required, Preferred, PodSetGroupName   string
	Unconstrained                          bool
	PodSetSliceRequiredTopology            string
	PodSetSliceSize                        int
	PodsetSliceRequiredTopologyConstraints []struct {
		Topology string
		Size     int
	}
}

// topologyAnnotations are how a pod template says the same.
type topologyAnnotations struct {
	Required      stream.Text `json:"kueue.x-k8s.io/podset-required-topology"`
	Preferred     stream.Text `json:"kueue.x-k8s.io/podset-preferred-topology"`
	Unconstrained stream.Text `json:"kueue.x-k8s.io/podset-unconstrained-topology"`
	Group         stream.Text `json:"kueue.x-k8s.io/podset-group-name"`
	SliceLevel    stream.Text `json:"kueue.x-k8s.io/podset-slice-required-topology"`
	SliceSize     stream.Text `json:"kueue.x-k8s.io/podset-slice-size"`
	Layers        stream.Text `json:"kueue.x-k8s.io/podset-slice-required-topology-constraints"`
}

// request returns nil for annotations that ask for nothing.
func (a *topologyAnnotations) request() (*sim.TopologyRequest, error) {
	t := topologyRequest{Required: string(a.Required), Preferred: string(a.Preferred), PodSetGroupName: string(a.Group), PodSetSliceRequiredTopology: string(a.SliceLevel)}
	var err error
	if t.Unconstrained, err = strconv.ParseBool(cmp.Or(string(a.Unconstrained), "false")); err != nil {
		return nil, fmt.Errorf("podset-unconstrained-topology is %.40q; write \"true\"", a.Unconstrained)
	}
	if t.PodSetSliceSize, err = strconv.Atoi(cmp.Or(string(a.SliceSize), "0")); err != nil {
		return nil, fmt.Errorf("podset-slice-size is %.40q; write a number of pods", a.SliceSize)
	}
	if a.Layers != "" && json.Unmarshal([]byte(a.Layers), &t.PodsetSliceRequiredTopologyConstraints) != nil {
		return nil, errors.New(`podset-slice-required-topology-constraints is not a list such as [{"topology": "example.com/rack", "size": 4}]`)
	}
	return t.request()
}

// request returns nil if t asks for nothing, as when it has only the fields that number pods.
func (t *topologyRequest) request() (*sim.TopologyRequest, error) {
	r := &sim.TopologyRequest{Level: cmp.Or(t.Required, t.Preferred), Group: t.PodSetGroupName}
	switch {
	case t.Required != "" && t.Preferred != "" || t.Unconstrained && r.Level != "":
		return nil, errors.New("its pods ask for more than one of a required, a preferred and an unconstrained topology; keep one")
	case t.Required != "":
		r.Mode = sim.Required
	case t.Preferred != "":
		r.Mode = sim.Preferred
	case t.Unconstrained:
		r.Mode = sim.Unconstrained
	}
	for _, layer := range t.PodsetSliceRequiredTopologyConstraints {
		r.Slices = append(r.Slices, sim.Slice{Size: layer.Size, Level: layer.Topology})
	}
	if r.Slices == nil && t.PodSetSliceRequiredTopology != "" {
		r.Slices = []sim.Slice{{Size: t.PodSetSliceSize, Level: t.PodSetSliceRequiredTopology}}
	}
	if r.Mode == "" && r.Slices == nil {
		return nil, nil
	}
	return r, r.Check()
}

// minParallelism returns the fewest pods with which a Job may be admitted, or 0 if it needs all.
func minParallelism(meta *Meta) (int, error) {
	text := meta.Annotations.MinParallelism
	n, err := strconv.ParseUint(cmp.Or(string(text), "0"), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("job-min-parallelism is %.40q; write a number of pods", text)
	}
	return int(n), nil
}
