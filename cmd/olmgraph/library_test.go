package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A program that imports the library has none of olmgraph's flags, so the
// library offers an option as a finding.Hint, and never names the flag.
func TestLibraryNamesNoFlag(t *testing.T) {
	const root = "../.."
	notLibrary := []string{"cmd", "conformance", "internal/show", "internal/testkit"}
	flags, files := flagNames(newRoot()), token.NewFileSet()
	err := filepath.WalkDir(root, func(path string, d fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name := strings.TrimPrefix(filepath.ToSlash(path), root+"/")
		if d.IsDir() && (slices.Contains(notLibrary, name) || d.Name() == "testdata" || path != root && d.Name()[0] == '.') {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, use := range flagsNamedIn(file, flags) {
			t.Errorf("%s:%d names %s; use a finding.Hint", name, files.Position(use.pos).Line, use.flag)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFlagsNamedIn(t *testing.T) {
	for expression, want := range map[string]string{
		`"leave it out with --exclude " + name`:       "--exclude",
		"`--mode=semver`":                             "--mode",
		`"saved by olmgraph status -o json"`:          "-o",
		`"run kubectl get csv, then pass --fresh"`:    "--fresh",
		`"run kubectl get csv --all-namespaces"`:      "",
		`w.kubectl("get", "csv", "-o", "yaml")`:       "",
		`"--no-such-flag, re-o and --excluded-items"`: "",
	} {
		node, err := parser.ParseExpr(expression)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, use := range flagsNamedIn(node, flagNames(newRoot())) {
			got = append(got, use.flag)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", expression, got, want)
		}
	}
}

// flagNames returns the flags of a command and those below it, with their dashes.
func flagNames(cmd *cobra.Command) []string {
	var names []string
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		names = append(names, "--"+f.Name)
		if f.Shorthand != "" {
			names = append(names, "-"+f.Shorthand)
		}
	})
	for _, sub := range cmd.Commands() {
		names = append(names, flagNames(sub)...)
	}
	return names
}

var (
	flagWord = regexp.MustCompile(`(?:^|[^\w%-])(--?[a-zA-Z][\w-]*)`)
	// foreignCommand matches another program's command line, up to the end of its clause.
	foreignCommand = regexp.MustCompile(`\b(?:kubectl|git) [^,;\n]*`)
)

type flagUse struct {
	flag string
	pos  token.Pos
}

// flagsNamedIn returns the flags that the string literals in a syntax tree name.
// It passes over those of other programs: in a command line within the text,
// and in a function named after kubectl or git, or the arguments of one.
func flagsNamedIn(root ast.Node, flags []string) []flagUse {
	foreign := func(name *ast.Ident) bool { return strings.HasPrefix(name.Name, "kubectl") || name.Name == "git" }
	var uses []flagUse
	ast.Inspect(root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			return !foreign(n.Name)
		case *ast.CallExpr:
			method, ok := n.Fun.(*ast.SelectorExpr)
			return !ok || !foreign(method.Sel)
		case *ast.BasicLit:
			text, _ := strconv.Unquote(n.Value) // a number has no text
			for _, m := range flagWord.FindAllStringSubmatch(foreignCommand.ReplaceAllString(text, ""), -1) {
				if slices.Contains(flags, m[1]) {
					uses = append(uses, flagUse{m[1], n.Pos()})
				}
			}
		}
		return true
	})
	return uses
}
