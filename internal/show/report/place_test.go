package report

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestPlaceGoesThroughNoSymlink(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(os.MkdirAll("repo/.git", 0o777), os.MkdirAll("repo/real/deep", 0o777), os.WriteFile("repo/real/a.yaml", nil, 0o666))
	if err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"checkout": "repo", "repo/latest": "real/deep", "repo/v1": "real", "repo/b.yaml": "v1/a.yaml", "repo/real/broken": "absent"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	start, _ := os.Getwd()
	for _, tt := range [][3]string{
		{"repo", "v1/a.yaml", "real/a.yaml"}, {"repo", "b.yaml", "real/a.yaml"}, {"checkout", "real/a.yaml", "real/a.yaml"},
		{"checkout/latest", "../a.yaml", "real/a.yaml"}, {".", filepath.Join(start, "checkout/v1/a.yaml"), "real/a.yaml"}, {"repo", "v1/broken", "real/broken"},
	} {
		t.Chdir(filepath.Join(start, tt[0]))
		if got := locate(tt[1]); got != (place{tt[2], true}) {
			t.Errorf("%s in %s: got %+v", tt[1], tt[0], got)
		}
	}
}
