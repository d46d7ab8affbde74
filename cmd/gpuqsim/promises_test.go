package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// The promised file lists what programs and scripts may rely on. Lines are added
// with -update, and never removed.
func TestPromisedNamesRemain(t *testing.T) {
	const file = "testdata/promised.txt"
	api := loadAPI(t)
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	offered, kept := slices.Concat(api.lines(), commandLineAPI()), map[string]bool{}
	for _, line := range promised {
		kept[api.resolve(line)] = true
		if !slices.Contains(offered, api.resolve(line)) {
			t.Errorf("this was promised, and is gone: %s", line)
		}
	}
	for _, line := range offered {
		if kept[line] {
			continue
		}
		promised = append(promised, line)
		if kept[api.interfaceOf[line]] {
			t.Fatalf("this adds a method to a promised interface: %s", line)
		}
		if !*update {
			t.Errorf("this is new; unexport it, or promise it for good with -update: %s", line)
		}
	}
	slices.Sort(promised)
	if *update {
		if err := os.WriteFile(file, []byte(strings.Join(promised, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func commandLineAPI() (lines []string) {
	for _, cmd := range commands {
		lines = append(lines, "gpuqsim "+cmd.name)
		flags, _ := cmd.flags()
		flags.VisitAll(func(f *pflag.Flag) { lines = append(lines, "gpuqsim "+cmd.name+" --"+f.Name) })
	}
	return lines
}
