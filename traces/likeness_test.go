package traces

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// Only a table with commas takes the short cut, so one with tabs shows the long way.
func TestLikeRowsGiveWhatTheLongWayGives(t *testing.T) {
	mostly := func(usual []string, odd ...string) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			if rapid.IntRange(0, 40).Draw(t, "odd") == 20 {
				return rapid.SampledFrom(odd).Draw(t, "text")
			}
			return rapid.SampledFrom(usual).Draw(t, "text")
		})
	}
	ids := mostly([]string{"%d", "job-%d"}, " %d", "'=%d", "%dé", "# %d", "```%d", `"%d"`, "%d ", "same1")
	times := mostly([]string{"7", "0.25", "1234567890.123456"}, "", "5.", "5m", "1e3", "0.1234567", "12345678901", "-1", "01:00:00", "2026-03-02", "x")
	tails := mostly([]string{"1\ta\t\t", "2\tb\t5\t"}, "1\ta\t\t9", "1\t\"a\nb\"\t\t", "1\t\"a\"\t\t", "1\ta\t\t\r", "1", "x\ta\t\t", "1\ta\t\t\t\t7")
	rapid.Check(t, func(t *rapid.T) {
		lineEnd := rapid.SampledFrom([]string{"\n", "\r\n", "\r"}).Draw(t, "line end")
		text := "id\tsubmit\tduration\tgpu\tqueue\tpriority\tcancel"
		for i := range rapid.IntRange(1, 20).Draw(t, "rows") {
			id := strings.ReplaceAll(ids.Draw(t, "id"), "%d", strconv.Itoa(i))
			text += lineEnd + strings.Join([]string{id, times.Draw(t, "submit"), times.Draw(t, "duration"), tails.Draw(t, "tail")}, "\t")
		}
		text += mostly([]string{lineEnd}, "").Draw(t, "last line end")
		var results [2][]any
		for i, separator := range []string{"\t", ","} {
			trace, err := readTexts(Options{Decimal: "point"}, strings.ReplaceAll(text, "\t", separator))
			if results[i] = []any{fmt.Sprint(err)}; err == nil {
				results[i] = []any{trace.Jobs, trace.Latest, trace.Files[0].String()}
			}
		}
		if diff := cmp.Diff(results[0], results[1]); diff != "" {
			t.Fatalf("%q: %s", text, diff)
		}
	})
}

func TestATailStopsAtABareCR(t *testing.T) {
	if tail, _ := tailFrom([]byte(",1\r2,0,5,1\n"), 0); tail != nil {
		t.Errorf("the tail is %q; to look on for an LF would scan the whole buffer for each row", tail)
	}
}
