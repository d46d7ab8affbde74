package sweep

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gpuqsim/gpuqsim/experiments/run"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func lockSweep() *Sweep {
	grid := Grid{must(ParseAxis("lock.limit=1..3")), must(ParseAxis("workload.generate.job.count=4,8"))}
	return must(New(must(scenario.Read("example:lock-baseline")), nil, grid))
}

func TestEachPointIsWhatARunGives(t *testing.T) {
	s := lockSweep()
	for _, r := range must(s.Run(Options{})).Runs {
		alone := must(run.Scenario(must(s.inputs.Resolve(r.Set...)), run.Options{}))
		if diff := cmp.Diff(alone.Summary, r.Summary); diff != "" {
			t.Errorf("%s: %s", r.Name, diff)
		}
	}
}

func TestShardsSplitTheGrid(t *testing.T) {
	grid := lockSweep().grid
	for count := 1; count <= 8; count++ {
		var points []int
		for number := 1; number <= count; number++ {
			points = append(points, Shard{number, count}.Points(grid)...)
		}
		if slices.Sort(points); !slices.Equal(points, []int{0, 1, 2, 3, 4, 5}) {
			t.Errorf("%d shards hold %v", count, points)
		}
	}
}

func TestOnlySoundRunsOfTheSameBuildAreReused(t *testing.T) {
	s, dir := lockSweep(), t.TempDir()
	store := must(s.Open(dir, "one build", 0))
	first := must(s.Run(Options{Store: store}))
	if err := os.Truncate(store.path(0), 100); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(store.path(1), store.path(2)); err != nil {
		t.Fatal(err)
	}
	if got := store.Unfinished(6); !slices.Equal(got, []Shard{{1, 6}, {2, 6}, {3, 6}}) {
		t.Errorf("unfinished shards: %v", got)
	}
	again := must(s.Run(Options{Store: store}))
	for i, r := range again.Runs {
		if diff := cmp.Diff(first.Runs[i].Summary, r.Summary); diff != "" {
			t.Errorf("%s: %s", r.Name, diff)
		}
	}
	if other := must(s.Run(Options{Store: must(s.Open(dir, "another build", 0))})); again.Reused != 3 || other.Reused != 0 {
		t.Errorf("reused %d runs, and %d of another build; want 3 and 0", again.Reused, other.Reused)
	}
}

func FuzzManifest(f *testing.F) {
	dir := f.TempDir()
	s := lockSweep()
	must(s.Run(Options{Store: must(s.Open(dir, "build", 2))}))
	f.Add(must(os.ReadFile(filepath.Join(dir, manifestFile))))
	f.Fuzz(func(t *testing.T, text []byte) {
		if err := os.WriteFile(filepath.Join(dir, manifestFile), text, 0o600); err != nil {
			t.Fatal(err)
		}
		if r, err := Merge([]string{dir}, ""); err == nil && len(r.Runs) != r.Grid.Len() {
			t.Errorf("merged %d runs of %d", len(r.Runs), r.Grid.Len())
		}
	})
}

// BenchmarkSweep shows how a sweep scales: go test -bench Sweep -cpu 1,2
func BenchmarkSweep(b *testing.B) {
	common := must(scenario.ParseSettings("lock=null, startup=null, replications=1, workload.generate.job={count: 200000, every: exp(10s), duration: exp(1h)}"))
	s := must(New(must(scenario.Read("example:lock-baseline")), common, Grid{must(ParseAxis("gpus=380..411"))}))
	for b.Loop() {
		must(s.Run(Options{}))
	}
}
