package scenario

import "github.com/gpuqsim/gpuqsim/traces"

// schedulerKeys holds the gpus, scheduler and nodes sections.
type schedulerKeys struct{}

// schedulerFileKind names the kind of configuration that a file starts like, or "".
func schedulerFileKind([]byte) string { return "" }

func isNodeObject(o traces.Object) bool { return o.Kind == "Node" }

func schedulerSettings(clusterFiles) (conversion, error) { return conversion{}, nil }

func schedulerStage(*build) error { return nil }
