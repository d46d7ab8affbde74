package launch

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	// maxOutput is how much of the end of a job's output is kept.
	maxOutput   = 64 << 10
	callTimeout = 2 * time.Minute
)

// call runs a client program to its end. An interrupt at the terminal does not
// reach it: a submit that is cut short may leave a job that nobody knows of.
func call(input, program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = strings.NewReader(input), &stdout, &stderr, time.Second
	// The user's defaults for Slurm's clients could hide our jobs, or change how times are written.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "SQUEUE_") || strings.HasPrefix(setting, "SCANCEL_")
	}), "SLURM_TIME_FORMAT=%s")
	detach(cmd)
	err := cmd.Run()
	switch said := strings.TrimSpace(stderr.String()); {
	case err == nil:
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("%s gave no answer in %s", program, callTimeout)
	case said != "":
		return "", fmt.Errorf("%s failed: %s", program, said)
	}
	return "", fmt.Errorf("%s failed: %w", program, err)
}

// A tail is a writer that keeps the last maxOutput bytes.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.text = append(t.text, p...)
	if len(t.text) > 2*maxOutput {
		t.text = t.text[:copy(t.text, t.text[len(t.text)-maxOutput:])]
	}
	return len(p), nil
}

func (t *tail) String() string { return string(t.text[max(0, len(t.text)-maxOutput):]) }
