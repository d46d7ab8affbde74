package forecast

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/sim/units"
	"github.com/gpuqsim/gpuqsim/traces"
)

// slowCluster has room for every job, yet ann's wait for 1 to 3 hours and bob's for none.
func slowCluster(jobs int) string {
	r := rand.New(rand.NewPCG(1, 1))
	csv := "id,submit,start,end,limit,user\n"
	for i := range jobs {
		submit, wait, user := i*3000, 0, "bob"
		if i%2 == 0 {
			wait, user = 3600+r.IntN(7200), "ann"
		}
		csv += fmt.Sprintf("%d,%d,%d,%d,3600,%s\n", i, submit, submit+wait, submit+wait+600, user)
	}
	return csv
}

func TestRangesFollowWhatTheModelMissed(t *testing.T) {
	r, err := forecastOf(t, slowCluster(600), "gpus=64", Options{Add: []string{"id=a,user=ann,limit=1h", "id=b,user=bob,limit=1h"}})
	if err != nil {
		t.Fatal(err)
	}
	bob, ann := r.Forecast.Jobs[0], r.Forecast.Jobs[1]
	if bob.ID != "b" || *bob.Start.High != 0 {
		t.Errorf("%s starts in up to %v s, want b at once", bob.ID, *bob.Start.High)
	}
	if low, high := *ann.Start.Low, *ann.Start.High; low < 3600 || low > 5400 || high < 9000 || high > 10800 || *ann.ModelStart.Median != 0 {
		t.Errorf("ann's job starts in %v to %v s, want about 4320 to 10080; the model alone says %v", low, high, *ann.ModelStart.Median)
	}
	if end := *ann.End.Median; end != *ann.Start.Median+600 || *r.Forecast.Drain.Median != end {
		t.Errorf("it starts at %v and ends at %v, and the drain is %v", *ann.Start.Median, end, *r.Forecast.Drain.Median)
	}
}

func TestAHistoryBringsArrivals(t *testing.T) {
	for arrivals, want := range map[units.Time]string{0: "of the last 24 h are expected", -1: "No further job"} {
		r, err := forecastOf(t, slowCluster(200), "gpus=64", Options{Add: []string{"limit=1h"}, Arrivals: arrivals})
		if err != nil || !strings.Contains(strings.Join(r.Forecast.Notes, " "), want) {
			t.Errorf("with arrivals %v, got %v and the notes %q", arrivals, err, r.Forecast.Notes)
		}
	}
}

func backtestOf(t *testing.T, csv string) (*Backtest, error) {
	t.Helper()
	in, err := scenario.ReadWith(traces.Opener{FS: fstest.MapFS{"log.csv": {Data: []byte(csv)}}}, "log.csv")
	if err != nil {
		t.Fatal(err)
	}
	return RunBacktest(in, Options{})
}

func TestBacktest(t *testing.T) {
	b, err := backtestOf(t, slowCluster(800))
	if err != nil {
		t.Fatal(err)
	}
	if b.Jobs != 400 || b.LongWaits != 200 || *b.LongCoverage < 0.72 || *b.LongCoverage > 0.9 || b.Ratio > b.Recent.Ratio/10 {
		t.Errorf("got %+v, with %v of the long waits covered", b, *b.LongCoverage)
	}
	if _, err := backtestOf(t, slowCluster(50)); err == nil || !strings.Contains(err.Error(), "export a longer history") {
		t.Errorf("got %v for a short log", err)
	}
}

func TestBacktestDoesNotSeeAJobsOwnStart(t *testing.T) {
	// Every job started in the second of its submit, but on a cluster of one GPU half would have queued.
	csv := "id,submit,start,end\n"
	for i := range 100 {
		csv += fmt.Sprintf("a%d,%d,%[2]d,%d\nb%[1]d,%[4]d,%[4]d,%[3]d\n", i, i*1000, i*1000+500, i*1000+100)
	}
	in, err := scenario.ReadWith(traces.Opener{FS: fstest.MapFS{"log.csv": {Data: []byte(csv)}}}, "log.csv")
	if err != nil {
		t.Fatal(err)
	}
	p, _, err := prepare(in, Options{Settings: []scenario.Setting{{Path: "gpus", Value: "1"}}, Add: []string{"duration=1s"}})
	if err != nil {
		t.Fatal(err)
	}
	if first, second := p.past[0], p.past[1]; second.wait <= first.wait || second.start != second.at {
		t.Errorf("the second job's forecast is %+v, beside the first's %+v", second, first)
	}
}
