package main

import (
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
)

func TestEveryExampleCompares(t *testing.T) {
	for _, name := range examples.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var stdout, stderr strings.Builder
			status := execute([]string{"compare", "example:" + name}, &stdout, &stderr)
			if status != exitDone || !strings.Contains(stdout.String(), "Mean wait by cause") {
				t.Errorf("exit status %d\n%s%s", status, &stderr, &stdout)
			}
		})
	}
}
