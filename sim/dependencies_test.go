package sim

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestSlurmDependencies(t *testing.T) {
	const s = units.Second
	ok := func(id string) Details { return Details{After: []string{id}, AfterOK: []string{id}} }
	killed := func(id string) Details { d := ok(id); d.KillInvalid = true; return d }
	one := Details{Singleton: "x"}
	// Job a arrives at 0 s and fails at 10 s. The next ones arrive 6 s apart and take 10 s.
	for name, c := range map[string]struct {
		details []Details
		want    string
	}{
		"afterok on a failure waits for ever, as do its dependants": {
			[]Details{{}, ok("a"), ok("a"), {After: []string{"b"}}}, "failed 10s, pending, pending, pending"},
		"afterok on a success goes ahead": {[]Details{{}, {}, ok("b")}, "failed 10s, succeeded 16s, succeeded 26s"},
		"kill_invalid_depend cancels": {
			[]Details{{}, killed("a"), killed("a"), {After: []string{"b"}}}, "failed 10s, cancelled 10s, cancelled 12s, succeeded 28s"},
		"singletons run in turn, however they end": {
			[]Details{one, one, one, {Singleton: "y"}}, "failed 10s, succeeded 20s, succeeded 30s, succeeded 28s"},
		"a cancelled singleton frees nobody early": {
			[]Details{one, one, {Singleton: "x", Cancel: At(13 * s)}, one}, "failed 10s, succeeded 20s, cancelled 13s, succeeded 30s"},
	} {
		var jobs []Job
		for i := range c.details {
			jobs = append(jobs, Job{
				ID: string(rune('a' + i)), Submit: Time(i) * 6 * s, Duration: 10 * s,
				Shape: &Shape{PodSet: PodSet{Pods: 1}}, Owner: &Owner{}, Details: &c.details[i],
			})
		}
		jobs[0].Fails = 1
		r, err := Run(Config{Jobs: jobs})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, record := range r.Records {
			text := record.Outcome.String()
			if record.Outcome.Ended() {
				text = fmt.Sprint(text, " ", record.End)
			}
			got = append(got, text)
		}
		if text := strings.Join(got, ", "); text != c.want {
			t.Errorf("%s: got %s, want %s", name, text, c.want)
		}
	}
}
