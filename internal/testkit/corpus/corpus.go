// Package corpus finds the published operators and catalogs that some tests
// run on. They are other people's work and are not part of this repository.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Variable names the environment variable that holds the corpus folder.
const Variable = "OLMGRAPH_CORPUS"

// Path returns a path inside the corpus, or skips the test if there is none.
func Path(tb testing.TB, elem ...string) string {
	tb.Helper()
	root := os.Getenv(Variable)
	if root == "" {
		tb.Skip(Variable + " is not set")
	}
	return filepath.Join(append([]string{root}, elem...)...)
}
