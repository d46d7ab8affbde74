package argo

import (
	"regexp"
	"strings"
)

// itemText is the argument of a loop in a node's name, as in train(2:lr:0.1). Argo removes its brackets.
var itemText = regexp.MustCompile(`\((\d+):[^)]*\)`)

// withhold blanks the fields that may hold a user's arguments, of which only the presence or the number is read.
func withhold(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			withhold(element)
		}
	case map[string]any:
		for key, member := range value {
			text, isText := member.(string)
			switch items, _ := member.([]any); {
			case key == "withItems":
				clear(items)
			case !isText:
				withhold(member)
			case key == "message" && strings.Contains(text, stoppedWord):
				value[key] = stoppedWord
			case key == "message":
				delete(value, key)
			case key == "name":
				value[key] = itemText.ReplaceAllString(text, "($1:)")
			case text != "" && (key == "podSpecPatch" || key == "when" || key == "withParam"):
				value[key] = "withheld"
			}
		}
	}
}
