package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
)

func init() {
	register(&command{
		name: "completion", place: 120, arguments: strings.Join(shells, "|"), words: shells,
		summary: "Print a script that completes commands, flags and examples.",
		examples: `
			source <(gpuqsim completion bash)
			gpuqsim completion zsh > "${fpath[1]}/_gpuqsim"
			gpuqsim completion fish > ~/.config/fish/completions/gpuqsim.fish`,
		setup: func(*pflag.FlagSet) func(*console, []string) error { return showCompletion },
	})
}

var shells = []string{"bash", "zsh", "fish"}

// plainBash replaces the one function of cobra's script that needs the bash-completion package.
const plainBash = `__gpuqsim_init_completion() {
    COMPREPLY=()
    read -ra words <<<"${COMP_LINE:0:COMP_POINT}x"
    cword=$((${#words[@]} - 1))
    cur=${words[cword]%x}
    words[cword]=$cur
}
`

func showCompletion(c *console, args []string) error {
	if len(args) != 1 || !slices.Contains(shells, args[0]) {
		return usagef("name a shell: %s", strings.Join(shells, ", "))
	}
	switch root := newRoot(c); args[0] {
	case "zsh":
		return root.GenZshCompletion(c.stdout)
	case "fish":
		return root.GenFishCompletion(c.stdout, true)
	default:
		err := root.GenBashCompletionV2(c.stdout, false)
		_, addErr := c.stdout.WriteString(plainBash)
		return errors.Join(err, addErr)
	}
}

// complete offers a command's arguments. A shell offers files only if it is given no
// words, so the examples are held back until "exam" has been typed.
func (cmd *command) complete(_ *cobra.Command, _ []string, begun string) ([]string, cobra.ShellCompDirective) {
	if !strings.Contains(cmd.arguments, "...") {
		return cmd.words, cobra.ShellCompDirectiveNoFileComp
	}
	var words []string
	for _, name := range examples.Names() {
		if strings.Contains(cmd.arguments, "FILE") && strings.HasPrefix(begun, "exam") && strings.HasPrefix("example:"+name, begun) {
			words = append(words, "example:"+name)
		}
	}
	return words, cobra.ShellCompDirectiveDefault
}

const choicesKey = "choices"

// offer sets the values that shell completion suggests for a flag.
func offer(flags *pflag.FlagSet, name string, choices ...string) {
	flags.Lookup(name).Annotations = map[string][]string{choicesKey: choices}
}

// completeFlags makes the shell suggest files for flags that take a file, and choices for the rest.
func completeFlags(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		value, _ := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"file", "files", "folder"}, strings.ToLower(value)) {
			choices := cobra.FixedCompletions(flag.Annotations[choicesKey], cobra.ShellCompDirectiveNoFileComp)
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, choices) // fails only for an unknown or repeated flag
		}
	})
}
