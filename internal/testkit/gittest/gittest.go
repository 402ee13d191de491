// Package gittest makes git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Repository runs a script in a new repository, and makes that the working directory.
// The script has two functions: "package FILE NAME" writes an olm.package, and "commit".
func Repository(t *testing.T, initFlags, script string) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("needs git")
	}
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	out, err := exec.Command("sh", "-ec", `git init -q -b main `+initFlags+`
git config user.name test; git config user.email test@example.com
package() { mkdir -p "$(dirname "$1")"; printf 'schema: olm.package\nname: %s\n' "$2" > "$1"; }
commit() { git add -A; git commit -qm change; }
`+script).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir
}
