package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/models/nodes"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// An ask is a job of one pod per node, and the nodes that it should get. None is a refusal.
type ask struct {
	pods   int
	gpus   float64
	change func(*sim.Shape)
	want   string
}

// placeInTurn places jobs that never end.
func placeInTurn(t *testing.T, c *Cluster, rule string, asks ...ask) {
	t.Helper()
	for i, a := range asks {
		job := shape(a.pods, a.gpus, 1)
		if a.change != nil {
			a.change(job)
		}
		d := c.Demand(Request{Shape: job, PodPerNode: true, Switches: job.Switches})
		fits := c.Fits(d, &Filter{})
		claims, placed := c.Place(d, PlacementNamed(rule), &Filter{}, nil)
		c.Occupy(claims)
		if got := strings.Trim(fmt.Sprint(nodeIDs(claims)), "[]"); got != a.want || fits != placed {
			t.Errorf("job %d gets the nodes %q, want %q; Fits says %v", i+1, got, a.want, fits)
		}
	}
}

func TestConstraints(t *testing.T) {
	a, b, both := pool("a", 2, 1), pool("b", 3, 1), pool("both", 1, 1)
	a.Features, b.Features, both.Features = []string{"a"}, []string{"b", "ib"}, []string{"a", "b"}
	for constraint, want := range map[string]ask{
		"a&b":        {pods: 1, want: "5"},
		"a|ib":       {pods: 4, want: "0 1 2 3"},
		"[a|b]":      {pods: 4, want: "2 3 4 5"},
		"[ib|a]":     {pods: 2, want: "2 3"},
		"[a|ib]":     {pods: 4},
		"a|b&ib":     {pods: 1, want: "2"},
		"a|(b&ib)":   {pods: 1, want: "0"},
		"a|misspelt": {pods: 1},
	} {
		t.Run(constraint, func(t *testing.T) {
			want.gpus, want.change = 1, func(s *sim.Shape) { s.Features = constraint }
			placeInTurn(t, newCluster(t, nodes.Setup{}, a, b, both), "first-fit", want)
		})
	}
}

func TestAnExclusiveJobHasItsNodesToItself(t *testing.T) {
	exclusive := func(s *sim.Shape) { s.Exclusive = true }
	c := newCluster(t, nodes.Setup{}, pool("n", 2, 4))
	placeInTurn(t, c, "slurm", ask{1, 1, nil, "0"}, ask{2, 1, exclusive, ""}, ask{1, 1, exclusive, "1"}, ask{2, 0, nil, ""})
	if c.FreeGPUs() != 3*units.OneGPU {
		t.Errorf("%d thousandths of a GPU are free, want the 3 GPUs of the shared node", c.FreeGPUs())
	}
}

func TestLighterNodesGoFirst(t *testing.T) {
	heavy := pool("heavy", 4, 1)
	heavy.Weight = 10
	c := newCluster(t, nodes.Setup{}, pool("left", 1, 1), heavy, pool("right", 1, 1))
	placeInTurn(t, c, "slurm", ask{3, 1, nil, "0 1 5"}, ask{2, 1, nil, "2 3"})
}

func TestSeveralGPUTypesOnANode(t *testing.T) {
	of := func(gpuType string) func(*sim.Shape) { return func(s *sim.Shape) { s.GPUType = gpuType } }
	mixed := pool("mixed", 1, 4)
	mixed.GPUTypes = map[string]int{"a100": 1, "1g.10gb": 3}
	placeInTurn(t, newCluster(t, nodes.Setup{}, mixed), "slurm",
		ask{1, 2, of("a100"), ""}, ask{1, 2, of("1g.10gb"), "0"}, ask{1, 2, of("1G.10GB"), ""},
		ask{1, 2, nil, "0"}, ask{1, 1, of("a100"), ""})
}

func TestShardsComeFromOneGPU(t *testing.T) {
	shards := func(count units.Quantity) func(*sim.Shape) {
		amount, _ := count.Amount(shard)
		return func(s *sim.Shape) { s.Requests = append(s.Requests, sim.Request{Resource: shard, Amount: amount}) }
	}
	node := pool("n", 1, 2)
	node.Resources[shard] = 6
	placeInTurn(t, newCluster(t, nodes.Setup{}, node), "slurm",
		ask{1, 0, shards(4), ""}, ask{1, 0, shards(2), "0"}, ask{1, 2, nil, ""}, ask{1, 0, shards(2), "0"},
		ask{1, 0, shards(2), ""}, ask{1, 0, shards(1), "0"}, ask{1, 0, shards(1), "0"}, ask{1, 0, shards(1), ""})
}

func TestFastestAndCheapest(t *testing.T) {
	priced := func(name string, gpus units.Quantity, cost, speed float64) nodes.Config {
		p := pool(name, 1, gpus)
		p.Cost, p.Speed = &cost, &speed
		return p
	}
	// An hour of a GPU's work costs 4, 3 and 2.
	pools := []nodes.Config{priced("slow", 1, 2, 0.5), priced("fast", 1, 6, 2), priced("large", 2, 4, 1)}
	one := func(want string) ask { return ask{1, 1, nil, want} }
	placeInTurn(t, newCluster(t, nodes.Setup{}, pools...), "fastest", one("1"), one("2"), one("2"), one("0"))
	placeInTurn(t, newCluster(t, nodes.Setup{}, pools...), "cheapest", one("2"), one("2"), one("1"), one("0"))
}

func racks(count int, domains map[string]int) nodes.Config {
	p := pool("n", count, 1)
	p.Domains = domains
	return p
}

func TestATreeKeepsAJobUnderFewSwitches(t *testing.T) {
	switches := func(s *sim.Shape) { s.Switches = 1 }
	c := newCluster(t, nodes.Setup{Topology: &nodes.Topology{}}, racks(16, map[string]int{"leaf": 4, "spine": 8}))
	placeInTurn(t, c, "slurm",
		ask{3, 1, nil, "0 1 2"}, ask{2, 1, nil, "4 5"}, ask{1, 1, nil, "3"}, // the fullest leaf that is enough
		ask{7, 1, nil, "8 9 10 11 12 13 14"}, // two leaves of one spine
		ask{3, 1, switches, ""})
	d := c.Demand(Request{Shape: shape(3, 1, 0), Switches: 1})
	if cause, blocked := c.Cause(d, nil); !blocked || cause != sim.CauseTopology {
		t.Errorf("a job that waits for one leaf has the cause %s", cause)
	}
	placeInTurn(t, c, "slurm", ask{3, 1, nil, "6 7 15"})
}

func TestAJobNeverSpansSeparateTrees(t *testing.T) {
	islands := &nodes.Topology{Domains: []nodes.Domain{{Name: "a", Hosts: nodes.Hosts{"n-[1-2]"}}, {Name: "b", Hosts: nodes.Hosts{"n-[3-5]"}}}}
	c := newCluster(t, nodes.Setup{Topology: islands}, pool("n", 5, 1))
	if _, ever := c.Reach(c.Demand(Request{Shape: shape(4, 1, 0)})); ever {
		t.Error("a job larger than either tree is thought to fit")
	}
	placeInTurn(t, c, "slurm", ask{4, 1, nil, ""}, ask{3, 1, nil, "2 3 4"})
}

func TestAJobWaitsForTheSmallestBlockThatHoldsIt(t *testing.T) {
	blocks := nodes.Setup{Topology: &nodes.Topology{Kind: "block", BlockSizes: []int{4, 8}}}
	inTwos := func(s *sim.Shape) { s.Segment = 2 }
	placeInTurn(t, newCluster(t, blocks, racks(16, map[string]int{"rack": 4})), "slurm",
		ask{3, 1, nil, "0 1 2"}, ask{6, 1, nil, "8 9 10 11 12 13"}, ask{6, 1, nil, ""}, ask{2, 1, nil, "14 15"},
		ask{3, 1, nil, "4 5 6"}, ask{2, 1, nil, ""})
	placeInTurn(t, newCluster(t, blocks, racks(12, map[string]int{"rack": 4})), "slurm",
		ask{4, 1, nil, "0 1 2 3"}, ask{3, 1, nil, "4 5 6"}, ask{2, 1, nil, "8 9"}, ask{4, 1, inTwos, ""})
}
