package replay

import (
	"slices"
	"sort"

	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// startupTrials returns the start-up times that the stamps give directly, and values to
// try if they give none.
func (m *sample) startupTrials(s *scenario.Scenario) (measured trial, trials []trial) {
	var containers, processes []sim.Time
	visible := false
	for _, i := range m.members {
		j := &m.jobs[i]
		if m.records[i].Start == units.Never {
			continue
		}
		a, h := launchOf(i, j, m.records[i].FirstStart), &j.Details.Recorded
		hidden, hides := hiddenStartup(j)
		visible = visible || !hides
		// A run already uses a container time that the job brings.
		if h.ContainerStarted.Known && hidden != sim.CauseContainer && (h.Admitted.Known || h.Created.Known) && !j.Details.Container.Known {
			containers = append(containers, a.containerUp-a.admitted)
		}
		if !hides && (h.ContainerStarted.Known || h.Admitted.Known) {
			processFrom := a.admitted
			if h.ContainerStarted.Known {
				processFrom = min(a.containerUp, h.ContainerStarted.At)
			}
			processes = append(processes, a.start-processFrom)
		}
	}
	if len(containers) > 0 && !s.Configured("startup.container") {
		measured = append(measured, timeSetting("startup.container", median(containers)))
	}
	trials = []trial{nil}
	switch {
	case !visible || s.Configured("startup.process") && s.Configured("startup.container"):
	case len(processes) > 0 && !s.Configured("startup.process"):
		measured = append(measured, timeSetting("startup.process", median(processes)))
	case len(processes) == 0:
		// One delay stands for all of start-up that is not given.
		path, given := "startup.process", meanDelay(s, "startup.container")+meanDelay(s, "startup.process")
		if s.Configured(path) {
			path = "startup.container"
		}
		unqueued, queued := m.delays()
		longest := m.longestOverhead()
		for _, delay := range typical(unqueued, queued) {
			if delay > given && delay <= longest {
				trials = append(trials, trial{timeSetting(path, delay-given)})
			}
		}
	}
	return measured, trials
}

// longestOverhead bounds a start-up time by the shorter waits, since every job pays it.
// A longer one would only hide something else that the model lacks.
func (m *sample) longestOverhead() sim.Time {
	waits := make([]sim.Time, 0, len(m.members))
	for _, i := range m.members {
		if start := m.records[i].FirstStart; start != units.Never {
			waits = append(waits, start-m.jobs[i].Submit)
		}
	}
	if len(waits) == 0 {
		return 0
	}
	slices.Sort(waits)
	return 2*rank.Percentile(waits, 10) + units.Second
}

// delays returns how long each job took to start, from its submit if no job
// ended meanwhile (unqueued), and else from the latest end (queued).
func (m *sample) delays() (unqueued, queued []sim.Time) {
	_, ends := launchesAndEnds(m.jobs, m.records)
	for _, i := range m.members {
		start, ready := m.records[i].FirstStart, max(m.jobs[i].Submit, m.jobs[i].More().Eligible)
		if start == units.Never || start < ready {
			continue
		}
		if k := sort.Search(len(ends), func(k int) bool { return ends[k] > start }); k > 0 && ends[k-1] > ready {
			queued = append(queued, start-ends[k-1])
		} else {
			unqueued = append(unqueued, start-ready)
		}
	}
	return unqueued, queued
}

// plainHandoffs returns values to try for a lock that passes on after a fixed time.
func (m *sample) plainHandoffs() []sim.Time {
	unqueued, queued := m.delays()
	delays := append(typical(queued), 0)
	if len(unqueued) > 0 && len(queued) > 0 {
		delays = append(delays, max(0, median(queued)-median(unqueued)))
	}
	return delays
}

// typical returns a few distinct percentiles of each list, in order.
func typical(lists ...[]sim.Time) []sim.Time {
	var values []sim.Time
	for _, list := range lists {
		slices.Sort(list)
		for _, percent := range []int{10, 50, 90} {
			if len(list) > 0 {
				// Also try whole seconds, since the model itself may add the fraction.
				value := toTenths(rank.Percentile(list, percent))
				values = append(values, value, value-value%units.Second)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func median(times []sim.Time) sim.Time {
	slices.Sort(times)
	return toTenths(rank.Percentile(times, 50))
}

func toTenths(t sim.Time) sim.Time {
	const tenth = units.Second / 10
	return (t + tenth/2) / tenth * tenth
}
