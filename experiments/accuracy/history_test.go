package accuracy

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/experiments/forecast"
	"github.com/gpuqsim/gpuqsim/experiments/infer"
	"github.com/gpuqsim/gpuqsim/experiments/internal/history"
	"github.com/gpuqsim/gpuqsim/experiments/metrics"
)

func productionLog(t *testing.T, name string) string {
	t.Helper()
	file := "../../../shared/traces/history/" + name + ".csv.gz"
	if _, err := os.Stat(file); err != nil {
		t.Skip("the public traces are not beside the checkout")
	}
	return file
}

// middle returns the median of an even number of values.
func middle(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2-1] + values[len(values)/2]) / 2
}

func TestAccuracyRealHistory(t *testing.T) {
	table := newMarkdownTable(t, "Production logs", "log", "jobs", "mean wait (s)", "replay", "infer", "p95", "weekly rank correlation", "held", "trust")
	var plainErrors, errors, corrected, naive []float64
	var missed []string
	for _, name := range []string{"alibaba", "curie", "graham-sample", "hpc2n", "kth-sp2", "philly-sample", "theta", "thetagpu"} {
		file := productionLog(t, name)
		plain := replayExport(t, "", false, file)
		inputs, _ := readInputs(t, "", file)
		r, err := infer.Run(inputs, infer.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, trust := range []*metrics.Trust{plain.Trust, r.Trust} {
			if strings.Contains(trust.String(), "a sample") != strings.HasSuffix(name, "-sample") || plain.Trust.Level == metrics.TrustGood {
				t.Errorf("%s: %v", name, trust)
			}
		}
		mean, tail, weeks := *r.Error.Wait.Mean, *r.Error.Wait.P95, history.RankCorrelation(r.Weeks)
		if math.Abs(mean) > 0.3 || math.Abs(tail) > 0.25 || math.IsNaN(weeks) || weeks < 0.75 {
			missed = append(missed, name)
		}
		plainErrors, errors = append(plainErrors, *plain.Error.Wait.Mean), append(errors, math.Abs(mean))
		for _, p := range r.Backtest {
			corrected = append(corrected, max(p.Corrected/p.Recorded, p.Recorded/p.Corrected))
			naive = append(naive, max(p.Naive/p.Recorded, p.Recorded/p.Naive))
		}
		table.add("%s | %.0f | %.0f | %+.0f%% | %+.0f%% | %+.0f%% | %.2f | %.0f%% | %s", name, r.Recorded.Jobs.Total, r.Recorded.Wait.Mean,
			100**plain.Error.Wait.Mean, 100*mean, 100*tail, weeks, 100*r.HeldShare, r.Trust.Level)
	}
	table.add("median | | | %+.0f%% | %.0f%% | | | |", 100*middle(plainErrors), 100*middle(errors))
	if len(missed) > 1 || middle(errors) > 0.15 {
		t.Errorf("the reconstruction misses %v, and its median error is %.2f", missed, middle(errors))
	}

	withinTwo := func(factors []float64) int {
		return len(slices.DeleteFunc(slices.Clone(factors), func(f float64) bool { return f > 2 }))
	}
	backtest := newMarkdownTable(t, "Backtest of the mean wait", "prediction", "median factor", "within a factor of 2")
	backtest.add("corrected | %.2f | %d of %d", middle(corrected), withinTwo(corrected), len(corrected))
	backtest.add("same as before | %.2f | %d of %d", middle(naive), withinTwo(naive), len(naive))
	if middle(corrected) > 1.5 || 4*withinTwo(corrected) < 3*len(corrected) {
		t.Errorf("the backtest is off by the factors %.2f", corrected)
	}
}

func TestAccuracyForecastRanges(t *testing.T) {
	table := newMarkdownTable(t, "80% ranges on production logs", "log", "jobs", "covered", "of long waits", "median width (s)", "top over bottom")
	for _, c := range []struct {
		name   string
		widest float64
	}{{"kth-sp2", 176}, {"hpc2n", 100}, {"theta", 12}, {"thetagpu", 2}} {
		inputs, _ := readInputs(t, "", productionLog(t, c.name))
		b, err := forecast.RunBacktest(inputs, forecast.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if b.Coverage < 0.7 || b.Ratio > c.widest {
			t.Errorf("%s: the ranges cover %.2f, with a top %v times their bottom", c.name, b.Coverage, b.Ratio)
		}
		table.add("%s | %d | %.0f%% | %.0f%% | %.0f | %v", c.name, b.Jobs, 100*b.Coverage, 100**b.LongCoverage, b.Width, b.Ratio)
	}
}
