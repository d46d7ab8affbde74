package synth

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces/internal/request"
	"github.com/gpuqsim/gpuqsim/traces/internal/trace"
)

// A Generator describes a stream of like jobs. Its text fields hold a constant
// or a distribution, as the user wrote it.
type Generator struct {
	Name string `key:",name"`

	// Count is the number of jobs. Without it, arrivals go on to Until.
	Count *int `key:"count"`
	// At is the first arrival, and Every the gap to the next.
	At    units.Delay  `key:"at,omitzero"`
	Every *units.Delay `key:"every"`
	Until sim.Time     `key:"until,omitzero"`
	// Burst is the number of jobs that arrive together.
	Burst string `key:"burst"`
	// Daily holds relative arrival rates for equal parts of the day, from
	// midnight, and Weekly for the seven days, from Monday.
	Daily  []float64 `key:"daily"`
	Weekly []float64 `key:"weekly"`

	Duration *units.Delay `key:"duration"`
	// Hold is the last part of Duration, in which the job keeps its GPU idle.
	Hold  units.Delay `key:"hold,omitzero"`
	Limit units.Delay `key:"limit,omitzero"`
	// Checkpoint is the job's own work between two checkpoints.
	Checkpoint sim.Time `key:"checkpoint,omitzero"`
	// Cancel is counted from second 0, not from the job's submit.
	Cancel *units.Delay `key:"cancel"`

	Pods     string            `key:"pods"`
	Requests map[string]string `key:",resources"`
	GPUType  string            `key:"gpu_type"`
	// Topology, Slice and MinPods are as in a job CSV.
	Topology string `key:"topology"`
	Slice    string `key:"slice"`
	MinPods  int    `key:"min_pods,omitzero"`
	Queue    string `key:"queue"`
	User     string `key:"user"`
	Account  string `key:"account"`
	QOS      string `key:"qos"`
	Priority string `key:"priority"`
	Fails    string `key:"fails"`
	// After holds ids; another generator's name stands for all of its jobs.
	After []string `key:"after"`
	Locks []string `key:"locks"`
}

// Check reports the first setting that cannot be used.
func (g *Generator) Check() error {
	_, err := g.compile()
	return err
}

// Random reports whether the jobs depend on the seed.
func (g *Generator) Random() bool {
	r, err := g.compile()
	return err == nil && (r.randomShape || r.randomOwner || r.randomDetails || r.randomNumbers)
}

// A recipe is a generator with its texts parsed.
type recipe struct {
	*Generator
	burst, pods, priority, fails       numberDraw
	gpuType, queue, user, account, qos textDraw
	resources                          []string
	amounts                            []numberDraw
	rhythm                             *rhythm
	topology                           *sim.TopologyRequest

	randomShape, randomOwner, randomDetails, randomNumbers bool
}

func (g *Generator) compile() (*recipe, error) {
	r := &recipe{Generator: g}
	for _, step := range []func() error{r.checkTimes, r.parseNumbers, r.parseTexts, r.parseRequests, r.parseTopology} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	r.randomShape = r.pods.random() || r.gpuType.random() || slices.ContainsFunc(r.amounts, numberDraw.random)
	r.randomOwner = slices.ContainsFunc([]textDraw{r.queue, r.user, r.account, r.qos}, textDraw.random)
	r.randomDetails = g.Hold.Random() || g.Cancel != nil && g.Cancel.Random() || g.Hold.Mean() > 0 && g.Duration.Random()
	r.randomNumbers = slices.ContainsFunc([]numberDraw{r.burst, r.priority, r.fails}, numberDraw.random) ||
		g.At.Random() || g.Every != nil && g.Every.Random() || g.Duration.Random() || g.Limit.Random()
	return r, nil
}

func (r *recipe) checkTimes() (err error) {
	switch {
	case r.Duration == nil:
		return errors.New("it has no duration; add one, as in duration: 5m")
	case r.Count != nil && (*r.Count < 0 || *r.Count > maxMadeJobs):
		return units.BadKey("count", "%d is outside the limits of 0 to %s jobs", *r.Count, units.HumanNumber(maxMadeJobs))
	case r.Count == nil && (r.Every == nil || r.Every.Mean() == 0):
		return errors.New("it does not say how many jobs come; add count, or a gap above 0s in every")
	case r.Until > 0 && !r.At.Random() && r.At.Mean() >= r.Until:
		return units.BadKey("until", "it counts from second 0, so no job arrives; make it later than at (%s)", &r.At)
	case r.Every == nil && len(r.Daily)+len(r.Weekly) > 0:
		return errors.New("daily and weekly vary the gap between arrivals, so they need every")
	case !r.Hold.Random() && !r.Duration.Random() && r.Hold.Mean() > r.Duration.Mean():
		return units.BadKey("hold", "it is the last part of the duration, so it cannot be more than %s", r.Duration)
	case slices.ContainsFunc(r.Locks, isChoice) || slices.ContainsFunc(r.After, isChoice):
		return errors.New("after and locks take plain names, not a choice; use one generator for each")
	}
	r.rhythm, err = newRhythm(r.Daily, r.Weekly)
	return err
}

func (r *recipe) parseNumbers() error {
	for _, column := range []struct {
		key, text           string
		into                *numberDraw
		absent, least, most float64
	}{
		{"burst", r.Burst, &r.burst, 1, 1, maxMadeJobs},
		{"pods", r.Pods, &r.pods, 1, 1, request.MaxPods},
		{"priority", r.Priority, &r.priority, 0, math.MinInt32, math.MaxInt32},
		{"fails", r.Fails, &r.fails, 0, 0, trace.MaxFails},
	} {
		*column.into = constantDraw(column.absent)
		if column.text == "" {
			continue
		}
		var err error
		if *column.into, err = parseWholeDraw(column.text, column.least, column.most); err != nil {
			return units.BadKey(column.key, "%v", err)
		}
	}
	return nil
}

func (r *recipe) parseTexts() error {
	for _, column := range []struct {
		key, text string
		into      *textDraw
	}{
		{"gpu_type", r.GPUType, &r.gpuType}, {"queue", r.Queue, &r.queue}, {"user", r.User, &r.user},
		{"account", r.Account, &r.account}, {"qos", r.QOS, &r.qos},
	} {
		var err error
		if *column.into, err = parseTextDraw(column.text); err != nil {
			return units.BadKey(column.key, "%v", err)
		}
	}
	return nil
}

func (r *recipe) parseRequests() error {
	requests := r.Requests
	if len(requests) == 0 {
		requests = map[string]string{units.GPU: "1"}
	}
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		amount, err := parseAmountDraw(requests[name], units.Resource(name))
		if err != nil {
			return units.BadKey(name, "%v", err)
		}
		r.resources, r.amounts = append(r.resources, units.Resource(name)), append(r.amounts, amount)
	}
	return nil
}

func (r *recipe) parseTopology() (err error) {
	if r.topology, err = sim.ParseTopology(r.Topology, r.Slice); err != nil {
		return units.BadKey("topology", "%v", err)
	}
	return nil
}

func (g *Generator) fault(err error) error {
	return &units.KeyError{Path: []string{"generate", g.Name}, Message: err.Error()}
}

// splitNames flattens a list whose items may each hold several names.
func splitNames(items []string) []string {
	return slices.Collect(strings.FieldsSeq(strings.Join(items, " ")))
}
