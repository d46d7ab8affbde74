package infer

import (
	"slices"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/run"
)

const (
	// searchSteps is the number of steps of progress in one search.
	searchSteps = 11
	// fewestTrialRuns is how many jobs it takes to tell policies apart.
	fewestTrialRuns = 200
	// mostPlanned bounds the cost of a trial that plans for every waiting job.
	mostPlanned = 2_000_000
	// A candidate replaces a simpler one if it lowers the loss by clearGain. Priorities and
	// a finite size constrain later answers more, and need largeGain. A start delay's random
	// draws alone can move the loss by noiseGain.
	clearGain, largeGain, noiseGain = 0.01, 0.03, 0.1
)

// search returns the model that reproduces the runs best.
func (g *given) search(runs []history.Run) (*model, error) {
	t := g.newTrial(runs)
	m, err := t.choosePools(runs)
	if err != nil {
		return nil, err
	}
	g.step()
	m = m.withHolds(witnessedHolds).withLosses(longWindow)
	g.step()
	if m, err = t.choosePolicy(m); err != nil {
		return nil, err
	}
	g.step()
	return t.refine(m)
}

// choosePools compares the splits before any hold is inferred, since a wrong split
// leaves waits that holds would then cover up.
func (t *trial) choosePools(runs []history.Run) (*model, error) {
	var candidates []*model
	for _, pools := range t.splits(runs) {
		m := t.newModel(runs, pools)
		candidates = append(candidates, m)
		if len(m.limits) > 0 {
			candidates = slices.Insert(candidates, len(candidates)-1, m.withoutLimits())
		}
	}
	return t.best(candidates...)
}

func (t *trial) choosePolicy(m *model) (*model, error) {
	if len(t.runs) < fewestTrialRuns {
		return m, nil
	}
	var candidates []*model
	bare := m.withHolds(noHolds).withLosses(0)
	for _, p := range t.policies() {
		candidates = append(candidates, m.with(func(m *model) { m.policy = p }))
		if p.backfill == "none" {
			// Jobs behind a blocked one sit in holes, which then say nothing of lost capacity.
			candidates = append(candidates, bare.with(func(m *model) { m.policy = p }))
		}
		// The same goes for jobs that found no single node with room.
		for _, k := range m.packings() {
			if p.order == t.policies()[0].order {
				candidates = append(candidates, bare.with(func(m *model) { m.policy, m.packing = p, k }))
			}
		}
	}
	m, err := t.best(candidates...)
	if err != nil || m.policy.order == "" || t.scenario.Given("scheduler.queues") || len(m.pools) > 1 {
		return m, err
	}
	tiers := findTiers(t.runs)
	if len(tiers) == 0 {
		return m, nil
	}
	return t.best(m, m.with(func(m *model) { m.tiers = tiers }), m.with(func(m *model) { m.tiers, m.policy.order = tiers, t.policies()[0].order }))
}

// refine visits each mechanism once, and keeps its simplest form unless another is better by the gain.
func (t *trial) refine(m *model) (*model, error) {
	var err error
	delayGain := clearGain
	if t.sizeUnknown {
		delayGain = noiseGain
	}
	for _, mechanism := range []struct {
		forms func(*model) []*model
		gain  float64
	}{
		{t.formsOfBackfill, clearGain}, {formsOfPacking, clearGain}, {t.formsOfPriorities, largeGain}, {formsOfHolds, clearGain},
		{formsOfLosses, clearGain}, {formsOfOutages, clearGain}, {formsOfDelay, delayGain}, {formsOfSize, largeGain},
	} {
		if m, err = t.bestBy(mechanism.gain, mechanism.forms(m)); err != nil {
			break
		}
		t.step()
	}
	return m, err
}

// formsOfBackfill tries the conservative rule only with the best order, and only if
// queues were short enough, since it plans for every job that waits.
func (t *trial) formsOfBackfill(m *model) []*model {
	if m.policy.backfill == "" || len(t.runs) < fewestTrialRuns || queuedAtSubmits(t.runs) > mostPlanned {
		return []*model{m}
	}
	return []*model{m, m.with(func(m *model) { m.policy.backfill = "conservative" })}
}

func (t *trial) formsOfPriorities(m *model) []*model {
	if m.policy.order == "" || len(t.runs) < fewestTrialRuns || t.scenario.Configured("scheduler.ageing") || statesPriorities(m.runs) {
		return []*model{m}
	}
	forms := []*model{m, m.withPriorities()}
	for _, backfill := range []string{"easy", "greedy"} {
		if m.policy.backfill != "" {
			forms = append(forms, forms[1].with(func(m *model) { m.policy.backfill = backfill }))
		}
	}
	return forms
}

func formsOfPacking(m *model) []*model {
	forms := []*model{m}
	if packings := m.packings(); m.packing == (packing{}) && len(packings) > 0 {
		forms = append(forms, m.with(func(m *model) { m.packing = packings[0] }))
	}
	return forms
}

func formsOfHolds(m *model) (forms []*model) {
	for _, rule := range []holdRule{noHolds, witnessedHolds, lastingHolds} {
		forms = append(forms, m.withHolds(rule).withLosses(m.lossWindow))
	}
	return forms
}

func formsOfLosses(m *model) []*model {
	return []*model{m.withLosses(0), m.withLosses(longWindow), m.withLosses(shortWindow)}
}

// formsOfOutages prefers to keep the outages, since they were observed and not fitted.
func formsOfOutages(m *model) []*model {
	return []*model{m, m.with(func(m *model) { m.noOutages = true })}
}

// formsOfDelay prefers no delay if the cluster is given, since its configuration may explain one.
func formsOfDelay(m *model) []*model {
	none := m.with(func(m *model) { m.delay = delay{} })
	if m.sizeUnknown {
		return []*model{m, none}
	}
	return []*model{none, m}
}

// formsOfSize first tries a cluster that was never full, whose use shows no ceiling.
func formsOfSize(m *model) []*model {
	if !m.sizeUnknown {
		return []*model{m}
	}
	return []*model{m.withLosses(0).with(func(m *model) { m.ampleGPUs, m.packing = m.sizesWithoutQueueing(), packing{} }), m}
}

// best returns the first candidate whose loss no other clearly beats.
func (t *trial) best(candidates ...*model) (*model, error) { return t.bestBy(clearGain, candidates) }

func (t *trial) bestBy(gain float64, candidates []*model) (*model, error) {
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	losses := make([]float64, len(candidates))
	err := run.Each(len(candidates), false, func(i int) (err error) {
		losses[i], err = t.loss(candidates[i])
		return err
	})
	least := slices.Min(losses)
	return candidates[slices.IndexFunc(losses, func(loss float64) bool { return loss*(1-gain) <= least })], err
}
