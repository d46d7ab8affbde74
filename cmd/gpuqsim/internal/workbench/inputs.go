package workbench

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// inputs says what a source holds, and what can be changed in it.
type inputs struct {
	Name string `json:"name"`
	// Read has a line for each file.
	Read     []string `json:"read"`
	Warnings []string `json:"warnings"`
	// Recorded reports whether the jobs have real start times to check the model against.
	Recorded bool `json:"recorded"`
	// Unlimited reports that the files describe no cluster for the jobs to wait for.
	Unlimited bool `json:"unlimited"`
	// Knobs are offered by name, and Keys by search.
	Knobs    []knob    `json:"knobs"`
	Keys     []knob    `json:"keys"`
	Variants []variant `json:"variants"`
	Goals    []string  `json:"goals"`
	// Fault says why the files cannot be used as they are. A setting may mend that.
	Fault *message `json:"fault"`
}

// A knob is one setting, with its value in the baseline.
type knob struct {
	Path    string   `json:"path"`
	Label   string   `json:"label,omitempty"`
	Unit    string   `json:"unit,omitempty"`
	Value   string   `json:"value"`
	Choices []string `json:"choices,omitempty"`
	// Size marks a setting that says how large the cluster is.
	Size bool `json:"size,omitempty"`
}

// readingKnobs are the settings that say how to read an ambiguous file.
var readingKnobs = []knob{
	{Path: "workload.dates", Label: "Order of day and month", Choices: []string{"dmy", "mdy"}},
	{Path: "workload.decimal", Label: "Decimal mark", Choices: []string{"point", "comma"}},
	{Path: "workload.zone", Label: "Time zone", Unit: "as in Europe/Oslo"},
	{Path: "workload.map", Label: "Columns", Unit: "as in {gpu: cards}"},
}

func (s *Server) inputs(_ context.Context, q *question, _ func(int, int)) (any, error) {
	t, source, err := s.newTask(&q.whatIf)
	if source == nil {
		return nil, err
	}
	var baseline *scenario.Scenario
	if err == nil {
		baseline, err = t.inputs.Resolve(t.settings...)
	}
	if err == nil {
		return describe(baseline), nil
	}
	// The page keeps its fields while one of them is wrong.
	in := inputs{Name: strings.Join(source.Arguments, " "), Knobs: readingKnobs}
	if bare, err := t.inputs.Resolve(source.Settings...); err == nil {
		in = describe(bare)
	}
	in.Fault = new(newMessage(nil, q.blame(err)))
	return in, nil
}

func describe(s *scenario.Scenario) inputs {
	in := inputs{Name: s.Name, Warnings: s.Warnings}
	in.Unlimited = !slices.ContainsFunc([]string{"gpus", "nodes", "quota", "lock"}, s.Given)
	reported := map[string]bool{}
	for _, file := range s.Trace().Files {
		if file.HasJobs {
			reported[file.Name] = true
			in.Read = append(in.Read, file.String())
		}
	}
	for _, file := range s.Files {
		if !reported[file] {
			in.Read = append(in.Read, filepath.Clean(file)+": configuration")
		}
	}
	in.Recorded = slices.ContainsFunc(s.Trace().Jobs, func(j sim.Job) bool { return j.More().Recorded.Start.Known })
	for _, goal := range s.Expect {
		in.Goals = append(in.Goals, goal.String())
	}
	for _, v := range s.Variants {
		in.Variants = append(in.Variants, variant{v.Name, words.Each(v.Set, func(s scenario.Setting) setting { return setting{s.Path, s.Value} })})
	}
	byPath := map[string]knob{}
	for _, key := range s.Keys() {
		byPath[key.Path] = knob{Path: key.Path, Value: key.Value, Choices: key.Choices}
		in.Keys = append(in.Keys, byPath[key.Path])
	}
	for _, k := range knobsOf(s) {
		k.Value, k.Choices = cmp.Or(byPath[k.Path].Value, k.Value), byPath[k.Path].Choices
		in.Knobs = append(in.Knobs, k)
	}
	return in
}

// maxSizeKnobs keeps a site with hundreds of queues from burying the other settings.
const maxSizeKnobs = 24

// knobsOf picks the settings that matter for a cluster, and names them plainly.
func knobsOf(s *scenario.Scenario) (knobs []knob) {
	sizes := s.Sizes()
	for _, size := range sizes[:min(len(sizes), maxSizeKnobs)] {
		knobs = append(knobs, sizeKnob(size))
	}
	machines, quota, lock := s.Value("gpus")+s.Value("nodes") != "", s.Value("quota") != "", s.Value("lock") != ""
	add := func(matters bool, k knob) {
		if matters {
			knobs = append(knobs, k)
		}
	}
	add(lock, knob{Path: "lock.limit", Label: "Lock limit", Unit: "jobs at once", Size: true})
	add(!machines && !quota, knob{Path: "gpus", Label: "GPUs", Unit: "in one pool", Size: true})
	add(machines, knob{Path: "capacity", Label: "Capacity", Unit: "times every pool", Value: "1"})
	add(true, knob{Path: "workload.demand", Label: "Demand", Unit: "times today's jobs", Value: "1"})
	add(machines && s.Value("volcano") == "", knob{Path: "scheduler.order", Label: "Queue order"})
	add(machines && s.Value("volcano") == "", knob{Path: "scheduler.backfill", Label: "Backfill"})
	add(machines || quota, knob{Path: "preemption.policy", Label: "Preemption"})
	add(machines || quota, knob{Path: "preemption.checkpoint", Label: "Checkpoint every", Unit: "as in 30m"})
	return knobs
}

func sizeKnob(size scenario.Setting) knob {
	k := knob{Path: size.Path, Value: size.Value, Label: "GPUs", Size: true}
	path := strings.NewReplacer("[", ".", "]", "").Replace(size.Path)
	if pool, isPool := strings.CutPrefix(path, "nodes."); isPool {
		cut := strings.LastIndex(pool, ".")
		k.Label = "Pool " + strings.TrimSuffix(pool[:cut], ".autoscale")
		k.Unit = map[string]string{"gpus": "GPUs", "count": "nodes", "max": "nodes at most"}[pool[cut+1:]]
	} else if queue, isVolcano := strings.CutPrefix(strings.TrimSuffix(path, ".gpu"), "volcano.queues."); isVolcano {
		cut := strings.LastIndex(queue, ".")
		k.Label, k.Unit = "Queue "+queue[:cut], map[string]string{"capability": "GPUs at most", "deserved": "GPUs deserved"}[queue[cut+1:]]
	} else if _, queue, isQuota := strings.Cut(strings.TrimSuffix(path, ".gpu"), ".queues."); isQuota {
		name, flavor, _ := strings.Cut(queue, ".nominal")
		k.Label, k.Unit = "Quota of "+name, strings.TrimLeft(flavor+" GPUs", ". ")
	}
	return k
}
