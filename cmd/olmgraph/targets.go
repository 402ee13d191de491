package main

import (
	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/project"
)

const flagTarget = "target"

func addTargetFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringArrayVar(names, flagTarget, nil, "work on only this `target` of "+project.FileName+" (repeatable)")
}

// useTargets checks the flags of a run that is on the project's targets, which a bare
// one is. Any other run forgets them, as its arguments take their place.
func useTargets(cmd *cobra.Command, p *project.Project, bare bool) error {
	switch {
	case cmd.Flags().Changed(flagTarget) && !bare:
		return usagef("give arguments or --target, not both")
	case !bare:
		p.Targets = nil
	case len(p.Targets) > 0:
		return refuseFlags(cmd, "on the targets of "+p.Path+", each of which has its own", "output-dir", "openshift", "openshift-versions", flagBundleObjects)
	}
	return nil
}

// headingOf returns what to print above the output for one of several catalogs.
func headingOf(t project.Target) string {
	versions := printable.List(t.OpenShift)
	switch {
	case versions == "":
		return t.Name
	case t.Name == "":
		return "OpenShift " + versions
	}
	return t.Name + ", for OpenShift " + versions
}
