package argo

import (
	"testing"

	"github.com/gpuqsim/gpuqsim/traces/internal/stream"
)

func TestTasksThatRunOnlyOnFailure(t *testing.T) {
	for depends, want := range map[stream.Text]bool{
		"": false, "train": false, "listFailedRuns": false, "!train.Failed": false, "train.Failed || train.Succeeded": false,
		"train.Failed": true, "train.AllFailed || (train.Errored && load)": true,
	} {
		if got := (&Call{Depends: depends}).OnlyOnFailure(); got != want {
			t.Errorf("depends %q: got %v, want %v", depends, got, want)
		}
	}
}
