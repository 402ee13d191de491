package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/status"
)

func init() { register(groupCluster, newStatus) }

type statusFlags struct {
	from                  statusSource
	probes, catalogs      []string
	previous, now, format string
	wait, details         bool
	timeout               time.Duration
	options               status.WaitOptions
	// probed are the packages that --probe flags name.
	probed []string
}

func newStatus() *cobra.Command {
	var f statusFlags
	cmd := &cobra.Command{
		Use:   "status [NAME...]",
		Short: "Say whether operators are up and, if not, whose fault it is",
		Long: `Status walks each operator's Subscription, InstallPlan, CSV, Deployments, Pods
and probed operands, and reports three conditions: Available, Progressing and
Degraded. Each reason names where a fault came from. ClusterExtensions and
ClusterCatalogs get the same three. It reads the cluster of your kubeconfig, or
a dump, and never writes to either.

NAME picks operators by Subscription, ClusterExtension, package or CSV. More
than three are shown as a table, worst first, with details of those that have
problems.

A probe KIND.GROUP[/NAME] judges operands by their rollout, or by their
Available, Ready, Progressing and Degraded conditions. With :PATH=READY it
judges that value, and may go on with ,failed=VALUE and ,condition=CONDITION.
Either form takes ,namespace=NS ,selector=LABELS and ,package=PACKAGE. Probes in
olmgraph.yaml apply too. Of an operand, only what is judged is ever shown.

It exits 1 if an operator is degraded, is not known to be available or is not at
--version, if there is none, or if --wait runs out of time.

` + boundHelp + "\n\n" + catalogHelp,
		Example: `  olmgraph status -n widget-system
  olmgraph status -f must-gather.tar.gz --catalog widget-catalog=catalog
  olmgraph status widget -n widget-system --wait --version 1.2.0 --timeout 10m
  olmgraph status --probe Widget.example.com --probe Deployment.apps/webhook
  olmgraph status --probe 'Widget.example.com:status.phase=Ready,failed=Broken'`,
		Args: positional,
		RunE: f.run,
	}
	f.from.add(cmd)
	addConfigFlag(cmd)
	addOfflineFlag(cmd)
	outputFlag(cmd, &f.format, "text", "json")
	flags := cmd.Flags()
	flags.StringArrayVar(&f.probes, "probe", nil, "judge operands by this `probe` (repeatable)")
	flags.StringArrayVar(&f.catalogs, "catalog", nil, "find stranded clusters and remaining hops in `[SOURCE=]CATALOG` (repeatable)")
	flags.BoolVar(&f.details, "details", false, "show every operator in full, not only those with problems")
	flags.StringVar(&f.previous, "previous", "", "keep transition times from this `file`, an earlier -o json")
	flags.StringVar(&f.now, "now", "", "judge ages at this RFC 3339 `time` (default: the clock, or the newest time in a dump)")
	flags.StringVar(&f.options.Version, "version", "", "require this `version`, or CSV, to be serving")
	flags.DurationVar(&f.options.Grace, "grace", status.DefaultGrace, "how long a fault that may pass is not yet Degraded")
	flags.DurationVar(&f.options.Stall, "stall", status.DefaultStall, "how long progress may take before it is Degraded")
	flags.BoolVar(&f.wait, "wait", false, "show progress until everything is available and settled")
	flags.DurationVar(&f.timeout, "timeout", 10*time.Minute, "give up waiting after this long; 0 is never")
	flags.DurationVar(&f.options.Interval, "interval", status.DefaultInterval, "pause between readings while waiting")
	flags.DurationVar(&f.options.Settle, "settle", status.DefaultSettle, "how long to watch for a further upgrade, if neither --version nor --catalog says where they end")
	return cmd
}

func (f *statusFlags) run(cmd *cobra.Command, names []string) error {
	probes, err := f.prepare(cmd, names)
	if err != nil {
		return err
	}
	source, err := f.from.open(cmd, probes)
	if err != nil {
		return err
	}
	if f.wait {
		return f.await(cmd, source)
	}
	snapshot, err := source.Read(cmd.Context())
	if err != nil {
		return err
	}
	reports, err := status.EvaluateContext(cmd.Context(), snapshot, f.options.Options)
	if err != nil {
		return err
	}
	if err := errors.Join(showFindings(cmd, snapshot.Problems), f.print(cmd, reports)); err != nil {
		return err
	}
	switch w, unmatched := cmd.ErrOrStderr(), snapshot.Unmatched(names); {
	case len(names) > 0 && len(unmatched) > 0:
		say(w, "There is no operator %s %s.", printable.List(unmatched), f.from.place)
		return errFindings
	case len(names) == 0 && !slices.ContainsFunc(reports, func(r status.Report) bool { return r.Kind != extension.CatalogKind }):
		say(w, "There is no Subscription, ClusterServiceVersion or ClusterExtension %s.", f.from.place)
		return errFindings
	}
	if err := f.checkProbed(cmd, snapshot); err != nil {
		return err
	}
	if slices.ContainsFunc(reports, func(r status.Report) bool { return r.Failed() }) {
		return errFindings
	}
	return verdict(snapshot.Problems, false)
}

// checkProbed names the probes whose package is not there. One from a flag fails
// the run; a file's may be meant for another namespace.
func (f *statusFlags) checkProbed(cmd *cobra.Command, snapshot *status.Snapshot) error {
	const format = "The probes for %s were not run: there is no such operator %s."
	if skipped := snapshot.Unmatched(f.probed); len(f.probed) > 0 && len(skipped) > 0 {
		say(cmd.ErrOrStderr(), format, printable.List(skipped), f.from.place)
		return errFindings
	}
	if skipped := snapshot.Unmatched(nil); len(f.options.Names) == 0 && len(skipped) > 0 {
		say(cmd.ErrOrStderr(), format, printable.List(skipped), f.from.place)
	}
	return nil
}

// prepare checks the flags, and reads everything but the cluster's objects.
func (f *statusFlags) prepare(cmd *cobra.Command, names []string) ([]status.Probe, error) {
	if err := f.checkPeriods(cmd); err != nil {
		return nil, err
	}
	var probes []status.Probe
	for _, text := range f.probes {
		p, err := status.ParseProbe(text)
		if err != nil {
			return nil, usagef("--probe %s: %v", printable.Shell(text), err)
		}
		if probes = append(probes, p); p.Package != "" && !slices.Contains(f.probed, p.Package) {
			f.probed = append(f.probed, p.Package)
		}
	}
	// An unset variable in a script has always meant no catalog.
	catalogs, err := parseBound(slices.DeleteFunc(f.catalogs, func(ref string) bool { return ref == "" }))
	if err != nil {
		return nil, err
	}
	if catalogs.readsStdin() && slices.Contains(f.from.files, "-") {
		return nil, usagef("-f and --catalog cannot both be standard input")
	}
	settings, err := loadProject(cmd)
	if err != nil {
		return nil, err
	}
	o := &f.options
	o.Names, o.Kubectl = names, f.from.kubectlFlags()
	if f.now != "" {
		if o.Now, err = time.Parse(time.RFC3339, f.now); err != nil {
			return nil, usagef("--now must be a time such as 2030-01-31T12:00:00Z, not %q", f.now)
		}
	}
	if f.previous != "" {
		data, err := disk.Read(f.previous)
		if err != nil {
			return nil, err
		}
		doc, err := status.ParseDocument(f.previous, data)
		if err != nil {
			return nil, err
		}
		o.Previous = doc.Reports
	}
	if o.Catalog, o.Sources, err = catalogs.read(cmd); err != nil {
		return nil, err
	}
	return append(settings.Probes, probes...), nil
}

func (f *statusFlags) checkPeriods(cmd *cobra.Command) error {
	o, changed := &f.options, cmd.Flags().Changed
	for _, name := range []string{"timeout", "interval", "settle"} {
		if changed(name) && !f.wait {
			return usagef("--%s needs --wait", name)
		}
	}
	switch {
	case f.wait && len(f.from.files) > 0:
		return usagef("--wait needs a live cluster, and a dump never changes")
	case min(f.timeout, o.Settle, o.Grace, o.Stall) < 0 || o.Interval <= 0:
		return usagef("a period cannot be negative, nor --interval zero")
	case changed("settle") && f.timeout > 0 && o.Settle >= f.timeout:
		return usagef("--settle must be shorter than --timeout")
	case !changed("settle") && f.timeout > 0:
		o.Settle = min(o.Settle, f.timeout/2)
	}
	if !changed("interval") && f.timeout > 0 {
		o.Interval = min(o.Interval, max(f.timeout/10, time.Millisecond))
	}
	// The library takes zero for its default.
	for _, period := range []*time.Duration{&o.Settle, &o.Grace, &o.Stall} {
		if *period == 0 {
			*period = -1
		}
	}
	return nil
}

// await prints each new thing that it waits for, and then the last reports.
func (f *statusFlags) await(cmd *cobra.Command, source status.Source) error {
	ctx := cmd.Context()
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	w, start := cmd.ErrOrStderr(), time.Now()
	waiting := []string{"the cluster has not answered"}
	f.options.Progress = func(p status.Progress) {
		for _, line := range p.Waiting {
			if !slices.Contains(waiting, line) {
				say(w, "%6s  %s", time.Since(start).Round(time.Second), line)
			}
		}
		waiting = p.Waiting
	}
	recorded := &recordedSource{Source: source}
	reports, err := status.Wait(ctx, recorded, f.options)
	if err != nil && !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return err
	}
	var problems []finding.Finding
	if recorded.last != nil {
		problems = recorded.last.Problems
	}
	if err := errors.Join(showFindings(cmd, problems), f.print(cmd, reports)); err != nil {
		return err
	}
	if err == nil {
		return f.checkProbed(cmd, recorded.last)
	}
	say(w, "Timed out after %s, waiting for:", f.timeout)
	for _, line := range waiting {
		say(w, "  %s", line)
	}
	return errFindings
}

func (f *statusFlags) print(cmd *cobra.Command, reports []status.Report) error {
	w := cmd.OutOrStdout()
	reports = withStatusHints(cmd, reports)
	if f.format == "json" {
		return report.JSON(w, status.NewDocument(reports))
	}
	return printStatuses(w, reports, f.details, useColor(w))
}
