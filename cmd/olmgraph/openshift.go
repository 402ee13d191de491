package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/internal/kube/openshift"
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

// versionList is a flag that gathers versions, oldest first.
type versionList []string

func (*versionList) Type() string { return "versions" }

func (l *versionList) String() string { return strings.Join(*l, ",") }

func (l *versionList) Set(s string) error {
	versions, err := openshift.ParseList(append(*l, s)...)
	*l = openshift.Names(versions)
	return err
}
