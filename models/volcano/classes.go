package volcano

import (
	"cmp"

	"github.com/gpuqsim/gpuqsim/sim"
)

// standing is what a job's class and annotations say of it.
type standing struct {
	priority int32
	// critical is for conformance; protected is volcano.sh/preemptable: "false".
	critical, protected, neverPreempts bool
	unknownClass                       bool
}

// systemCritical is the least value of Kubernetes' two system classes.
const systemCritical = 2_000_000_000

// classes finds a job's PriorityClass.
type classes struct {
	byName  map[string]*PriorityClass
	byValue map[int32]*PriorityClass
	global  *PriorityClass
}

func newClasses(list []PriorityClass) classes {
	c := classes{byName: map[string]*PriorityClass{}, byValue: map[int32]*PriorityClass{}}
	for i := range list {
		class := &list[i]
		c.byName[class.Name], c.byValue[class.Value] = class, cmp.Or(c.byValue[class.Value], class)
		if class.Default {
			c.global = class
		}
	}
	return c
}

// standingOf goes by the name of the class, or else by the class that has the job's priority.
func (c *classes) standingOf(t *sim.Task) standing {
	s := standing{priority: t.Priority, protected: t.More().Protected}
	class := c.byName[t.Owner.PriorityClass]
	if class == nil && t.Priority != 0 {
		class = c.byValue[t.Priority]
	} else if class == nil {
		class, s.unknownClass = c.global, t.Owner.PriorityClass != ""
	}
	if class != nil {
		s.priority, s.neverPreempts = class.Value, class.NeverPreempts
	}
	s.critical = t.Owner.Namespace == "kube-system" || s.priority >= systemCritical ||
		t.Owner.PriorityClass == "system-cluster-critical" || t.Owner.PriorityClass == "system-node-critical"
	return s
}
