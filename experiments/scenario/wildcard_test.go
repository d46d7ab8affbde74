package scenario_test

import (
	"strings"
	"testing"
)

func TestTheWildcardQueueStandsForEveryQueue(t *testing.T) {
	c := quotaCase{
		config: `quota: {ideal: true, local_queues: {alias: a}, queues: {"*": {strategy: strict, nominal: {gpu: 1}}}}
events: {more: {at: 15s, set: {quota.queues.*.nominal.gpu: 2}}}`,
		set:  "quota.queues.b.nominal.gpu=2",
		jobs: "id,submit,duration,queue a1,0,20,a a2,0,20,alias b1,0,20,team/b b2,0,20,b b3,0,20,b none,0,20,",
	}
	s, err := c.resolve(t)
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Warnings) > 0 {
		t.Errorf("warnings: %q", s.Warnings)
	}
	for path, want := range map[string]string{
		"a.nominal.gpu": "1", "b.nominal.gpu": "2", "b.strategy": "strict", "default.nominal.gpu": "1", "alias.strategy": "",
	} {
		if got := s.Value("quota.queues." + path); got != want {
			t.Errorf("%s is %q, want %q", path, got, want)
		}
	}
	r := c.run(t)
	for i, want := range []float64{0, 15, 0, 0, 20, 0} {
		if got := r.Records[i].Start.Seconds(); got != want {
			t.Errorf("%s starts at %v, want %v", r.Jobs[i].ID, got, want)
		}
	}
	c.set = "quota.queues.bb.nominal.gpu=2"
	if s, err = c.resolve(t); err != nil || !strings.Contains(strings.Join(s.Warnings, ""), `has no "bb"`) {
		t.Errorf("a misspelt queue gives no warning: %v", err)
	}
}
