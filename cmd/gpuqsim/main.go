// Gpuqsim simulates GPU job queues: it predicts when a queue drains, who waits,
// who starves and why. Run "gpuqsim help" for its commands.
//
// Each command has a file of its name, which registers it. The other files hold what
// commands share: the flags for inputs, for the format and for the output folder.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/pflag"
)

// The exit statuses.
const (
	exitDone = iota
	exitFailed
	exitUsage
	exitMissed
)

// A command is one of the program's verbs.
type command struct {
	name string
	// place orders the list in the help.
	place int
	// arguments and summary make the first lines of its help: "FILE...", and the
	// question that it answers.
	arguments, summary string
	// details and examples follow in the help. Each line of examples is one command.
	details, examples string
	// words are what shell completion suggests as arguments, unless those are files.
	words []string
	// setup declares the flags, and returns the function that does the work.
	setup func(flags *pflag.FlagSet) func(c *console, args []string) error
}

var commands []*command

func register(c *command) {
	commands = append(commands, c)
	slices.SortFunc(commands, func(a, b *command) int { return a.place - b.place })
}

// A usageError is a fault in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// A missedError says that an expectation, a goal or a tolerance was missed.
type missedError struct{ error }

func missedf(format string, args ...any) error { return missedError{fmt.Errorf(format, args...)} }

func main() {
	setGCPercent(runningGCPercent)
	os.Exit(execute(os.Args[1:], os.Stdout, os.Stderr))
}

func execute(args []string, stdout, stderr io.Writer) int {
	c := newConsole(stdout, stderr)
	root := newRoot(c)
	root.SetArgs(append([]string{}, args...)) // cobra takes nil to mean os.Args
	err := root.Execute()
	if flushErr := c.stdout.Flush(); flushErr != nil {
		err = fmt.Errorf("cannot write the results: %w", flushErr)
	}
	if err == nil {
		return exitDone
	}
	c.note("gpuqsim: " + err.Error())
	switch {
	case errors.As(err, new(usageError)):
		return exitUsage
	case errors.As(err, new(missedError)):
		return exitMissed
	}
	return exitFailed
}
