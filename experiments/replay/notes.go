package replay

import (
	"fmt"
	"strconv"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim"
)

// caveats says what the comparison leaves out, and what in the record may explain an error.
func caveats(s *scenario.Scenario, c *Comparison) (notes []string) {
	jobs := c.Outcome.First.Jobs
	unrecorded, cancelled, repeated, joined := 0, 0, 0, 0
	for i := range jobs {
		switch d := jobs[i].More(); {
		case !hasRecord(&jobs[i]):
			unrecorded++
		case d.Recorded.Outcome == sim.Cancelled && s.Given("lock") && (!d.Cancel.Known || len(s.Trace().Locks) > 0):
			cancelled++
		}
		if r := &c.Outcome.First.Records[i]; r.FirstStart != r.Start {
			repeated++
		} else if h := &jobs[i].More().Recorded; h.Preemptions == 0 && h.Start.Known && firstStart(h).At < h.Start.At && r.Attempts == 1 {
			joined++
		}
	}
	note := func(count int, text string) {
		if count > 0 {
			notes = append(notes, fmt.Sprintf(text, jobCount(count)))
		}
	}
	for _, f := range c.Predicted.Findings {
		if f.Kind == "never_fits" || f.Kind == "preemption_loop" {
			notes = append(notes, f.Message)
		}
	}
	note(unrecorded, "Simulated but not compared, for want of a recorded end: %s.")
	note(len(s.Trace().Unfinished)-len(stillRunning(s)), "Left out, as still waiting at the export: %s. If one blocked others, the waits come out too short.")
	note(cancelled, "Cancelled at a time that the export does not give: %s. The lock may pass on at another time than it did.")
	note(repeated, "Started more than once: %s. On both sides their waits run to the last start.")
	note(joined, "Requeued for a reason that the export does not give: %s. The model runs the attempts end to end, without the pause between them.")
	return append(notes, mismatches(s, c)...)
}

// mismatches names what was recorded but cannot happen under the configuration.
func mismatches(s *scenario.Scenario, c *Comparison) (notes []string) {
	if limit, err := strconv.Atoi(s.Value("lock.limit")); err == nil && c.PeakRunning.Recorded > limit && !s.Given("events") {
		notes = append(notes, fmt.Sprintf("%d jobs ran at once, but lock.limit is %d. If the limit changed meanwhile, give the change under events.", c.PeakRunning.Recorded, limit))
	}
	if s.Given("gpus") && !s.Given("scheduler.backfill") && !s.Given("quota") {
		predicted := overtakers(c.Jobs, func(p *Pair) sim.Time { return p.Predicted.Start })
		if recorded := overtakers(c.Jobs, func(p *Pair) sim.Time { return p.Recorded.Start }); recorded > 2*predicted {
			notes = append(notes, fmt.Sprintf("In the record, %s started ahead of an earlier one. Try --set scheduler.backfill=easy.", jobCount(recorded)))
		}
	}
	return notes
}

func jobCount(n int) string { return words.Counted(float64(n), "job") }
