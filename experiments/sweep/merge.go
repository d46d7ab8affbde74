package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/metrics"
	"github.com/gpuqsim/gpuqsim/experiments/words"
)

// Merge joins the runs that the shards of one sweep kept in dirs, and holds them
// against the sweep's expectations and the further ones given. It is an error, which
// names the shards, if any run is missing. If into is not empty, that folder becomes
// the store of the whole sweep.
func Merge(dirs []string, into string, expect ...metrics.Goal) (*Result, error) {
	stores, err := openAll(dirs)
	if err != nil {
		return nil, err
	}
	whole := stores[0].manifest
	runs, missing := make([]*finished, len(whole.Runs)), 0
	for point := range runs {
		for i := 0; runs[point] == nil && i < len(stores); i++ {
			runs[point] = stores[i].read(point)
		}
		if runs[point] == nil {
			missing++
		}
	}
	for _, s := range stores {
		whole.Shards = max(whole.Shards, s.manifest.Shards)
	}
	if missing > 0 {
		return nil, missingError(runs, missing, whole.Shards)
	}
	whole.Shards = 0
	whole.Expect = slices.Concat(whole.Expect, slices.DeleteFunc(slices.Clone(expect), func(g metrics.Goal) bool { return slices.Contains(whole.Expect, g) }))
	result, err := assemble(whole.Vary, whole.Scenario, runs, whole.Expect)
	if err != nil || into == "" {
		return result, err
	}
	store, err := create(into, whole)
	for point := 0; err == nil && point < len(runs); point++ {
		if store.read(point) == nil {
			err = store.write(point, runs[point])
		}
	}
	return result, err
}

func openAll(dirs []string) ([]*Store, error) {
	if len(dirs) == 0 {
		return nil, errors.New("there are no folders to merge")
	}
	stores := make([]*Store, len(dirs))
	for i, dir := range dirs {
		store, err := open(dir)
		if err != nil {
			return nil, err
		}
		stores[i] = store
		if !slices.Equal(store.manifest.Runs, stores[0].manifest.Runs) {
			return nil, fmt.Errorf("%s and %s belong to different sweeps; every shard needs the same files, flags and build of gpuqsim", dirs[0], dir)
		}
	}
	return stores, nil
}

func missingError(runs []*finished, missing, shards int) error {
	if shards <= 1 {
		return fmt.Errorf("%d of %d runs are missing; run the sweep again with the same --out to finish it", missing, len(runs))
	}
	lacking := unfinished(len(runs), shards, func(point int) bool { return runs[point] != nil })
	names := words.Each(lacking, Shard.String)
	return fmt.Errorf("%d of %d runs are missing; add the folder of, or run again, --shard %s", missing, len(runs), strings.Join(names, ", "))
}
