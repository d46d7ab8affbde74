package infer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// OutagesHeader is the first line of a file of outages, which a scenario can include.
const OutagesHeader = "at,duration,pool,gpus,kind\n"

// A setting has its path in parts, since a queue's name may contain dots.
type setting struct {
	path  []string
	value any
}

// settings returns what the model adds to the scenario, except outages and holds.
func (m *model) settings() (list []setting) {
	set := func(value any, path ...string) { list = append(list, setting{path, value}) }
	if m.sizeUnknown {
		list = m.poolSettings()
	}
	if m.policy.order != "" {
		set(m.policy.order, "scheduler", "order")
	}
	if m.policy.backfill != "" {
		set(m.policy.backfill, "scheduler", "backfill")
	}
	if m.priorities != nil {
		set(ageing.String(), "scheduler", "ageing")
	}
	for _, queue := range slices.Sorted(maps.Keys(m.tiers)) {
		set(m.tiers[queue], "scheduler", "queues", queue, "tier")
	}
	for _, l := range m.limits {
		set(l.text(), l.path()...)
	}
	if m.delay.text != "" {
		set(m.delay.text, "startup", "delay")
		if !m.scenario.Random && !m.scenario.Given("replications") {
			set(1, "replications") // a long log averages the draws by itself
		}
	}
	return list
}

func (m *model) poolSettings() (list []setting) {
	set := func(value any, path ...string) { list = append(list, setting{path, value}) }
	each, poolsOf := m.packing.gpus, map[string][]string{}
	for n, p := range m.pools {
		gpus := history.WholeGPUs(m.sizeOf(n))
		if p.names == nil && each == 0 {
			return []setting{{[]string{"gpus"}, gpus}}
		}
		if gpus == 0 {
			continue
		}
		if name := p.name(); each == 0 {
			set(gpus, "nodes", name, "gpus")
		} else {
			set(gpus/each, "nodes", name, "count")
			set(each, "nodes", name, "gpu")
		}
		if p.gpuType != "" {
			set(p.gpuType, "nodes", p.name(), "gpu_type")
		}
		for _, queue := range p.queues {
			poolsOf[queue] = append(poolsOf[queue], p.name())
		}
		if p.upTo > 0 {
			set(history.WholeGPUs(p.upTo), "workload", "queue_by_size", p.name())
			set(m.pools[n+1].name(), "scheduler", "default_queue")
		}
	}
	for _, queue := range slices.Sorted(maps.Keys(poolsOf)) {
		set(poolsOf[queue], "scheduler", "queues", queue, "nodes")
	}
	if each > 0 {
		set(true, "scheduler", "split")
	}
	if m.packing.placement != "" {
		set(m.packing.placement, "scheduler", "placement")
	}
	return list
}

func (m *model) sizeOf(pool int) int64 {
	if m.ampleGPUs != nil {
		return m.ampleGPUs[pool]
	}
	node := max(1, m.packing.gpus*units.OneGPU)
	return (m.pools[pool].capacity + node - 1) / node * node
}

// An absence is an inferred outage, or an inferred loss of some of a pool's GPUs.
type absence struct {
	history.Outage
	pool *pool
}

func (a *absence) whole() bool { return a.GPUs >= a.pool.capacity }

// absencesOf lists those that the model keeps for one pool, with the short losses last.
func (m *model) absencesOf(pool int) []history.Outage {
	var outages, eras []history.Outage
	if !m.noOutages {
		outages = m.pools[pool].outages
	}
	if m.ampleGPUs == nil {
		eras = m.pools[pool].eras
	}
	return slices.Concat(outages, eras, m.losses[pool])
}

// absences lists those of all pools, by time.
func (m *model) absences() (all []absence) {
	for n, p := range m.pools {
		for _, o := range m.absencesOf(n) {
			all = append(all, absence{o, p})
		}
	}
	slices.SortStableFunc(all, func(a, b absence) int { return cmp.Compare(a.From, b.From) })
	return all
}

var always = history.Span{To: units.Never}

// outageSettings gives the absences that touch a span. An announced outage is a reservation for nobody.
func (m *model) outageSettings(during history.Span) (list []setting) {
	for i, a := range m.absences() {
		if a.To < during.From || a.From > during.To {
			continue
		}
		span := map[string]any{"at": a.From.String(), "duration": a.Length().String()}
		if a.pool.names != nil {
			span["pools"] = a.pool.names
		}
		if !a.whole() {
			span["gpus"] = history.WholeGPUs(a.GPUs)
		}
		section := "outages"
		if a.Announced {
			section = "reservations"
		}
		list = append(list, setting{[]string{section, fmt.Sprintf("inferred-%06d", i+1)}, span})
	}
	return list
}

// OutageRows returns the inferred outages and losses of capacity as rows to go under [OutagesHeader].
func (r *Result) OutageRows() (rows [][]string) {
	for _, a := range r.model.absences() {
		at, gpus, kind := a.From.String(), "", "drain"
		if date := r.model.date(a.From); !date.IsZero() {
			at = date.Format(time.RFC3339Nano)
		}
		if !a.whole() {
			gpus = strconv.FormatInt(history.WholeGPUs(a.GPUs), 10)
		}
		if a.Announced {
			kind = "announced"
		}
		rows = append(rows, []string{at, a.Length().String(), strings.Join(a.pool.names, "+"), gpus, kind})
	}
	return rows
}

func (g *given) date(t sim.Time) time.Time { return history.Date(g.scenario.Origin, t) }

// scenarioOf lays settings and the model's holds over what was given.
func (m *model) scenarioOf(lists ...[]setting) (*scenario.Scenario, error) {
	return m.resolve(m.overrides(lists...), m.scenarioHolds(m.runs))
}

func (g *given) resolve(settings []scenario.Setting, holds []scenario.Hold) (*scenario.Scenario, error) {
	s, err := g.inputs.Resolve(settings...)
	if err != nil {
		return nil, err
	}
	return s.WithHolds(slices.Concat(s.Holds(), holds)), nil
}

// overrides returns the user's settings, then one for each top-level section in the lists.
func (g *given) overrides(lists ...[]setting) []scenario.Setting {
	tree := map[string]any{}
	for _, s := range slices.Concat(lists...) {
		node := tree
		for _, key := range s.path[:len(s.path)-1] {
			if node[key] == nil {
				node[key] = map[string]any{}
			}
			node = node[key].(map[string]any)
		}
		node[s.path[len(s.path)-1]] = s.value
	}
	settings := slices.Clone(g.set)
	for _, key := range slices.Sorted(maps.Keys(tree)) {
		settings = append(settings, scenario.NewSetting(key, tree[key], "the inferred "+key))
	}
	return settings
}

func (m *model) scenarioHolds(runs []history.Run) (holds []scenario.Hold) {
	for i := range runs {
		r := &runs[i]
		out := scenario.Hold{ID: r.Job.ID, RecordedWait: r.Wait()}
		if m.priorities != nil {
			out.Priority = m.priorities[r.Index]
		}
		switch until := m.released(r); {
		case until == r.Ready && out.Priority == 0:
			continue
		case until == r.Ready:
		case m.holds[r.Index].after != nil:
			out.After = m.holds[r.Index].after.ID
		default:
			out.Held = max(0, until-m.delay.median-r.Job.Submit) // the start delay comes on top
		}
		holds = append(holds, out)
	}
	return holds
}

// inferred returns the settings by path, as replay reports its own.
func (m *model) inferred() map[string]string {
	byPath := map[string]string{}
	for _, s := range m.settings() {
		text := fmt.Sprint(s.value)
		if list, isList := s.value.([]string); isList {
			encoded, _ := json.Marshal(list) // strings always encode
			text = string(encoded)
		}
		byPath[strings.Join(s.path, ".")] = text
	}
	return byPath
}
