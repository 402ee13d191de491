package report

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

func render(t *testing.T, format string, r Report) string {
	var out strings.Builder
	for _, f := range Formats {
		if f.Name == format {
			if err := f.Write(&out, r); err != nil {
				t.Fatal(err)
			}
		}
	}
	return out.String()
}

// inSubfolder works in repo/sub, which holds a file of that name.
func inSubfolder(t *testing.T, file string) {
	top := t.TempDir()
	if err := os.CopyFS(top, fstest.MapFS{".git": {}, "sub/" + file: {}}); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(top, "sub"))
}

func TestGitHub(t *testing.T) {
	inSubfolder(t, "a,b%.yaml")
	at := finding.Position{File: "a,b%.yaml", Line: 9, Column: 3, Width: 4}
	got := render(t, "github", Report{Checked: finding.Checked{Packages: 1, Bundles: 2}, Findings: []finding.Finding{
		{Rule: "old", Severity: finding.Note, Message: "as before ##[error]", Position: at, Preexisting: true},
		{Rule: "n", Severity: finding.Note, Message: "elsewhere", Position: finding.Position{File: "git:main:c.yaml", Line: 2}},
		{Rule: "stranded", Severity: finding.Error, Message: "100%0A", Detail: "One.\n::stop-commands::x", Fix: "mend it", Position: at},
	}})
	want := `::error file=sub/a%2Cb%25.yaml,line=9,col=3,endColumn=6,title=stranded::a,b%25.yaml:9:3: 100%250A%0AOne.\n::stop-commands::x%0Afix: mend it
::notice title=n::git:main:c.yaml:2: elsewhere
::group::1 pre-existing problem
[old] a,b%.yaml:9:3: as before ##\[error]
::endgroup::
Checked 2 bundles of 1 package: 1 error, 1 note, 1 pre-existing problem.
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestGitLab(t *testing.T) {
	inSubfolder(t, "c.yaml")
	type issue struct {
		Fingerprint, Severity string
		Location              struct {
			Path  string
			Lines struct{ Begin int }
		}
	}
	issues := func(findings ...finding.Finding) (all []issue) {
		if err := json.Unmarshal([]byte(render(t, "gitlab", Report{Findings: findings})), &all); err != nil || all == nil {
			t.Fatalf("not a list: %v", err)
		}
		return all
	}
	issues()
	f := finding.Finding{Rule: "r", Severity: finding.Error, Position: finding.Position{File: "c.yaml", Line: 3}}
	first := issues(f, f, finding.Finding{Rule: "r", Severity: finding.Warning})
	if got := fmt.Sprint(first[0].Severity, first[0].Location, first[2].Severity, first[2].Location); got != "critical{sub/c.yaml {3}}minor{. {1}}" {
		t.Errorf("got %s", got)
	}
	f.Line, f.Severity, f.Preexisting = 30, finding.Note, true
	if later := issues(f); later[0].Fingerprint != first[0].Fingerprint || first[0].Fingerprint == first[1].Fingerprint {
		t.Errorf("fingerprints must last and differ: %v, then %v", first, later)
	}
}

// Package conformance/ci checks whole logs against the schema.
func TestSARIF(t *testing.T) {
	inSubfolder(t, "a b#.yaml")
	got := render(t, "sarif", Report{Findings: []finding.Finding{
		{Rule: "stranded", Severity: finding.Error, Message: "{0} [x](y)", Position: finding.Position{File: "a b#.yaml", Line: 9, Column: 3, Width: 4}},
		{Rule: "stranded", Severity: finding.Note, Preexisting: true, Position: finding.Position{File: "git:main:c.yaml"}},
	}})
	for _, want := range []string{
		`"uri": "sub/a%20b%23.yaml"`, `"endColumn": 7`, `"uri": "./git:main:c.yaml"`, `"text": "{{0}} \\[x\\](y)"`,
		`"baselineState": "new"`, `"baselineState": "unchanged"`, "olmgraph explain stranded",
	} {
		if strings.Count(got, want) == 0 {
			t.Errorf("lacks %s:\n%s", want, got)
		}
	}
}

// release returns the change that adds a bundle to each package, with text in every name.
func release(text string, packages int) *diff.Impact {
	var catalogs [2]catalog.Catalog
	for i := range packages {
		entries := []catalog.Entry{{Entry: graph.Entry{Name: text + "1"}}, {Entry: graph.Entry{Name: text + "2", Replaces: text + "1"}}}
		for side := range catalogs {
			catalogs[side].Packages = append(catalogs[side].Packages, &catalog.Package{
				Name: fmt.Sprintf("%s%06d", text, i), Channels: []*catalog.Channel{{Name: text, Entries: entries[:side+1]}},
			})
		}
	}
	change := diff.Between(&catalogs[0], &catalogs[1])
	return &change
}

func reportOf(text string, times int) Report {
	r := Report{Checked: finding.Checked{Packages: 1, Against: text}, Impact: release(text, times)}
	for range times {
		for i, s := range []finding.Severity{finding.Error, finding.Warning, finding.Note, finding.Note} {
			r.Findings = append(r.Findings, finding.Finding{
				Rule: "r", Severity: s, Message: text, Detail: text, Fix: text, Preexisting: i == 3,
				Position: finding.Position{File: text, Line: 1, Column: 1, Source: text},
			})
		}
	}
	return r
}

var code = regexp.MustCompile(`(?s)<code.*?</code>`)

// Whatever the text, each format keeps the structure that it has with a harmless one.
func FuzzTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"\n::error::x\r::error::y", "##[error]x", "```\n# heading\n```", "`", "``x`", "</details><img src=x>", "\n/approve", `\`,
		"@someone #1 www.example.com [a](b) | c", "\x1b[2J\u2028\xff", `"]; click n1 call x()`, "~~~\n    x",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 100 {
			t.Skip("a long text is abridged")
		}
		harmless, hostile := reportOf("-x-", 1), reportOf("-"+text+"-", 1)
		outsideCode := func(r Report) string {
			var html strings.Builder
			if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(render(t, "markdown", r)), &html); err != nil {
				t.Fatal(err)
			}
			return code.ReplaceAllString(html.String(), "CODE")
		}
		if diff := cmp.Diff(outsideCode(harmless), outsideCode(hostile)); diff != "" {
			t.Errorf("markdown:\n%s", diff)
		}
		commands := func(r Report) (names []string) {
			for line := range strings.FieldsFuncSeq(render(t, "github", r), func(r rune) bool { return r == '\n' || r == '\r' }) {
				if name := regexp.MustCompile(`^\s*::\w*|##\[`).FindString(line); name != "" {
					names = append(names, name)
				}
			}
			return names
		}
		if diff := cmp.Diff(commands(harmless), commands(hostile)); diff != "" {
			t.Errorf("github:\n%s", diff)
		}
		for _, format := range []string{"json", "sarif", "gitlab"} {
			if !json.Valid([]byte(render(t, format, hostile))) {
				t.Errorf("%s is not JSON", format)
			}
		}
	})
}

func TestMarkdownFitsAComment(t *testing.T) {
	for _, text := range []string{"widget", strings.Repeat("`", 5000), strings.Repeat("é", 5000)} {
		page := render(t, "markdown", reportOf(text, 400))
		if len(page) > 65_536 || !strings.Contains(page, "### 400 errors") || !strings.Contains(page, "more packages") || !strings.Contains(page, "more; the text format") {
			t.Errorf("%d bytes, beginning %.300s", len(page), page)
		}
	}
}

func TestFormatsSayWhatWasNotChecked(t *testing.T) {
	r := Report{Checked: finding.Checked{Packages: 1, Unchecked: []finding.Unchecked{{What: "CRDs of 2 hops not compared", Why: "of a\nb"}}}}
	for name, write := range map[string]func(io.Writer, Report) error{"github": github, "sarif": sarif, "markdown": markdown} {
		var out strings.Builder
		if err := write(&out, r); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(out.String(), `CRDs of 2 hops not compared: of a\`) {
			t.Errorf("%s leaves it out:\n%s", name, &out)
		}
	}
}
