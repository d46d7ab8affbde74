package scenario

import (
	"errors"
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/kueue"
	"github.com/gpuqsim/gpuqsim/models/quota"
)

func kueueSettings(f clusterFiles) (c conversion, err error) {
	if f.haveVolcano() && !slices.ContainsFunc(f.objects, isKueueObject) {
		return c, nil // the PriorityClasses are Volcano's
	}
	c.settings, c.warnings, err = kueue.Convert(f.objects)
	return c, err
}

func quotaStage(b *build) error {
	if b.cfg.Quota == nil {
		return nil
	}
	gate := quota.New(b.cfg.Quota, &b.cfg.Preemption)
	gate.PlaceOn(b.machines)
	b.add(gate)
	return b.follow(func(next *config) (func(), error) {
		if next.Quota == nil {
			return nil, errors.New("the quota cannot be removed during a run; raise it")
		}
		was, now := b.cfg.Preemption, next.Preemption
		now.Policy = was.Policy
		if treeOf(&was).String() != treeOf(&now).String() {
			return nil, errors.New("of preemption, only the policy can change during a run")
		}
		return func() { gate.Update(next.Quota, &next.Preemption) }, nil
	}, "quota", "preemption")
}
