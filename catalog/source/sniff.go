package source

import (
	"io"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog/internal/template"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// content is what the beginning of a file shows it to be.
type content struct {
	kind Kind
	// For a catalog, pkg is the package of its first blob, and declares is true if
	// that blob is the olm.package.
	pkg      string
	declares bool
}

// headSize is how much of a file is looked at, unless its first document is longer.
const headSize = 128 << 10

// sniff recognises a file by the first of its documents that tells.
func sniff(data []byte) content {
	if len(data) > headSize {
		if found, ok := sniffHead(data[:headSize]); ok {
			return found
		}
	}
	return sniffDocs(yamldoc.New("", data).Docs)
}

// sniffHead leaves out the last document, which may be cut short.
func sniffHead(head []byte) (content, bool) {
	docs := yamldoc.New("", head).Docs
	found := sniffDocs(docs[:max(len(docs)-1, 0)])
	return found, found.kind != Unknown
}

func sniffDocs(docs []*yamldoc.Doc) content {
	found := content{kind: Unknown}
	for _, doc := range docs {
		if found.kind != Unknown && !strings.Contains(doc.Text(), "olm.") {
			continue // only a blob could change the verdict
		}
		root, err := doc.Parse()
		if err != nil {
			continue
		}
		switch schema := root.FieldFold("schema").Value.Text(); {
		case template.IsSchema(schema) && len(docs) > 1 && found.kind == Unknown:
			found.kind = Template // unless blobs follow, beside which opm passes over it
		case template.IsSchema(schema):
			return content{kind: Template}
		case schema == declcfg.SchemaPackage:
			return content{kind: Catalog, pkg: root.FieldFold("name").Value.Text(), declares: true}
		case schema == declcfg.SchemaChannel, schema == declcfg.SchemaBundle, schema == declcfg.SchemaDeprecation:
			return content{kind: Catalog, pkg: root.FieldFold("package").Value.Text()}
		case schema == "" && root.Get("kind").Exists() && found.kind == Unknown:
			found.kind = Manifests // unless blobs follow, among which it is a stray
		}
	}
	return found
}

// sniffFile is sniff for a member of a folder. What cannot be read is Unknown,
// and is reported by whatever goes on to read the folder.
func sniffFile(file disk.Path) content {
	if found, ok := sniffLarge(file); ok {
		return found
	}
	data, _ := file.Read()
	return sniff(data)
}

// sniffLarge recognises a large regular file without reading all of it, if its head tells.
func sniffLarge(file disk.Path) (content, bool) {
	if size, err := file.Size(); err != nil || size <= headSize {
		return content{}, false
	}
	opened, err := file.Open()
	if err != nil {
		return content{}, false
	}
	defer opened.Close()
	head, _ := io.ReadAll(io.LimitReader(opened, headSize)) // whatever goes on to read the file reports a failure
	return sniffHead(head)
}
