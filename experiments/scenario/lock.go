package scenario

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gpuqsim/gpuqsim/models/lock"
	"github.com/gpuqsim/gpuqsim/sim"
)

func lockStage(b *build) error {
	if b.cfg.Lock == nil {
		if i := slices.IndexFunc(b.notable, func(j sim.Job) bool { return len(j.More().Locks) > 0 }); i >= 0 {
			return fmt.Errorf("job %q asks for the lock %q, but the scenario has no locks; add them, as in --set 'lock.limit=none, lock.named[%[2]s]=1'",
				b.notable[i].ID, b.notable[i].Details.Locks[0])
		}
		return addStepCaps(b)
	}
	gate, err := lock.New(b.cfg.Lock, b.jobs)
	if err != nil {
		return err
	}
	b.add(gate)
	return b.follow(func(next *config) (func(), error) {
		if next.Lock == nil {
			return nil, errors.New("the lock cannot be removed during a run; raise lock.limit")
		}
		return gate.Plan(next.Lock)
	}, "lock")
}

// addStepCaps adds an unlimited lock if a Workflow sets its own parallelism, since that gate enforces it.
func addStepCaps(b *build) error {
	if !slices.ContainsFunc(b.notable, func(j sim.Job) bool { return j.More().Step != nil && len(j.Details.Step.Caps) > 0 }) {
		return nil
	}
	var cfg lock.Config
	cfg.Defaults()
	cfg.Limit = lock.Unlimited
	gate, err := lock.New(&cfg, b.jobs)
	b.add(gate)
	return err
}
