package infer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/internal/rank"
	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

// fewestDelays is the fewest prompt starts that a start delay is taken from.
const fewestDelays = 5

// A delay is the time that a job takes to start when it has room.
type delay struct {
	// text is a distribution, or empty for no delay.
	text   string
	median sim.Time
}

// findDelay takes the short waits of the jobs that had room.
func (m *model) findDelay() {
	var waits []sim.Time
	for _, p := range m.pools {
		for i := range p.runs {
			if r := &p.runs[i]; !r.Explained && startedPromptly(r, p.room) {
				waits = append(waits, r.Start-r.Ready)
			}
		}
	}
	slices.Sort(waits)
	if len(waits) >= fewestDelays && rank.Percentile(waits, 90) >= units.Second/10 && !m.scenario.Configured("startup") {
		m.delay = delay{distribution(waits), rank.Percentile(waits, 50)}
	}
}

// startedPromptly reports whether a job's wait was short, and it had room all along.
func startedPromptly(r *history.Run, room *history.Room) bool {
	wait := history.Span{From: r.Ready - 1, To: r.Start}
	return wait.Length() <= history.LongWait && history.Total(room.Fits(r.GPUs, wait)) == wait.Length()
}

// distribution writes sorted waits as a short choice(). It puts them in classes, each 1.5
// times as long as the last, and gives each class its mean.
func distribution(waits []sim.Time) string {
	class := func(t sim.Time) int { return int(math.Log1p(t.Seconds()) / math.Log(1.5)) }
	var options []string
	var sum sim.Time
	first := 0
	for i, wait := range waits {
		sum += wait
		n := i + 1 - first
		// A class of under a hundredth of the jobs joins the next.
		if i+1 < len(waits) && (class(waits[i+1]) == class(wait) || 100*n < len(waits)) {
			continue
		}
		options = append(options, fmt.Sprintf("%s:%d", roundDelay(sum/sim.Time(n)), n))
		sum, first = 0, i+1
	}
	return "choice(" + strings.Join(options, ", ") + ")"
}

func roundDelay(t sim.Time) sim.Time {
	step := units.Second
	if t < 10*units.Second {
		step /= 10
	}
	return (t + step/2) / step * step
}
