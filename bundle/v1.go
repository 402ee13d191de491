package bundle

import (
	"path/filepath"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// RefusalsByV1 returns the reasons why OLM v1 cannot load the bundle's files, each
// a clause such as "manifests/ has a subfolder, extra". OLM v1 is stricter about
// files than opm and OLM v0 are. What it makes of the objects is not judged here.
func (b *Bundle) RefusalsByV1() []string { return b.refusalsByV1 }

// checkMemberForV1 judges a member of manifests/ that opm passes over.
func (b *reading) checkMemberForV1(e disk.Entry) {
	if e.IsDir {
		b.refusalsByV1 = append(b.refusalsByV1, "manifests/ has a subfolder, "+e.Base())
	} else if file, err := yamldoc.Read(e.Path); err != nil || parseManifest(file).stray {
		b.refuseStray(e.String())
	}
}

func (b *reading) refuseStray(path string) {
	b.refusalsByV1 = append(b.refusalsByV1, "manifests/"+filepath.Base(path)+" holds something other than Kubernetes objects")
}

// refusalsByV1 judges the names of the files. OLM v1 finds the annotations by
// name, where opm goes by content.
func (m *metadata) refusalsByV1() []string {
	if m.annotations != nil && m.pkg != "" && filepath.Base(m.packagePos.File) != "annotations.yaml" {
		return []string{"its annotations are in " + filepath.Base(m.packagePos.File) + ", not in metadata/annotations.yaml"}
	}
	return nil
}
