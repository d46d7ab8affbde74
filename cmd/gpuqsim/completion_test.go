package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// askers prints, in each shell, what it offers at the end of the line in $LINE.
var askers = map[string]string{
	"bash": `source "$SCRIPT"; read -ra COMP_WORDS <<<"${LINE}x"
		COMP_LINE=$LINE COMP_POINT=${#LINE} COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_WORDBREAKS=
		__start_gpuqsim; printf '%s\n' "${COMPREPLY[@]}"`,
	"fish": `source $SCRIPT; complete --do-complete $LINE`,
	// Zsh completes only in its line editor, so this types at a second one, which
	// prints the line as Tab leaves it.
	"zsh": `zmodload zsh/zpty; zpty inner zsh -f -i
		zpty -w inner 'autoload compinit; compinit -u -D; source $SCRIPT; show() { print -r -- $BUFFER > $SCRIPT.line; exit }; zle -N show; bindkey "^T" show; echo REA""DY'
		zpty -r inner text '*READY*'; zpty -w -n inner "$LINE"$'\t\C-T'; zpty -r inner >/dev/null; tr ' =' '\n\n' < $SCRIPT.line`,
}

func TestCompletion(t *testing.T) {
	cases := map[string]string{
		"gpuqsim swe":                         "sweep",
		"gpuqsim plan --tol":                  "--tolerate",
		"gpuqsim compare --format mark":       "markdown",
		"gpuqsim run --seed 2 example:lock-b": "example:lock-baseline",
		"gpuqsim validate --via ku":           "kueue",
		"gpuqsim completion fi":               "fish",
		"gpuqsim help comple":                 "completion",
	}
	for _, shell := range shells {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skipf("%s is not installed", shell)
			}
			var text strings.Builder
			if status := execute([]string{"completion", shell}, &text, os.Stderr); status != exitDone {
				t.Fatalf("exit status %d", status)
			}
			script := filepath.Join(t.TempDir(), "script")
			if err := os.WriteFile(script, []byte(text.String()), 0o600); err != nil {
				t.Fatal(err)
			}
			for line, want := range cases {
				cmd := exec.Command(shell, "-c", askers[shell])
				cmd.Env = append(os.Environ(), "SCRIPT="+script, "LINE="+line, "HOME="+filepath.Dir(script))
				out, err := cmd.CombinedOutput()
				if err != nil || !slices.Contains(strings.Fields(string(out)), want) {
					t.Errorf("%q offers %q (%v), want %s", line, out, err, want)
				}
			}
		})
	}
}
