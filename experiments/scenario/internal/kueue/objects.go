package kueue

import (
	"errors"
	"fmt"

	"github.com/gpuqsim/gpuqsim/models/quota"
)

func (c *converter) flavor(o *object) error {
	spec, err := decodeAll[struct {
		NodeLabels   map[string]string `json:"nodeLabels"`
		TopologyName string            `json:"topologyName"`
		NodeTaints   []struct {
			Key       string `json:"key"`
			Value     string `json:"value"`
			Effect    string `json:"effect"`
			TimeAdded any    `json:"timeAdded"`
		} `json:"nodeTaints"`
		Tolerations []struct {
			Key      string `json:"key"`
			Operator string `json:"operator"`
			Value    string `json:"value"`
			Effect   string `json:"effect"`
			Seconds  any    `json:"tolerationSeconds"`
		} `json:"tolerations"`
	}](c, o, o.Spec, "spec.")
	if err != nil {
		return err
	}
	f := &quota.Flavor{Labels: spec.NodeLabels}
	c.setTopology(f, spec.TopologyName)
	for _, t := range spec.NodeTaints {
		f.Taints = append(f.Taints, quota.Taint{Key: t.Key, Value: t.Value, Effect: t.Effect})
	}
	for _, t := range spec.Tolerations {
		f.Tolerations = append(f.Tolerations, quota.Toleration{Key: t.Key, Operator: t.Operator, Value: t.Value, Effect: t.Effect})
	}
	return c.put(o, "flavors", o.Metadata.Name, f)
}

func (c *converter) localQueue(o *object) error {
	spec, err := decodeAll[struct {
		ClusterQueue string      `json:"clusterQueue"`
		StopPolicy   string      `json:"stopPolicy"`
		FairSharing  fairSharing `json:"fairSharing"`
	}](c, o, o.Spec, "spec.")
	if err != nil {
		return err
	}
	if spec.ClusterQueue == "" {
		return errors.New("it leads nowhere; set spec.clusterQueue")
	}
	name := o.Metadata.Name
	if o.Metadata.Namespace != "" {
		name = o.Metadata.Namespace + "/" + name
	}
	return c.put(o, "local_queues", name, &quota.LocalQueue{Queue: spec.ClusterQueue, Stop: spec.StopPolicy, Weight: (*float64)(spec.FairSharing.Weight)})
}

type priorityClass struct {
	Value         *int32 `json:"value"`
	GlobalDefault bool   `json:"globalDefault"`
}

func readClass(o *object) (class priorityClass, err error) {
	err = decode(o.source.JSON, &class)
	if err == nil && class.Value == nil {
		err = errors.New("it has no priority; set value, beside metadata and not under spec")
	}
	return class, err
}

func (c *converter) priorityClass(o *object) error {
	class, err := readClass(o)
	if err != nil {
		return err
	}
	return c.put(o, "priority_classes", o.Metadata.Name, class.Value)
}

func (c *converter) deferPodClass(o *object) error {
	c.podClasses = append(c.podClasses, o)
	return nil
}

func (c *converter) addPodClasses() error {
	for _, o := range c.podClasses {
		class, err := readClass(o)
		if err == nil && class.GlobalDefault {
			err = c.set(o, &quota.Config{DefaultPriority: *class.Value})
		}
		if err == nil && !c.has("priority_classes", o.Metadata.Name) {
			err = c.put(o, "priority_classes", o.Metadata.Name, class.Value)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", o, err)
		}
	}
	return nil
}

func (c *converter) namespace(o *object) error {
	return c.put(o, "namespaces", o.Metadata.Name, o.Metadata.Labels)
}

func (c *converter) topology(o *object) error {
	spec, err := decodeAll[struct {
		Levels []struct {
			NodeLabel string `json:"nodeLabel"`
		} `json:"levels"`
	}](c, o, o.Spec, "spec.")
	if err != nil {
		return err
	}
	if len(spec.Levels) == 0 {
		return errors.New("it has no levels; list a nodeLabel for each under spec.levels, widest first")
	}
	var levels []string
	for _, l := range spec.Levels {
		levels = append(levels, l.NodeLabel)
	}
	c.topologies[o.Metadata.Name] = levels
	return nil
}

// setTopology gives a flavor the levels of the Topology that it names, if any.
func (c *converter) setTopology(f *quota.Flavor, name string) {
	f.Topology = c.topologies[name]
	if f.Topology == nil {
		f.MissingTopology = name
	}
}
