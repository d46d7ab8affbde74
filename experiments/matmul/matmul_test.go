package matmul

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"strings"
	"testing"
	"time"
)

func missing(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("GPUQSIM_REQUIRE_TOOLS") == "1" {
		t.Fatal(what)
	}
	t.Skip(what)
}

func TestCPUProductsAreRightAtAwkwardSizes(t *testing.T) {
	for _, size := range []int{1, 2, 7, band, band + 1, 300} {
		r, err := Run(t.Context(), Options{Backend: CPU, Size: size, Repeat: 2})
		if err != nil || r.Outcome != Succeeded || r.Error > 1e-5 || r.GFLOPS <= 0 || r.Launched > r.Start || r.Start > r.End {
			t.Errorf("size %d: %+v, %v", size, r, err)
		}
	}
}

func TestReferenceIsTheProductByHand(t *testing.T) {
	want := newReference([]float32{1, 2, 3, 4}, []float32{5, 6, 7, 8}, 2)
	if d := want.distance([]float32{19, 22, 43, 50}); d != 0 {
		t.Errorf("the right product is off by %v", d)
	}
}

// spoiled is a device that damages its product.
type spoiled struct {
	cpu
	spoil func(c []float32)
}

func (d *spoiled) product() ([]float32, error) {
	d.spoil(d.c)
	return d.c, nil
}

func TestWrongProductFailsTheJob(t *testing.T) {
	for name, spoil := range map[string]func(c []float32){
		"one entry a little off": func(c []float32) { c[len(c)-1] += 0.01 },
		"not a number":           func(c []float32) { c[0] = float32(math.NaN()) },
		"never computed":         func(c []float32) { clear(c) },
	} {
		open := func() (device, error) { return &spoiled{spoil: spoil}, nil }
		r, err := run(t.Context(), Options{Backend: CUDA, Size: 50, Repeat: 1, Hold: time.Hour}, open)
		if r.Outcome != Failed || err == nil || !strings.Contains(err.Error(), "the product is wrong") {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
		if _, err := json.Marshal(r); err != nil {
			t.Errorf("%s: the report cannot be printed: %v", name, err)
		}
	}
}

func TestOnlyAutoFallsBackAndSaysWhy(t *testing.T) {
	none := func() (device, error) { return nil, errors.New("no card") }
	r, err := run(t.Context(), Options{Backend: Auto, Size: 8, Repeat: 1}, none)
	if err != nil || r.Backend != CPU || !strings.Contains(r.Note, "no card") {
		t.Errorf("auto: %+v, %v", r, err)
	}
	r, err = run(t.Context(), Options{Backend: CUDA, Size: 8, Repeat: 1}, none)
	if err == nil || !strings.Contains(err.Error(), "no card") || r.Outcome != "" {
		t.Errorf("cuda: %+v, %v", r, err)
	}
}

func TestCancelStopsWorkAndHold(t *testing.T) {
	for _, o := range []Options{{Repeat: MaxRepeat}, {Repeat: 1, Hold: time.Hour}} {
		ctx, cancel := context.WithCancel(t.Context())
		o.Backend, o.Size = CPU, 8
		o.Started = func(Report) { time.AfterFunc(10*time.Millisecond, cancel) }
		if r, err := Run(ctx, o); err == nil || r.Outcome != Cancelled || r.End < r.Start {
			t.Errorf("%+v, %v", r, err)
		}
		cancel()
	}
}

func TestHoldIsPartOfTheRun(t *testing.T) {
	r, err := Run(t.Context(), Options{Backend: CPU, Size: 2, Repeat: 1, Hold: 50 * time.Millisecond})
	if err != nil || r.End-r.Start < 0.0499 {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestFindReportTakesTheLastSoundLine(t *testing.T) {
	r, found := FindReport(`loading "start"
{"start": 1700000000, "outcome": "running"}
{"start": 1700000000, "end": 1700000002.5}
{"start": 1700000000000, "end": 1700000002500}
{"start": 1700000009, "end": 1700000001}
{"start": "soon"}`)
	if !found || r.End != 1700000002.5 {
		t.Errorf("%+v, %v", r, found)
	}
}

func FuzzFindReport(f *testing.F) {
	f.Add(`{"launched":1,"start":2,"end":3}`)
	f.Fuzz(func(t *testing.T, output string) {
		if r, found := FindReport(output); found && (r.Start <= 0 || r.End != 0 && r.End < r.Start || r.End > maxStamp) {
			t.Errorf("accepted %+v", r)
		}
	})
}
