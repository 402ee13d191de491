package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth" // the auth providers that kubectl has, such as oidc
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/status"
)

// statusSource holds the flags that say where status reads from.
type statusSource struct {
	files                          []string
	kubeconfig, context, namespace string
	everywhere                     bool
	// place is set by open, and ends a sentence such as "There is no operator".
	place string
}

func (f *statusSource) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "read this `dump` and no cluster: a file, a folder or .tar.gz such as a must-gather, or - (repeatable)")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "use this kubeconfig `file` (default $KUBECONFIG, or ~/.kube/config)")
	flags.StringVar(&f.context, "context", "", "use this `context` of the kubeconfig")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "report on this `namespace` (default: that of the context, or all of a dump)")
	flags.BoolVarP(&f.everywhere, "all-namespaces", "A", false, "report on all namespaces")
}

// kubectlFlags keep a printed remedy from being run against another cluster.
func (f *statusSource) kubectlFlags() (flags []string) {
	if f.kubeconfig != "" {
		flags = append(flags, "--kubeconfig", f.kubeconfig)
	}
	if f.context != "" {
		flags = append(flags, "--context", f.context)
	}
	return flags
}

func (f *statusSource) open(cmd *cobra.Command, probes []status.Probe) (status.Source, error) {
	if f.everywhere && f.namespace != "" {
		return nil, usagef("give -n or -A, not both")
	}
	if len(f.files) == 0 {
		return f.cluster(probes)
	}
	if len(f.kubectlFlags()) > 0 {
		return nil, usagef("-f reads no cluster, so it takes no --kubeconfig or --context")
	}
	if err := checkManifests(cmd, f.files); err != nil {
		return nil, err
	}
	if f.place = "in the dump"; f.namespace != "" {
		f.place = "in namespace " + f.namespace + " of the dump"
	}
	return status.Dump{Paths: f.files, Stdin: cmd.InOrStdin(), Namespace: f.namespace, Probes: probes}, nil
}

// cluster reads the kubeconfig as kubectl does, but never guesses at a server:
// neither localhost nor the cluster that olmgraph itself may be running in.
func (f *statusSource) cluster(probes []status.Probe) (status.Source, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules, rules.WarnIfAllMissing = f.kubeconfig, nil, false
	loaded, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if clientcmdapi.IsConfigEmpty(loaded) {
		return nil, usagef("there is no kubeconfig in %s; give --kubeconfig, set KUBECONFIG, or read a dump with -f",
			strings.Join(rules.GetLoadingPrecedence(), " or "))
	}
	switch {
	case f.context != "" && loaded.Contexts[f.context] == nil:
		return nil, usagef("the kubeconfig has no context %s", printable.Shell(f.context))
	case f.context == "" && loaded.CurrentContext == "":
		return nil, usagef("the kubeconfig has no current context; choose one with --context")
	}
	// The rules let an auth provider save a token that it has renewed. The old one may then be void.
	client := clientcmd.NewNonInteractiveClientConfig(*loaded, f.context, &clientcmd.ConfigOverrides{}, rules)
	config, err := client.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		err = errors.New("the context names no server")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent = "olmgraph/" + buildVersion()
	cluster := status.Cluster{Config: config, Namespace: f.namespace, Probes: probes}
	if f.place = "in any namespace"; f.everywhere {
		return cluster, nil
	}
	if cluster.Namespace == "" {
		if cluster.Namespace, _, err = client.Namespace(); err != nil {
			return nil, fmt.Errorf("reading the kubeconfig: %w", err)
		}
	}
	f.place = "in namespace " + cluster.Namespace + "; choose another with -n, or all with -A"
	return cluster, nil
}

// recordedSource keeps the result of its last reading.
type recordedSource struct {
	status.Source
	last *status.Snapshot
}

func (s *recordedSource) Read(ctx context.Context) (_ *status.Snapshot, err error) {
	s.last, err = s.Source.Read(ctx)
	return s.last, err
}
