package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A portTaker is a gate that only keeps its port.
type portTaker struct {
	sim.Gate
	port *sim.Port
}

func (p *portTaker) Open(port *sim.Port) { p.port = port }

func newCluster(t *testing.T, setup nodes.Setup, pools ...nodes.Config) *Cluster {
	t.Helper()
	gate := &portTaker{}
	if _, err := sim.Run(sim.Config{Gates: []sim.Gate{gate}}); err != nil {
		t.Fatal(err)
	}
	setup.States = []nodes.State{{Pools: pools}}
	return New(gate.port, setup)
}

func pool(name string, count int, gpus units.Quantity) nodes.Config {
	return nodes.Config{Name: name, Count: &count, Resources: map[string]units.Quantity{units.GPU: gpus}}
}

func shape(pods int, gpus, cpus float64) *sim.Shape {
	return &sim.Shape{PodSet: sim.PodSet{Pods: pods, Requests: []sim.Request{
		{Resource: units.CPU, Amount: int64(cpus * 1000)}, {Resource: units.GPU, Amount: int64(gpus * 1000)},
	}}}
}

func nodeIDs(claims []Claim) (ids []int) {
	for _, claim := range claims {
		ids = append(ids, slices.Repeat([]int{claim.Node.ID}, claim.Pods)...)
	}
	slices.Sort(ids)
	return ids
}

// naivePlace puts one pod at a time on the best of all the nodes.
func naivePlace(free [][2]int64, rule string, pods int, pod [2]int64, onePerNode bool) (ids []int) {
	free = slices.Clone(free)
	for range pods {
		best := -1
		for id, f := range free {
			if f[0] < pod[0] || f[1] < pod[1] || onePerNode && slices.Contains(ids, id) {
				continue
			}
			if best < 0 || rule == "best-fit" && f[0] < free[best][0] || rule == "spread" && f[0] > free[best][0] {
				best = id
			}
		}
		if best < 0 {
			return nil
		}
		ids, free[best] = append(ids, best), [2]int64{free[best][0] - pod[0], free[best][1] - pod[1]}
	}
	slices.Sort(ids)
	return ids
}

func TestPlacementAgreesWithAScanOfAllNodes(t *testing.T) {
	for _, rule := range []string{"first-fit", "best-fit", "spread"} {
		r := rand.New(rand.NewPCG(1, 1))
		small, huge := pool("small", 70, 4), pool("huge", 3, 40)
		small.Resources[units.CPU] = 6
		c := newCluster(t, nodes.Setup{}, small, huge)
		var running [][]Claim
		for step := range 4000 {
			if len(running) > 0 && r.IntN(110) < len(running) {
				at := r.IntN(len(running))
				c.Give(running[at])
				running = slices.Delete(running, at, at+1)
				continue
			}
			var free [][2]int64
			for _, n := range c.Nodes() {
				free = append(free, [2]int64(n.Free()))
			}
			d := c.Demand(Request{Shape: shape(1+r.IntN(3), float64(1+r.IntN(5)), float64(r.IntN(4))), PodPerNode: r.IntN(2) == 0})
			want := naivePlace(free, rule, d.Needs[0].Pods, [2]int64(d.Needs[0].Amounts), d.PodPerNode)
			fits := c.Fits(d, &Filter{})
			claims, _ := c.Place(d, PlacementNamed(rule), &Filter{}, nil)
			got := nodeIDs(claims)
			// spread breaks ties by more than the order, so compare how empty its nodes were.
			emptiness := func(ids []int) (most int64) {
				for _, id := range ids {
					most = max(most, free[id][0])
				}
				return most
			}
			if fits != (want != nil) || emptiness(got) != emptiness(want) || rule != "spread" && !slices.Equal(got, want) {
				t.Fatalf("%s, step %d: fits %v on %v, want %v", rule, step, fits, got, want)
			}
			running = append(running, claims)
		}
	}
}

func TestSlurmTakesTheShortestRunThatIsLongEnough(t *testing.T) {
	// The usable nodes are 0-2, 4-5, 7 and 9-11.
	var filter Filter
	for _, id := range []int{3, 6, 8} {
		filter.Avoid.Add(id)
	}
	for pods, want := range map[int][]int{1: {7}, 2: {4, 5}, 3: {0, 1, 2}, 4: {0, 1, 2, 7}, 8: {0, 1, 2, 4, 5, 9, 10, 11}, 10: nil} {
		c := newCluster(t, nodes.Setup{}, pool("n", 12, 4))
		claims, _ := c.Place(c.Demand(Request{Shape: shape(pods, 1, 0), PodPerNode: true}), PlacementNamed("slurm"), &filter, nil)
		if got := nodeIDs(claims); !slices.Equal(got, want) {
			t.Errorf("%d nodes: got %v, want %v", pods, got, want)
		}
	}
}

func TestFractionsShareACard(t *testing.T) {
	c := newCluster(t, nodes.Setup{}, pool("n", 1, 2))
	place := func(pods int, gpus float64) []Claim {
		claims, _ := c.Place(c.Demand(Request{Shape: shape(pods, gpus, 0)}), PlacementNamed("first-fit"), &Filter{}, nil)
		return claims
	}
	first, second := place(1, 0.7), place(1, 0.5)
	if fullest := place(1, 0.25); fullest[0].Share != first[0].Share || second[0].Share == first[0].Share {
		t.Errorf("cards: 0.7 on %d, 0.5 on %d, 0.25 on %d", first[0].Share, second[0].Share, fullest[0].Share)
	}
	if place(1, 0.55) != nil || place(3, 0.18) != nil {
		t.Error("a fraction was spread over two cards")
	}
	if c.Give(second); place(1, 1) == nil {
		t.Error("a card that its last job has left is not whole again")
	}
}

func TestWhichPoolsAJobMayUse(t *testing.T) {
	a100, t4, spot, cpu := pool("a100", 1, 8), pool("cheap", 1, 1), pool("spot", 1, 1), nodes.Config{Name: "cpu"}
	a100.Labels, t4.Labels = map[string]string{"zone": "1"}, map[string]string{"zone": "2"}
	t4.GPUType, spot.Taints = "t4", []string{"spot=yes:NoSchedule"}
	c := newCluster(t, nodes.Setup{Flavors: map[string]map[string]string{"east": {"zone": "2"}}}, a100, t4, spot, cpu)
	with := func(gpuType string, constraints *sim.Constraints) *sim.Shape {
		s := shape(1, 1, 0)
		s.GPUType, s.Constraints = gpuType, constraints
		return s
	}
	for name, test := range map[string]struct {
		request Request
		want    string
	}{
		"a type by name or key":  {Request{Shape: with("T4|a100", nil)}, "[a100 cheap]"},
		"a type that none has":   {Request{Shape: with("h100", nil)}, "[spot]"},
		"a flavor by labels":     {Request{Shape: with("", nil), Flavor: "east"}, "[cheap]"},
		"a flavor by name":       {Request{Shape: with("", &sim.Constraints{}), Flavor: "spot+other"}, "[spot]"},
		"a flavor with no pool":  {Request{Shape: with("", nil), Flavor: "other"}, "[a100 cheap spot]"},
		"a queue's pools":        {Request{Shape: with("", nil), Pools: []string{"cheap"}}, "[cheap]"},
		"a selector":             {Request{Shape: with("", &sim.Constraints{NodeSelector: map[string]string{"zone": "1", "unknown": "x"}})}, "[a100]"},
		"an affinity":            {Request{Shape: with("", &sim.Constraints{Affinity: [][]sim.LabelRule{{{Key: "zone", Operator: "Gt", Values: []string{"1"}}}}})}, "[cheap]"},
		"a toleration":           {Request{Shape: with("", &sim.Constraints{Tolerations: []sim.Toleration{{Key: "spot", Operator: "Exists"}}})}, "[a100 cheap spot]"},
		"no GPU, no tolerations": {Request{Shape: shape(1, 0, 1)}, "[a100 cheap cpu]"},
	} {
		var got []string
		for d, i := c.Demand(test.request), 0; i < len(c.pools); i++ {
			if d.PerNode(&d.Needs[0], c.pools[i]) > 0 {
				got = append(got, c.pools[i].Config.Name)
			}
		}
		if fmt.Sprint(got) != test.want {
			t.Errorf("%s: got %v, want %s", name, got, test.want)
		}
	}
}

func TestPodSetsMustFitTogether(t *testing.T) {
	node := pool("n", 2, 8)
	node.Resources[units.CPU] = 8
	c := newCluster(t, nodes.Setup{}, node)
	for cpus, want := range map[float64]bool{6: true, 7: false} {
		job := shape(1, 0, 2)
		job.Others = []sim.PodSet{shape(2, 8, cpus).PodSet}
		d := c.Demand(Request{Shape: job})
		if still, _ := c.Reach(d); still != want || c.Fits(d, &Filter{}) != want || c.FreeGPUs() != 16*units.OneGPU {
			t.Errorf("a launcher beside workers of %v CPUs: reach %v, %d free", cpus, still, c.FreeGPUs())
		}
	}
}

func TestEveryRulePlacesPodSetsThatFit(t *testing.T) {
	node := pool("n", 2, 8)
	node.Resources[units.CPU] = 8
	// Workers on both nodes would leave the launcher none with all its CPUs.
	job := shape(1, 0, 8)
	job.Others = []sim.PodSet{shape(2, 4, 1).PodSet}
	for _, name := range PlacementNames() {
		rule := PlacementNamed(name)
		c := newCluster(t, nodes.Setup{}, node)
		if claims, _ := c.Place(c.Demand(Request{Shape: job}), rule, &Filter{}, nil); !slices.Equal(nodeIDs(claims), []int{0, 0, 1}) {
			t.Errorf("%s puts the pods on nodes %v", name, nodeIDs(claims))
		}
	}
}

func TestARemovedNodeFinishesItsJob(t *testing.T) {
	c := newCluster(t, nodes.Setup{Scaled: map[string]int{"n": 2}}, pool("n", 1, 2))
	d := c.Demand(Request{Shape: shape(1, 1, 0)})
	n := c.Add(c.Pools()[0])
	if c.Fits(d, &Filter{}) {
		t.Error("a node that is booting has room")
	}
	c.SetOpen(n, true)
	claims, _ := c.Place(d, PlacementNamed("first-fit"), &Filter{}, nil)
	c.Occupy(claims)
	if c.Remove(n); c.Fits(d, &Filter{}) || c.GPUs() != 2*units.OneGPU || c.Add(c.Pools()[0]) == n {
		t.Error("a busy node that was removed has room, or has gone already")
	}
	c.Give(claims)
	if c.Vacate(claims); c.GPUs() != 0 || c.Add(c.Pools()[0]) != n {
		t.Error("the node has not gone with its job")
	}
}
