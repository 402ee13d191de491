package rules_test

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

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/rules"
)

var kebab = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

func TestPagesAreComplete(t *testing.T) {
	for _, r := range rules.All() {
		for lack, ok := range map[string]bool{
			"a kebab-case ID": kebab.MatchString(r.ID),
			"a severity":      slices.Contains([]finding.Severity{finding.Error, finding.Warning, finding.Note}, r.Severity),
			"a known topic":   slices.Contains(rules.Topics, r.Topic),
			"a short summary": strings.HasSuffix(r.Summary, ".") && len(r.Summary) <= 120,
			"an explanation":  r.Doc != "",
			"a console":       r.LibraryOnly || strings.HasPrefix(r.Example.Console, "$ "),
			"a mended input":  r.LibraryOnly || r.Example.Mended != "",
		} {
			if !ok {
				t.Errorf("pages/%s.txtar lacks %s", r.ID, lack)
			}
		}
	}
}

// TestEveryIDHasAPage reads the module's source for the IDs that it raises.
func TestEveryIDHasAPage(t *testing.T) {
	raised := map[string]bool{}
	files := token.NewFileSet()
	err := filepath.WalkDir("../..", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, literal := range ruleLiterals(file) {
			id, _ := strconv.Unquote(literal.Value)
			raised[id] = true
			if _, ok := rules.Lookup(id); !ok && kebab.MatchString(id) {
				t.Errorf("%s: write internal/rules/pages/%s.txtar", files.Position(literal.Pos()), id)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range rules.IDs() {
		if !raised[id] {
			t.Errorf("no code gives %q to a Rule field or a constant named rule…, so a missing page would go unnoticed", id)
		}
	}
}

var ruleName = regexp.MustCompile(`^[rR]ule([A-Z]\w*)?$`)

// ruleLiterals returns the strings that a file assigns to something named as a
// rule, or passes as a parameter named rule to a function of its own.
func ruleLiterals(file *ast.File) []*ast.BasicLit {
	var found []*ast.BasicLit
	add := func(name, value ast.Expr) {
		if selector, ok := name.(*ast.SelectorExpr); ok {
			name = selector.Sel
		}
		ident, _ := name.(*ast.Ident)
		if literal, ok := value.(*ast.BasicLit); ok && ident != nil && literal.Kind == token.STRING && ruleName.MatchString(ident.Name) {
			found = append(found, literal)
		}
	}
	firstParameter := map[string]*ast.Ident{}
	for _, d := range file.Decls {
		if f, ok := d.(*ast.FuncDecl); ok && len(f.Type.Params.List) > 0 && len(f.Type.Params.List[0].Names) > 0 {
			firstParameter[f.Name.Name] = f.Type.Params.List[0].Names[0]
		}
	}
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.KeyValueExpr:
			add(n.Key, n.Value)
		case *ast.ValueSpec:
			for i, value := range n.Values {
				add(n.Names[i], value)
			}
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				add(n.Lhs[i], value)
			}
		case *ast.CallExpr:
			callee := n.Fun
			if selector, ok := callee.(*ast.SelectorExpr); ok {
				callee = selector.Sel
			}
			if name, ok := callee.(*ast.Ident); ok && len(n.Args) > 0 && firstParameter[name.Name] != nil {
				add(firstParameter[name.Name], n.Args[0])
			}
		}
		return true
	})
	return found
}
