package history

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestFitsAgreesWithLookingAtEveryInstant(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		runs := make([]Run, r.IntN(12))
		for i := range runs {
			start := sim.Time(r.IntN(40))
			runs[i] = Run{Start: start, End: start + sim.Time(r.IntN(12)), GPUs: 1 + r.Int64N(3)}
		}
		outage := Outage{Span: Span{sim.Time(r.IntN(20)), sim.Time(20 + r.IntN(9))}, GPUs: r.Int64N(4)}
		size, during := 1+r.Int64N(5), Span{sim.Time(r.IntN(25)), sim.Time(r.IntN(60))}
		var want []Span
		for at := during.From; at < during.To; at++ {
			free := int64(6)
			for _, taken := range append(slices.Clone(runs), Run{Start: outage.From, End: outage.To, GPUs: outage.GPUs}) {
				if taken.Start <= at && at < taken.End {
					free -= taken.GPUs
				}
			}
			if free >= size {
				want = append(want, Span{at, at + 1})
			}
		}
		if got := NewRoom(Use(runs, GPUs), 6, []Outage{outage}).Fits(size, during); !slices.Equal(got, Union(want)) {
			t.Fatalf("%d fits %v of %v beside %+v and %v, want %v", size, got, during, runs, outage, Union(want))
		}
	}
}

func TestHoles(t *testing.T) {
	const h = units.Hour
	// One GPU is free from hour 1 to hour 3, and from hour 5 on.
	others := []Run{{End: h, GPUs: 1}, {Start: 3 * h, End: 5 * h, GPUs: 1}}
	for name, c := range map[string]struct {
		limit   sim.Time
		outages []Outage
		want    []Span
	}{
		"a short job fits both gaps":      {limit: 2 * h, want: []Span{{h, 3 * h}, {5 * h, 8 * h}}},
		"a long one would delay the next": {limit: 9 * h, want: []Span{{5 * h, 8 * h}}},
		"or would run into an outage":     {9 * h, []Outage{{Span{7 * h, 8 * h}, 1, false}}, nil},
		"a short job fits before one":     {h, []Outage{{Span{7 * h, 8 * h}, 1, true}}, []Span{{h, 3 * h}, {5 * h, 7 * h}}},
	} {
		got := NewRoom(Use(others, GPUs), 1, c.outages).Holes(&Run{Start: 8 * h, Limit: c.limit, GPUs: 1}, 0)
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestLevelIgnoresStampsThatOverlap(t *testing.T) {
	runs := []Run{{End: 1001, GPUs: 4}, {Start: 1000, End: 2000, GPUs: 4}, {Start: 1e9, End: 1e9 + 10, GPUs: 1}}
	if use := Use(runs, GPUs); use.Level() != 4 || use.Peak(Span{0, 2000}) != 8 {
		t.Errorf("the level is %d and the peak %d, want 4 and 8", use.Level(), use.Peak(Span{0, 2000}))
	}
}

func TestRankCorrelation(t *testing.T) {
	weeks := []Week{{Recorded: 1, Predicted: 10}, {Recorded: 2, Predicted: 30}, {Recorded: 3, Predicted: 20}, {Recorded: 900, Predicted: 40}}
	if got := RankCorrelation(weeks); math.Abs(got-0.8) > 1e-9 || !math.IsNaN(RankCorrelation(weeks[:3])) {
		t.Errorf("got %v, want 0.8 and none for three weeks", got)
	}
}
