package main

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/project"
)

func init() { register(groupCheck, newValidate) }

type validateCommand struct {
	out        reportFlags
	perVersion openshiftFlags
	against    string
	targets    []string
	enable     []string
	olm        string
	fix        bool
}

func newValidate() *cobra.Command {
	var v validateCommand
	cmd := &cobra.Command{
		Use:   "validate [CATALOG|SOURCE...]",
		Short: "Find what opm would refuse and what would hurt a cluster",
		Long: `Validate reports everything that opm validate rejects, and what opm misses:
bundles from which OLM never upgrades, edges that downgrade, misspelt keys and
hops that may fail to install. One run gives every problem, with its file, line
and fix. olmgraph explain lists the rules.

With --against it also checks the change from what is published. Faults that
were already there become notes, unless opm refuses the catalog for them.

With --olm v1 it also finds the bundles and the CRD changes that OLM v1 refuses,
and ends by saying how many packages that can install.

Given templates or bundles, it checks the catalog that build would make of them.
Wherever it has a bundle's objects, it predicts whether they will install, and
runs the bundle validators of operator-framework/api. Given nothing, it
checks the output of olmgraph.yaml or, before that is built, its sources. It checks
all targets there, and the upgrades of OpenShift between them; --against is then
a copy of the project's folder, such as git:origin/main:.

` + catalogHelp,
		Example: `  olmgraph validate catalog
  olmgraph validate catalog --against git:origin/main:catalog -o github
  olmgraph validate catalog --fix
  olmgraph validate bundles
  olmgraph validate catalog --olm v1
  olmgraph validate catalog --enable unpinned-image --strict`,
		Args: positional,
		RunE: v.run,
	}
	v.out.add(cmd)
	addSourceFlags(cmd)
	addRenderFlags(cmd)
	addOfflineFlag(cmd)
	addPullFlag(cmd, "the hops that the change adds, or with no baseline of all")
	addTargetFlag(cmd, &v.targets)
	v.perVersion.add(cmd, "CATALOG has a folder for each OpenShift version: check each, and the upgrade to the next")
	flags := cmd.Flags()
	_ = flags.MarkHidden("bundle-objects") // the check always has the objects
	flags.StringVar(&v.against, "against", "", "also check the change from this published `catalog`")
	choiceFlag(cmd, &v.olm, "olm", "", "whose rules apply; v1 adds its own to those of v0", string(route.V0), string(route.V1))
	flags.BoolVar(&v.fix, "fix", false, "make the fixes that have only one reading, then check again")
	flags.StringSliceVar(&v.enable, "enable", nil, "turn on a policy `rule`: minor-line-skipped, unpinned-image or registry-not-allowed (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("enable", completeRules) // fails only for a flag that does not exist
	return cmd
}

func (v *validateCommand) run(cmd *cobra.Command, args []string) error {
	p, err := loadProject(cmd)
	if err != nil {
		return err
	}
	if p.Options.Lint, err = v.withEnabled(cmd, p.Options.Lint); err != nil {
		return err
	}
	if err := useTargets(cmd, p, len(args) == 0); err != nil {
		return err
	}
	if cmd.Flags().Changed("against") && v.against == "" {
		return usagef("--against is empty; give the published catalog, or leave the flag out")
	}
	if len(p.Targets)+len(v.targets) > 0 {
		return v.checkTargets(cmd, p)
	}
	inputs, o, err := v.open(cmd, p, args)
	if err != nil {
		return err
	}
	if len(args) > 0 {
		err = checkValidateFlags(cmd, inputs, o.Against)
	}
	if err == nil && v.fix {
		inputs, err = v.applyFixes(cmd, p, o, inputs)
	}
	if err != nil {
		return err
	}
	if v.perVersion.asked() {
		r, err := p.ValidateOpenShift(cmd.Context(), o, inputs[0], v.perVersion.versions...)
		if err != nil {
			return err
		}
		return v.out.finish(cmd, r)
	}
	bar := newProgress(cmd.ErrOrStderr(), "Reading bundles")
	p.Options.Progress = bar.update
	result, err := p.Validate(cmd.Context(), o, inputs...)
	bar.clear()
	if err != nil {
		return err
	}
	return v.show(cmd, result, inputs[0])
}

func (v *validateCommand) checkTargets(cmd *cobra.Command, p *project.Project) (err error) {
	if v.fix {
		return usagef("--fix edits one catalog; name it, or mend the template of a target and build")
	}
	o := project.ValidateOptions{Catalogs: supplyCatalogs(cmd)}
	if v.against != "" {
		if o.Against, err = openPublished(cmd, v.against); err != nil {
			return err
		}
	}
	r, err := p.ValidateTargets(cmd.Context(), o, openerOf(cmd), v.targets...)
	if err != nil {
		return err
	}
	return v.out.finish(cmd, r)
}

// open opens what is to be checked, and the baseline.
func (v *validateCommand) open(cmd *cobra.Command, p *project.Project, args []string) (inputs []*source.Input, o project.ValidateOptions, err error) {
	if len(args) == 0 {
		args = project.Target{Sources: p.Sources, Output: p.Output}.Checkable()
		v.against = cmp.Or(v.against, p.Published)
	}
	switch {
	case len(args) == 0:
		return nil, o, usagef("CATALOG is missing, and there is no output or source in %s", cmp.Or(p.Path, project.FileName))
	case v.against == source.Stdin && slices.Contains(args, source.Stdin):
		return nil, o, usagef("only one of the two catalogs can be standard input")
	case v.fix && !source.OnDisk(args[0]):
		return nil, o, usagef("--fix needs a catalog on disk, and %s is not", args[0])
	case v.perVersion.asked() && (v.fix || len(args) > 1):
		return nil, o, usagef("--openshift takes one folder of catalogs, and not --fix")
	}
	for _, ref := range []string{args[0], v.against} {
		if v.perVersion.asked() && !source.OnDisk(ref) && !strings.HasPrefix(ref, "git:") {
			return nil, o, usagef("--openshift needs a folder of catalogs, and %s is a single one", ref)
		}
	}
	if len(args) > 1 {
		inputs, err = openerOf(cmd).OpenAll(cmd.Context(), args...)
	} else {
		inputs = make([]*source.Input, 1)
		inputs[0], err = openerOf(cmd).Open(cmd.Context(), args[0])
	}
	if err == nil && v.against != "" {
		o.Against, err = openPublished(cmd, v.against)
	}
	o.Catalogs = supplyCatalogs(cmd)
	return inputs, o, err
}

// checkValidateFlags refuses what would otherwise be passed over in silence.
func checkValidateFlags(cmd *cobra.Command, inputs []*source.Input, against *source.Input) error {
	var links, renders bool
	for _, side := range [][]*source.Input{inputs, {against}} {
		if side[0] != nil && project.IsBuilt(side[0]) && !cmd.Flags().Changed("openshift") {
			templated := source.NewRecipe(side...).UsesTemplates()
			links, renders = links || !templated, renders || templated
		}
	}
	if links || renders {
		return checkSourceFlags(cmd, links, renders)
	}
	warnOfFlags(cmd, "a catalog is checked as it is", flagPin, flagBundleObjects, flagCatalog)
	for _, flag := range []string{flagMode, flagImage, flagExclude, flagNoBridges} {
		if cmd.Flags().Changed(flag) {
			return usagef("--%s is for folders of bundles, and %s is not one", flag, inputs[0].Name)
		}
	}
	return nil
}

// applyFixes returns the catalog as it is after them.
func (v *validateCommand) applyFixes(cmd *cobra.Command, p *project.Project, o project.ValidateOptions, inputs []*source.Input) ([]*source.Input, error) {
	in := inputs[0]
	if in.Kind == source.Bundles || len(inputs) > 1 {
		return nil, usagef("--fix edits catalogs, and %s holds bundles, which are fixed in their next release", in.Name)
	}
	if err := checkEditable(cmd, in.Name); err != nil {
		return nil, err
	}
	check := p.Options.Lint
	if o.Against != nil {
		var err error
		if check.Against, err = catalogOf(cmd, o.Against); err != nil {
			return nil, err
		}
	}
	if err := fixCatalog(cmd, in.Name, check); err != nil {
		return nil, err
	}
	return openerOf(cmd).OpenAll(cmd.Context(), in.Name)
}

func (v *validateCommand) show(cmd *cobra.Command, result *project.Validation, in *source.Input) error {
	r := report.Report{Findings: result.Findings, Checked: result.Checked}
	if result.Published != nil && len(result.Catalog.Problems) == 0 && (v.out.format == "markdown" || v.out.format == "sarif") {
		r.Impact = new(diff.Between(result.Published, result.Catalog))
	}
	err := v.out.print(cmd, r)
	if !v.fix && v.out.format == "text" && source.OnDisk(in.Name) && !project.IsBuilt(in) {
		suggestFix(cmd, result.Findings)
	}
	return err
}

// withEnabled applies --olm and turns on the rules of --enable, whatever the settings say.
func (v *validateCommand) withEnabled(cmd *cobra.Command, o lint.Options) (lint.Options, error) {
	if v.olm != "" {
		o.OLMv1 = v.olm == string(route.V1)
	}
	severities := map[string]finding.Severity{}
	for _, id := range v.enable {
		r, err := findRule(id)
		if err != nil {
			return o, err
		}
		if r.OptIn {
			severities[id] = r.Severity
		}
		if !r.OptIn && !slices.Contains(o.Ignore, lint.Ignore{Rule: id}) {
			say(cmd.ErrOrStderr(), "warning: --enable %s has no effect, as that rule is on already", id)
		}
		o.Ignore = slices.DeleteFunc(slices.Clone(o.Ignore), func(i lint.Ignore) bool { return i == lint.Ignore{Rule: id} })
	}
	maps.Copy(severities, o.Severities)
	o.Severities = severities
	return o, nil
}
