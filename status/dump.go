package status

import (
	"context"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Dump is a Source of saved objects, such as the output of kubectl get or a
// must-gather. A kind of which it has no object counts as unread, not absent.
type Dump struct {
	// Paths are files, folders, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Namespace, if set, leaves out the operators of other namespaces.
	Namespace string
	Probes    []Probe
}

const noneInDump = "the dump holds none"

// Read loads the dump. The error is for a malformed probe, or a path that cannot
// be read at all; faults inside files are in the Snapshot's Problems.
func (d Dump) Read(ctx context.Context) (*Snapshot, error) {
	s, err := newSnapshot(d.Probes)
	if err != nil {
		return nil, err
	}
	files, err := objects.Loader{Stdin: d.Stdin, Git: new(git.Reader)}.Load(ctx, d.Paths)
	if err != nil {
		return nil, err
	}
	for _, kind := range []schema.GroupKind{kindSubscription, kindCSV, kindDeployment} {
		s.unread[scope{kind, ""}] = noneInDump
	}
	for _, p := range s.probes {
		p.unread[""] = noneInDump
	}
	// A condition needs a time, even if the dump has none.
	s.Time = time.Unix(0, 0)
	for _, file := range files {
		s.Problems = append(s.Problems, discreetFindings(file)...)
		for _, o := range file.Objects {
			d.take(s, o)
		}
	}
	return s, nil
}

var objectKey = regexp.MustCompile(`\b(apiVersion|kind)\b`)

// discreetFindings returns a file's faults without quoting it: text that does
// not parse may be an operand's.
func discreetFindings(file *objects.File) []finding.Finding {
	if file.Stream == nil || len(file.Findings) == 0 {
		return file.Findings
	}
	// A must-gather also keeps what other programs printed, errors included,
	// under names that end in .json.
	bystander := file.Arg != "-" && file.Path != filepath.Clean(file.Arg) && !objectKey.MatchString(file.Stream.Text)
	var found []finding.Finding
	for _, err := range file.Stream.Roots() {
		if err == nil {
			continue
		}
		f := err.Discreet().Finding()
		if bystander {
			f.Severity, f.Fix, f.Detail = finding.Warning, "", "The file shows no sign of a Kubernetes object, and was passed over."
			return []finding.Finding{f}
		}
		found = append(found, f)
	}
	return found
}

func (d Dump) take(s *Snapshot, o *objects.Object) {
	delete(s.unread, scope{kindOf(o), ""})
	for _, p := range s.probes {
		if o.Group() == p.Group && strings.EqualFold(o.Kind, p.Kind) {
			delete(p.unread, "")
			p.read(o)
		} else if p.unread[""] == noneInDump && p.resembles(o) {
			p.unread[""] += "; did you mean " + kindOf(o).String() + "?"
		}
	}
	if d.Namespace != "" && o.Namespace != d.Namespace {
		return
	}
	// An operand's times are as private as the rest of it.
	if s.add(o) || o.Is(objects.OLMGroup, "CatalogSource") || o.Is(objects.OLMGroup, "OperatorGroup") {
		s.advance(o.Node.Get("metadata", "creationTimestamp"))
		s.advanceBelow(o.Node.Get("status"))
	}
}

// resembles reports whether the probe may be meant for o's kind, but lacks the
// right group, or has a plural as kubectl takes.
func (p *probe) resembles(o *objects.Object) bool {
	plural, _ := meta.UnsafeGuessKindToResource(kindOf(o).WithVersion(""))
	return strings.EqualFold(p.Kind, o.Kind) || strings.EqualFold(p.Kind, plural.Resource)
}

var timeKeys = []string{"lastTransitionTime", "lastUpdateTime", "lastUpdated"}

// advanceBelow moves the snapshot's time on to the newest one below n.
func (s *Snapshot) advanceBelow(n yamldoc.Node) {
	for _, item := range n.Items() {
		s.advanceBelow(item)
	}
	for _, f := range n.Fields() {
		if slices.Contains(timeKeys, f.Name) {
			s.advance(f.Value)
		} else {
			s.advanceBelow(f.Value)
		}
	}
}

func (s *Snapshot) advance(n yamldoc.Node) {
	if t, err := time.Parse(time.RFC3339, n.Text()); err == nil && t.After(s.Time) {
		s.Time = t
	}
}
