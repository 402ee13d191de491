package source

import (
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/internal/template"
	"github.com/olmgraph/olmgraph/catalog/source/internal/redhat"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// PerOpenShift returns the catalogs of a folder that has one for each OpenShift
// version, by versions such as v4.16. They are in folders named like v4.16, 5.0 or
// catalog-4-16, directly or beside the template and Dockerfile that make them.
func (in *Input) PerOpenShift(ctx context.Context) (map[string]*Input, error) {
	if in.isFile || in.place.FS() == nil {
		return nil, nil
	}
	members, err := in.place.List()
	if err != nil {
		return nil, err
	}
	catalogs := map[string]*Input{}
	for _, e := range members {
		version, named := openshift.InName(e.Base())
		if !named || !e.IsDir || e.Hidden() {
			continue
		}
		own, err := in.catalogIn(ctx, e.Base(), e.Base() == version.String())
		switch other := catalogs[version.String()]; {
		case err != nil:
			return nil, err
		case own != nil && other != nil:
			return nil, fmt.Errorf("%s and %s are both for OpenShift %s; make them targets in olmgraph.yaml", other.Name, own.Name, version)
		case own != nil:
			catalogs[version.String()] = own
		}
	}
	return catalogs, nil
}

// catalogIn returns the one catalog that a folder of the input is or holds. If there
// is none it returns nil, unless the folder must be one whatever it has.
func (in *Input) catalogIn(ctx context.Context, folder string, must bool) (*Input, error) {
	own, err := in.Below(ctx, folder)
	if err != nil {
		return nil, err
	}
	s := newSurvey(own.place, nil, own.bundles)
	s.walk(ctx, func(dir string) bool { return s.packageAtTop || s.inCatalog(dir) })
	switch {
	case len(s.catalogs) == 1 && !s.packageAtTop && (own.Kind == Repository || len(s.templates) > 0):
		return own.Below(ctx, s.catalogs[0])
	case own.Kind != Catalog && !must:
		return nil, nil
	}
	own.Kind = Catalog
	return own, nil
}

// PerOpenShift divides the recipe as Red Hat's repositories do, which have a
// catalog for each OpenShift version. An operator whose ci.yaml maps templates to
// versions gets a recipe for each of those. All other bundles get one for each
// version, which leaves out those that are not meant for it.
//
// The versions are such as v4.16. If there are none, they are those that ci.yaml
// maps, or that have a folder in output. A recipe whose OpenShift is empty builds
// nothing, and only reports.
func (r *Recipe) PerOpenShift(ctx context.Context, versions []string, output string) ([]*Recipe, error) {
	if len(r.templates) > 0 {
		if err := r.templates[0].Expect(Template); err != nil {
			return nil, err
		}
		return nil, fmt.Errorf("for a catalog for each OpenShift version, give the operator's folder, whose ci.yaml says which catalogs %s is for", r.templates[0].Name)
	}
	asked, err := openshift.ParseList(versions...)
	if err != nil {
		return nil, err
	}
	var roots []string
	for _, in := range r.inputs {
		switch {
		case in.place.OnDisk():
			roots = append(roots, in.Name)
		case in.place.FS() != nil && in.Kind != Catalog:
			return nil, fmt.Errorf("for a catalog for each OpenShift version, %s must be checked out", in.Name)
		}
	}
	operators, rest, err := redhat.Split(ctx, roots, r.Bundles)
	if err != nil || len(operators)+len(rest) == 0 {
		return []*Recipe{r}, err
	}
	var recipes []*Recipe
	var checker build.Checker
	for _, operator := range operators {
		recipes = append(recipes, r.ofOperator(operator, &checker, asked, output)...)
	}
	if len(rest) == 0 {
		return recipes, nil
	}
	if len(asked) == 0 {
		asked = openshift.Catalogs(disk.Dir(output))
	}
	if len(asked) == 0 {
		hint := finding.Hint{Text: "say which catalogs you want, as", Option: "openshift-versions", Values: []string{"v4.16-v4.20"}}
		return nil, hint.Wrap(fmt.Errorf("%s has no folder such as v4.16 yet", output))
	}
	for _, v := range asked {
		recipes = append(recipes, &Recipe{OpenShift: v.String(), Bundles: rest, inputs: r.inputs})
	}
	return recipes, nil
}

// operatorTemplates is what the catalogs of one operator share, as they have
// much the same bundles.
type operatorTemplates struct {
	*redhat.Operator
	opener *Opener
	// checker is that of all operators, which write to the same folders.
	checker *build.Checker
	// catalogs are those of every version, in the output and in the repository.
	catalogs []disk.Path
	shelves  map[string]template.Shelf
	supply   *template.Supply
}

// operatorTarget is one catalog of an operator. With no Template, it stands for
// the findings about the operator's own files.
type operatorTarget struct {
	operator *operatorTemplates
	redhat.Target
}

func (r *Recipe) ofOperator(operator *redhat.Operator, checker *build.Checker, asked []openshift.Version, output string) []*Recipe {
	shared := &operatorTemplates{
		Operator: operator, opener: r.inputs[0].opener, checker: checker, shelves: map[string]template.Shelf{},
		catalogs: slices.Concat(redhat.CatalogsIn(disk.Dir(output)), redhat.PublishedCatalogs(disk.Dir(operator.Dir))),
	}
	report := &Recipe{inputs: r.inputs, operator: &operatorTarget{operator: shared}}
	recipes := []*Recipe{report}
	if finding.Count(operator.Findings, finding.Error) > 0 || operator.Linked {
		return recipes
	}
	var mapped []string
	for _, target := range operator.Targets {
		mapped = append(mapped, target.Version.String())
		if len(asked) == 0 || slices.Contains(asked, target.Version) {
			recipes = append(recipes, &Recipe{OpenShift: target.Version.String(), inputs: r.inputs, operator: &operatorTarget{shared, target}})
		}
	}
	if len(recipes) == 1 {
		why := "its ci.yaml maps only " + printable.List(mapped)
		if len(mapped) == 0 {
			why = "its ci.yaml enables fbc and has no catalog_mapping, so its catalogs are made some other way"
		}
		report.Passed = []finding.Unchecked{{What: "folder " + operator.Dir + " passed over", Why: why}}
	}
	return recipes
}

func (t *operatorTarget) render(ctx context.Context, o Options, emit func(*Built) error) error {
	operator := t.operator
	findings := o.Build.Lint.Adjust(operator.Findings)
	if t.Template == nil {
		return emit(&Built{Result: &build.Result{Name: operator.Dir, Findings: findings}})
	}
	named, err := operator.opener.namedShelves(ctx, o)
	if err != nil {
		return err
	}
	if operator.supply == nil {
		operator.supply = operator.opener.supply(ctx, o.Build, func() ([]*bundle.Source, error) { return operator.Bundles, nil })
	}
	options := template.Options{Shelves: named, Supply: operator.supply, Releases: t.Releases, Form: template.Metadata}
	if t.Version.NeedsObjects() {
		options.Form = template.Objects
	}
	if !o.Fresh {
		options.Shelves = append([]template.Shelf{operator.shelf(ctx, disk.Dir(o.Output))}, named...)
		for _, dir := range operator.catalogs {
			options.Shelves = append(options.Shelves, operator.shelf(ctx, dir))
		}
	}
	// What is wrong with the operator's files is wrong with each of its catalogs.
	return renderTemplate(ctx, operator.checker, t.Template, options, o.Build, func(p *Built) error {
		p.Findings = slices.Concat(findings, p.Findings)
		return emit(p)
	})
}

func (o *operatorTemplates) shelf(ctx context.Context, dir disk.Path) template.Shelf {
	if _, ok := o.shelves[dir.String()]; !ok {
		o.shelves[dir.String()] = template.Folder(ctx, dir, o.Packages())
	}
	return o.shelves[dir.String()]
}
