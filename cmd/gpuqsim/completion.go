package main

import (
	"embed"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/examples"
)

func init() {
	register(&command{
		name: "completion", place: 120, arguments: strings.Join(shells, "|"),
		summary: "Print a script that completes commands, flags and examples.",
		examples: `
			source <(gpuqsim completion bash)
			gpuqsim completion zsh > "${fpath[1]}/_gpuqsim"
			gpuqsim completion fish > ~/.config/fish/completions/gpuqsim.fish`,
		setup: func(*pflag.FlagSet) func(*console, []string) error { return showCompletion },
	})
}

var shells = []string{"bash", "zsh", "fish"}

//go:embed completion/*.tmpl
var completionTemplates embed.FS

// A completedCommand is what a shell is told about one command.
type completedCommand struct {
	Name, Summary string
	Flags         []completedFlag
	// Words are the arguments to offer, and Files says whether files are too.
	Words []string
	Files bool
}

type completedFlag struct {
	Name, Usage string
	TakesValue  bool
	Words       []string
	Files       bool
}

func showCompletion(c *console, args []string) error {
	if len(args) != 1 || !slices.Contains(shells, args[0]) {
		return usagef("name a shell: %s", strings.Join(shells, ", "))
	}
	name := args[0] + ".tmpl"
	script, err := template.New(name).Funcs(template.FuncMap{
		"words": func(words []string) string { return strings.Join(words, " ") },
		// Both escape text that stands between single quotes.
		"zsh":  strings.NewReplacer(`'`, `'\''`, `[`, `\[`, `]`, `\]`, `:`, `\:`).Replace,
		"fish": strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace,
	}).ParseFS(completionTemplates, "completion/"+name)
	if err != nil {
		return err
	}
	return script.Execute(c.stdout, completedCommands())
}

func completedCommands() []completedCommand {
	help := completedCommand{Name: "help", Summary: "Describe a command."}
	var all []completedCommand
	for _, cmd := range commands {
		done := completedCommand{Name: cmd.name, Summary: cmd.summary, Files: strings.Contains(cmd.arguments, "...")}
		switch {
		case strings.Contains(cmd.arguments, "FILE"):
			for _, name := range examples.Names() {
				done.Words = append(done.Words, "example:"+name)
			}
		case cmd.name == "examples":
			done.Words = examples.Names()
		case cmd.name == "completion":
			done.Words = shells
		}
		flags, _ := cmd.flags()
		flags.BoolP("help", "h", false, "describe the command")
		flags.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				done.Flags = append(done.Flags, completeFlag(flag))
			}
		})
		all, help.Words = append(all, done), append(help.Words, cmd.name)
	}
	return append(all, help)
}

func completeFlag(flag *pflag.Flag) completedFlag {
	value, usage := pflag.UnquoteUsage(flag)
	return completedFlag{
		Name: flag.Name, Usage: usage, TakesValue: flag.NoOptDefVal == "", Words: flag.Annotations[choicesKey],
		Files: slices.Contains([]string{"file", "files", "folder"}, strings.ToLower(value)),
	}
}

const choicesKey = "choices"

// offer notes the words that a shell is to complete a flag's value with.
func offer(flags *pflag.FlagSet, name string, choices ...string) {
	flags.Lookup(name).Annotations = map[string][]string{choicesKey: choices}
}
