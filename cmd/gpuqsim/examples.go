package main

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
)

func init() {
	register(&command{
		name: "examples", place: 110, arguments: "[NAME]", words: examples.Names(),
		summary: "List the built-in examples, or print one to start from.",
		examples: `
			gpuqsim examples
			gpuqsim examples lock-baseline > mine.yaml`,
		setup: func(*pflag.FlagSet) func(*console, []string) error { return showExamples },
	})
}

func showExamples(c *console, args []string) error {
	if len(args) > 1 {
		return usagef("name one example, or none to list them")
	}
	if len(args) == 1 {
		text, err := examples.Text(strings.TrimPrefix(args[0], "example:"))
		fmt.Fprintf(c.stdout, "%s", text)
		return err
	}
	for _, name := range examples.Names() {
		fmt.Fprintf(c.stdout, "%-20s %s\n", name, examples.About(name))
	}
	fmt.Fprint(c.stdout, "\nTry one with: gpuqsim run example:NAME, or gpuqsim compare example:NAME\n")
	return nil
}
