package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
)

// mayImport lists the folders, and the others that each may import.
var mayImport = map[string][]string{
	"sim":         nil,
	"models":      {"sim"},
	"traces":      {"sim"},
	"experiments": {"sim", "models", "traces"},
	"plots":       {"sim", "experiments"},
	"cmd":         {"sim", "models", "traces", "experiments", "plots"},
}

// eachSourceFile visits the module's Go files, but for its tests.
func eachSourceFile(t *testing.T, visit func(name string, file *ast.File)) {
	t.Helper()
	for folder := range mayImport {
		err := fs.WalkDir(os.DirFS("../.."), folder, func(name string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), "../../"+name, nil, parser.SkipObjectResolution)
			if err == nil {
				visit(name, file)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestImportsPointOneWay(t *testing.T) {
	const module = `"github.com/gpuqsim/gpuqsim/`
	checked := 0
	eachSourceFile(t, func(name string, file *ast.File) {
		folder, _, _ := strings.Cut(name, "/")
		for _, spec := range file.Imports {
			if rest, ours := strings.CutPrefix(spec.Path.Value, module); ours {
				checked++
				if target, _, _ := strings.Cut(strings.TrimSuffix(rest, `"`), "/"); target != folder && !slices.Contains(mayImport[folder], target) {
					t.Errorf("%s imports %s", name, spec.Path.Value)
				}
			}
		}
	})
	if checked == 0 {
		t.Error("no import of this module was found")
	}
}
