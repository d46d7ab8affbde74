package infer

import (
	"slices"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rounding"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// A Reason is what some of the recorded waiting is put down to.
type Reason string

// The reasons. Stated is a dependency or a hold that the log itself records.
const (
	Full        Reason = "full"
	Down        Reason = "outages"
	Limited     Reason = "limits"
	Held        Reason = "holds"
	Stated      Reason = "dependencies"
	Delayed     Reason = "start_delay"
	Unexplained Reason = "unexplained"
)

// chartSteps is the number of steps in which use and capacity are reported.
const chartSteps = 360

// Past is the recorded history, as the inferred cluster explains it.
type Past struct {
	// Waiting holds shares of the recorded waiting, which add up to 1 if there was any.
	Waiting map[Reason]float64 `json:"waiting"`
	// Outages includes the long times at a smaller size.
	Outages []Outage `json:"outages"`
	// Losses counts the short losses of some GPUs, and LostShare is their share of all GPU time.
	Losses    int     `json:"losses"`
	LostShare float64 `json:"lost_share"`
	Use       []Use   `json:"use"`
}

// An Outage is a time in which a pool, or some of its GPUs, took no jobs.
type Outage struct {
	From float64 `json:"from_s"`
	// At is zero if the log has no dates.
	At       time.Time `json:"at,omitzero"`
	Duration float64   `json:"duration_s"`
	// Pools is empty for the whole cluster, and GPUs is 0 for all of them.
	Pools     []string `json:"pools,omitempty"`
	GPUs      int64    `json:"gpus,omitempty"`
	Announced bool     `json:"announced"`
	// Given means that it is from the user's files, and was not inferred.
	Given bool `json:"given"`
}

// Use is the mean of the GPUs in use, and of the inferred capacity, from one time to the next.
type Use struct {
	From     float64 `json:"from_s"`
	Used     float64 `json:"used"`
	Capacity float64 `json:"capacity"`
}

// Cluster counts what was inferred beside the settings.
type Cluster struct {
	GPUs         int64 `json:"gpus"`
	Pools        int   `json:"pools"`
	Held         int   `json:"held_jobs"`
	Dependencies int   `json:"dependent_jobs"`
	// Demoted counts the jobs that were given a lower priority.
	Demoted int `json:"demoted_jobs"`
	// NeverFull means that the log shows only a lower bound of the capacity.
	NeverFull bool `json:"never_full"`
}

func (m *model) describe() Cluster {
	c := Cluster{Pools: len(m.pools), NeverFull: m.ampleGPUs != nil}
	for n := range m.pools {
		c.GPUs += history.WholeGPUs(m.sizeOf(n))
	}
	for _, h := range m.scenarioHolds(m.runs) {
		switch {
		case h.After != "":
			c.Dependencies++
		case h.Held > 0:
			c.Held++
		}
		if h.Priority != 0 {
			c.Demoted++
		}
	}
	return c
}

func (m *model) notes() (notes []string) {
	if m.ampleGPUs != nil {
		notes = append(notes, "The waits fit best with a cluster that was never full. Its size is a lower bound, and more GPUs would not have helped.")
	}
	if m.priorities != nil {
		notes = append(notes, "No simple rule gives the recorded order, so jobs that were overtaken have a lower priority. Give the cluster's own configuration to compare policies.")
	}
	if m.sizeUnknown && m.packing.gpus == 0 {
		notes = append(notes, "Each pool is one undivided lot of GPUs. Give the cluster's nodes to see the effect of packing.")
	}
	return notes
}

func (m *model) explain() Past {
	past := Past{Waiting: map[Reason]float64{}, Outages: []Outage{}, Use: m.useOverTime()}
	for n, p := range m.pools {
		nominal, actual := m.actualRoom(n, nil), m.actualRoom(n, slices.Concat(p.stated, m.absencesOf(n)))
		for i := range p.runs {
			m.explainWait(&p.runs[i], nominal, actual, past.Waiting)
		}
	}
	var total float64
	for _, reason := range Reasons() {
		total += past.Waiting[reason]
	}
	for _, reason := range Reasons() {
		past.Waiting[reason] = rounding.Figure(past.Waiting[reason] / max(total, 1e-9))
	}
	m.listOutages(&past)
	return past
}

// Reasons lists the keys of Past.Waiting.
func Reasons() []Reason { return []Reason{Full, Down, Limited, Held, Stated, Delayed, Unexplained} }

// actualRoom is the room in a pool at the size that the model gives it.
func (m *model) actualRoom(n int, absences []history.Outage) *history.Room {
	return history.NewRoom(m.pools[n].use, m.sizeOf(n), m.resized(n, absences))
}

// resized widens the outages of a whole pool to the size that the model gives it.
func (m *model) resized(n int, absences []history.Outage) []history.Outage {
	absences = slices.Clone(absences)
	for i := range absences {
		if absences[i].GPUs >= m.pools[n].capacity {
			absences[i].GPUs = m.sizeOf(n)
		}
	}
	return absences
}

// explainWait splits a wait among the reasons. It starts from the holes that the job would
// have had with no outages or limits, and sees which of the two removes each part.
func (m *model) explainWait(r *history.Run, nominal, actual *history.Room, seconds map[Reason]float64) {
	add := func(reason Reason, t sim.Time) { seconds[reason] += t.Seconds() }
	released := m.released(r)
	add(Stated, r.Ready-r.Job.Submit)
	add(Held, released-r.Ready)
	rest := r.Start - released
	if cause, known := m.explained[r.Index]; known {
		add(reasonOf(cause), rest)
		return
	}
	if startedPromptly(r, nominal) {
		if m.delay.text != "" || m.scenario.Configured("startup") {
			add(Delayed, rest)
		} else {
			add(Unexplained, rest)
		}
		return
	}
	possible := nominal.Holes(r, released)
	open := history.Intersect(possible, actual.Holes(r, released))
	allowed := history.Total(m.withinLimits(r, open))
	add(Full, rest-history.Total(possible))
	add(Down, history.Total(possible)-history.Total(open))
	add(Limited, history.Total(open)-allowed)
	add(Unexplained, allowed)
}

func reasonOf(cause sim.Cause) Reason {
	switch cause {
	case sim.CauseOutage, sim.CauseReservation, sim.CauseWindow:
		return Down
	case sim.CauseLimit, sim.CauseQuota, sim.CauseLock, sim.CauseMaximum:
		return Limited
	case sim.CauseCapacity, sim.CauseFragmentation, sim.CauseTopology, sim.CauseRetry:
		return Full
	}
	return Delayed
}

func (m *model) listOutages(past *Past) {
	var lost, all float64
	for n, p := range m.pools {
		all += float64(m.sizeOf(n)) * m.period().Length().Seconds()
		for _, o := range m.losses[n] {
			past.Losses++
			lost += float64(float64(o.GPUs) * o.Length().Seconds())
		}
		inferred := m.absencesOf(n)
		for i, o := range slices.Concat(p.stated, inferred[:len(inferred)-len(m.losses[n])]) {
			out := Outage{From: o.From.Seconds(), At: m.date(o.From), Duration: o.Length().Seconds(), Pools: p.names, Announced: o.Announced, Given: i < len(p.stated)}
			if o.GPUs < p.capacity {
				out.GPUs = history.WholeGPUs(o.GPUs)
			}
			past.Outages = append(past.Outages, out)
		}
	}
	slices.SortStableFunc(past.Outages, func(a, b Outage) int { return int(a.From) - int(b.From) })
	past.LostShare = rounding.Figure(lost / all)
}

// period runs from the first start to the last.
func (m *model) period() history.Span {
	s := history.Span{From: units.Never}
	for _, p := range m.pools {
		s = history.Span{From: min(s.From, p.starts[0]), To: max(s.To, p.starts[len(p.starts)-1])}
	}
	s.To = max(s.To, s.From+chartSteps*units.Second)
	return s
}

func (m *model) useOverTime() []Use {
	period, steps := m.period(), make([]Use, chartSteps)
	width := period.Length() / chartSteps
	for n, p := range m.pools {
		size := history.NewRoom(history.NewCurve(nil), m.sizeOf(n), m.resized(n, slices.Concat(p.stated, m.absencesOf(n)))).Curve
		for i := range size.Value {
			size.Value[i] = max(size.Value[i], 0) // outages may overlap
		}
		for i := range steps {
			step := history.Span{From: period.From + sim.Time(i)*width, To: period.From + sim.Time(i+1)*width}
			steps[i] = Use{
				From: step.From.Seconds(), Used: rounding.Figure(steps[i].Used + p.use.Mean(step)/float64(units.OneGPU)),
				Capacity: rounding.Figure(steps[i].Capacity + size.Mean(step)/float64(units.OneGPU)),
			}
		}
	}
	return steps
}
