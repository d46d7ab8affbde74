package scenario

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuqsim/gpuqsim/experiments/scenario/internal/keys"
	"github.com/gpuqsim/gpuqsim/traces"
)

var (
	tableName  = regexp.MustCompile(`(?i)\.(csv|tsv|psv|xlsx|parquet)(\.\w+)?$`)
	valuesName = regexp.MustCompile(`(?i)(^|[-_.])values([-_.].*)?\.ya?ml$`)
	// Such files may quote a manifest without being one.
	proseName     = regexp.MustCompile(`(?i)\.(md|rst|adoc|html|tpl|tf|py|go|j2)$`)
	manifestKeys  = regexp.MustCompile(`(?m)^\s*\{?\s*"?apiVersion"?:`)
	helmAction    = regexp.MustCompile(`\{\{-?\s*(\.|\$|/\*|(if|range|include|with|define|template|toYaml|tpl)\b)`)
	kustomization = regexp.MustCompile(`(?m)^(patches\w*|replacements|namePrefix|nameSuffix|components|helmCharts):`)
	topKey        = regexp.MustCompile(`(?m)^([\w-]+)\s*:`)
)

// Why a file in a folder of manifests is left out.
const (
	isStray    = "these files are neither manifests, scenarios nor jobs, and are left out"
	isTemplate = "these Helm templates are left out; give the output of helm template"
	isOverlay  = "these kustomizations are not applied; give the output of kustomize build"
)

// withoutStrays drops the other files that a GitOps folder keeps beside its manifests.
// It drops nothing from a folder without manifests.
func (in *Inputs) withoutStrays(folder string, paths []string) []string {
	if !slices.ContainsFunc(paths, func(path string) bool { return !tableName.MatchString(path) && manifestKeys.Match(in.headOf(path)) }) {
		return paths
	}
	left := map[string][]string{}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		why := in.whyStray(path)
		if why != "" {
			name, _ := filepath.Rel(folder, path) // Expand joined them
			left[why] = append(left[why], name)
			in.all = append(in.all, path)
		}
		return why != ""
	})
	for _, why := range []string{isTemplate, isOverlay, isStray} {
		names := left[why]
		if more := len(names) - 8; more > 1 {
			names = append(names[:8], fmt.Sprintf("and %d more", more))
		}
		if len(names) > 0 {
			in.warnings = append(in.warnings, fmt.Sprintf("%s: %s (%s)", folder, why, strings.Join(names, ", ")))
		}
	}
	return paths
}

// headOf returns nil for a file that cannot be read as text.
func (in *Inputs) headOf(path string) []byte {
	source, err := in.cache.files.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = source.Close() }() // it was only read
	return tidy(source.Head(), false)
}

// whyStray returns "" for a file that is to be read.
func (in *Inputs) whyStray(path string) string {
	if tableName.MatchString(path) {
		return ""
	}
	head, name := in.headOf(path), filepath.Base(path)
	isKustomization := strings.HasPrefix(strings.ToLower(name), "kustomization")
	switch {
	case isKustomization && kustomization.Match(head):
		return isOverlay
	case head == nil || isKustomization || proseName.MatchString(name):
		return isStray
	case filepath.Ext(name) != ".json" && manifestKeys.Match(head) && helmAction.Match(head) && strings.Contains(filepath.ToSlash(path), "templates/"):
		return isTemplate
	case looksLikeScenario(path, head):
		if hasScenarioKeys(head, valuesName.MatchString(name)) {
			return ""
		}
		return isStray
	case configKind(head) != "":
		return ""
	}
	if source, err := in.cache.files.Open(path); err == nil && traces.Recognises(source) {
		return ""
	}
	return isStray
}

// hasScenarioKeys reports whether every top-level key is a scenario's. Unless strict,
// one key that only a scenario would have is enough.
func hasScenarioKeys(head []byte, strict bool) bool {
	known, own, foreign := keys.Names(&config{}), 0, 0
	for _, match := range topKey.FindAllSubmatch(head, -1) {
		switch key := string(match[1]); {
		case !slices.Contains(known, key):
			foreign++
		case key != "name" && key != "version" && key != "description":
			own++
		}
	}
	return foreign == 0 || own > 0 && !strict
}
