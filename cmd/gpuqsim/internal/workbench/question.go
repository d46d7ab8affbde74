package workbench

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/gpuqsim/gpuqsim/experiments/compare"
	"github.com/gpuqsim/gpuqsim/experiments/scenario"
)

// A question is what the page asks.
type question struct {
	whatIf
	// From and To, in seconds, and Queue pick a part of a run; To is 0 for its end. Job is an id or a piece of one.
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Queue string  `json:"queue"`
	Job   string  `json:"job"`
	// Take names what to download.
	Take string `json:"take"`
}

// A whatIf is all that an answer depends on. Its fields are those of a command line.
type whatIf struct {
	Source   string    `json:"source"`
	Command  string    `json:"command"`
	Set      []setting `json:"set"`
	Variants []variant `json:"variants"`
	Vary     []string  `json:"vary"`
	Goals    []string  `json:"goals"`
	Minimize string    `json:"minimize"`
	Growth   string    `json:"growth"`
	Months   string    `json:"months"`
}

type setting struct {
	Path  string `json:"path"`
	Value string `json:"value"`
}

func (s setting) String() string { return s.Path + "=" + s.Value }

type variant struct {
	Name string    `json:"name"`
	Set  []setting `json:"set"`
}

func (w *whatIf) key() string {
	text, _ := json.Marshal(w) // it was read from JSON
	return string(text)
}

// A fieldError is about one setting, or one field of a form.
type fieldError struct {
	field string
	error
}

func (e *fieldError) Unwrap() error { return e.error }

func inField(field string, err error) error {
	if err == nil {
		return nil
	}
	return &fieldError{field, err}
}

// blame ties an error to the setting that it names, so that the page shows it beside
// that field. The setting's name is then cut from the text.
func (w *whatIf) blame(err error) error {
	if _, tied := errors.AsType[*fieldError](err); err == nil || tied {
		return err
	}
	all := slices.Clone(w.Set)
	for _, v := range w.Variants {
		all = append(all, v.Set...)
	}
	for _, s := range all {
		if _, why, named := strings.Cut(err.Error(), "setting "+s.String()+": "); named {
			return &fieldError{s.String(), errors.New(strings.TrimPrefix(why, s.Path+": "))}
		}
	}
	return err
}

// parseSettings reads settings as --set does, so that the command line gives the same.
func parseSettings(list []setting) (settings compare.Settings, err error) {
	for _, s := range list {
		parsed, err := scenario.ParseSettings(s.String())
		if err != nil || len(parsed) != 1 {
			return nil, &fieldError{s.String(), fmt.Errorf("%q is not one value; write a number with a point, and a list as [a, b]", s.Value)}
		}
		settings = append(settings, parsed[0])
	}
	return settings, nil
}

// parse returns the variant, and the text of its flag.
func (v variant) parse() (scenario.Variant, string, error) {
	set, err := parseSettings(v.Set)
	if err != nil {
		return scenario.Variant{}, "", err
	}
	text := v.Name + ": " + set.String()
	parsed, err := compare.ParseVariant(text, nil)
	if err != nil || parsed.Name != strings.TrimSpace(v.Name) {
		return parsed, "", &fieldError{"name", fmt.Errorf("%q cannot name a what-if; use words, without = or brackets", v.Name)}
	}
	return parsed, text, nil
}

// commandLine returns the command that gives the same answer.
func (w *whatIf) commandLine(source *Source, settings []scenario.Setting) string {
	words := slices.Concat([]string{"gpuqsim", w.Command}, source.Arguments)
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, value)
			}
		}
	}
	for _, s := range settings {
		add("--set", s.String())
	}
	for _, v := range w.Variants {
		_, text, _ := v.parse() // it has been run
		add("--variant", text)
	}
	add("--vary", w.Vary...)
	add("--goal", w.Goals...)
	add("--minimize", w.Minimize)
	if w.Growth != "" {
		add("--growth", w.Growth)
		add("--months", w.Months)
	}
	return shellescape.QuoteCommand(words)
}
