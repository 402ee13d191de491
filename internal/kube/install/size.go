package install

import (
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"sync"

	fastgzip "github.com/klauspost/compress/gzip"

	"github.com/olmgraph/olmgraph/finding"
)

const (
	// sizeLimit is that of the ConfigMap into which OLM unpacks a bundle.
	sizeLimit = 1 << 20
	// nearLimit is where upstream's validator starts to warn.
	nearLimit = sizeLimit * 85 / 100
)

// sizeFaults measures the bundle as opm stores it for OLM: each file gzipped, and
// then in base64. Objects that are only inline are measured as JSON, which comes
// out a little smaller than their files would.
func (s *Set) sizeFaults() []Fault {
	if !s.mayBeLarge() {
		return nil
	}
	var size int
	for _, file := range s.files() {
		size += likeOpm.storedSize([]byte(file))
	}
	f := Fault{
		Rule: RuleTooLarge, Severity: finding.Error, place: place{in: s.csv}, What: "is too large for OLM to unpack",
		Detail: fmt.Sprintf("Once gzipped and in base64, its files take %d%% of the 1 MiB that fits in the ConfigMap which OLM unpacks them into.", (size*100+sizeLimit-1)/sizeLimit),
		Fix:    "shrink its largest files, for example by generating the CRDs without descriptions",
	}
	switch {
	case size <= nearLimit:
		return nil
	case size <= sizeLimit:
		f.Severity, f.What = finding.Note, "is close to the size that OLM can unpack"
	}
	return []Fault{f}
}

// mayBeLarge rules out most bundles without compressing them, and most others by a
// fast compression that is done once for each content.
func (s *Set) mayBeLarge() bool {
	shipped := []*Object{s.csv}
	for i := range s.objects {
		if s.objects[i].path == "" {
			shipped = append(shipped, &s.objects[i])
		}
	}
	var plain, held int
	for _, o := range shipped {
		held += len(o.source.Stored())
	}
	if s.bundle.Unpacked != nil {
		for _, file := range s.bundle.Unpacked.Files() {
			plain += len(file)
		}
	}
	if base64.StdEncoding.EncodedLen(max(plain, held)) < nearLimit {
		return false
	}
	if plain > 3*held { // much of it is in comments, or in files that are no manifests
		return true
	}
	var fast int
	for _, o := range shipped {
		fast += o.packed.Get(func() int { return fastest.storedSize(o.source.JSON()) })
	}
	return fast > nearLimit/2
}

func (s *Set) files() []string {
	if s.bundle.Unpacked != nil && len(s.bundle.Unpacked.Files()) > 0 {
		return s.bundle.Unpacked.Files()
	}
	var files []string
	for _, manifest := range s.bundle.Manifests() {
		files = append(files, string(manifest.JSON()))
	}
	return files
}

// packer compresses in one way. It keeps its writers, which take a megabyte each.
type packer struct{ writers sync.Pool }

type gzipWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

var (
	likeOpm = &packer{sync.Pool{New: func() any { return gzip.NewWriter(nil) }}}
	fastest = &packer{sync.Pool{New: func() any {
		w, _ := fastgzip.NewWriterLevel(nil, fastgzip.BestSpeed) // the level is valid
		return w
	}}}
)

func (p *packer) storedSize(file []byte) int {
	w := p.writers.Get().(gzipWriter)
	defer p.writers.Put(w)
	var size counter
	w.Reset(&size)
	_, _ = w.Write(file) // a counter cannot fail
	_ = w.Close()
	return base64.StdEncoding.EncodedLen(int(size))
}

type counter int

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}
