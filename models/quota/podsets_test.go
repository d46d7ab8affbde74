package quota_test

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/models/quota"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// flavorFor returns what one job is given in a queue with 4 GPUs of each flavor.
func flavorFor(t *testing.T, shape *sim.Shape) string {
	t.Helper()
	cfg := &quota.Config{Queues: []quota.Queue{{Name: "q"}}, Flavors: []quota.Flavor{
		{Name: "spot", Labels: map[string]string{"zone": "a"}, Taints: []quota.Taint{{Key: "spot", Value: "yes", Effect: "NoSchedule"}}},
		{Name: "old", Labels: map[string]string{"zone": "a", "generation": "3"}},
		{Name: "new", Labels: map[string]string{"generation": "5"}, Taints: []quota.Taint{{Key: "own"}}, Tolerations: []quota.Toleration{{Key: "own", Operator: "Exists"}}},
	}}
	for _, f := range cfg.Flavors {
		nominal := &cfg.Queues[0].Nominal
		nominal.Flavors = append(nominal.Flavors, quota.FlavorAmounts{Name: f.Name, Resources: map[string]units.Quantity{units.GPU: 4}})
	}
	r, err := sim.Run(sim.Config{Jobs: []sim.Job{{Shape: shape, Owner: &sim.Owner{}}}, Gates: []sim.Gate{quota.New(cfg, nil)}})
	if err != nil {
		t.Fatal(err)
	}
	return r.Flavor(0)
}

func TestConstraintsChooseTheFlavor(t *testing.T) {
	rule := func(key, operator string, values ...string) []sim.LabelRule {
		return []sim.LabelRule{{Key: key, Operator: operator, Values: values}}
	}
	for name, c := range map[string]struct {
		pod  sim.Constraints
		want string
	}{
		"an untolerated taint is passed over": {sim.Constraints{}, "old"},
		"a toleration opens it":               {sim.Constraints{Tolerations: []sim.Toleration{{Key: "spot", Value: "yes"}}}, "spot"},
		"but not one of another value":        {sim.Constraints{Tolerations: []sim.Toleration{{Key: "spot", Value: "no"}}}, "old"},
		"a flavor without the key passes":     {sim.Constraints{NodeSelector: map[string]string{"zone": "b"}}, "new"},
		"no flavor matches":                   {sim.Constraints{NodeSelector: map[string]string{"generation": "4"}}, ""},
		"affinity compares numbers":           {sim.Constraints{Affinity: [][]sim.LabelRule{rule("generation", "Gt", "3")}}, "new"},
		"a term on other keys passes":         {sim.Constraints{Affinity: [][]sim.LabelRule{rule("zone", "NotIn", "a"), rule("disk", "Exists")}}, "old"},
	} {
		shape := gpuShape(1)
		shape.Constraints = &c.pod
		if got := flavorFor(t, shape); got != c.want {
			t.Errorf("%s: got flavor %q, want %q", name, got, c.want)
		}
	}
}

func TestPodSetsAddUpAndChooseApart(t *testing.T) {
	for others, want := range map[int]string{1: "old", 2: "new+old", 5: ""} {
		shape := gpuShape(3)
		shape.Others = []sim.PodSet{gpuShape(others).PodSet}
		if got := flavorFor(t, shape); got != want {
			t.Errorf("3 and %d GPUs: got flavor %q, want %q", others, got, want)
		}
	}
}
