package manifests

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/install"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// containers returns those in the spec of a Deployment, init containers too.
func containers(spec yamldoc.Node) []yamldoc.Node {
	pod := spec.Get("template", "spec")
	return slices.Concat(pod.Get("containers").Items(), pod.Get("initContainers").Items())
}

// repository returns an image with no tag or digest.
func repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndexAny(image, ":/"); i >= 0 && image[i] == ':' {
		return image[:i]
	}
	return image
}

// starts reports whether a Deployment among the manifests is the release's
// operator. Without the CSV, that is a guess from its images and its name.
func (r *release) starts(d object, pkg string) bool {
	if r.csv.Exists() {
		return r.deployment(d.Name).Exists()
	}
	for _, c := range containers(d.Node.Get("spec")) {
		repo := repository(c.Get("image").Text())
		if slices.ContainsFunc(r.images, func(image string) bool { return repository(image) == repo }) {
			return true
		}
	}
	return strings.HasPrefix(d.Name, pkg)
}

// checkPinned reports a Subscription that would install the head over an
// operator that is already running. first is what it installs, if that is known.
func (j *judge) checkPinned(n *namespace, sub object, first *Step) {
	if sub.spec("startingCSV") != "" || n.set.unsure {
		return
	}
	pkg, r, head := sub.spec("name"), &release{}, "the head of "+where(sub)
	if first != nil {
		r, head = j.release(*first), first.Bundle+", "+head+","
	}
	deployments := n.ofKind("apps", kindDeployment)
	i := slices.IndexFunc(deployments, func(d object) bool { return r.starts(d, pkg) || !r.csv.Exists() && len(n.subs) == 1 })
	if i < 0 {
		return
	}
	f := about(sub, ruleNoStartingCSV, finding.Warning, "", "Subscription %s has no startingCSV, but Deployment %s starts the operator", sub.fullName(), deployments[i].Name)
	f.Detail = fmt.Sprintf("OLM installs %s straight over it, with none of the upgrades between.", head)
	f.Fix = "set spec.startingCSV to the name of the CSV that these manifests are from"
	j.report(f)
}

// checkDeployments compares the bootstrap Deployments with the bundle that
// takes them over. It is false if OLM cannot.
func (j *judge) checkDeployments(n *namespace, step Step, pinned bool) bool {
	r, adoptable := j.release(step), true
	deployments := n.ofKind("apps", kindDeployment)
	report := func(d object, rule string, severity finding.Severity, at yamldoc.Node, message, detail, fix string) {
		f := d.finding(rule, severity, message)
		if at.Exists() {
			f.Position = at.Pos()
		}
		f.Package, f.Channel, f.Bundle, f.Detail, f.Fix = step.Package, step.Channel, step.Bundle, detail, fix
		j.report(f)
	}
	for _, d := range deployments {
		spec, theirs := d.Node.Get("spec"), r.deployment(d.Name)
		switch {
		case !r.starts(d, step.Package):
			if twin := r.twinOf(d, deployments); twin != "" && !n.set.partial {
				report(d, ruleNotAdopted, finding.Warning, yamldoc.Node{}, fmt.Sprintf("OLM does not adopt Deployment %s, which %s calls %s", d.Name, r.name, twin),
					"It adopts by name, so two copies of the operator would run, and this one would never upgrade.", "rename it to "+twin)
			}
			continue
		case !r.csv.Exists():
			report(d, ruleNotChecked, finding.Note, yamldoc.Node{}, fmt.Sprintf("the name and selector of Deployment %s were not compared with %s", d.Name, r.name),
				"The catalog has that bundle's image and metadata, but not its CSV.", "")
			j.Findings[len(j.Findings)-1].Hints = []finding.Hint{{Text: "supply the bundle's folder", Option: "bundles"}}
		case !sameSelector(spec, theirs):
			adoptable = false
			report(d, ruleSelectorMismatch, finding.Error, spec.Field("selector").Key, fmt.Sprintf("the selector of Deployment %s differs from that in %s", d.Name, r.name),
				"A selector cannot be changed, so OLM cannot adopt the Deployment. The CSV loops on InstallComponentFailed while the Subscription says AtLatestKnown.",
				"use the CSV's selector, and label the pods to match: "+string(theirs.Get("selector").JSON()))
		}
		for _, c := range containers(spec) {
			if image := c.Get("image"); pinned {
				if want := r.imagesFor(c, theirs); len(want) > 0 && !slices.Contains(want, image.Text()) {
					report(d, ruleImageMismatch, finding.Warning, image, fmt.Sprintf("container %s does not run the image of %s", c.Get("name").Text(), r.name),
						"The bundle has "+printable.List(want)+". OLM switches to that when it adopts the Deployment.",
						"use the bundle's image, or set startingCSV to the release that this image is from")
				}
			}
		}
	}
	return adoptable
}

// imagesFor returns the images that the release may have for a bootstrap
// container, or none if it has no such container.
func (r *release) imagesFor(container, theirs yamldoc.Node) []string {
	var named, all []string
	for _, c := range containers(theirs) {
		if all = append(all, c.Get("image").Text()); c.Get("name").Text() == container.Get("name").Text() {
			named = all[len(all)-1:]
		}
	}
	if named != nil {
		return named
	}
	if !theirs.Exists() {
		all = r.images
	}
	repo := repository(container.Get("image").Text())
	if alike := slices.DeleteFunc(slices.Clone(all), func(image string) bool { return repository(image) != repo }); len(alike) > 0 {
		return alike
	}
	return all
}

// twinOf returns the name of a Deployment of the CSV that runs what d runs and
// that the manifests lack.
func (r *release) twinOf(d object, deployments []object) string {
	ours := containers(d.Node.Get("spec"))
	for _, theirs := range r.deployments() {
		name, first := theirs.Get("name").Text(), containers(theirs.Get("spec"))
		if len(ours) > 0 && len(first) > 0 && repository(ours[0].Get("image").Text()) == repository(first[0].Get("image").Text()) &&
			!slices.ContainsFunc(deployments, func(o object) bool { return o.Name == name }) {
			return name
		}
	}
	return ""
}

// sameSelector compares the specs of two Deployments as the API server does.
func sameSelector(a, b yamldoc.Node) bool {
	var first, second metav1.LabelSelector
	a.Get("selector").Decode(&first)
	b.Get("selector").Decode(&second)
	return install.SameSelector(&first, &second)
}
