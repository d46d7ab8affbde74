package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/sim/units"
)

const overview = `gpuqsim predicts when a GPU job queue drains, who waits, who starves and why.

Usage: gpuqsim COMMAND [FILE...] [flags]

{{range .Root.Commands}}{{if .IsAvailableCommand}}  {{rpad .Name 11}} {{.Short}}
{{end}}{{end}}
FILE is a scenario, a cluster's configuration or a trace, recognised by content;
a folder of them; - for standard input; or example:NAME.

Start with:  gpuqsim run example:lock-baseline
More help:   gpuqsim COMMAND --help

Exit status: 0 done, 1 bad input or failure, 2 bad usage, 3 an expectation, goal
or tolerance was missed.
`

const commandHelp = `{{.Short}}

Usage: {{.UseLine}}
{{with .Long}}
{{.}}
{{end}}
Examples:
{{.Example}}
Flags:
{{.Flags.FlagUsagesWrapped 100}}`

func init() { cobra.EnableCommandSorting = false }

// newRoot builds the tree of the registered commands.
func newRoot(c *console) *cobra.Command {
	root := &cobra.Command{Use: "gpuqsim", Args: cobra.ArbitraryArgs, SilenceErrors: true, SilenceUsage: true}
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.SetHelpTemplate(overview)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if cmd == root && cmd.Flags().NArg() > 0 {
			return unknownCommand(cmd.Flags().Arg(0))
		}
		return usagef("%v; see %s --help", err, cmd.CommandPath())
	})
	wantsVersion := root.Flags().Bool("version", false, "print the program's version")
	root.RunE = func(_ *cobra.Command, args []string) error {
		switch {
		case *wantsVersion:
			return showVersion(c, nil)
		case len(args) > 0:
			return unknownCommand(args[0])
		}
		root.SetOut(c.stderr)
		_ = root.Help() // it never returns an error
		return usagef("name a command")
	}
	for _, cmd := range commands {
		root.AddCommand(cmd.build(c))
	}
	root.InitDefaultHelpFlag()
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"})
	help.FParseErrWhitelist.UnknownFlags = true
	help.Args = func(_ *cobra.Command, args []string) error {
		topic, _, _ := root.Find(args)
		if len(args) > 0 && topic == root {
			return unknownCommand(args[0]) // cobra's own help would exit with status 0
		}
		return nil
	}
	return root
}

func (cmd *command) build(c *console) *cobra.Command {
	built := &cobra.Command{
		Use: strings.TrimSpace(cmd.name + " " + cmd.arguments), Short: cmd.summary, Long: strings.TrimSpace(cmd.details),
		ValidArgsFunction: cmd.complete,
	}
	for line := range strings.Lines(strings.TrimSpace(cmd.examples)) {
		built.Example += "  " + strings.TrimSpace(line) + "\n"
	}
	built.SetHelpTemplate(commandHelp)
	built.Flags().SortFlags = false
	work := cmd.setup(built.Flags())
	if built.Flags().Lookup("encoding") == nil {
		// This command reads no text files, but a script may give every command the same flags.
		addEncodingFlag(built.Flags())
		built.Flags().Lookup("encoding").Hidden = true
	}
	built.RunE = func(_ *cobra.Command, args []string) error { return work(c, args) }
	completeFlags(built)
	return built
}

func unknownCommand(name string) error {
	nearest := units.Nearest(name, words.Each(commands, func(cmd *command) string { return cmd.name }))
	if nearest == "" {
		return usagef("unknown command %q; see gpuqsim help", name)
	}
	return usagef("unknown command %q; did you mean %q?", name, nearest)
}
