package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/openshift"
	"github.com/olmgraph/olmgraph/internal/source"
)

// openshiftFlags switch a command to one catalog for each OpenShift version.
type openshiftFlags struct {
	on       bool
	versions versionList
}

func (f *openshiftFlags) add(cmd *cobra.Command, usage string) {
	cmd.Flags().BoolVar(&f.on, "openshift", false, usage)
	cmd.Flags().Var(&f.versions, "openshift-versions", "--openshift for just these `versions`, such as v4.14-v4.16,v4.20")
}

func (f *openshiftFlags) asked() bool { return f.on || len(f.versions) > 0 }

// or returns the versions that were asked for, else those that have a folder in dir.
func (f *openshiftFlags) or(dir string) []openshift.Version {
	if len(f.versions) > 0 {
		return f.versions
	}
	return openshift.Catalogs(dir)
}

// versionList is a flag that gathers versions, oldest first.
type versionList []openshift.Version

func (*versionList) Type() string { return "versions" }

func (l *versionList) String() string { return strings.Join(l.names(), ",") }

func (l *versionList) Set(s string) (err error) {
	*l, err = openshift.ParseList(strings.Join(append(l.names(), s), ","))
	return err
}

func (l *versionList) names() []string {
	names := make([]string, len(*l))
	for i, v := range *l {
		names[i] = v.String()
	}
	return names
}

// ofVersion returns the CATALOG of one version, given that of their parent folder.
func ofVersion(ref string, v openshift.Version) string {
	switch {
	case source.OnDisk(ref):
		return filepath.Join(ref, v.String())
	case strings.HasSuffix(ref, ":"):
		return ref + v.String()
	}
	return strings.TrimSuffix(ref, "/") + "/" + v.String()
}

// validate checks the catalog of each version in ref, and the step from each to
// the next. Only two versions are in memory at a time.
func (f *openshiftFlags) validate(cmd *cobra.Command, ref, against string, o lint.Options, out *reportFlags) error {
	for _, folder := range []string{ref, against} {
		if _, err := os.Stat(folder); err != nil && folder != "" && source.OnDisk(folder) {
			return err
		} else if folder != "" && !source.OnDisk(folder) && !strings.HasPrefix(folder, "git:") {
			return usagef("--openshift needs a folder of catalogs, and %s is a single one", folder)
		}
	}
	versions := versionList(f.or(ref))
	if len(versions) == 0 {
		return usagef("found no folder such as v4.16 in %s; give the folder that holds them, and for a git revision --openshift-versions", ref)
	}
	var all []finding.Finding
	checked := finding.Checked{OpenShift: versions.names()}
	var last, lastPublished openshift.Catalog
	for _, v := range versions {
		now, published := openshift.Catalog{Version: v}, openshift.Catalog{Version: v}
		var err error
		if now.Catalog, err = openCatalog(cmd, ofVersion(ref, v)); err != nil {
			return err
		}
		if against != "" {
			if published.Catalog, err = openCatalog(cmd, ofVersion(against, v)); errors.Is(err, fs.ErrNotExist) {
				published.Catalog = &catalog.Catalog{Name: ofVersion(against, v)} // a version that is new
			} else if err != nil {
				return err
			}
		}
		o.Against = published.Catalog
		own, err := lint.Run(cmd.Context(), now.Catalog, o)
		if err != nil {
			return err
		}
		all = append(all, own.Findings...)
		checked.Packages, checked.Bundles = checked.Packages+own.Checked.Packages, checked.Bundles+own.Checked.Bundles
		if last.Catalog != nil {
			step, err := openshift.CheckUpgrade(cmd.Context(), openshift.Step{From: last, To: now}, openshift.Step{From: lastPublished, To: published}, o)
			if err != nil {
				return err
			}
			all = append(all, step...)
		}
		last, lastPublished = now, published
	}
	finding.Sort(all)
	return out.finish(cmd, finding.Report{Findings: all, Checked: checked})
}
