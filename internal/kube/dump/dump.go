// Package dump reads saved objects of clusters, such as the output of kubectl get or
// a must-gather, and sorts them by the cluster that they came from.
package dump

import (
	"context"
	"io"
	"path/filepath"
	"regexp"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// Dump is what was read.
type Dump struct {
	Files []*objects.File
	// Clusters has at least one, which may be empty.
	Clusters []*Cluster
	// Problems are faults inside files, and doubts about which cluster a part is of.
	Problems []finding.Finding
}

// Read loads files, folders and tar archives, or stdin for "-". The error is for a
// path that cannot be read at all.
func Read(ctx context.Context, paths []string, stdin io.Reader) (*Dump, error) {
	files, err := objects.Loader{Stdin: stdin, Git: new(git.Reader), Archives: true}.Load(ctx, paths)
	if err != nil {
		return nil, err
	}
	d := &Dump{Files: files}
	for _, file := range files {
		d.Problems = append(d.Problems, discreetFindings(file)...)
	}
	clusters, doubts := byCluster(files)
	d.Clusters, d.Problems = clusters, append(d.Problems, doubts...)
	return d, nil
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
