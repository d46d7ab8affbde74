package validate

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuqsim/gpuqsim/experiments/matmul"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func instant(seconds float64) time.Time {
	return time.Unix(1_700_000_000, 0).Add(time.Duration(seconds * float64(time.Second)))
}

func worked(from, to float64) measurement {
	return measurement{launched: instant(from), start: instant(from), end: instant(to)}
}

// twoCores is a machine with a GPU's name, on which a job takes 0.1 s and 0.01 s
// for each product, and more than two jobs take turns.
func twoCores(_ context.Context, a amount, jobs int) ([]measurement, error) {
	slowdown := max(1, float64(jobs)/2)
	start := 0.5 + 0.2*slowdown
	m := worked(start, start+(0.1+0.01*float64(a.repeat))*slowdown)
	m.Submitted, m.launched, m.Exited = instant(0), instant(0.5), m.end.Add(30*time.Millisecond)
	m.reported, m.report = true, matmul.Report{Backend: matmul.CUDA, Device: "card"}
	return slices.Repeat([]measurement{m}, jobs), nil
}

func TestCalibrationRecoversAKnownMachine(t *testing.T) {
	options := &Options{Via: viaLocal, Job: jobMatmul, Backend: matmul.Auto}
	got, err := (&prober{options: options, together: twoCores, levels: levelsUpTo(4)}).calibrate(t.Context())
	want := &Calibration{
		Version: 1, Via: viaLocal, Job: jobMatmul, Backend: matmul.CUDA, Device: "card", Size: cudaSize, Reports: true,
		Fixed: 0.1, PerRepeat: 0.01, Launch: 0.5, Exit: 0.03, Probes: 8,
		Levels: []Level{{1, 1, 0.2}, {2, 2, 0.2}, {4, 2, 0.4}},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-6)); err != nil || diff != "" {
		t.Fatalf("%v\n%s", err, diff)
	}
	if a, takes := got.amountFor(units.FromSeconds(2.004)); a.repeat != 190 || takes != 2*units.Second {
		t.Errorf("2.004 s became %d products in %s", a.repeat, takes)
	}

	var file bytes.Buffer
	_ = got.Write(&file)
	if again, err := ReadCalibration(&file); err != nil || !cmp.Equal(got, again) {
		t.Errorf("read back %+v, %v", again, err)
	}
	for _, change := range []func(*Options){
		func(o *Options) { o.Via = viaSlurm }, func(o *Options) { o.JobCommand = "true" },
		func(o *Options) { o.Backend = matmul.CPU }, func(o *Options) { o.Size = 7 },
	} {
		other := *options
		if change(&other); got.suits(&other) == nil || got.suits(options) != nil {
			t.Errorf("the calibration suits %+v", other)
		}
	}
}

func TestCalibrationOfACardThatServesOneProcess(t *testing.T) {
	exclusive := func(ctx context.Context, a amount, jobs int) ([]measurement, error) {
		if jobs > 1 {
			return nil, errors.New("the card is in exclusive-process mode")
		}
		return twoCores(ctx, a, jobs)
	}
	options := &Options{Via: viaLocal, Job: jobMatmul, Backend: matmul.CUDA}
	got, err := (&prober{options: options, together: exclusive, levels: levelsUpTo(4), needed: 1}).calibrate(t.Context())
	if err != nil || len(got.Levels) != 1 || len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "exclusive-process") {
		t.Errorf("one job at a time: %+v, %v", got, err)
	}
	_, err = (&prober{options: options, together: exclusive, levels: levelsUpTo(4), needed: 2}).calibrate(t.Context())
	if err == nil || !strings.Contains(err.Error(), "runs 2 jobs at once") {
		t.Errorf("two jobs at a time: %v", err)
	}
}

func TestCalibrationSaysWhyItTookTheCPU(t *testing.T) {
	noDriver := func(ctx context.Context, a amount, jobs int) ([]measurement, error) {
		batch, err := twoCores(ctx, a, jobs)
		batch[0].report = matmul.Report{Backend: matmul.CPU, Note: "took the cpu back end: no driver"}
		return batch, err
	}
	got, err := (&prober{options: &Options{Backend: matmul.Auto}, together: noDriver}).calibrate(t.Context())
	if err != nil || !slices.Equal(got.Notes, []string{"the jobs took the cpu back end: no driver"}) {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestLevelAllowsForProbesThatStartApart(t *testing.T) {
	// On a card that two jobs halve, 3 s of work each, begun 1 s apart.
	alone := []Level{{Jobs: 1, Throughput: 1}}
	level, seen := fitLevel(alone, [][]measurement{{worked(0, 5), worked(1, 6)}}, 3)
	if !seen || level.Jobs != 2 || math.Abs(level.Throughput-1) > 1e-6 {
		t.Errorf("%+v, %v", level, seen)
	}
	if level, seen := fitLevel(alone, [][]measurement{{worked(0, 3), worked(2.9, 6)}}, 3); seen {
		t.Errorf("probes that hardly met gave %+v", level)
	}
}

func TestJobThatIgnoresItsRepeatIsRefused(t *testing.T) {
	same := func(context.Context, amount, int) ([]measurement, error) { return []measurement{worked(0, 0.01)}, nil }
	p := prober{options: &Options{JobCommand: "true {repeat}"}, together: same, budget: time.Minute}
	if _, err := p.calibrate(t.Context()); err == nil || !strings.Contains(err.Error(), "takes no longer") {
		t.Errorf("got %v", err)
	}
}

func TestLevelsDoubleUpToTheMost(t *testing.T) {
	for most, want := range map[int][]int{1: nil, 2: {2}, 3: {2, 3}, 4: {2, 4}, 9: {2, 4, 8, 9}} {
		if got := levelsUpTo(most); !slices.Equal(got, want) {
			t.Errorf("up to %d: %v, want %v", most, got, want)
		}
	}
}

func FuzzReadCalibration(f *testing.F) {
	f.Add(`{"calibration_version":1,"backend":"cpu","size":8,"per_repeat_s":1e-300,"levels":[{"jobs":1,"throughput":1}]}`)
	f.Add(`{"calibration_version":1,"backend":"cpu","size":8,"levels":[]}`)
	f.Fuzz(func(t *testing.T, text string) {
		c, err := ReadCalibration(strings.NewReader(text))
		if err != nil {
			return
		}
		if a, takes := c.amountFor(units.Minute); a.repeat < 1 || a.repeat > matmul.MaxRepeat || takes < 0 || c.levelFor(3).Jobs > 3 {
			t.Errorf("%+v takes %s", a, takes)
		}
	})
}
