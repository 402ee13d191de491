package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// fewSeconds is the CPU time in which bounded work ends, and unbounded work would not.
const fewSeconds = "ulimit -t 60; "

// onePackage returns a package whose channel has a release 1.N.0 for each item, which
// holds more of its properties.
func onePackage(name string, releases ...string) string {
	var channel, bundles strings.Builder
	for i, properties := range releases {
		fmt.Fprintf(&channel, "- {name: %s.v1.%d.0, skipRange: '<1.%[2]d.0', replaces: %[1]s.v1.%[3]d.0}\n", name, i+1, i)
		fmt.Fprintf(&bundles, "---\nschema: olm.bundle\npackage: %s\nname: %[1]s.v1.%[2]d.0\nimage: example.com/%[1]s:%[2]d\nproperties:\n"+
			"- {type: olm.package, value: {packageName: %[1]s, version: 1.%[2]d.0}}\n%[3]s", name, i+1, properties)
	}
	return fmt.Sprintf("---\nschema: olm.package\nname: %s\ndefaultChannel: stable\n---\nschema: olm.channel\npackage: %[1]s\nname: stable\nentries:\n%s%s", name, &channel, &bundles)
}

// crowded returns a catalog in which widget needs packages that compete for some APIs.
func crowded(packages, apis int) string {
	var catalog, needs strings.Builder
	releases := make([]string, apis)
	for i := range releases {
		releases[i] = fmt.Sprintf("- {type: olm.gvk, value: {group: example.com, version: v1, kind: Kind%d}}\n", i)
	}
	for i := range packages {
		catalog.WriteString(onePackage(fmt.Sprint("p", i), releases...))
		fmt.Fprintf(&needs, "- {type: olm.package.required, value: {packageName: p%d, versionRange: '>=1.0.0'}}\n", i)
	}
	return catalog.String() + onePackage("widget", needs.String())
}

const widgetSubscription = `apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: widget, namespace: openshift-operators}
spec: {name: widget, channel: stable, source: main, sourceNamespace: openshift-marketplace}
`

// undecided expects each command that resolves to say that it gave up, and why.
func (w workspace) undecided(why string) {
	w.t.Helper()
	w.write("subscription.yaml", widgetSubscription)
	w.write("olmgraph.yaml", "rules: {resolution-undecided: note}\n")
	w.expect(w.shell(fewSeconds+"olmgraph path c --package widget -o json"), exitFindings, `"outcome": "undecided",`+"\n"+`  "reason": "olmgraph reached its limit `+why)
	w.expect(w.shell(fewSeconds+"olmgraph manifests check subscription.yaml --catalog c"), exitFindings, "it is not known what OLM installs in namespace openshift-operators: olmgraph reached its limit "+why)
	w.expect(w.shell(fewSeconds+"olmgraph status -f subscription.yaml --catalog c; true"), exitOK, "[resolution-undecided]")
	w.expect(w.shell(fewSeconds+"olmgraph filter c --package widget >/dev/null"), exitOK, "widget.v1.1.0 may need more than is kept: olmgraph reached its limit "+why)
	w.expect(w.shell(fewSeconds+"olmgraph upgrade-plan --installed widget/stable@1.1.0 --catalog c --from 4.16 --to 4.17"), exitFindings,
		"is not known to resolve on OpenShift 4.16: olmgraph reached its limit "+why)
}

func TestBoundOnCELRules(t *testing.T) {
	w := newWorkspace(t)
	rule := strings.Repeat("[0,1,2,3,4,5,6,7,8,9].exists(a, ", 12) + "false" + strings.Repeat(")", 12)
	// A rule that is false for want of time must not make its negation true.
	w.write("c/catalog.yaml", onePackage("widget", "- {type: olm.constraint, value: {not: {constraints: [{cel: {rule: '"+rule+"'}}]}}}\n"))
	w.expect(w.shell(fewSeconds+"olmgraph validate c"), exitFindings, "a CEL rule of widget.v1.1.0 costs more than olmgraph's limit [costly-constraint]")
	w.undecided("on the cost of a CEL rule of widget.v1.1.0")
}

func TestBoundOnTheSearch(t *testing.T) {
	w := newWorkspace(t)
	w.write("c/catalog.yaml", crowded(6, 5))
	w.expect(w.shell("olmgraph path c --package widget"), exitFindings, "Resolution fails")
	w.write("c/catalog.yaml", crowded(13, 13))
	w.expect(w.shell("olmgraph path c --package widget"), exitOK, "It ends on widget.v1.1.0")
	w.write("c/catalog.yaml", crowded(13, 12))
	w.undecided("of 1000000 dead ends")
}

func TestBoundOnConflicts(t *testing.T) {
	w := newWorkspace(t)
	var manifests strings.Builder
	for i := range 13 {
		namespace := fmt.Sprint("team", i)
		fmt.Fprintf(&manifests, "---\napiVersion: operators.coreos.com/v1\nkind: OperatorGroup\nmetadata: {name: all, namespace: %s}\n---\n%s",
			namespace, strings.Replace(widgetSubscription, "openshift-operators", namespace, 1))
	}
	w.write("all.yaml", manifests.String())
	// Each is reported with those before it: 0 + 1 + ... + 10 + 10 + 10.
	w.expect(w.shell("olmgraph manifests check all.yaml"), exitOK, "75 warnings")
}

// A write to a pipe that nobody reads stands for any work that takes no context.
func TestSignalEndsWorkThatTakesNoContext(t *testing.T) {
	w := newWorkspace(t)
	reader, writer, err := os.Pipe()
	w.must(err)
	defer reader.Close()
	var stderr strings.Builder
	cmd := w.shell("exec olmgraph build bundles")
	cmd.Stdout, cmd.Stderr = writer, &stderr
	w.must(cmd.Start())
	w.must(writer.Close())
	_, err = reader.Read(make([]byte, 1))
	w.must(err)
	w.must(cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailure || !strings.Contains(stderr.String(), "interrupted") {
		t.Errorf("got %v and %q, want exit code %d", err, &stderr, exitFailure)
	}
}
