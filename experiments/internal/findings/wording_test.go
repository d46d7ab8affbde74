package findings

import "testing"

func TestAReasonIsFittedToItsJobs(t *testing.T) {
	for _, c := range []struct {
		clause string
		jobs   int
		want   string
	}{
		{"needs 8 GPUs", 1, "it needs 8 GPUs"},
		{"needs 8 GPUs", 2, "each needs 8 GPUs"},
		{"it names no queue", 2, "each names no queue"},
		{"its queue q is not defined", 2, "their queue q is not defined"},
		{"the lock has no slots", 2, "the lock has no slots"},
		{forOnePrefix + "needs 8 GPUs", 9, "one of them needs 8 GPUs"},
	} {
		if got := withSubject(c.clause, c.jobs); got != c.want {
			t.Errorf("%q for %d jobs: got %q, want %q", c.clause, c.jobs, got, c.want)
		}
	}
}
