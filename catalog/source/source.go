// Package source opens whatever a user names, and recognises it by its content:
// a catalog, one of opm's templates, bundles, Kubernetes manifests, or a
// repository that holds several of these. A template or bundles can then be read
// as the catalog that a build makes of them.
//
// A reference has one of these forms. Only its prefix decides which, so a
// mistyped path is never taken for anything else.
//
//	PATH             a file or a folder
//	-                standard input
//	git:REV:PATH     what a revision of the working directory's repository holds
//	git:v1.*:PATH    the bundles that each matching tag holds
//	docker://IMAGE   a catalog or a bundle in a registry
//	oci://DIR[:TAG]  the same in an OCI image layout
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/template"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/oci"
)

// Stdin is the reference that stands for standard input.
const Stdin = "-"

// stdinName is what messages call it.
const stdinName = "<stdin>"

// Opener opens references. The zero Opener is ready, but has no standard input.
// It is not safe for concurrent use.
type Opener struct {
	Stdin    io.Reader
	Registry bundle.Registry
	// Mirrors say where bundles are pulled from, and what they are recorded as.
	Mirrors []Mirror
	// Offline makes it an error to need a registry. A bundle that the Registry has
	// cached needs none, if it is named by digest.
	Offline bool
	// Pin names each bundle that is pulled by its digest, and not by its tag.
	Pin bool
	// Loader loads the inputs that are catalogs.
	Loader catalog.Loader

	git       git.Reader
	stdinRead bool
	// named holds the catalogs that supply templates, by reference.
	named map[string]*catalog.Catalog
	// pulls holds the bundles that have been pulled for templates.
	pulls template.Supply
}

// OnDisk reports whether ref is the path of a file or folder.
func OnDisk(ref string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(ref, prefix) }
	return ref != Stdin && !slices.ContainsFunc([]string{git.Prefix, oci.Prefix, oci.LayoutPrefix}, hasPrefix)
}

// Open recognises what ref names. If there is nothing, the error wraps
// fs.ErrNotExist. Files in git are read on demand, for as long as the ctx of
// the Opener's first call lasts.
func (o *Opener) Open(ctx context.Context, ref string) (*Input, error) {
	in := &Input{Name: ref, opener: o}
	var err error
	switch {
	case ref == Stdin:
		err = in.openStdin()
	case strings.HasPrefix(ref, oci.Prefix):
		err = in.openImage(ctx)
	case strings.HasPrefix(ref, oci.LayoutPrefix):
		err = in.openLayoutRef(ctx)
	case git.IsPattern(ref):
		err = in.openTags(ctx)
	case strings.HasPrefix(ref, git.Prefix):
		err = in.openRevision(ctx)
	default:
		err = in.openPath(ctx)
	}
	if err != nil {
		return nil, err
	}
	return in, nil
}

// OpenBaseline is Open for the earlier of two catalogs. A path that the working
// tree has and the revision lacks is new, and opens as an empty catalog. Anything
// else that is missing is more likely mistyped, and stays an error.
func (o *Opener) OpenBaseline(ctx context.Context, ref string) (*Input, error) {
	in, err := o.Open(ctx, ref)
	if !errors.Is(err, git.ErrNoPath) {
		return in, err
	}
	if !git.InWorkingTree(ctx, ref) {
		return nil, fmt.Errorf("%w, and nor has the working tree", err)
	}
	return &Input{Name: ref, Kind: Catalog, Absent: true, opener: o}, nil
}

// OpenAll is Open for the sources of a build. It takes images to be bundles, and
// pulls them together.
func (o *Opener) OpenAll(ctx context.Context, refs ...string) ([]*Input, error) {
	var inputs []*Input
	var images []string
	for _, ref := range refs {
		if image, ok := strings.CutPrefix(ref, oci.Prefix); ok {
			images = append(images, image)
			continue
		}
		in, err := o.Open(ctx, ref)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	pulled, err := o.pull(ctx, images, nil)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pulled, func(a, b *bundle.Source) int { return strings.Compare(a.Image, b.Image) })
	for _, s := range pulled {
		inputs = append(inputs, &Input{Name: s.Dir, Kind: Bundles, bundles: []*bundle.Source{s}, opener: o})
	}
	return inputs, nil
}

func (in *Input) openStdin() error {
	o := in.opener
	if o.Stdin == nil || o.stdinRead {
		return errors.New("standard input can stand for only one argument")
	}
	o.stdinRead, in.Name = true, stdinName
	data, err := disk.ReadStream(o.Stdin, stdinName)
	in.recogniseFile(data)
	return err
}

func (in *Input) openPath(ctx context.Context) error {
	info, err := os.Stat(in.Name)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is nothing at %q: %w%s", in.Name, fs.ErrNotExist, oci.Hint(in.Name))
	}
	if err == nil && info.IsDir() {
		return in.recognise(ctx, disk.Dir(in.Name))
	}
	in.place = disk.File(in.Name)
	if found, ok := sniffLarge(in.place); ok && found.kind == Catalog {
		in.isFile, in.unread, in.Kind = true, true, Catalog
		return nil
	}
	// Unlike a file in a folder, one that is named may be a pipe.
	data, err := disk.Read(in.Name)
	in.recogniseFile(data)
	return err
}

func (in *Input) openRevision(ctx context.Context) error {
	place, err := in.opener.git.Open(ctx, in.Name)
	if err != nil {
		return err
	}
	err = in.recognise(ctx, place)
	return cmp.Or(in.opener.gitFailure(), err)
}

// gitFailure returns why git stopped answering, if it did. That makes files
// seem unreadable, through no fault of theirs.
func (o *Opener) gitFailure() error {
	if err := o.git.Err(); err != nil {
		return fmt.Errorf("reading from git: %w", err)
	}
	return nil
}
