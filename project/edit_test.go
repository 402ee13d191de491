package project_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
	"github.com/olmgraph/olmgraph/project"
)

// sharedTemplate makes a project in which the targets old and new, which are not built
// yet, share a template with release 1.0.0. It returns the settings' path.
func sharedTemplate(t *testing.T, reg *registrytest.Registry) string {
	for _, version := range []string{"v1.0.0", "v1.0.1", "v1.1.0"} {
		reg.Put("widget:"+version, registrytest.BundleImage(t, "../testdata/example/bundles/widget."+version))
	}
	dir := t.TempDir()
	for name, text := range map[string]string{
		"semver.yaml": fmt.Sprintf("schema: olm.semver\nstable:\n  bundles:\n  - image: %s/widget:v1.0.0\n", reg.Host),
		project.FileName: `targets:
- {name: old, output: old, openshift: v4.16, template: semver.yaml}
- {name: new, output: new, openshift: v4.17, template: semver.yaml}
`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, project.FileName)
}

func addImage(t *testing.T, p *project.Project, image string, targets ...string) {
	opener := new(source.Opener)
	inputs, err := opener.OpenAll(t.Context(), "docker://"+image)
	if err != nil {
		t.Error(err)
		return
	}
	r, err := p.Edit(t.Context(), opener, edit.Add{Sources: source.NewRecipe(inputs...).Bundles}, project.EditOptions{Targets: targets})
	if err != nil || r.Refused() {
		t.Errorf("adding %s: %v, %+v", image, err, r)
	}
}

func loadSettings(t *testing.T, path string) *project.Project {
	p, findings, err := project.Load(path)
	if err != nil || len(findings) > 0 {
		t.Fatal(err, findings)
	}
	return p
}

func TestEditPullsEachBundleOnce(t *testing.T) {
	reg := registrytest.Start(t)
	p := loadSettings(t, sharedTemplate(t, reg))
	var pulls atomic.Int32
	reg.SetFront(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/manifests/") {
			pulls.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	addImage(t, p, reg.Host+"/widget:v1.0.1")
	if got := pulls.Load(); got != 2 {
		t.Errorf("the bundle of the template and the new one took %d pulls", got)
	}
}

// Each edit has read the settings before the other changes them.
func TestEditsOfTargetsTakeTurns(t *testing.T) {
	reg := registrytest.Start(t)
	path := sharedTemplate(t, reg)
	p := loadSettings(t, path)
	var edits sync.WaitGroup
	for _, version := range []string{"v1.0.1", "v1.1.0"} {
		edits.Go(func() { addImage(t, p, reg.Host+"/widget:"+version, "new") })
	}
	edits.Wait()
	for target, want := range map[string]int{"old": 1, "new": 3} {
		c, err := catalog.Load(t.Context(), filepath.Join(filepath.Dir(path), target))
		if err != nil {
			t.Fatal(err)
		}
		if got := len(c.Package("widget").Bundles); got != want {
			t.Errorf("%s has %d bundles, want %d", target, got, want)
		}
	}
	if without := loadSettings(t, path).Targets[0].Without; len(without) != 2 {
		t.Errorf("old is without %q, want both new bundles", without)
	}
}
