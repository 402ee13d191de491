package source

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/testkit/gittest"
)

// describe returns the names of the packages, then the files with problems, or the error.
func describe(t *testing.T, ref string) string {
	c, err := open(t, ref, "")
	if errors.Is(err, fs.ErrNotExist) != errors.Is(err, git.ErrNoPath) {
		t.Errorf("%s: %v passes for an absent catalog", ref, err)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	var words []string
	for _, p := range c.Packages {
		words = append(words, p.Name)
	}
	for _, f := range c.Problems {
		words = append(words, "!"+f.File)
	}
	return strings.Join(words, " ")
}

func TestGit(t *testing.T) {
	for _, hash := range []string{"sha1", "sha256"} {
		dir := gittest.Repository(t, "--object-format="+hash, `
package catalog/a/catalog.yaml a
package 'catalog/with space:é/catalog.yaml' b
package sub/catalog/c.yaml c
package sub/empty/.indexignore '*'
package elsewhere/d.yaml d
echo prose > catalog/README.md; echo README.md > catalog/.indexignore
mkdir linked out; ln -s ../elsewhere/d.yaml linked/d.yaml; ln -s catalog alias
ln -s "$PWD/elsewhere/d.yaml" out/absolute.yaml; ln -s ../../d.yaml out/above.yaml; ln -s loop.yaml out/loop.yaml
commit
git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),module"; git commit -qm module
package catalog/a/catalog.yaml uncommitted
package sub/elsewhere/new.yaml new
`)
		for _, test := range []struct{ in, ref, want string }{
			{".", "git:main:catalog", "a b"},
			{".", "git:HEAD~1:./catalog/", "a b"},
			{".", "git:main@{2099-01-01 10:30}:catalog", "a b"},
			{".", "git:main:catalog/with space:é", "b"},
			{".", "git:main:catalog/a/catalog.yaml", "a"},
			{".", "git:main:alias", "a b"},
			{".", "git:main:linked", "d"},
			{".", "git:main:out", "!git:main:out/above.yaml !git:main:out/absolute.yaml !git:main:out/loop.yaml"},
			{"sub", "git:main:catalog", "c"},
			{"sub", "git:main:../catalog", "a b"},
			{"sub", "git:main:sub/catalog", "c"},
			{"sub", "git:main:" + filepath.Join(dir, "catalog"), "a b"},
			{"sub/catalog", "git:main:.", "c"},
			{"sub", "git:main:elsewhere", "error: no such path"},
			{".", "git:main:new", "error: no such path"},
			{".", "git:main:module/catalog", "error: submodule"},
			{".", "git:main:../catalog", "error: outside the repository"},
			{".", "git:origin/main:catalog", "error: shallow clone"},
			{".", "git:main@{upstream}:catalog", "error: git: no upstream"},
			{".", "git:--output=x:catalog", "error: is not a revision"},
			{".", "git:main\nmain:catalog", "error: is not a revision"},
			{".", "git:main", "error: write git:REV:PATH"},
			{".", "git::catalog", "error: write git:REV:PATH"},
			{"..", "git:main:catalog", "error: not a git repository"},
		} {
			t.Chdir(filepath.Join(dir, test.in))
			got := describe(t, test.ref)
			if part, fails := strings.CutPrefix(test.want, "error: "); fails && !strings.Contains(got, part) || !fails && got != test.want {
				t.Errorf("%s in %s: got %s, want %s", test.ref, test.in, got, test.want)
			}
		}
	}
}
