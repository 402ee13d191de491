package draw

// The page is a report in one file. page.html is its frame, html_package.go and
// html_problems.go fill that in, and html_routes.go gives page.js the data for each
// answer. The script works nothing out: it follows links from one hop to the next.

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	_ "embed" // for the frame, style sheet and script
	"encoding/base64"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// page is what the frame shows.
type page struct {
	Title, Catalog string
	// Against names the baseline, if there is one.
	Against string
	// Closing sums up the check, and Gaps are what it missed.
	Closing string
	Gaps    []string
	Totals  []total
	// Packages and Problems are worst first.
	Packages []*section
	Problems []*problem
	// Loose are the problems of no package that is drawn.
	Loose []*problem

	Style      template.CSS
	Script     template.JS
	ScriptHash string
	Arrowheads template.HTML
}

// total is a figure at the head of the overview.
type total struct {
	Count      int
	Noun, Tone string
}

func writeHTML(w io.Writer, pictures []*Picture, s Setting) error {
	frame, err := template.New("page").Parse(pageHTML)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	return cmp.Or(frame.Execute(out, newPage(pictures, s)), out.Flush())
}

func newPage(pictures []*Picture, s Setting) *page {
	sum := sha256.Sum256([]byte(pageJS))
	p := &page{
		Title: "Upgrade report", Catalog: shown(s.Catalog), Against: shown(s.Report.Checked.Against),
		Closing: printable.Line(report.Report{Findings: s.Report.Findings, Checked: s.Report.Checked}.Closing()),
		Style:   template.CSS(pictureCSS + pageCSS), Script: template.JS(pageJS), ScriptHash: base64.StdEncoding.EncodeToString(sum[:]),
		Arrowheads: drawing(svgWriter.arrowheads),
	}
	for _, gap := range report.Gaps(s.Report.Checked) {
		p.Gaps = append(p.Gaps, printable.Line(gap))
	}
	byPackage := map[string][]finding.Finding{}
	for _, f := range s.Report.Findings {
		byPackage[f.Package] = append(byPackage[f.Package], f)
	}
	var all tally
	for _, picture := range pictures {
		sec := newSection(picture, byPackage[picture.graph.Name])
		delete(byPackage, picture.graph.Name)
		p.Packages = append(p.Packages, sec)
		all.add(sec.tally)
	}
	for _, f := range s.Report.Findings {
		if byPackage[f.Package] != nil {
			p.Loose = append(p.Loose, newProblem(f, nil))
			all.count(f)
		}
	}
	slices.SortStableFunc(p.Packages, func(a, b *section) int { return slices.Compare(b.tally[:], a.tally[:]) })
	p.Problems = slices.Clone(p.Loose)
	for _, sec := range p.Packages {
		p.Problems = append(p.Problems, sec.Problems...)
	}
	slices.SortStableFunc(p.Problems, gravestFirst)
	p.Totals = all.totals()
	return p
}

// drawing returns what an svgWriter writes, which has escaped all text.
func drawing(write func(svgWriter)) template.HTML {
	var b strings.Builder
	w := svgWriter{bufio.NewWriter(&b)}
	write(w)
	_ = w.Flush() // a Builder does not fail
	return template.HTML(b.String())
}

// The things that a tally counts, the gravest first.
const (
	errorCount = iota
	failingCount
	warningCount
	changeCount
	deadEndCount
	noteCount
	counts
)

// tally is how much is wrong with a package, or new in it.
type tally [counts]int

// counted names what a tally counts. Each tone is a class of page.css.
var counted = [counts]struct{ noun, tone string }{
	errorCount: {"error", "error"}, failingCount: {"failing hop", "error"}, warningCount: {"warning", "warning"},
	changeCount: {"changed entry", "changed"}, deadEndCount: {"dead end", "deadend"}, noteCount: {"note", "note"},
}

func (t *tally) add(other tally) {
	for i, n := range other {
		t[i] += n
	}
}

func (t *tally) count(f finding.Finding) {
	switch f.Severity {
	case finding.Error:
		t[errorCount]++
	case finding.Warning:
		t[warningCount]++
	case finding.Note:
		t[noteCount]++
	}
}

// badge is a few words on a tinted ground.
type badge struct{ Text, Tone string }

func (t *tally) badges() []badge {
	var badges []badge
	for i, n := range t {
		if n > 0 {
			badges = append(badges, badge{printable.Count(n, counted[i].noun), counted[i].tone})
		}
	}
	return badges
}

// totals has errors and warnings even if there are none.
func (t *tally) totals() []total {
	var totals []total
	for i, n := range t {
		_, noun, _ := strings.Cut(printable.Count(n, counted[i].noun), " ")
		if n > 0 {
			totals = append(totals, total{n, noun, counted[i].tone})
		} else if i == errorCount || i == warningCount {
			totals = append(totals, total{n, noun, "note"})
		}
	}
	return totals
}
