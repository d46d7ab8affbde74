package scenario

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/machines"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/slurmconf"
	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/volcano"
)

const noBreakSpace = "\u00a0"

var (
	fenceLine  = regexp.MustCompile("(?m)^```\\w*[ \\t]*$")
	yamlSpaces = regexp.MustCompile("(?m)^[ " + noBreakSpace + "]+|:" + noBreakSpace)
)

// tidy undoes what editors and web pages do to a configuration file: other line
// ends, a Markdown fence, and no-break spaces. Lines keep their numbers.
func tidy(text []byte, isYAML bool) []byte {
	text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		text = fenceLine.ReplaceAll(text, nil)
	}
	plainSpaces := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte(noBreakSpace), []byte(" ")) }
	if isYAML && bytes.Contains(text, []byte(noBreakSpace)) {
		return yamlSpaces.ReplaceAllFunc(text, plainSpaces) // one inside a name must stay
	}
	return plainSpaces(text)
}

// scenarioKeys matches any top-level key but name, which many other files have too.
var scenarioKeys = strings.Join(slices.DeleteFunc(keys.Names(&config{}), func(key string) bool { return key == "name" }), "|")

var (
	// nextRecord matches between two JSON records. A scenario is only one.
	nextRecord  = regexp.MustCompile(`\}\s*\n\s*\{`)
	objectKey   = regexp.MustCompile(`(?m)^(- )?["']?(apiVersion|kind|metadata|items|status|spec)["']?\s*:`)
	blockStart  = regexp.MustCompile(`\A(\s*(#.*|---|%YAML.*)\r?\n)*\s*["']?([\w-]+)["']?[ \t]*:(\s|\z)`)
	scenarioKey = regexp.MustCompile(`(?m)^["']?(` + scenarioKeys + `)["']?[ \t]*:(\s|\z)`)
	flowStart   = regexp.MustCompile(`\A(\s*(#.*|---)\r?\n)*\s*\{\s*(["']?name["']?\s*:[^,]*,\s*)?["']?(` + scenarioKeys + `)["']?\s*:`)
)

// looksLikeScenario accepts any .yaml file that is no manifest, so that a scenario
// with only misspelt keys gets an error that names them.
func looksLikeScenario(path string, head []byte) bool {
	if flowStart.Match(head) {
		return !nextRecord.Match(head) && slurmconf.Kind(head) == ""
	}
	isYAML := strings.HasSuffix(path, ".yaml") || strings.HasSuffix(path, ".yml")
	return blockStart.Match(head) && !objectKey.Match(head) && !volcano.IsConf(head) && (isYAML || scenarioKey.Match(head))
}

// configKind names the kind of configuration that a file starts like, or "".
func configKind(head []byte) string {
	if isOutageList(head) {
		return outageList
	}
	if volcano.IsConf(head) {
		return volcanoConf
	}
	if machines.IsList(head) {
		return machineList
	}
	return slurmconf.Kind(head)
}
