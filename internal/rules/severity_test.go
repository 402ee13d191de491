package rules_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// TestPagesAllowWhatIsPrinted reads the real output that pages, docs and scripts
// hold, but for that which a setting or a baseline may have changed.
func TestPagesAllowWhatIsPrinted(t *testing.T) {
	printed := regexp.MustCompile(`(?m)\b(error|warning|note): (.*) \[([a-z0-9-]+)\]$`)
	settings := regexp.MustCompile(`(?m)^ *rules:`)
	for _, pattern := range []string{"pages/*.txtar", "../../docs/*.md", "../../cmd/olmgraph/testdata/*/*.txtar"} {
		files, _ := filepath.Glob(pattern)
		if len(files) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if settings.Match(text) {
				continue
			}
			for _, m := range printed.FindAllStringSubmatch(string(text), -1) {
				page, known := rules.Lookup(m[3])
				if known && !strings.Contains(m[2], "(pre-existing") && !page.Allows(finding.Severity(m[1])) {
					t.Errorf("%s shows %s as %s; say in its page when it is one", file, page.ID, m[1])
				}
			}
		}
	}
}
