package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/oci"
)

// This file refuses arguments of the wrong kind.

// whatToRun ends the sentence that says that an input is of the wrong kind.
func whatToRun(cmd *cobra.Command, in *source.Input) string {
	name := printable.Shell(in.Name)
	if in.Name == "<stdin>" {
		name = source.Stdin
	}
	takesCatalog := strings.Contains(cmd.Use, "CATALOG") && !strings.Contains(cmd.Use, "PATH") || cmd.Name() == "diff"
	perVersion, _ := in.PerOpenShift(cmd.Context()) // with an error, that is no advice
	switch {
	case in.Kind == source.Manifests:
		return "; to check them, run olmgraph manifests check " + name
	case takesCatalog && (in.Kind == source.Template || in.Kind == source.Bundles):
		return "; to make a catalog of that, run olmgraph build " + name + " --output-dir catalog"
	case in.Kind != source.Repository:
		return "; to check that, run olmgraph validate " + name
	case cmd.Name() == "validate" && len(perVersion) > 0:
		return "; name one, or check them all with --openshift"
	case len(in.Catalogs) > 0 && takesCatalog:
		return "; name one, such as " + printable.Shell(in.Catalogs[0])
	case len(in.Templates) > 0 && cmd.Name() == "build":
		return "; name a template, as in olmgraph build " + printable.Shell(in.Templates[0])
	case len(in.Catalogs)+len(in.Templates) > 0:
		return "; to check one, run olmgraph validate " + printable.Shell(slices.Concat(in.Catalogs, in.Templates)[0])
	}
	return ""
}

// checkEditable fails for a CATALOG that cannot be written back.
func checkEditable(cmd *cobra.Command, ref string) error {
	_, err := openOnDisk(cmd, ref, source.Catalog)
	return err
}

func openOnDisk(cmd *cobra.Command, ref string, kinds ...source.Kind) (*source.Input, error) {
	if source.OnDisk(ref) {
		in, err := openerOf(cmd).Open(cmd.Context(), ref)
		if err != nil {
			return nil, err
		}
		if source.OnDisk(in.Name) { // unlike an OCI layout
			return in, in.Expect(kinds...)
		}
	}
	return nil, fmt.Errorf("%s cannot be edited: CATALOG must be a directory or a file of blobs", ref)
}

// checkManifests fails for an argument that holds something else than Kubernetes
// objects, unless it is of a kind that is tolerated.
func checkManifests(cmd *cobra.Command, refs []string, tolerated ...source.Kind) error {
	opener := openerOf(cmd)
	for _, ref := range refs {
		switch info, err := os.Stat(ref); {
		case ref == source.Stdin:
			// The command has yet to read what the opener looks at.
			data, err := disk.ReadStream(cmd.InOrStdin(), "standard input")
			if err != nil {
				return err
			}
			opener.Stdin = bytes.NewReader(data)
			cmd.SetIn(bytes.NewReader(data))
		case strings.HasPrefix(ref, oci.Prefix):
			return fmt.Errorf("%s is an image, and manifests are read from files, git or standard input", ref)
		case git.IsPattern(ref):
			return fmt.Errorf("%s stands for the bundles of several tags; for manifests, name one revision", ref)
		case err == nil && !info.IsDir() && !info.Mode().IsRegular():
			continue // a pipe can be read only once
		case objects.IsArchive(ref):
			continue // it may be larger than a file that is read whole
		}
		in, err := opener.Open(cmd.Context(), ref)
		if err != nil {
			return err
		}
		if !slices.Contains(tolerated, in.Kind) && !in.HasManifests(cmd.Context()) {
			if err := in.Expect(source.Manifests); err != nil {
				return err
			}
		}
	}
	return nil
}
