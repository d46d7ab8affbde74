package synth

import (
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func delayOf(text string) *units.Delay {
	d, err := units.ParseDelay(text)
	if err != nil {
		panic(err)
	}
	return &d
}

func mustGenerate(t *testing.T, until sim.Time, generators ...Generator) []sim.Job {
	t.Helper()
	jobs, err := generateAll(generators, pace{until: until, load: 1}, sim.NewStream(1, 0))
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

// arrivalsOf lists jobs as "id@submit".
func arrivalsOf(jobs []sim.Job) string {
	var all []string
	for _, j := range jobs {
		all = append(all, j.ID+"@"+j.Submit.String())
	}
	return strings.Join(all, " ")
}

func TestGenerateArrivals(t *testing.T) {
	minute := delayOf("1m")
	for name, c := range map[string]struct {
		generators []Generator
		until      sim.Time
		want       string
	}{
		"all together": {[]Generator{{Name: "a", Count: new(2), Duration: minute}}, 0, "a-1@0s a-2@0s"},
		"to until":     {[]Generator{{Name: "a", Every: minute, Duration: minute}}, 3 * units.Minute, "a-1@0s a-2@1m a-3@2m"},
		"own until":    {[]Generator{{Name: "a", Every: minute, Until: 90 * units.Second, Duration: minute}}, units.Hour, "a-1@0s a-2@1m"},
		"count 0":      {[]Generator{{Name: "a", Count: new(0), Every: minute, Duration: minute}}, units.Hour, ""},
		"bursts":       {[]Generator{{Name: "a", Count: new(3), Burst: "2", Every: minute, Duration: minute}}, 0, "a-1@0s a-2@0s a-3@1m"},
		"merged, ties in file order": {[]Generator{
			{Name: "z", Count: new(1), At: *minute, Duration: minute},
			{Name: "a", Count: new(2), Every: minute, Duration: minute},
		}, 0, "a-1@0s z@1m a-2@1m"},
		"only in the afternoon": {[]Generator{{Name: "a", Count: new(3), Every: delayOf("12h"), Daily: []float64{0, 1}, Duration: minute}},
			0, "a-1@12h a-2@18h a-3@1d12h"},
	} {
		if got := arrivalsOf(mustGenerate(t, c.until, c.generators...)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestGenerateColumns(t *testing.T) {
	jobs := mustGenerate(t, 0, Generator{Name: "prep", Count: new(2), Duration: delayOf("1s")}, Generator{
		Name: "a", Count: new(1), Duration: delayOf("1m"), Hold: *delayOf("10s"), Limit: *delayOf("1h"), Cancel: delayOf("2h"),
		Pods: "2", Requests: map[string]string{"memory": "1Gi", "cpu": "500m"}, GPUType: "a100", Priority: "-5", Fails: "1",
		Queue: "q", User: "u", Account: "acc", QOS: "high", After: []string{"prep other"}, Locks: []string{"db"},
	})
	want := sim.Job{
		ID: "a", Duration: units.Minute, Limit: units.Hour, Priority: -5, Fails: 1,
		Shape: &sim.Shape{PodSet: sim.PodSet{Pods: 2, GPUType: "a100", Requests: []sim.Request{{Resource: "cpu", Amount: 500}, {Resource: "memory", Amount: 1 << 30}}}},
		Owner: &sim.Owner{Queue: "q", User: "u", Account: "acc", QOS: "high"},
		Details: &sim.Details{
			Cancel: sim.At(2 * units.Hour), Hold: 10 * units.Second, After: []string{"prep-1", "prep-2", "other"}, Locks: []string{"db"},
		},
	}
	if diff := cmp.Diff(want, jobs[2]); diff != "" {
		t.Error(diff)
	}
	if got := jobs[0].Shape.GPUs(); got != units.OneGPU {
		t.Errorf("a job with no request has %d thousandths of a GPU, want one GPU", got)
	}
}

func TestGenerateKeepsItsProportions(t *testing.T) {
	jobs := mustGenerate(t, 70*units.Day, Generator{
		Name: "a", Every: delayOf("exp(2m)"), Duration: delayOf("1m"), Daily: []float64{1, 3}, Weekly: []float64{1, 1, 1, 1, 1, 0, 0},
		Requests: map[string]string{"gpu": "choice(1:70, 8:30)"}, Queue: "choice(a:1, b:4)",
	})
	share := func(holds func(j sim.Job) bool) (n float64) {
		for _, j := range jobs {
			if holds(j) {
				n++
			}
		}
		return n / float64(len(jobs))
	}
	for name, c := range map[string]struct{ got, want float64 }{
		"mean rate":  {float64(len(jobs)) / (70 * 720), 1},
		"afternoons": {share(func(j sim.Job) bool { return j.Submit%units.Day >= 12*units.Hour }), 0.75},
		"weekends":   {share(func(j sim.Job) bool { return j.Submit%oneWeek >= 5*units.Day }), 0},
		"large in b": {share(func(j sim.Job) bool { return j.Shape.GPUs() == 8000 && j.Owner.Queue == "b" }), 0.3 * 0.8},
	} {
		if math.Abs(c.got-c.want) > 0.03*c.want {
			t.Errorf("%s: got %.4f, want %.4f within 3%%", name, c.got, c.want)
		}
	}
}

func TestGeneratePairsVariants(t *testing.T) {
	g := Generator{Name: "a", Count: new(50), Every: delayOf("exp(1m)"), Duration: delayOf("exp(5m)")}
	before := mustGenerate(t, 0, g)
	g.Every, g.Queue = delayOf("exp(10s)"), "choice(x, y)"
	after := mustGenerate(t, 0, Generator{Name: "new", Count: new(1), Duration: delayOf("exp(1m)")}, g)[1:]
	for i := range before {
		if before[i].ID != after[i].ID || before[i].Duration != after[i].Duration {
			t.Fatalf("job %d changed from %+v to %+v", i, before[i], after[i])
		}
	}
}

func TestGeneratorRandom(t *testing.T) {
	g := Generator{Count: new(1), Duration: delayOf("1m"), Requests: map[string]string{"gpu": "choice(2)"}}
	if g.Random() {
		t.Error("constants count as random")
	}
	if g.User = "choice(a, b)"; !g.Random() {
		t.Error("a choice of users does not count as random")
	}
}

func TestGenerateRefuses(t *testing.T) {
	for want, change := range map[string]func(g *Generator){
		"no duration":             func(g *Generator) { g.Duration = nil },
		"how many jobs":           func(g *Generator) { g.Count = nil },
		"never stop":              func(g *Generator) { g.Count, g.Every = nil, delayOf("1s") },
		"limit of 10,000,000":     func(g *Generator) { g.Count, g.Every, g.Until = nil, delayOf("1ms"), units.Year },
		"1000 years":              func(g *Generator) { g.Every = delayOf("900y") },
		`pods: "0" is not`:        func(g *Generator) { g.Pods = "choice(0, 1)" },
		`gpu: "two" is not`:       func(g *Generator) { g.Requests = map[string]string{"gpu": "two"} },
		"weekly: give 7":          func(g *Generator) { g.Every, g.Weekly = delayOf("1s"), []float64{1, 2} },
		"hold: it is the last":    func(g *Generator) { g.Hold = *delayOf("2m") },
		"after themselves":        func(g *Generator) { g.After = []string{"a"} },
		"which in turn wait":      func(g *Generator) { g.Name, g.After = "c", []string{"b-2"} },
		"no job arrives":          func(g *Generator) { g.At, g.Until = *delayOf("2h"), units.Hour },
		"from 0 to 10000":         func(g *Generator) { g.Fails = "10001" },
		"also makes a job of thi": func(g *Generator) { g.Name = "b" },
	} {
		g := Generator{Name: "a", Count: new(3), Duration: delayOf("1m")}
		change(&g)
		_, err := generateAll([]Generator{g, {Name: "b-2", Count: new(1), Duration: delayOf("1m"), After: []string{"c"}}}, pace{load: 1}, 0)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzGeneratorColumns(f *testing.F) {
	for _, seed := range []string{"1", "-3", "choice(1:70, 8:30)", "uniform(1, 8)", "pareto(0.01, 1e15)", "choice(a:0, b)", "uniform(2,2)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		base := Generator{Name: "a", Count: new(4), Duration: delayOf("1s")}
		all := []Generator{base, base, base, base, base}
		all[0].Pods, all[1].Priority, all[2].Queue, all[3].Burst = text, text, text, text
		all[4].Requests = map[string]string{"gpu": text, "memory": text}
		for _, g := range all {
			if jobs, err := generateAll([]Generator{g}, pace{load: 1}, 0); err == nil && (len(jobs) != 4 || jobs[3].Shape.Pods < 1 || jobs[3].Shape.GPUs() < 0) {
				t.Errorf("%q gave %+v", text, jobs)
			}
		}
	})
}

func BenchmarkGenerate(b *testing.B) {
	g := Generator{
		Name: "a", Count: new(1_000_000), Every: delayOf("exp(1m)"), Duration: delayOf("lognormal(median=5m, p95=1h)"),
		Requests: map[string]string{"gpu": "choice(1:70, 8:30)"}, Queue: "choice(a, b, c)",
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := generateAll([]Generator{g}, pace{load: 1}, 0); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAHoldWithAMeanOfZeroIsStillDrawn(t *testing.T) {
	held := 0
	for _, j := range mustGenerate(t, 0, Generator{Name: "a", Count: new(100), Duration: delayOf("1m"), Hold: *delayOf("normal(0s, 5s)")}) {
		if j.More().Hold > 0 {
			held++
		}
	}
	if held < 30 || held > 70 {
		t.Errorf("%d of 100 jobs have a hold, want about half", held)
	}
}
