package lock

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/gpuqsim/gpuqsim/sim"
)

func step(duration sim.Time, s sim.Step) sim.Job {
	j := job(0, duration)
	j.Details.Step = &s
	return j
}

func uncapped(c *Config) { c.Limit = Unlimited }

func TestParallelismCountsWorkflowsAndNotTheirSteps(t *testing.T) {
	a, b := sim.Step{Workflow: "a"}, sim.Step{Workflow: "b"}
	jobs := []sim.Job{step(10*second, a), step(10*second, b), step(30*second, a), step(10*second, b), step(5*second, a)}
	jobs[2].ID, jobs[4].Details.After = "long", []string{"long"}
	c := ideal(func(c *Config) { c.Limit, c.Parallelism = Unlimited, 1 })
	wantStarts(t, simulate(t, c, sim.Config{Jobs: jobs}, nil), "0s 35s 0s 35s 30s")
}

func TestAFullNamespaceIsPassedOver(t *testing.T) {
	jobs := []sim.Job{job(0, 10*second), job(0, 10*second), job(0, 20*second), job(0, 10*second)}
	jobs[2].Owner.Namespace, jobs[3].Owner.Namespace = "x", "y"
	c := ideal(func(c *Config) { c.Limit, c.Parallelism, c.NamespaceParallelism = Unlimited, 2, 1 })
	wantStarts(t, simulate(t, c, sim.Config{Jobs: jobs}, nil), "0s 10s 0s 20s")
}

func TestANamespacesOwnCapReplacesTheUsualOne(t *testing.T) {
	jobs := make([]sim.Job, 5)
	for i, namespace := range []string{"x", "x", "x", "y", "y"} {
		jobs[i] = job(0, 10*second)
		jobs[i].Owner.Namespace = namespace
	}
	c := ideal(func(c *Config) { c.Limit, c.NamespaceParallelism, c.Namespaces = Unlimited, 1, map[string]int{"x": 2} })
	wantStarts(t, simulate(t, c, sim.Config{Jobs: jobs}, nil), "0s 0s 10s 0s 10s")
}

func TestATemplatesParallelismCountsAnInnerTemplateOnce(t *testing.T) {
	in := func(member string) sim.Step {
		return sim.Step{Workflow: "w", Caps: []sim.Cap{{Name: "fan", Limit: 2, Member: member}}}
	}
	jobs := []sim.Job{step(10*second, in("x")), step(30*second, in("x")), step(20*second, in("")), step(5*second, in(""))}
	wantStarts(t, simulate(t, ideal(uncapped), sim.Config{Jobs: jobs}, nil), "0s 0s 0s 20s")
}

func TestPodsSideBySideHoldOneSlotUntilTheLastEnds(t *testing.T) {
	a, b := sim.Step{Workflow: "a", Holder: "a"}, sim.Step{Workflow: "b", Holder: "b"}
	jobs := []sim.Job{step(10*second, a), step(10*second, b), step(30*second, a), step(5*second, b), job(0, second)}
	wantStarts(t, simulate(t, ideal(func(*Config) {}), sim.Config{Jobs: jobs}, nil), "0s 30s 0s 30s 40s")
}

// However steps are capped, joined, retried and cancelled, every slot and seat comes back.
func TestStepsAlwaysDrain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(names ...string) string { return rapid.SampledFrom(names).Draw(t, "name") }
		seconds := func(most int) sim.Time { return sim.Time(rapid.IntRange(0, most).Draw(t, "seconds")) * second }
		c := config(func(c *Config) {
			c.Level, c.Cancel = pick("template", "workflow", "step"), pick("terminate", "stop", "delete")
			c.Parallelism, c.NamespaceParallelism = rapid.IntRange(0, 2).Draw(t, "all"), rapid.IntRange(0, 2).Draw(t, "namespace")
		})
		if rapid.Bool().Draw(t, "plain") {
			c.Handoff = ideal(uncapped).Handoff
		}
		jobs, now := make([]sim.Job, 12), sim.Time(0)
		for i := range jobs {
			s := sim.Step{Workflow: pick("a", "b", "c")}
			if s.Workflow != "c" {
				s.Holder = "all"
			}
			if s.Workflow != "a" {
				s.Caps = []sim.Cap{{Name: "fan", Limit: 1, Member: pick("", "x", "y")}}
			}
			now += seconds(5)
			jobs[i] = step(seconds(40), s)
			jobs[i].Submit, jobs[i].Fails = now, int32(rapid.IntRange(0, 2).Draw(t, "fails"))
			if rapid.Bool().Draw(t, "cancelled") {
				jobs[i].Details.Cancel, jobs[i].Details.Eligible = sim.At(now+seconds(60)), now+seconds(20)
			}
		}
		r := simulate(t, c, sim.Config{Jobs: jobs, Retry: sim.Retry{Limit: 1}, Watch: []int{3, 7, 11}}, nil)
		for i, record := range r.Records {
			if !record.Outcome.Ended() {
				t.Fatalf("job %d is %s", i, record.Outcome)
			}
		}
	})
}
