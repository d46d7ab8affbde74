//go:build unix

package launch

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func shellJob(id, script string) Job {
	shape := &sim.Shape{PodSet: sim.PodSet{Pods: 1, Requests: []sim.Request{{Resource: units.GPU, Amount: units.OneGPU}}}}
	return Job{
		Job:  &sim.Job{ID: id, Shape: shape, Owner: &sim.Owner{}, Details: &sim.Details{}},
		Name: "run-" + id, Command: []string{"sh", "-c", script},
	}
}

func outcomes(b *Batch) string {
	var all []string
	for _, seen := range b.Seen {
		all = append(all, seen.Outcome.String())
	}
	return strings.Join(all, " ")
}

func TestLocalServesByPriorityOneAtATime(t *testing.T) {
	jobs := []Job{shellJob("a", "echo a"), shellJob("b", "echo b >&2; exit 1"), shellJob("c", "true"), shellJob("d", "")}
	jobs[2].Priority, jobs[3].Command = 5, []string{"/no/such/program"}
	b, err := Run(t.Context(), &Local{Slots: 1}, jobs)
	if err != nil || outcomes(b) != "succeeded failed succeeded failed" {
		t.Fatalf("%s, %v", outcomes(b), err)
	}
	for _, pair := range [][2]int{{2, 0}, {0, 1}, {1, 3}} {
		if b.Seen[pair[1]].Granted.Before(b.Seen[pair[0]].Exited) {
			t.Errorf("%s got the slot before %s had ended", jobs[pair[1]].ID, jobs[pair[0]].ID)
		}
	}
	if b.Seen[0].Output != "a\n" || b.Seen[1].Output != "b\n" || !strings.Contains(b.Seen[3].Output, "/no/such/program") {
		t.Errorf("%+v", b.Seen)
	}
}

func TestLocalCountsGPUsAndNobodyPassesTheHead(t *testing.T) {
	jobs := []Job{shellJob("a", "true"), shellJob("b", "true"), shellJob("wide", "true"), shellJob("d", "true")}
	jobs[2].Shape.Pods = 3
	b, err := Run(t.Context(), &Local{Slots: 3 * units.OneGPU, ByGPU: true}, jobs)
	a, other, wide, d := b.Seen[0], b.Seen[1], b.Seen[2], b.Seen[3]
	if err != nil || other.Granted.After(a.Exited) || wide.Granted.Before(other.Exited) || d.Granted.Before(wide.Exited) {
		t.Errorf("%+v, %v", b.Seen, err)
	}
}

func TestLocalCancelsAndLimits(t *testing.T) {
	jobs := []Job{shellJob("running", "sleep 600"), shellJob("waiting", "true"), shellJob("limited", "sleep 600"), shellJob("done", "true")}
	jobs[0].Details.Cancel, jobs[1].Details.Cancel = sim.At(60*units.Millisecond), sim.At(30*units.Millisecond)
	jobs[2].Limit, jobs[3].Details.Cancel = 50*units.Millisecond, sim.At(units.Hour)
	b, err := Run(t.Context(), &Local{Slots: 1}, jobs)
	if err != nil || outcomes(b) != "cancelled cancelled failed succeeded" || !b.Seen[1].Started.IsZero() {
		t.Errorf("%+v, %v", b.Seen, err)
	}
}

func TestInterruptEndsEveryJobAndKeepsWhatWasSeen(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	jobs := []Job{shellJob("done", "echo kept"), shellJob("running", "touch "+started+"; sleep 600"), shellJob("waiting", "true"), shellJob("later", "true")}
	jobs[3].Submit = units.Hour
	ctx, cancel := context.WithCancelCause(t.Context())
	interrupted := errors.New("interrupted")
	go func() {
		for _, err := os.Stat(started); err != nil; _, err = os.Stat(started) {
			time.Sleep(5 * time.Millisecond)
		}
		cancel(interrupted)
	}()
	b, err := Run(ctx, &Local{Slots: 1}, jobs)
	if err == nil || err.Error() != "interrupted" || outcomes(b) != "succeeded cancelled cancelled unsubmitted" || b.Seen[0].Output != "kept\n" {
		t.Errorf("%+v, %v", b.Seen, err)
	}
}

// unreachable is a queue that stops answering.
type unreachable struct{ Local }

func (*unreachable) Open() (int, error) { return 0, errors.New("no answer") }

func TestRunGivesUpOnAQueueThatStopsAnswering(t *testing.T) {
	_, err := Run(t.Context(), &unreachable{Local{Slots: 1}}, []Job{shellJob("a", "sleep 600")})
	if err == nil || !strings.Contains(err.Error(), "no answer") {
		t.Errorf("got %v", err)
	}
}

func TestTheScriptKeepsEveryWord(t *testing.T) {
	words := []string{"plain", "", "two words", "it's", "$(id) `id` ; *", "line\nbreak", `\`}
	script, err := new(Local).Script([]Job{{Job: &sim.Job{ID: "a"}, Command: append([]string{"printf", `%s\0`}, words...)}})
	if err != nil {
		t.Fatal(err)
	}
	out, err := exec.Command("sh", "-c", script).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("%q, %v", got, err)
	}
}

func TestTailKeepsTheEnd(t *testing.T) {
	var output tail
	for range 100 {
		_, _ = output.Write([]byte(strings.Repeat("x", 5000)))
	}
	_, _ = output.Write([]byte("end"))
	if got := output.String(); len(got) != maxOutput || !strings.HasSuffix(got, "xend") || len(output.text) > 2*maxOutput {
		t.Errorf("kept %d bytes of %d", len(got), len(output.text))
	}
}
