package bundle

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const annotationSkipRange = v1alpha1.SkipRangeAnnotationKey

// csvSpec is upstream's type, but for the fields whose positions matter.
type csvSpec struct {
	Version  yamldoc.Node   `json:"version"`
	Release  yamldoc.Node   `json:"release"`
	Replaces yamldoc.Text   `json:"replaces"`
	Skips    []yamldoc.Text `json:"skips"`
	v1alpha1.ClusterServiceVersionSpec
}

// readCSV decodes all of the CSV, as OLM must when it installs the bundle.
func (b *reading) readCSV(root yamldoc.Node, provided []api, m metadata) {
	var csv struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     csvSpec           `json:"spec"`
	}
	complete := !b.failed()
	b.decode(root, &csv)
	spec := &csv.Spec

	b.Name, b.Pos.Name = csv.Metadata.Name, cmp.Or(root.Get("metadata", "name"), root).Pos()
	if b.Name == "" {
		b.invalid(b.Pos.Name, "the ClusterServiceVersion has no name", "set metadata.name")
	}
	b.readVersion(root, spec)
	b.readEdges(root, spec)
	b.readImages(root.Get("spec"), spec)
	b.readIcon(root.Get("spec", "icon"), spec.Icon)
	b.Description = spec.Description
	if complete {
		b.checkOwnedCRDs(root.Get("spec", "customresourcedefinitions", "owned").Items(), provided)
	}
	b.readProperties(root, spec, provided, m)
	if !b.failed() {
		b.metadata = property.MustBuildCSVMetadata(v1alpha1.ClusterServiceVersion{ObjectMeta: csv.Metadata, Spec: spec.ClusterServiceVersionSpec})
	}
}

func (b *reading) readVersion(root yamldoc.Node, spec *csvSpec) {
	b.Pos.Version = cmp.Or(spec.Version, root.Field("spec").Key, root).Pos()
	var err error
	if b.Version, err = graph.ParseVersion(spec.Version.Text(), spec.Release.Text()); !spec.Version.Exists() {
		b.invalid(b.Pos.Version, "the ClusterServiceVersion has no version", "set spec.version")
	} else if err != nil {
		b.invalid(b.Pos.Version, err.Error(), `write a version such as 1.2.0, with no "v", and a release such as 1`)
	}
}

func (b *reading) readEdges(root yamldoc.Node, spec *csvSpec) {
	b.Replaces, b.Pos.Replaces = spec.Replaces.Value, spec.Replaces.Node.Pos()
	for _, skip := range spec.Skips {
		if skip.Value == "" {
			b.warn(ruleMended, skip.Node.Pos(), "opm rejects an empty name in skips; leaving it out", "delete the item")
			continue
		}
		b.Skips, b.Pos.Skips = append(b.Skips, skip.Value), append(b.Pos.Skips, skip.Node.Pos())
	}

	annotations := root.Get("metadata", "annotations")
	declared := annotations.Get(annotationSkipRange)
	b.SkipRange, b.Pos.SkipRange = strings.TrimSpace(declared.Text()), declared.Pos()
	if _, err := graph.ParseRange(b.SkipRange); err != nil {
		if respelt, ok := graph.RespellRange(b.SkipRange); ok {
			b.warn(ruleMended, b.Pos.SkipRange, fmt.Sprintf("the skipRange %q does not parse; using %q", b.SkipRange, respelt), "spell it that way in later releases")
			b.SkipRange = respelt
		}
	}
	if declared.Exists() {
		return
	}
	for _, holder := range []yamldoc.Node{annotations, root.Get("metadata"), root.Get("metadata", "labels"), root.Get("spec"), root.Get("spec", "annotations")} {
		for _, f := range holder.Fields() {
			if key := strings.ToLower(f.Name); key == "skiprange" || strings.HasPrefix(key, "olm.skip") && strings.Contains(key, "range") {
				b.warn(ruleIgnored, f.Key.Pos(), f.Name+" has no effect here", "declare it as "+annotationSkipRange+" under metadata.annotations")
			}
		}
	}
}

func (b *reading) readImages(node yamldoc.Node, spec *csvSpec) {
	use := func(n yamldoc.Node) string {
		image := n.Text()
		if respelt, ok := imageref.Respell(image); ok {
			b.warn(ruleMended, n.Pos(), fmt.Sprintf("%q is not an image reference; using %s", image, respelt), "spell it that way in later releases")
			image = respelt
		}
		b.Pos.Images[image] = cmp.Or(b.Pos.Images[image], n.Pos())
		return image
	}
	for _, item := range node.Get("relatedImages").Items() {
		b.relatedImages = append(b.relatedImages, declcfg.RelatedImage{Name: item.FieldFold("name").Value.Text(), Image: use(item.FieldFold("image").Value)})
	}
	if spec.InstallStrategy.StrategyName != v1alpha1.InstallStrategyNameDeployment {
		return
	}
	for _, deployment := range node.Get("install", "spec", "deployments").Items() {
		pod := deployment.Get("spec", "template", "spec")
		for _, container := range slices.Concat(pod.Get("containers").Items(), pod.Get("initContainers").Items()) {
			b.operatorImages = append(b.operatorImages, use(container.Get("image")))
		}
	}
}

func (b *reading) readIcon(node yamldoc.Node, icons []v1alpha1.Icon) {
	if len(icons) == 0 || icons[0].Data == "" {
		return
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(icons[0].Data), ""), "="))
	if err != nil {
		b.warn(ruleIgnored, node.Pos(), "the icon is not base64, so the package cannot show it", "encode the image with base64")
		return
	}
	b.Icon = &declcfg.Icon{Data: data, MediaType: icons[0].MediaType}
}

// crdAPI returns the API that an owned or required CRD of the CSV describes.
func (b *reading) crdAPI(description yamldoc.Node) (api, bool) {
	name := description.Get("name")
	plural, group, ok := strings.Cut(name.Text(), ".")
	if !ok {
		b.invalid(cmp.Or(name, description).Pos(), fmt.Sprintf("the CRD name %q is not PLURAL.GROUP", name.Text()), "give the CRD's full name")
	}
	return api{property.GVK{Group: group, Kind: description.Get("kind").Text(), Version: description.Get("version").Text()}, plural}, ok
}

func (b *reading) checkOwnedCRDs(owned []yamldoc.Node, provided []api) {
	for _, description := range owned {
		if a, ok := b.crdAPI(description); ok && !slices.Contains(provided, a) {
			b.invalid(description.Pos(), fmt.Sprintf("the CSV owns %s %s of %s.%s, but no CRD of the bundle defines that", a.Kind, a.Version, a.plural, a.Group),
				"add the CRD to manifests/, or correct the name, version or kind")
		}
	}
}
