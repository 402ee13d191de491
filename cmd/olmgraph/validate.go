package main

import (
	"cmp"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/config"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/internal/source"
)

func init() { register(groupCheck, newValidate) }

type validateCommand struct {
	bundleFlags
	out        reportFlags
	perVersion openshiftFlags
	against    string
	enable     []string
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

Given folders of bundles, it checks the catalog that build would make of them,
and runs the bundle validators of operator-framework/api. Given nothing, it
checks the output of olmgraph.yaml or, before that is built, its sources.

` + catalogHelp,
		Example: `  olmgraph validate catalog
  olmgraph validate catalog --against git:origin/main:catalog -o github
  olmgraph validate catalog --fix
  olmgraph validate bundles
  olmgraph validate catalog --enable unpinned-image --strict`,
		Args: positional,
		RunE: v.run,
	}
	v.out.add(cmd)
	v.add(cmd)
	v.perVersion.add(cmd, "CATALOG has a folder for each OpenShift version: check each, and the upgrade to the next")
	flags := cmd.Flags()
	_ = flags.MarkHidden("bundle-objects") // the check always has the objects
	flags.StringVar(&v.against, "against", "", "also check the change from this published `catalog`")
	flags.BoolVar(&v.fix, "fix", false, "make the fixes that have only one reading, then check again")
	flags.StringSliceVar(&v.enable, "enable", nil, "turn on a policy `rule`: minor-line-skipped, unpinned-image or olm-v1-refuses (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("enable", completeRules) // fails only for a flag that does not exist
	return cmd
}

func (v *validateCommand) run(cmd *cobra.Command, args []string) error {
	settings, o, err := v.load(cmd)
	if err != nil {
		return err
	}
	if o.Lint, err = v.withEnabled(o.Lint); err != nil {
		return err
	}
	bundles := len(args) > 1 || len(args) == 1 && !v.perVersion.asked() && holdsBundles(cmd.Context(), args[0])
	if len(args) == 0 {
		if _, err := os.Stat(settings.OutputDir()); err == nil || len(settings.Sources) == 0 && settings.Output != "" {
			args = []string{settings.OutputDir()}
		} else if args, bundles = settings.SourcePaths(), true; len(args) == 0 {
			return usagef("CATALOG is missing, and there is no output or source in %s", cmp.Or(settings.Path, config.Name))
		}
	} else if err := v.checkArguments(cmd, args, bundles); err != nil {
		return err
	}
	switch {
	case cmd.Flags().Changed("against") && v.against == "":
		return usagef("--against is empty; give the published catalog, or leave the flag out")
	case v.perVersion.asked() && (v.fix || bundles):
		return usagef("--openshift takes one folder of catalogs, and not --fix")
	case v.perVersion.asked():
		return v.perVersion.validate(cmd, args[0], v.against, o.Lint, &v.out)
	case v.against != "":
		if o.Lint.Against, err = openBaseline(cmd, v.against); err != nil {
			return err
		}
	}
	if bundles {
		return v.checkBundles(cmd, args, o)
	}
	return v.checkCatalog(cmd, args[0], o)
}

// checkArguments refuses what would otherwise be passed over in silence.
func (v *validateCommand) checkArguments(cmd *cobra.Command, args []string, bundles bool) error {
	for _, arg := range args {
		if _, err := os.Stat(arg); len(args) > 1 && (arg == source.Stdin || err == nil && !hasBundles(cmd.Context(), arg)) {
			return usagef("%s holds no bundles; validate takes one catalog, or any number of bundle folders", arg)
		}
	}
	for _, flag := range []string{"mode", "image", "exclude", "no-bridges"} {
		if cmd.Flags().Changed(flag) && !bundles {
			return usagef("--%s is for folders of bundles, and %s is not one", flag, args[0])
		}
	}
	switch {
	case v.against == source.Stdin && args[0] == source.Stdin:
		return usagef("only one of the two catalogs can be standard input")
	case v.fix && !source.OnDisk(args[0]):
		return usagef("--fix needs a catalog on disk, and %s is not", args[0])
	}
	return nil
}

// withEnabled turns on the rules of --enable, whatever the settings say.
func (v *validateCommand) withEnabled(o lint.Options) (lint.Options, error) {
	severities := map[string]finding.Severity{}
	for _, id := range v.enable {
		r, err := findRule(id)
		if err != nil {
			return o, err
		}
		if r.OptIn {
			severities[id] = r.Severity
		}
		o.Ignore = slices.DeleteFunc(slices.Clone(o.Ignore), func(i lint.Ignore) bool { return i == lint.Ignore{Rule: id} })
	}
	maps.Copy(severities, o.Severities)
	o.Severities = severities
	return o, nil
}

func (v *validateCommand) checkCatalog(cmd *cobra.Command, ref string, options build.Options) error {
	o := options.Lint
	c, err := openCatalog(cmd, ref)
	if err != nil {
		return err
	}
	// In the old layout, only their content shows that files are bundles.
	if len(c.Packages) == 0 && len(c.Problems) > 0 && source.OnDisk(ref) && hasBundles(cmd.Context(), ref) {
		return v.checkBundles(cmd, []string{ref}, options)
	}
	if v.fix {
		if err := fixCatalog(cmd, ref, o); err != nil {
			return err
		}
		if c, err = openCatalog(cmd, ref); err != nil {
			return err
		}
	}
	r, err := lint.Run(cmd.Context(), c, o)
	if err != nil {
		return err
	}
	err = v.finish(cmd, c, o, r.Findings, r.Checked)
	if !v.fix && v.out.format == report.Formats[0].Name && source.OnDisk(ref) {
		suggestFix(cmd, r.Findings)
	}
	return err
}

func (v *validateCommand) finish(cmd *cobra.Command, c *catalog.Catalog, o lint.Options, findings []finding.Finding, checked finding.Checked) error {
	r := report.Report{Findings: findings, Checked: checked}
	if o.Against != nil && len(c.Problems) == 0 && (v.out.format == "markdown" || v.out.format == "sarif") {
		change := diff.Between(o.Against, c)
		r.Impact = &change
	}
	return v.out.print(cmd, r)
}
