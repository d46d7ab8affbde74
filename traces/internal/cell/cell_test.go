package cell

import (
	"strings"
	"testing"
	"time"

	"github.com/gpuqsim/gpuqsim/sim/units"
)

func TestNumbers(t *testing.T) {
	for text, want := range map[string]float64{
		"12": 12, "12.5": 12.5, "12,5": 12.5, "0,125": 0.125, "1234,567": 1234.567, "1,234.5": 1234.5, "1.234,5": 1234.5,
		"1\u00a0234,5": 1234.5, "1'234": 1234, "1,234,567": 1234567, "−5": -5, "１２": 12, "1.234e3": 1234, "1,5E+01": 15,
	} {
		if got, err := new(Parser).Number([]byte(text)); got != want || err != nil {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"1,234", "1.234", "1,23,4", "0x10", "inf", "1_0", "(5)", "1 2"} {
		if got, err := new(Parser).Number([]byte(text)); err == nil {
			t.Errorf("%s is taken as %v", text, got)
		}
	}
}

func TestALikelyPointThatProvesWrongIsAnError(t *testing.T) {
	p := Parser{PointIsLikely: true}
	if got, err := p.Number([]byte("1.234")); got != 1.234 || err != nil {
		t.Fatal(got, err)
	}
	if _, err := p.Number([]byte("2,5")); err == nil || !strings.Contains(err.Error(), "--decimal") {
		t.Error(err)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{
		"2": "2m", "1,5": "1m30s", "90s": "1m30s", "01:02:03": "1h2m3s", "1-02:03:04": "1d2h3m4s", "2 days, 0:00:01.5": "2d1.5s", "1,5 h": "1h30m",
	} {
		if got, err := new(Parser).Duration([]byte(text), units.Minute); got.String() != want || err != nil {
			t.Errorf("%s is %v, %v", text, got, err)
		}
	}
}

func TestDates(t *testing.T) {
	want := units.Time(time.Date(2026, 3, 14, 13, 30, 0, 0, time.UTC).UnixMicro())
	for _, text := range []string{
		"2026-03-14T13:30:00", "2026-03-14 13:30", "2026-03-14T13:30:00.000Z", "2026-03-14 15:30:00+02:00", "2026-03-14 08:00:00 -0530",
		"2026-03-14 14:30:00+01", "2026-03-14 13:30:00 +0000 UTC", "2026/3/14 13:30:00", "20260314T133000Z", "14.03.2026 13:30", "14/03/26 13:30",
		"3/14/2026 1:30:00 PM", "14-Mar-2026 14:30 CET", "March 14th, 2026 at 1:30 pm", "Sat Mar 14 13:30:00 UTC 2026", "Sat Mar 14 13:30:00 2026",
		"Sat, 14 Mar 2026 13:30:00 GMT",
	} {
		if got, dated, err := new(Parser).Instant([]byte(text), units.Second); got != want || !dated || err != nil {
			t.Errorf("%s is off by %v: %v", text, got-want, err)
		}
	}
	for text, cause := range map[string]string{
		"03/04/2026": "--dates", "2026-13-01": "not a date", "2026-03-14 25:00": "not a date", "2026-03-14 10:00 CST": "several meanings",
		"1969-12-31T00:00:00Z": "from 1970", "14 Mar": "not a date", "soon": "not a time",
	} {
		if _, _, err := new(Parser).Instant([]byte(text), units.Second); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzCell(f *testing.F) {
	for _, seed := range []string{"1.234,5", "3/14/2026 1:30:00 PM", "2026-03-14T13:30:00+02:00", "1-02:03:04", "16Gi", "'=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := Trim([]byte(text))
		if len(c) == 0 {
			return
		}
		for _, unit := range []units.Time{units.Second, units.Hour, Spreadsheet} {
			if at, _, err := new(Parser).Instant(c, unit); err == nil && (at < -units.Day || at > units.MaxTime) {
				t.Fatalf("%q is the time %v", c, at)
			}
		}
		if q, err := new(Parser).Quantity(c, 1); err == nil && !(q >= 0) {
			t.Fatalf("%q is the quantity %v", c, q)
		}
		if plain := string(Text(c)); string(Text([]byte(Escape(plain)))) != plain {
			t.Fatalf("%q does not survive Escape", plain)
		}
	})
}
