package sweep

import (
	"strings"
	"testing"
)

func valuesOf(a Axis) string {
	values := make([]string, a.Len())
	for i := range values {
		values[i] = a.value(i)
	}
	return strings.Join(values, "|")
}

var axisCases = map[string]string{
	"1,2,4":                      "1|2|4",
	"1..4":                       "1|2|3|4",
	"8..30:8":                    "8|16|24",
	"-1..1":                      "-1|0|1",
	"0.1..0.5:0.1":               "0.1|0.2|0.3|0.4|0.5",
	"0.8..1":                     "0.8|0.9|1",
	"1..20:x2":                   "1|2|4|8|16",
	"1..3:x1.2":                  "1|2|3",
	"1,2,2..6:2":                 "1|2|4|6",
	"0..3m":                      "0m|1m|2m|3m",
	"30s..2m:30s":                "30s|1m|1m30s|2m",
	"58m..1h":                    "58m|59m|1h",
	"512Mi..1.5Gi:512Mi":         "512Mi|1Gi|1536Mi",
	"500m..2:500m":               "0.5|1|1.5|2",
	"exp(5s), uniform(2s, 3s)":   "exp(5s)|uniform(2s, 3s)",
	"[a, b],{gpu: 1, cpu: 2}":    "[a, b]|{gpu: 1, cpu: 2}",
	"../a.csv,lognormal(p95=1h)": "../a.csv|lognormal(p95=1h)",
}

func TestParseAxis(t *testing.T) {
	for list, want := range axisCases {
		if axis, err := ParseAxis("k=" + list); err != nil || valuesOf(axis) != want {
			t.Errorf("%s: got %s, %v; want %s", list, valuesOf(axis), err, want)
		}
	}
	for text, want := range map[string]string{
		"k":                      "write path=values",
		"k=1,,2":                 "empty",
		"k=1,j=2":                "its own --vary",
		"k=1..":                  "not a range",
		"k=..8":                  "not a range",
		"k=8..1":                 "backwards",
		"k=1..8:0":               "more than 0",
		"k=0..8:x2":              "start above 0",
		"k=1s..8Gi":              "must all be",
		"k=1..99999999999":       "larger steps",
		"k=1..99999,1..99999:10": "at most 100,000",
	} {
		if _, err := ParseAxis(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", text, err, want)
		}
	}
}

func TestAscending(t *testing.T) {
	for text, want := range map[string]string{
		"gpus=8,1,16":          "1|8|16",
		"lock.requeue=1m,90":   "1m|90",
		"nominal.cpu=2,500m":   "500m|2",
		"memory=1Gi,512Mi":     "512Mi|1Gi",
		"order=sjf,fifo,1":     "",
		"grace=exp(2s),exp(1)": "",
	} {
		axis, _ := ParseAxis(text)
		if sorted, ok := axis.Ascending(); ok != (want != "") || ok && valuesOf(sorted) != want {
			t.Errorf("%s: got %s, %v; want %q", text, valuesOf(sorted), ok, want)
		}
	}
}

func FuzzParseAxis(f *testing.F) {
	for list := range axisCases {
		f.Add("k=" + list)
	}
	f.Fuzz(func(t *testing.T, text string) {
		axis, err := ParseAxis(text)
		if err != nil {
			return
		}
		again, err := ParseAxis(axis.String())
		if last := axis.Len() - 1; err != nil || last < 0 || again.Len() != axis.Len() || axis.value(last) == "" || again.value(last) != axis.value(last) {
			t.Errorf("%q does not read back from %q: %v", text, axis, err)
		}
	})
}
