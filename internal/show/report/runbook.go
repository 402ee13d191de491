package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Runbook prints an upgrade plan, with its findings, as text, markdown or json.
func Runbook(w io.Writer, book *route.Runbook, format string, color bool) error {
	switch format {
	case "json":
		return runbookJSON(w, book)
	case "markdown":
		return runbookMarkdown(w, book)
	}
	out := bufio.NewWriter(w)
	for _, part := range partsOf(book) {
		fmt.Fprintln(out, Bold.Paint(color, printable.Line(part.title(plainName)+":")))
		for i, t := range part.tasks {
			fmt.Fprintf(out, "%3d. %s\n", i+1, printable.Line(t.sentence(plainName)))
			for _, line := range t.lines() {
				fmt.Fprintln(out, "      ", printable.Line(line))
			}
		}
		fmt.Fprintf(out, "     %s\n", part.ending())
	}
	if err := Text(out, Report{Findings: book.Findings, Color: color}); err != nil {
		return err
	}
	for _, sentence := range append(Gaps(book.Checked), runbookClosing(book)) {
		fmt.Fprintln(out, printable.Line(sentence))
	}
	return out.Flush()
}

func runbookMarkdown(w io.Writer, book *route.Runbook) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "## Upgrade plan\n\n%s\n", runbookClosing(book))
	if gaps := Gaps(book.Checked); len(gaps) > 0 {
		fmt.Fprint(out, "\n", block("text", roomForGaps, len(gaps), func(i int) string { return printable.Line(gaps[i]) }))
	}
	fmt.Fprint(out, findingSections(book.Findings))
	for _, part := range partsOf(book) {
		fmt.Fprintf(out, "\n### %s\n", part.title(codeSpan))
		for i, t := range part.tasks {
			number, language, text := fmt.Sprintf("%d. ", i+1), "sh", ""
			if t[0].Action == route.Automatic {
				language = "text"
			}
			for _, line := range t.lines() {
				text += printable.Line(line) + "\n"
			}
			fmt.Fprintf(out, "\n%s%s\n\n", number, t.sentence(codeSpan))
			for line := range strings.Lines(fenced(language, text)) {
				fmt.Fprint(out, strings.Repeat(" ", len(number)), line)
			}
		}
		fmt.Fprintf(out, "\n%s\n", part.ending())
	}
	return out.Flush()
}

func runbookJSON(w io.Writer, book *route.Runbook) error {
	type step struct {
		route.Step
		Commands []string `json:"commands,omitempty"`
	}
	steps := make([]step, 0, len(book.Steps))
	for _, t := range tasksOf(book.Steps) {
		for _, s := range t {
			steps = append(steps, step{Step: s})
		}
		steps[len(steps)-len(t)].Commands = t.commands()
	}
	return JSON(w, struct {
		Steps    []step          `json:"steps"`
		Clusters []route.Arrival `json:"clusters"`
		finding.Report
	}{steps, book.Clusters, book.Report})
}

func runbookClosing(book *route.Runbook) string {
	counts := map[route.Action]int{}
	for _, t := range tasksOf(book.Steps) {
		counts[t[0].Action]++
	}
	return fmt.Sprintf("Planned for %s, with %s of channel and %s: %s.", printable.Count(book.Checked.Packages, "package"),
		printable.Count(counts[route.SwitchChannel], "change"), printable.Count(counts[route.Approve], "approval"), Tally(book.Findings))
}

// A namer shows a name from the input within a sentence.
type namer func(string) string

func plainName(name string) string { return name }

// part is the plan of one cluster.
type part struct {
	route.Arrival
	from, to string
	tasks    []task
}

func partsOf(book *route.Runbook) []part {
	var parts []part
	versions, steps := book.Checked.OpenShift, book.Steps
	for _, arrival := range book.Clusters {
		n := 0
		for n < len(steps) && steps[n].Cluster == arrival.Cluster {
			n++
		}
		parts = append(parts, part{arrival, versions[0][1:], versions[len(versions)-1][1:], tasksOf(steps[:n])})
		steps = steps[n:]
	}
	return parts
}

func (p part) title(name namer) string {
	if p.Cluster == "" {
		return fmt.Sprintf("From OpenShift %s to %s", p.from, p.to)
	}
	return fmt.Sprintf("Cluster %s, from OpenShift %s to %s", name(p.Cluster), p.from, p.to)
}

func (p part) ending() string {
	if p.Blocked {
		return "Stop on OpenShift " + p.OpenShift + ", until the errors are mended."
	}
	return "Done, on OpenShift " + p.OpenShift + "."
}

// task is the steps that a reader takes as one: an InstallPlan to approve, all the
// upgrades to wait for in a namespace, or any other step by itself.
type task []route.Step

func tasksOf(steps []route.Step) []task {
	var tasks []task
	for start, i := 0, 1; start < len(steps); i++ {
		if i == len(steps) || !belongTogether(steps[start], steps[i]) {
			tasks, start = append(tasks, steps[start:i]), i
		}
	}
	return tasks
}

func belongTogether(a, b route.Step) bool {
	if a.Action != b.Action || a.Cluster != b.Cluster || a.Namespace != b.Namespace {
		return false
	}
	return a.Action == route.Automatic || a.Action == route.Approve && a.InstallPlan == b.InstallPlan
}

func (t task) sentence(name namer) string {
	s, where, text := t[0], "", ""
	if s.Namespace != "" {
		where = " in namespace " + name(s.Namespace)
	}
	switch s.Action {
	case route.Automatic:
		text = "Wait while OLM upgrades by itself" + where
	case route.Approve:
		var bundles []string
		for _, s := range t {
			bundles = append(bundles, name(s.Bundle))
		}
		text = "Approve the InstallPlan for " + printable.List(bundles) + where + ", and wait until it is installed"
	case route.SwitchChannel:
		text = fmt.Sprintf("Once %s is installed%s, change to channel %s", name(s.Bundle), where, name(s.Channel))
	case route.UpgradeOpenShift:
		text = "Upgrade OpenShift to " + s.OpenShift
	}
	if len(s.Unapproved) > 0 {
		text += ". Do not approve the InstallPlan that is waiting, but delete it afterwards"
	}
	return text + ":"
}

// lines returns the task's commands, or the upgrades that need none.
func (t task) lines() []string {
	if t[0].Action != route.Automatic {
		return t.commands()
	}
	var order []string
	stops := map[string][]string{}
	for _, s := range t {
		if stops[s.Package] == nil {
			order, stops[s.Package] = append(order, s.Package), []string{s.From}
			if s.From == "" {
				stops[s.Package][0] = "(new, for " + s.RequiredBy + ")"
			}
		}
		stops[s.Package] = append(stops[s.Package], s.Bundle)
	}
	lines := make([]string, len(order))
	for i, pkg := range order {
		lines[i] = printable.Route(stops[pkg])
	}
	return lines
}

// subscriptions is spelt out, as other API groups have a kind of that name too.
const subscriptions = "subscriptions.operators.coreos.com"

func (t task) commands() []string {
	var lines []string
	switch s := t[0]; s.Action {
	case route.Automatic:
	case route.Approve:
		plan := waitingPlans(s.Namespace)
		if i := slices.IndexFunc(t, func(s route.Step) bool { return s.From != "" }); i >= 0 {
			plan = fmt.Sprintf("$(%s get %s %s -o jsonpath='{.status.installPlanRef.name}')", kubectl(s.Namespace), subscriptions, subscriptionOf(t[i]))
		}
		lines = append(lines, fmt.Sprintf(`%s patch installplan %s --type merge -p '{"spec":{"approved":true}}'`, kubectl(s.Namespace), plan))
	case route.SwitchChannel:
		patch := printable.Shell(`{"spec":{"channel":` + quoted(s.Channel) + `}}`)
		lines = append(lines, fmt.Sprintf("%s patch %s %s --type merge -p %s", kubectl(s.Namespace), subscriptions, subscriptionOf(s), patch))
	case route.UpgradeOpenShift:
		lines = append(lines, "oc adm upgrade channel stable-"+s.OpenShift, "oc adm upgrade --to-latest")
	}
	for _, namespace := range t[0].Unapproved {
		lines = append(lines, kubectl(namespace)+" delete installplan "+waitingPlans(namespace))
	}
	return lines
}

func kubectl(namespace string) string {
	if namespace == "" {
		return "kubectl"
	}
	return "kubectl -n " + printable.Shell(namespace)
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // a string never fails
	return string(data)
}

// subscriptionOf returns a word of the shell for the name of a step's Subscription.
func subscriptionOf(s route.Step) string {
	if s.Subscription != "" {
		return printable.Shell(s.Subscription)
	}
	return namesOf(s.Namespace, subscriptions, "@.spec.name=="+quoted(s.Package))
}

func waitingPlans(namespace string) string {
	return namesOf(namespace, "installplans", "@.spec.approved==false")
}

func namesOf(namespace, resource, test string) string {
	return fmt.Sprintf("$(%s get %s -o jsonpath=%s)", kubectl(namespace), resource, printable.Shell("{.items[?("+test+")].metadata.name}"))
}
