package tarball

import (
	"archive/tar"
	"bytes"
	"strings"
	"testing"
)

func TestWhatIsPassedOverCountsToo(t *testing.T) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.WriteHeader(&tar.Header{Name: "a", Size: 20_000}); err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(make([]byte, 20_000)); err != nil {
		t.Fatal(err)
	}
	r := NewReader("image", 1<<20)
	r.stream.N = 10_000
	if err := r.Walk(&archive, func(Member) error { return nil }); err == nil || !strings.Contains(err.Error(), "uncompressed") {
		t.Errorf("an endless archive gave %v", err)
	}
}
