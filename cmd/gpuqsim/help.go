package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"
)

func writeOverview(w io.Writer) {
	fmt.Fprint(w, "gpuqsim predicts when a GPU job queue drains, who waits, who starves and why.\n\nUsage: gpuqsim COMMAND [FILE...] [flags]\n\n")
	for _, cmd := range commands {
		fmt.Fprintf(w, "  %-11s %s\n", cmd.name, cmd.summary)
	}
	fmt.Fprint(w, `
FILE is a scenario, a cluster's configuration or a trace, recognised by content;
a folder of them; - for standard input; or example:NAME.

Start with:  gpuqsim run example:lock-baseline
More help:   gpuqsim COMMAND --help

Exit status: 0 done, 1 bad input or failure, 2 bad usage, 3 an expectation, goal
or tolerance was missed.
`)
}

func (cmd *command) writeHelp(w io.Writer, flags *pflag.FlagSet) {
	usage := strings.TrimSpace("gpuqsim " + cmd.name + " " + cmd.arguments)
	if flags.HasFlags() {
		usage += " [flags]"
	}
	fmt.Fprintf(w, "%s\n\nUsage: %s\n", cmd.summary, usage)
	if cmd.details != "" {
		fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(cmd.details))
	}
	fmt.Fprint(w, "\nExamples:\n")
	for line := range strings.Lines(strings.TrimSpace(cmd.examples)) {
		fmt.Fprintf(w, "  %s\n", strings.TrimSpace(line))
	}
	if flags.HasFlags() {
		fmt.Fprintf(w, "\nFlags:\n%s", flags.FlagUsagesWrapped(100))
	}
}
