package words

import "testing"

func TestANounAgreesWithTheCountAsItIsWritten(t *testing.T) {
	for n, want := range map[float64]string{0: "0 jobs", 0.96: "1 job", 1: "1 job", 1.04: "1 job", 1.1: "1.1 jobs"} {
		if got := Counted(n, "job"); got != want {
			t.Errorf("%v: got %q, want %q", n, got, want)
		}
	}
}
