package tarball

import (
	"bytes"
	"strings"
	"testing"
)

// What follows the end of an archive is read too, so it counts.
func TestLimitOnWhatIsUnpacked(t *testing.T) {
	r := NewReader("image", 1<<20)
	r.stream.N = 4096 // as if earlier layers had used the rest
	err := r.Walk(bytes.NewReader(make([]byte, 8192)), func(Member) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "uncompressed, the image is larger than the limit of 8192 MiB") {
		t.Errorf("got %v", err)
	}
}
