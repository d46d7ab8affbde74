package stream

import (
	"bytes"
	"regexp"
)

var (
	// helmOutput finds the state of a release, or the lines that helm template prints on pulling a chart.
	helmOutput = regexp.MustCompile(`(?m)^MANIFEST:\s*$|^Digest: sha256:`)
	// helmManifests is the line before manifests, and helmWords the first line of Helm's own text.
	helmManifests = regexp.MustCompile(`^(HOOKS:|MANIFEST:|Digest: sha256:\w+)\s*$`)
	helmWords     = regexp.MustCompile(`^(NOTES:\s*$|NAME: |Release "|Pulled: |WARNING: )`)
)

// withoutHelmWords blanks what Helm prints around manifests. Lines keep their numbers.
func withoutHelmWords(text []byte) []byte {
	if !bytes.Contains(text, []byte("MANIFEST:")) && !bytes.Contains(text, []byte("Digest: sha256:")) {
		return text
	}
	if !bytes.Contains(text, []byte("\n")) {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
	}
	if !helmOutput.Match(text) {
		return text
	}
	var out []byte
	inside := bytes.HasPrefix(text, []byte("---")) || bytes.HasPrefix(text, []byte("apiVersion:"))
	for line := range bytes.Lines(text) {
		switch {
		case helmManifests.Match(line):
			inside, line = true, []byte("---\n")
		case !inside || helmWords.Match(line):
			inside, line = false, []byte("\n")
		}
		out = append(out, line...)
	}
	return out
}
