package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// A cost is what one whole process took.
type cost struct {
	cpu, wall time.Duration
	mebibytes float64
	output    string
}

// A trial is a command, and how often it runs in each round.
type trial struct {
	command, env []string
	repeats      int
}

func once(command ...string) trial { return trial{command: command, repeats: 1} }

func (t trial) repeated(repeats int) trial {
	t.repeats = repeats
	return t
}

// measure returns, for each trial, its run with the median CPU time. The trials take
// turns, so that a machine whose speed wanders is as fast for one as for another.
func measure(rounds int, trials ...trial) ([]cost, error) {
	runs := make([][]cost, len(trials))
	for range rounds {
		for i, t := range trials {
			for range t.repeats {
				c, err := t.run()
				if err != nil {
					return nil, err
				}
				runs[i] = append(runs[i], c)
			}
		}
	}
	medians := make([]cost, len(trials))
	for i, costs := range runs {
		slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
		medians[i] = costs[len(costs)/2]
	}
	return medians, nil
}

func (t trial) run() (cost, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(t.command[0], t.command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(os.Environ(), t.env...)
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", strings.Join(t.command, " "), err, &stderr)
	}
	state := cmd.ProcessState
	return cost{state.UserTime() + state.SystemTime(), time.Since(start), peakMebibytes(state), stdout.String()}, nil
}

func (c cost) times(other cost) float64 { return c.cpu.Seconds() / other.cpu.Seconds() }
