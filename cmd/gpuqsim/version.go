package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/pflag"
)

// version is set by the linker in release builds.
var version string

func init() {
	register(&command{
		name: "version", place: 130,
		summary:  "Print the program's version.",
		examples: "gpuqsim version",
		setup:    func(*pflag.FlagSet) func(*console, []string) error { return showVersion },
	})
}

func showVersion(c *console, args []string) error {
	if len(args) > 0 {
		return usagef("version takes no arguments")
	}
	built := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		built = cmp.Or(info.Main.Version, built)
	}
	fmt.Fprintf(c.stdout, "gpuqsim %s %s %s/%s\n", cmp.Or(version, built), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return nil
}
