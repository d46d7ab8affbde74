package scenario

import (
	"bytes"
	"regexp"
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
