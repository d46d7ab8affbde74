package main

import (
	"fmt"
	"go/ast"
	"go/types"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// The promised file lists what programs and scripts may rely on. Lines are added
// with -update, and never removed.
func TestPromisedNamesRemain(t *testing.T) {
	const file = "testdata/promised.txt"
	offered := slices.Concat(exportedAPI(t), commandLineAPI())
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range promised {
		if !slices.Contains(offered, line) {
			t.Errorf("this was promised, and is gone: %s", line)
		}
	}
	for _, line := range offered {
		if !slices.Contains(promised, line) {
			if promised = append(promised, line); !*update {
				t.Errorf("this is new; unexport it, or promise it for good with -update: %s", line)
			}
		}
	}
	if slices.Sort(promised); *update {
		if err := os.WriteFile(file, []byte(strings.Join(promised, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func commandLineAPI() (lines []string) {
	for _, cmd := range commands {
		lines = append(lines, "gpuqsim "+cmd.name)
		flags, _ := cmd.flags()
		flags.VisitAll(func(f *pflag.Flag) { lines = append(lines, "gpuqsim "+cmd.name+" --"+f.Name) })
	}
	return lines
}

func exportedAPI(t *testing.T) (lines []string) {
	eachSourceFile(t, func(name string, file *ast.File) {
		if strings.Contains(name, "/internal/") || file.Name.Name == "main" {
			return
		}
		for _, decl := range file.Decls {
			for _, line := range exportsOf(decl) {
				// Nobody outside can use what mentions an internal type.
				if !strings.Contains(line, "fleet.") && !strings.Contains(line, "ledger.") {
					lines = append(lines, path.Dir(name)+": "+line)
				}
			}
		}
	})
	return lines
}

func exportsOf(decl ast.Decl) (lines []string) {
	if f, ok := decl.(*ast.FuncDecl); ok {
		receiver := strings.TrimPrefix(typesOf(f.Recv), "*")
		if !f.Name.IsExported() || receiver != "" && !ast.IsExported(receiver) {
			return nil
		}
		return []string{strings.TrimPrefix(receiver+"."+f.Name.Name, ".") + typeText(f.Type)}
	}
	for _, spec := range decl.(*ast.GenDecl).Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				if name.IsExported() {
					lines = append(lines, name.Name)
				}
			}
		case *ast.TypeSpec:
			if spec.Name.IsExported() {
				lines = append(append(lines, spec.Name.Name), membersOf(spec)...)
			}
		}
	}
	return lines
}

// membersOf gives a struct's fields with their scenario and JSON keys, or an interface's methods.
func membersOf(spec *ast.TypeSpec) (lines []string) {
	members := &ast.FieldList{}
	switch kind := spec.Type.(type) {
	case *ast.StructType:
		members = kind.Fields
	case *ast.InterfaceType:
		members = kind.Methods
	}
	for _, member := range members.List {
		keys := ""
		if member.Tag != nil {
			tag := reflect.StructTag(strings.Trim(member.Tag.Value, "`"))
			keys, _, _ = strings.Cut(tag.Get("json")+tag.Get("key"), ",")
		}
		for _, name := range member.Names {
			if name.IsExported() {
				lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s.%s %s %s", spec.Name.Name, name.Name, typeText(member.Type), keys)))
			}
		}
	}
	return lines
}

// typeText leaves out the names of parameters, which may change.
func typeText(kind ast.Expr) string {
	if f, ok := kind.(*ast.FuncType); ok {
		return strings.TrimSpace("(" + typesOf(f.Params) + ") " + typesOf(f.Results))
	}
	return types.ExprString(kind)
}

func typesOf(fields *ast.FieldList) string {
	var all []string
	for i := 0; fields != nil && i < len(fields.List); i++ {
		all = append(all, slices.Repeat([]string{typeText(fields.List[i].Type)}, max(1, len(fields.List[i].Names)))...)
	}
	return strings.Join(all, ", ")
}
