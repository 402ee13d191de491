package project

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// This file checks several catalogs, and the upgrades of OpenShift between them.

// stage is one of those catalogs.
type stage struct {
	Target
	// inputs are its catalog, or else its sources. against may be nil.
	inputs  []*source.Input
	against *source.Input
}

// ValidateOpenShift is Validate for a folder that has a catalog for each OpenShift
// version, as has o.Against. It also checks the upgrade from each version to the
// next. The versions are such as v4.16; with none it takes all that have a folder.
// A folder of bundles stands for the catalog that is linked from them for each version.
func (p *Project) ValidateOpenShift(ctx context.Context, o ValidateOptions, folder *source.Input, versions ...string) (finding.Report, error) {
	catalogs, err := folder.PerOpenShift(ctx)
	if err != nil {
		return finding.Report{}, err
	}
	ofBundles := len(catalogs) == 0 && folder.Kind == source.Bundles
	if ofBundles && len(versions) == 0 {
		err := fmt.Errorf("%s holds bundles, so no folder says which versions of OpenShift to check", folder.Name)
		return finding.Report{}, finding.Hint{Text: "name them", Option: "openshift-versions"}.Wrap(err)
	}
	if len(catalogs) == 0 && !ofBundles {
		return finding.Report{}, fmt.Errorf("found no folder such as v4.16 or catalog-4-16 in %s; give the folder that holds them", folder.Name)
	}
	if len(versions) == 0 {
		versions = slices.Collect(maps.Keys(catalogs))
	}
	parsed, err := openshift.ParseList(versions...)
	if err != nil {
		return finding.Report{}, err
	}
	published, err := publishedPerOpenShift(ctx, o.Against)
	if err != nil {
		return finding.Report{}, err
	}
	var stages []stage
	for _, v := range openshift.Names(parsed) {
		in := catalogs[v]
		if ofBundles {
			in = folder
		}
		if in == nil {
			return finding.Report{}, fmt.Errorf("%s has no folder for %s", folder.Name, v)
		}
		s := stage{Target: Target{OpenShift: []string{v}}, inputs: []*source.Input{in}, against: published[v]}
		if o.Against != nil && s.against == nil { // a version that is new
			s.against, err = o.Against.Below(ctx, v)
		}
		if err != nil {
			return finding.Report{}, err
		}
		stages = append(stages, s)
	}
	return p.validateStages(ctx, o, stages)
}

func publishedPerOpenShift(ctx context.Context, folder *source.Input) (map[string]*source.Input, error) {
	if folder == nil {
		return nil, nil
	}
	catalogs, err := folder.PerOpenShift(ctx)
	if err == nil && len(catalogs) == 0 && !folder.Absent && folder.Kind != source.Unknown {
		err = fmt.Errorf("found no folder such as v4.16 in %s, so there is nothing to compare with", folder.Name)
	}
	return catalogs, err
}

// ValidateTargets is Validate for the targets that Select returns for the names:
// for each its output or, before that is built, its sources. It also checks the
// upgrade of OpenShift from each to the next. A cause that several share is reported
// once, with their names. Each is compared with what it has published or, if
// o.Against is set, with its output in that copy of the project's folder.
func (p *Project) ValidateTargets(ctx context.Context, o ValidateOptions, opener *source.Opener, names ...string) (finding.Report, error) {
	targets, err := p.Select(names...)
	if err != nil {
		return finding.Report{}, err
	}
	stages := make([]stage, len(targets))
	var compared bool
	for i, t := range targets {
		s := &stages[i]
		s.Target = t
		if s.inputs, err = opener.OpenAll(ctx, t.Checkable()...); err != nil {
			return finding.Report{}, err
		}
		switch {
		case o.Against != nil:
			s.against, err = p.outputIn(ctx, o.Against, t)
		case t.Published != "":
			s.against, err = opener.OpenBaseline(ctx, t.Published)
		}
		if err != nil {
			return finding.Report{}, err
		}
		compared = compared || s.against != nil && !s.against.Absent
	}
	if o.Against != nil && !o.Against.Absent && !compared && o.Against.Kind == source.Catalog {
		return finding.Report{}, fmt.Errorf("%s has the output of no target; give a copy of the project's folder, as git:origin/main: is", o.Against.Name)
	}
	return p.validateStages(ctx, o, stages)
}

// outputIn returns a target's output in a copy of the project's folder.
func (p *Project) outputIn(ctx context.Context, folder *source.Input, t Target) (*source.Input, error) {
	path, err := filepath.Rel(disk.RealPath(filepath.Dir(p.Path)), disk.RealPath(t.Output))
	if err != nil || !filepath.IsLocal(path) {
		return nil, fmt.Errorf("the output of target %s is outside the project's folder, so %s cannot have it", t.Name, folder.Name)
	}
	return folder.Below(ctx, filepath.ToSlash(path))
}

// Checkable returns the references of what a check of the target looks at: its
// output or, before that is built, its sources.
func (t Target) Checkable() []string {
	if _, err := os.Stat(t.Output); err == nil || t.Output != "" && len(t.Sources) == 0 {
		return []string{t.Output}
	}
	return t.Sources
}

// checkedStage is what the next stage needs of one that has been checked.
type checkedStage struct {
	Target
	now, published *catalog.Catalog
}

// validateStages holds the manifests of only one catalog in memory at a time.
func (p *Project) validateStages(ctx context.Context, o ValidateOptions, stages []stage) (finding.Report, error) {
	var all finding.Report
	var done []checkedStage
	packages := map[string]bool{}
	for _, s := range stages {
		options := p.OptionsFor(s.Target)
		options.Catalogs = o.Catalogs
		v, err := validate(ctx, options, s.against, s.inputs)
		if err != nil {
			return finding.Report{}, err
		}
		own := checkedStage{s.Target, slim(v.Catalog), slim(v.Published)}
		arrivals, err := checkArrivals(ctx, done, own, p.Options.Lint)
		if err != nil {
			return finding.Report{}, err
		}
		forms := p.Options.Lint.Adjust(checkForms(s.Target, v))
		v.Findings = slices.Concat(v.Findings, forms, arrivals)
		add(&all, v.Report, s.Target)
		done = append(done, own)
		for _, pkg := range v.Catalog.Packages {
			packages[pkg.Name] = true
		}
	}
	all.Checked.Packages = len(packages)
	if v1 := all.Checked.OLMv1; v1 != nil {
		// A package counts only if OLM v1 can install it from every catalog that has it.
		slices.Sort(v1.Refused)
		v1.Refused = slices.Compact(v1.Refused)
		v1.Packages = len(packages) - len(v1.Refused)
	}
	if o.Against != nil {
		all.Checked.Against = o.Against.Name
	}
	all.Findings = finding.Merge(all.Findings)
	finding.Sort(all.Findings)
	return all, nil
}

// checkArrivals checks the upgrades that lead to a catalog: from those that serve
// the newest OpenShift version before its own. Of several such, which may be those
// of other operators, it takes only the ones that share a package with it.
func checkArrivals(ctx context.Context, done []checkedStage, to checkedStage, o lint.Options) ([]finding.Finding, error) {
	earlier := slices.DeleteFunc(slices.Clone(done), func(from checkedStage) bool { return !from.precedes(to.Target) })
	shares := func(from checkedStage) bool {
		return slices.ContainsFunc(from.now.Packages, func(p *catalog.Package) bool { return to.now.Package(p.Name) != nil })
	}
	if to.Name != "" {
		earlier = slices.DeleteFunc(earlier, func(from checkedStage) bool { return !shares(from) })
	}
	if len(earlier) == 0 {
		return nil, nil
	}
	from := slices.MaxFunc(earlier, func(a, b checkedStage) int { return a.newest().Compare(b.newest()) })
	step := platformUpgrade{versionCatalog{from.newest(), from.now}, versionCatalog{to.oldest(), to.now}}
	var published platformUpgrade
	if from.published != nil && to.published != nil {
		published = platformUpgrade{versionCatalog{from.newest(), from.published}, versionCatalog{to.oldest(), to.published}}
	}
	return checkUpgrade(ctx, step, published, o)
}

// add adds the report on one catalog to that on all.
func add(all *finding.Report, own finding.Report, t Target) {
	name := t.Name
	if name == "" {
		name = t.OpenShift[0]
	} else {
		all.Checked.Targets = append(all.Checked.Targets, name)
	}
	for _, f := range own.Findings {
		if t.Name != "" {
			f.Targets = []string{t.Name}
		}
		all.Findings = append(all.Findings, f)
	}
	for _, v := range t.OpenShift {
		if !slices.Contains(all.Checked.OpenShift, v) {
			all.Checked.OpenShift = append(all.Checked.OpenShift, v)
		}
	}
	if all.Checked.OLMv1 == nil {
		all.Checked.OLMv1 = own.Checked.OLMv1
	} else if own.Checked.OLMv1 != nil {
		all.Checked.OLMv1.Refused = append(all.Checked.OLMv1.Refused, own.Checked.OLMv1.Refused...)
	}
	all.Checked.Bundles += own.Checked.Bundles
	all.Checked.Published += own.Checked.Published
	if own.Checked.Against != "" {
		all.Checked.Against = "what is published"
	}
	for _, gap := range own.Checked.Unchecked {
		gap.What = "in " + name + ", " + gap.What
		all.Checked.Unchecked = append(all.Checked.Unchecked, gap)
	}
}
