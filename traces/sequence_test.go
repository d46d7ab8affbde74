package traces

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
)

func TestOneJobOutOfSequenceIsSeenAnywhere(t *testing.T) {
	const jobs = 4
	for odd := 2; odd <= jobs; odd++ {
		with := func(oddRow string) string {
			var text strings.Builder
			text.WriteString("id,submit,duration\n")
			for id := 1; id <= jobs; id++ {
				if id == odd {
					text.WriteString(oddRow)
				} else {
					fmt.Fprintf(&text, "%d,%d,5\n", id, id)
				}
			}
			return text.String()
		}
		early := mustRead(t, with(fmt.Sprintf("%d,0,5\n", odd)))
		if got := early.Jobs[0].ID; got != fmt.Sprint(odd) {
			t.Fatalf("job %d is the earliest, but job %s comes first", odd, got)
		}
		_, err := readTexts(Options{}, with(fmt.Sprintf("%d,%d,5\n", odd-1, odd)))
		wantError(t, err, fmt.Sprintf("is also on line %d", odd))
	}
}

func TestFilesWithOtherClocksAreMergedInOrder(t *testing.T) {
	trace := mustRead(t, "id,submit,duration\n1,30,5\n", "id,submit,duration\n2,2026-03-02T00:00:00Z,5\n3,2026-03-02T00:01:00Z,5\n")
	if !slices.EqualFunc(trace.Jobs, []string{"2", "1", "3"}, func(j sim.Job, id string) bool { return j.ID == id }) {
		t.Errorf("got %s, want the jobs 2, 1, 3", asCSV(trace.Jobs))
	}
}
