package compare

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

func inputsOf(t *testing.T, text string) *scenario.Inputs {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	inputs, err := scenario.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	return inputs
}

// against returns the baseline and one variant.
func against(t *testing.T, inputs *scenario.Inputs, variant string, common ...scenario.Setting) (baseline, changed Run) {
	t.Helper()
	set, err := scenario.ParseSettings(variant)
	if err != nil {
		t.Fatal(err)
	}
	c, err := New([]Variant{{Name: "baseline", Inputs: inputs}, {Name: "changed", Inputs: inputs, Set: set}}, common)
	if err != nil {
		t.Fatal(err)
	}
	result, err := c.Run()
	if err != nil {
		t.Fatal(err)
	}
	return result.Runs[0], result.Runs[1]
}

const markovian = `
gpus: 2
warmup: 40s
starvation: {after: 1d}
workload: {generate: {job: {count: 800, every: exp(1s), duration: exp(1s)}}}
`

// An arrival a second and a service of a second wait 1/3 s on two servers and
// 1/22 s on three, by Erlang's C formula.
func TestIntervalsCoverTheTrueMean(t *testing.T) {
	const seeds, onTwo, onThree = 300, 1.0 / 3, 1.0 / 22
	inputs := inputsOf(t, markovian)
	covered := map[string]int{}
	count := func(name string, low, truth, high float64) {
		if low <= truth && truth <= high {
			covered[name]++
		}
	}
	for seed := range seeds {
		baseline, changed := against(t, inputs, "gpus=3", scenario.Setting{Path: "seed", Value: strconv.Itoa(seed)})
		low, high, _ := baseline.Summary.Interval("wait_s", "mean")
		count("M/M/2", low, onTwo, high)
		low, high, _ = changed.Summary.Interval("wait_s", "mean")
		count("M/M/3", low, onThree, high)
		paired := changed.Change["wait.mean"].CI95
		count("difference", paired[0], onThree-onTwo, paired[1])
	}
	// Three standard deviations of a count of 300 at 95% are 3.8 points.
	for _, name := range []string{"M/M/2", "M/M/3", "difference"} {
		share := float64(covered[name]) / seeds
		if t.Logf("%s: %.1f%%", name, 100*share); math.Abs(share-0.95) > 0.038 {
			t.Errorf("the intervals of %s cover the true mean %.1f%% of the time, want about 95%%", name, 100*share)
		}
	}
}

func TestPairingSeesWhatSeparateIntervalsHide(t *testing.T) {
	baseline, changed := against(t, inputsOf(t, markovian), "startup.process=0.005s")
	low, high, _ := baseline.Summary.Interval("wait_s", "mean")
	if c := changed.Change["wait.mean"]; c.Noise || c.Difference < 0.005 || c.Difference > (high-low)/2 {
		t.Errorf("got %+v beside an interval of %v to %v, want a small but certain rise", c, low, high)
	}
}

func TestAnotherSeedIsNoise(t *testing.T) {
	if _, changed := against(t, inputsOf(t, markovian), "seed=2"); !changed.Change["wait.mean"].Noise {
		t.Errorf("got %+v, want noise", changed.Change["wait.mean"])
	}
}

func TestEveryVariantGetsTheMostReplications(t *testing.T) {
	baseline, changed := against(t, inputsOf(t, "gpus: 1\nworkload: {generate: {job: {count: 2, duration: 5s}}}"), "startup.process=exp(1s)")
	if baseline.Summary.Replications != 10 || changed.Summary.Replications != 10 {
		t.Errorf("got %d and %d replications, want 10 of each", baseline.Summary.Replications, changed.Summary.Replications)
	}
}

func TestAnotherWorkloadGetsItsOwnJobs(t *testing.T) {
	_, changed := against(t, inputsOf(t, "gpus: 1\nworkload: {generate: {job: {count: 2, duration: 5s}}}"), "workload.generate.job.count=3")
	if got := changed.Change["drain"].Difference; got != 5 {
		t.Errorf("a third job adds %v s to the drain, want 5", got)
	}
}

func TestADrainThatNeverComesHasNoDifference(t *testing.T) {
	_, changed := against(t, inputsOf(t, "gpus: 1\nworkload: {generate: {job: {count: 2, duration: 5s}}}"), "until=7s")
	if c, has := changed.Change["drain"]; has || changed.Change["unfinished"].Difference != 1 {
		t.Errorf("got drain %+v and unfinished %+v", c, changed.Change["unfinished"])
	}
}

var variantCases = map[string][2]string{
	"wider: lock.limit=4, name=4x":              {"wider", `{"lock.limit":4,"name":"4x"}`},
	"a:gpus=0.5,gpus=2":                         {"a", `{"gpus":2}`},
	"lock.requeue=1:30":                         {"lock.requeue=1:30", `{"lock.requeue":"1:30"}`},
	"limit=2: lock.limit=2":                     {"limit=2", `{"lock.limit":2}`},
	"nodes.a={gpu: 8, labels: {x: y}}":          {"nodes.a={gpu: 8, labels: {x: y}}", `{"nodes.a":{"gpu":8,"labels":{"x":"y"}}}`},
	"a[b:c].d=1":                                {"a[b:c].d=1", `{"a[b:c].d":1}`},
	"r: startup.process=uniform(1s, 2s), x=007": {"r", `{"startup.process":"uniform(1s, 2s)","x":"007"}`},
	`off: lock=null, quota.version="0.15"`:      {"off", `{"lock":null,"quota.version":"0.15"}`},
}

func TestParseVariant(t *testing.T) {
	for text, want := range variantCases {
		v, err := ParseVariant(text, nil)
		set, _ := json.Marshal(Settings(v.Set))
		if err != nil || v.Name != want[0] || string(set) != want[1] {
			t.Errorf("%s: got %q, %s, %v; want %q", text, v.Name, set, err, want)
		}
	}
}

func FuzzParseVariant(f *testing.F) {
	for text := range variantCases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		v, err := ParseVariant(text, nil)
		if err != nil {
			return
		}
		if _, err := json.Marshal(Settings(v.Set)); err != nil || v.Name == "" || len(v.Set) == 0 {
			t.Errorf("%q gives %+v, %v", text, v, err)
		}
	})
}
