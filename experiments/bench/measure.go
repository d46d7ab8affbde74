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

// measure runs a command several times, and returns the run with the median CPU time.
func measure(runs int, env []string, command ...string) (cost, error) {
	costs := make([]cost, runs)
	for i := range costs {
		var stdout, stderr bytes.Buffer
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.Env = &stdout, &stderr, append(os.Environ(), env...)
		start := time.Now()
		if err := cmd.Run(); err != nil {
			return cost{}, fmt.Errorf("%s: %w\n%s", strings.Join(command, " "), err, &stderr)
		}
		state := cmd.ProcessState
		costs[i] = cost{state.UserTime() + state.SystemTime(), time.Since(start), peakMebibytes(state), stdout.String()}
	}
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	return costs[runs/2], nil
}

func (c cost) times(other cost) float64 { return c.cpu.Seconds() / other.cpu.Seconds() }
