package main

import (
	"encoding/json"
	"strings"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/traces"
)

// inputFlags are the flags that change what the files say.
type inputFlags struct {
	flags           *pflag.FlagSet
	sets, columnMap []string
	columns         string
	opener          *traces.Opener
	// shorthands lists the declared flags that each stand for one scenario key.
	shorthands []shorthand
	// snapshot is set by a command that uses the running and waiting jobs.
	snapshot bool
	// varies is set for a command that varies settings. Its runs warn of unused ones.
	varies bool
}

type shorthand struct {
	flag, path, usage string
}

var runShorthands = []shorthand{
	{"gpus", "gpus", "simulate one pool of `N` GPUs"},
	{"seed", "seed", "the seed `N` of every random draw (default 1)"},
	{"replications", "replications", "average over `N` runs (default 1, or 10 if anything is random)"},
}

var readShorthands = []shorthand{
	{"dates", "workload.dates", "the `order` of dates like 03/04/26: dmy, mdy or ymd"},
	{"decimal", "workload.decimal", "the decimal `mark` of numbers like 1,234: point or comma"},
	{"zone", "workload.zone", "the time `zone` of dates that name none, as in Europe/Oslo (default UTC)"},
}

// addInputFlags declares the flags of a command that simulates.
func addInputFlags(flags *pflag.FlagSet) *inputFlags {
	f := addReadFlags(flags, runShorthands)
	f.varies = flags.Lookup("vary") != nil || flags.Lookup("variant") != nil
	return f
}

// addReadFlags declares the flags that say how to read traces, and some more shorthands.
func addReadFlags(flags *pflag.FlagSet, extra []shorthand) *inputFlags {
	f := &inputFlags{flags: flags}
	flags.StringArrayVar(&f.sets, "set", nil, "override a scenario key, as `path=value`; may be repeated")
	f.declare(extra)
	flags.StringArrayVar(&f.columnMap, "map", nil, "say which of a table's columns is which, as `column=name`")
	flags.StringVar(&f.columns, "columns", "", "the `names` of the columns of a table with no header")
	f.declare(readShorthands)
	f.opener = addEncodingFlag(flags)
	offer(flags, "dates", "dmy", "mdy", "ymd")
	offer(flags, "decimal", "point", "comma")
	flags.Bool("keep-cpu", false, "keep an export's jobs that ask for no GPU")
	f.shorthands = append(f.shorthands, shorthand{flag: "keep-cpu", path: "workload.keep_cpu"})
	return f
}

func (f *inputFlags) declare(shorthands []shorthand) {
	for _, s := range shorthands {
		f.flags.String(s.flag, "", s.usage)
	}
	f.shorthands = append(f.shorthands, shorthands...)
}

// settings returns all that the flags override.
func (f *inputFlags) settings() ([]scenario.Setting, error) {
	var settings []scenario.Setting
	for _, s := range f.shorthands {
		if flag := f.flags.Lookup(s.flag); flag.Changed {
			settings = append(settings, scenario.Setting{Path: s.path, Value: flag.Value.String()})
		}
	}
	if f.columns != "" {
		names := strings.FieldsFunc(f.columns, func(r rune) bool { return r == ',' || r == '|' })
		settings = append(settings, scenario.Setting{Path: "workload.columns", Value: asYAML(names)})
	}
	for _, list := range f.columnMap {
		pairs := map[string]string{}
		for _, item := range scenario.SplitList(list) {
			column, name, ok := strings.Cut(item, "=")
			if !ok {
				return nil, usagef("--map %s: write column=name, as in --map gpu=cards", item)
			}
			pairs[strings.TrimSpace(column)] = strings.TrimSpace(name)
		}
		settings = append(settings, scenario.Setting{Path: "workload.map", Value: asYAML(pairs)})
	}
	for _, list := range f.sets {
		parsed, err := scenario.ParseSettings(list)
		if err != nil {
			return nil, usagef("--set: %v", err)
		}
		settings = append(settings, parsed...)
	}
	return settings, nil
}

func asYAML(value any) string {
	text, _ := json.Marshal(value) // only strings are passed, and JSON is YAML
	return string(text)
}

// loaded is a command's files with its flags applied.
type loaded struct {
	*scenario.Scenario
	// inputs and settings give further scenarios: inputs.Resolve(settings plus more).
	inputs   *scenario.Inputs
	settings []scenario.Setting
}

// load reads the files, and says on standard error what they held.
func (f *inputFlags) load(c *console, files []string) (*loaded, error) {
	if len(files) == 0 {
		return nil, usagef("name at least one file, or try: gpuqsim %s example:lock-baseline", f.flags.Name())
	}
	settings, err := f.settings()
	if err != nil {
		return nil, err
	}
	defer collectEagerlyIfSlow()()
	f.opener.Foresee = postponeCollecting
	inputs, err := scenario.ReadWith(*f.opener, files...)
	if err != nil {
		return nil, err
	}
	s, err := inputs.Resolve(settings...)
	if err != nil {
		return nil, err
	}
	for _, file := range s.Trace().Files {
		if file.HasJobs && f.snapshot {
			c.note(file.AsSnapshot())
		} else if file.HasJobs {
			c.note(file.String())
		}
	}
	c.warnings = words.Distinct(c.warnings, s.FileWarnings(f.snapshot)) // the lines above have printed these
	// A setting that has no effect now may have one once others are varied.
	for _, warning := range s.Warnings {
		if _, unused := scenario.Unused(warning); !unused || !f.varies {
			c.warn(warning)
		}
	}
	return &loaded{Scenario: s, inputs: inputs, settings: settings}, nil
}
