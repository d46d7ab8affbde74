package main

import (
	"os"

	"github.com/spf13/pflag"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
	"github.com/gpuqsim/gpuqsim/experiments/words"
	"github.com/gpuqsim/gpuqsim/plots"
)

func init() {
	register(&command{
		name: "compare", place: 20, arguments: "FILE...",
		summary: "Is the change better? Who wins, and who pays?",
		details: `
The files as they are make the baseline. Each variant runs the same jobs with the same
random draws. Without --variant or --against, the scenario's own variants are compared.
Every run but the baseline must meet the expectations.`,
		examples: `
			gpuqsim compare example:lock-baseline
			gpuqsim compare jobs.csv --gpus 64 --variant 'bigger: gpus=96' --variant 'easy: scheduler.backfill=easy'
			gpuqsim compare kueue.yaml jobs.csv --against proposed.yaml --expect 'starved==0' --format markdown`,
		setup: setupCompare,
	})
}

func setupCompare(flags *pflag.FlagSet) func(*console, []string) error {
	named := flags.StringArray("variant", nil, "a `variant`, as 'NAME: path=value, ...', or one of the scenario's by name; may be repeated")
	against := flags.StringArray("against", nil, "a variant with the configuration in these `files`, separated by commas; may be repeated")
	input, output, out, expect := addInputFlags(flags), addFormatFlag(flags), addOutFlag(flags), addExpectFlag(flags)
	return func(c *console, files []string) error {
		s, err := input.load(c, files)
		if err != nil {
			return err
		}
		variants, err := chooseVariants(s, *named, *against)
		if err != nil {
			return err
		}
		comparison, err := compare.New(variants, s.settings)
		if err != nil {
			return err
		}
		dir, err := out.openTable(comparison.Files(), plots.ComparisonFiles())
		if err != nil {
			return err
		}
		defer dir.close()
		if dir != nil {
			if err := s.Save(dir.Create); err != nil {
				return err
			}
		}
		result, err := comparison.Run()
		if err != nil {
			return err
		}
		c.warn(result.Warnings...)
		for i := 1; i < len(result.Runs); i++ {
			if err := result.Runs[i].Hold(expect.with(result.Scenarios[i])); err != nil {
				return err
			}
		}
		c.warn(blindSpotsOfRuns(result.Runs)...)
		a := answer{plots.Comparison(result), result, plots.RunRows(result.Runs)}
		if dir != nil {
			names := words.Each(result.Runs[1:], func(r compare.Run) string { return r.Name })
			if err := dir.addApply(names, result.Scenarios[1:]); err != nil {
				return err
			}
			if err := dir.finishTable(c, a, plots.ComparisonReport(result, a.document)); err != nil {
				return err
			}
		}
		return output.conclude(c, a, missesOfRuns(result.Runs...))
	}
}

func chooseVariants(s *loaded, named, against []string) ([]compare.Variant, error) {
	chosen := s.Variants
	if len(named)+len(against) > 0 {
		chosen = nil
	} else if len(chosen) == 0 {
		return nil, usagef("there is nothing to compare; give --variant 'NAME: path=value', --against FILE, or a scenario with variants")
	}
	for _, text := range named {
		v, err := compare.ParseVariant(text, s.Variants)
		if err != nil {
			return nil, usagef("--variant: %v", err)
		}
		chosen = append(chosen, v)
	}
	variants := []compare.Variant{{Name: "baseline", Inputs: s.inputs}}
	for _, v := range chosen {
		if v.Name == variants[0].Name {
			variants[0].Name = "unchanged"
		}
		variants = append(variants, compare.Variant{Name: v.Name, Inputs: s.inputs, Set: v.Set})
	}
	for _, list := range against {
		files := []string{list}
		if _, err := os.Stat(list); err != nil {
			files = scenario.SplitList(list)
		}
		inputs, err := s.inputs.Against(files...)
		if err != nil {
			return nil, err
		}
		variants = append(variants, compare.Variant{Name: list, Inputs: inputs})
	}
	return variants, nil
}
