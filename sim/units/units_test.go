package units

import (
	"math"
	"strings"
	"testing"
)

func TestParseTime(t *testing.T) {
	for text, want := range map[string]Time{
		"90": 90 * Second, "0.05": 50 * Millisecond, "1e3": 1000 * Second, "2.5s": 2500 * Millisecond,
		"1h30m": 90 * Minute, "1h 30min": 90 * Minute, "7d": 7 * Day, "2 weeks": 14 * Day, "500us": 500,
		"1-02:03:04": Day + 2*Hour + 3*Minute + 4*Second, "03:04": 184 * Second, "2-12:00": 60 * Hour, "100:00:00": 100 * Hour,
		"12550791.348": 12550791348 * Millisecond,
	} {
		if got, err := ParseTime(text); got != want || err != nil {
			t.Errorf("ParseTime(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "not a duration", "5 parsecs": "not a duration", "1h30": "not a duration", "NaN": "not a duration", "0x10": "not a duration",
		"1:75": "not a duration", "-5s": "negative", "2000y": "limit", "1e300": "limit", "3M": "ambiguous",
	} {
		if _, err := ParseTime(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseTime(%q): error %v, want one with %q", text, err, want)
		}
	}
}

func TestHumanText(t *testing.T) {
	for _, c := range [][2]string{
		{HumanSeconds(0), "0 s"}, {HumanSeconds(0.04), "0.04 s"}, {HumanSeconds(16.14), "16.1 s"}, {HumanSeconds(162), "2.7 min"},
		{HumanSeconds(3720), "62 min"}, {HumanSeconds(9000), "2.5 h"}, {HumanSeconds(3 * 86400), "3 d"},
		{HumanNumber(-1234567.25), "-1,234,567.25"}, {HumanAmount(GPU, 1000), "1 GPU"}, {HumanAmount(GPU, 500), "0.5 GPUs"},
		{HumanAmount("example.com/gpu-memory", 404<<20), "404 MiB of example.com/gpu-memory"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAmounts(t *testing.T) {
	for _, c := range []struct {
		text, resource string
		want           int64
	}{
		{"8", GPU, 8000}, {"0.07", GPU, 70}, {"500m", CPU, 500}, {"0.0001", CPU, 1}, {"12604Mi", "example.com/gpu-memory", 12604 << 20},
		{"16 GiB", Memory, 16 << 30}, {"1G", Memory, 1e9}, {"1.5Gi", Memory, 3 << 29}, {"9999999Gi", Memory, 9999999 << 30},
	} {
		q, err := ParseQuantity(c.text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := q.Amount(c.resource); got != c.want || err != nil {
			t.Errorf("%s of %s = %d, %v; want %d", c.text, c.resource, got, err, c.want)
		}
	}
	for _, text := range []string{"", "-1", "two", "4 GPUs", "Inf", "1e99", "5mB", "9Ei"} {
		if q, err := ParseQuantity(text); err == nil {
			t.Errorf("ParseQuantity(%q) = %v, want an error", text, q)
		}
	}
	if _, err := Quantity(1e17).Amount(GPU); err == nil {
		t.Error("1e17 GPUs do not overflow")
	}
}

func TestDistributionsHaveTheirStatedMoments(t *testing.T) {
	const draws = 20000
	for _, c := range []struct {
		text         string
		mean, median float64
	}{
		{"uniform(2s, 3s)", 2.5, 2.5},
		{"exp(2m)", 120, 120 * math.Ln2},
		{"normal(100, sd=10)", 100, 100},
		{"lognormal(median=1m, sigma=0.5)", 60 * math.Exp(0.125), 60},
		{"lognormal(mean=10, sd=5)", 10, 10 / math.Sqrt(1.25)},
		{"gamma(shape=1, scale=10s)", 10, 10 * math.Ln2},
		{"weibull(2, 10s)", 10 * math.Sqrt(math.Pi) / 2, 10 * math.Sqrt(math.Ln2)},
		{"pareto(shape=4, min=3s)", 4, 3 * math.Pow(2, 0.25)},
		{"choice(1:70, 8:30)", 3.1, 1},
	} {
		d, err := ParseDelay(c.text)
		if err != nil {
			t.Fatal(err)
		}
		sum := 0.0
		for i := range draws {
			sum += d.Quantile((float64(i) + 0.5) / draws).Seconds()
		}
		for _, pair := range [][2]float64{{sum / draws, c.mean}, {d.Mean().Seconds(), c.mean}, {d.Quantile(0.5).Seconds(), c.median}} {
			if math.Abs(pair[0]/pair[1]-1) > 0.002 {
				t.Errorf("%s: got %v, want %v", c.text, pair[0], pair[1])
			}
		}
	}
	if d, _ := ParseDelay("lognormal(median=5m, p95=1h)"); (d.Quantile(0.95) - Hour).Seconds() > 0.001 {
		t.Errorf("p95 = %v, want 1h", d.Quantile(0.95))
	}
}

func TestBadDistributionsSayWhatToWrite(t *testing.T) {
	for text, want := range map[string]string{
		"lognormal(median=5m": "in quotes", "zipf(2)": "unknown distribution", "uniform(3s, 2s)": "min <= max",
		"exp(1, 2)": "write exp(mean=...)", "exp(0)": "mean > 0", "choice(1:0)": "weight above 0", "lognormal(median=1h, p95=5m)": "median <= p95",
	} {
		if _, err := ParseDelay(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseDelay(%q): error %v, want one with %q", text, err, want)
		}
	}
}

func FuzzValues(f *testing.F) {
	for _, seed := range []string{"1h30m", "1-02:03:04", "12604Mi", "0.5", "gamma(mean=3, sd=1)", "choice(1:70, 8:30)", "pareto(0.001, 1y)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if v, err := ParseTime(text); err == nil && v < 100*Year {
			if again, err := ParseTime(v.String()); again != v || err != nil {
				t.Errorf("%q is %d, but %q is %d, %v", text, v, v, again, err)
			}
		}
		if q, err := ParseQuantity(text); err == nil {
			if again, err := ParseQuantity(q.String()); again != q || err != nil {
				t.Errorf("%q is %v, which reads back as %v, %v", text, q, again, err)
			}
		}
		if d, err := ParseDelay(text); err == nil {
			for _, u := range []float64{1e-16, 0.5, 1 - 1e-16} {
				if v := d.Quantile(u); v < 0 || v > MaxTime {
					t.Errorf("%q draws %d", text, v)
				}
			}
		}
	})
}

func TestAClockInAChoiceIsNotTakenForAWeight(t *testing.T) {
	if d, err := ParseDelay("choice(01:00:00, 02:30:15)"); err == nil {
		t.Errorf("it was read as %s", &d)
	}
	for text, want := range map[string]Time{"choice(1:3, 5:1)": 2 * Second, "uniform(01:00:00, 03:00:00)": 2 * Hour} {
		if d, err := ParseDelay(text); err != nil || d.Mean() != want {
			t.Errorf("%s has the mean %s (%v)", text, d.Mean(), err)
		}
	}
}
