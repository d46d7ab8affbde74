package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestImportsPointOneWay(t *testing.T) {
	const module = `"github.com/gpuqsim/gpuqsim/`
	allowed := map[string][]string{
		"sim":         nil,
		"models":      {"sim"},
		"traces":      {"sim"},
		"experiments": {"sim", "models", "traces"},
		"plots":       {"sim", "experiments"},
		"cmd":         {"sim", "models", "traces", "experiments", "plots"},
	}
	checked := 0
	err := fs.WalkDir(os.DirFS("../.."), ".", func(path string, _ fs.DirEntry, err error) error {
		folder, _, _ := strings.Cut(path, "/")
		if _, ours := allowed[folder]; err != nil || !ours || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../"+path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if rest, ours := strings.CutPrefix(spec.Path.Value, module); ours {
				checked++
				if target, _, _ := strings.Cut(strings.TrimSuffix(rest, `"`), "/"); target != folder && !slices.Contains(allowed[folder], target) {
					t.Errorf("%s imports %s", path, spec.Path.Value)
				}
			}
		}
		return nil
	})
	if err != nil || checked == 0 {
		t.Fatalf("checked %d imports: %v", checked, err)
	}
}
