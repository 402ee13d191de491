package kustomize

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// step is one thing that a kustomization does.
type step struct {
	at finding.Position
	// write adds the step to what kustomize is given. A base has none.
	write func(*draft)

	// base is set for a step that includes one, or a component.
	base *Kustomization
	// object and file are set for a step that adds an object.
	object *objects.Object
	file   *objects.File
	// These are what the step makes of names and namespaces.
	prefix, suffix, namespace string
	// patch is set for a step that applies one.
	patch *patch
	// sets, if not nil, says where the step gives a field of o its value.
	sets func(o *Object, f field) (finding.Position, bool)
	// needsTarget is true if the step fails when an object that it names is
	// missing, and lost is the effect of doing without it then.
	needsTarget bool
	lost        Effect
}

func (k *Kustomization) add(at yamldoc.Node, write func(*draft)) *step {
	s := &step{at: at.Pos(), write: write}
	k.steps = append(k.steps, s)
	return s
}

// each calls visit with every item of the list under key, and its decoded value.
func each[T any](parent yamldoc.Node, key string, values []T, visit func(T, yamldoc.Node)) {
	for i, item := range parent.FieldFold(key).Value.Items() {
		if i < len(values) {
			visit(values[i], item)
		}
	}
}

// readSteps lists the steps in the order in which kustomize takes them. A field
// that is not named here does not reach kustomize.
func (k *Kustomization) readSteps(root yamldoc.Node, spec *types.Kustomization) {
	each(root, "resources", spec.Resources, k.addResource)
	each(root, "bases", spec.Bases, k.addResource) //nolint:staticcheck // users still write it
	each(root, "configurations", spec.Configurations, func(name string, at yamldoc.Node) {
		if f := k.open(name, at, Input, MayChange); len(k.documents(f)) > 0 {
			k.add(at, func(d *draft) { d.Configurations = append(d.Configurations, d.file(f.Stream.Text)) })
		}
	})
	k.readGenerators(root, spec)
	each(root, "components", spec.Components, func(name string, at yamldoc.Node) {
		if dir, ok := k.locate(name, at, MayChange); ok {
			k.include(dir, at, true)
		}
	})
	each(root, "patchesStrategicMerge", spec.PatchesStrategicMerge, func(text types.PatchStrategicMerge, at yamldoc.Node) { //nolint:staticcheck // users still write it
		k.addPatch(pathOrPatch(string(text)), at, false)
	})
	each(root, "patches", spec.Patches, func(p types.Patch, at yamldoc.Node) { k.addPatch(p, at, false) })
	k.readMetadata(root, spec)
	each(root, "replicas", spec.Replicas, func(r types.Replica, at yamldoc.Node) {
		k.add(at, func(d *draft) { d.Replicas = append(d.Replicas, r) }).needsTarget = true
	})
	addImage := func(image types.Image, at yamldoc.Node) {
		k.add(at, func(d *draft) { d.Images = append(d.Images, image) }).sets = setsImage(image, at)
	}
	each(root, "images", spec.Images, addImage)
	each(root, "imageTags", spec.ImageTags, addImage)                                                                     //nolint:staticcheck // users still write it
	each(root, "patchesJson6902", spec.PatchesJson6902, func(p types.Patch, at yamldoc.Node) { k.addPatch(p, at, true) }) //nolint:staticcheck // users still write it
	each(root, "replacements", spec.Replacements, k.addReplacements)
	each(root, "transformers", spec.Transformers, func(name string, at yamldoc.Node) { k.addPlugins(name, at, MayChange) })
	each(root, "validators", spec.Validators, func(name string, at yamldoc.Node) { k.addPlugins(name, at, Harmless) })

	const noHelm, noSchema = "Helm is not run", "kustomize's own schemas are used"
	for _, left := range []struct {
		key, why string
		effect   Effect
	}{
		{"helmCharts", noHelm, MayAdd},
		{"helmChartInflationGenerator", noHelm, MayAdd},
		{"vars", "they are not expanded", Harmless}, // Render looks whether OLM's objects use any
		{"openapi", noSchema, Harmless},
		{"crds", noSchema, Harmless},
	} {
		if f := root.FieldFold(left.key); len(f.Value.Items())+len(f.Value.Fields()) > 0 {
			k.passOver(f.Key, left.key, left.why, left.effect)
		}
	}
}

func (k *Kustomization) addResource(name string, at yamldoc.Node) {
	p, ok := k.locate(name, at, MayAdd)
	if !ok {
		return
	}
	if p.IsFolder() {
		k.include(p, at, false)
		return
	}
	f := k.open(name, at, Resource, MayAdd)
	for _, root := range k.documents(f) {
		if root.Get("kind").Text() == "" && string(root.JSON()) != "{}" {
			k.fault(root, "this document has no kind, but "+at.Pos().Location()+" lists its file as a resource", "give it apiVersion and kind, or move it out of that file")
		}
	}
	if f == nil {
		return
	}
	for _, o := range f.Objects {
		text := string(o.Node.JSON())
		if o.List == nil {
			text = o.Node.Doc().Text()
		}
		if err := checkObjects(text); err != nil {
			k.fault(o.Node, "kustomize cannot read this object: "+cause(err), "give it apiVersion, kind and metadata.name, and no key twice")
			continue
		}
		s := k.add(at, func(d *draft) { d.Resources = append(d.Resources, d.file(text)) })
		s.object, s.file = o, f
	}
}

// readMetadata lists the steps that change the metadata of every object.
func (k *Kustomization) readMetadata(root yamldoc.Node, spec *types.Kustomization) {
	at := func(key string) yamldoc.Node { return root.FieldFold(key).Key }
	if spec.Namespace != "" {
		k.add(at("namespace"), func(d *draft) { d.Namespace = spec.Namespace }).namespace = spec.Namespace
	}
	if spec.NamePrefix != "" {
		k.add(at("namePrefix"), func(d *draft) { d.NamePrefix = spec.NamePrefix }).prefix = spec.NamePrefix
	}
	if spec.NameSuffix != "" {
		k.add(at("nameSuffix"), func(d *draft) { d.NameSuffix = spec.NameSuffix }).suffix = spec.NameSuffix
	}
	addLabels := func(label types.Label, at yamldoc.Node) {
		s := k.add(at, func(d *draft) { d.Labels = append(d.Labels, label) })
		s.sets = func(_ *Object, f field) (finding.Position, bool) {
			return s.at, label.IncludeSelectors && f.is("spec", "selector")
		}
	}
	each(root, "labels", spec.Labels, addLabels)
	if pairs := spec.CommonLabels; len(pairs) > 0 { //nolint:staticcheck // users still write it
		addLabels(types.Label{Pairs: pairs, IncludeSelectors: true}, at("commonLabels"))
	}
	if len(spec.CommonAnnotations) > 0 {
		k.add(at("commonAnnotations"), func(d *draft) { d.CommonAnnotations = spec.CommonAnnotations })
	}
}

func (k *Kustomization) readGenerators(root yamldoc.Node, spec *types.Kustomization) {
	if spec.GeneratorOptions != nil {
		k.add(root.FieldFold("generatorOptions").Key, func(d *draft) { d.GeneratorOptions = spec.GeneratorOptions })
	}
	each(root, "configMapGenerator", spec.ConfigMapGenerator, func(g types.ConfigMapArgs, at yamldoc.Node) {
		k.addGenerator(g.GeneratorArgs, at, func(d *draft, args types.GeneratorArgs) {
			d.ConfigMapGenerator = append(d.ConfigMapGenerator, types.ConfigMapArgs{GeneratorArgs: args})
		})
	})
	each(root, "secretGenerator", spec.SecretGenerator, func(g types.SecretArgs, at yamldoc.Node) {
		k.addGenerator(g.GeneratorArgs, at, func(d *draft, args types.GeneratorArgs) {
			d.SecretGenerator = append(d.SecretGenerator, types.SecretArgs{GeneratorArgs: args, Type: g.Type})
		})
	})
	each(root, "generators", spec.Generators, func(name string, at yamldoc.Node) { k.addPlugins(name, at, MayAdd) })
}

// addGenerator adds the generator of a ConfigMap or Secret.
func (k *Kustomization) addGenerator(g types.GeneratorArgs, at yamldoc.Node, write func(*draft, types.GeneratorArgs)) {
	// source has no key if it is a file of KEY=VALUE lines.
	type source struct{ key, content string }
	var sources []source
	read := func(key, name string, at yamldoc.Node) {
		if f := k.open(name, at, Input, Harmless); f != nil {
			sources = append(sources, source{key, string(f.Stream.Bytes())})
		}
	}
	each(at, "files", g.FileSources, func(entry string, at yamldoc.Node) {
		key, name, keyed := strings.Cut(entry, "=")
		if !keyed || strings.Contains(key, "://") {
			key, name = path.Base(entry), entry
		}
		read(strings.ReplaceAll(key, "=", ""), name, at)
	})
	each(at, "envs", g.EnvSources, func(name string, at yamldoc.Node) { read("", name, at) })
	if g.EnvSource != "" {
		read("", g.EnvSource, at)
	}
	s := k.add(at, func(d *draft) {
		args := g
		args.KvPairSources = types.KvPairSources{LiteralSources: g.LiteralSources}
		for _, source := range sources {
			if source.key == "" {
				args.EnvSources = append(args.EnvSources, d.file(source.content))
			} else {
				args.FileSources = append(args.FileSources, source.key+"="+d.file(source.content))
			}
		}
		write(d, args)
	})
	s.needsTarget = g.Behavior == "merge" || g.Behavior == "replace"
}

// selfContained are the kinds of kustomize's own transformers that name no file.
var selfContained = []string{
	"AnnotationsTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
	"PrefixSuffixTransformer", "PrefixTransformer", "ReplicaCountTransformer", "SuffixTransformer",
}

// addPlugins adds an entry of generators, transformers or validators, which has
// the given effect. Only transformers that are part of kustomize are taken.
func (k *Kustomization) addPlugins(entry string, at yamldoc.Node, effect Effect) {
	const why = "no plugin is run"
	var configs []yamldoc.Node
	if isInline(entry) {
		configs = k.documents(inline(at))
	} else if p, ok := k.locate(entry, at, effect); ok && p.IsFolder() {
		k.enter(p, at) // so that its files are not taken for manifests
		k.passOver(at, "the plugins in "+entry, why, effect)
	} else if ok {
		configs = k.documents(k.open(entry, at, Input, effect))
	}
	for _, config := range configs {
		kind := config.Get("kind").Text()
		if config.Get("apiVersion").Text() != "builtin" || effect != MayChange || !k.addTransformer(kind, config) {
			k.passOver(at, strings.TrimSpace(kind+" plugin"), why, effect)
		}
	}
}

// addTransformer is false if the kind is not one that is known to be safe.
func (k *Kustomization) addTransformer(kind string, config yamldoc.Node) bool {
	var spec struct {
		types.Patch
		Paths        []string                 `json:"paths"`
		Replacements []types.ReplacementField `json:"replacements"`
	}
	fits := len(config.Decode(&spec)) == 0
	switch {
	case slices.Contains(selfContained, kind):
		k.add(config, func(d *draft) { d.transformer(kind, json.RawMessage(config.JSON())) })
	case !fits || config.Get("patches").Exists() || config.Get("jsonOp").Exists():
		return false
	case kind == "PatchTransformer", kind == "PatchJson6902Transformer":
		k.addPatch(spec.Patch, config, true)
	case kind == "PatchStrategicMergeTransformer":
		each(config, "paths", spec.Paths, func(text string, at yamldoc.Node) { k.addPatch(pathOrPatch(text), at, true) })
	case kind == "ReplacementTransformer":
		each(config, "replacements", spec.Replacements, k.addReplacements)
	default:
		return false
	}
	return true
}

// addReplacements adds a replacement, or those in the file that it names.
func (k *Kustomization) addReplacements(entry types.ReplacementField, at yamldoc.Node) {
	if entry.Path == "" {
		k.addReplacement(entry.Replacement, at)
		return
	}
	for _, root := range k.documents(k.open(entry.Path, at, Input, MayChange)) {
		items := root.Items()
		if root.Kind() != yamldoc.List {
			items = []yamldoc.Node{root}
		}
		for _, item := range items {
			var r types.Replacement
			k.decode(item, &r)
			k.addReplacement(r, item)
		}
	}
}

func (k *Kustomization) addReplacement(r types.Replacement, at yamldoc.Node) {
	for _, target := range r.Targets {
		if target != nil && (comparesNumbers(target.Select) || slices.ContainsFunc(target.Reject, comparesNumbers)) {
			k.passOver(at, "the replacement", whyNoComparison, MayChange)
			return
		}
	}
	s := k.add(at, func(d *draft) {
		d.transformer("ReplacementTransformer", struct {
			Replacements []types.Replacement `json:"replacements"`
		}{[]types.Replacement{r}})
	})
	s.sets, s.needsTarget, s.lost = setsReplaced(r, at), true, MayChange
}

const whyNoComparison = "selectors with < or > are not supported"

// comparesNumbers reports whether a selector has < or >, for which kustomize
// writes to the process's log.
func comparesNumbers(s *types.Selector) bool {
	return s != nil && strings.ContainsAny(s.LabelSelector+s.AnnotationSelector, "<>")
}
