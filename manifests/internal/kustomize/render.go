package kustomize

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Rendered is what a kustomization gives.
type Rendered struct {
	// Objects are none if there are Faults, which say why it does not render.
	Objects []*Object
	Faults  []finding.Finding
	// Unchecked is what was passed over, and Effect the worst that it may have.
	Unchecked []finding.Unchecked
	Effect    Effect
}

// maxDuration bounds the rendering of one overlay.
const maxDuration = 2 * time.Minute

// Render returns the kustomization's objects. The error is that of ctx.
func (k *Kustomization) Render(ctx context.Context) (*Rendered, error) {
	return k.renderWithin(ctx, maxDuration)
}

func (k *Kustomization) renderWithin(ctx context.Context, limit time.Duration) (*Rendered, error) {
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// Kustomize cannot be interrupted, so it may have to be left behind.
	done := make(chan *Rendered, 1)
	go func() { done <- k.render(bounded) }()
	select {
	case r := <-done:
		if bounded.Err() == nil {
			return r, nil
		}
	case <-bounded.Done():
	}
	return &Rendered{Faults: []finding.Finding{k.failure(fmt.Sprintf("it did not end within %v", limit))}}, ctx.Err()
}

// failure returns a fault of the kustomization as a whole.
func (k *Kustomization) failure(cause string) finding.Finding {
	return finding.Finding{
		Rule: Rule, Severity: finding.Error, Position: finding.Position{File: k.File.Path, Line: 1}, Message: "kustomize fails here: " + cause,
		Fix: "correct this, or what it refers to; kustomize build shows the same failure",
	}
}

// layer is one inclusion of a kustomization, which has a folder of its own in
// memory.
type layer struct {
	dir       string
	component bool
	parent    *layer
}

// reaches reports whether the layer's steps apply to the objects of inner. Those
// of a component apply to all that its parent has.
func (l *layer) reaches(inner *layer) bool {
	for l.component {
		l = l.parent
	}
	for inner != nil && inner != l {
		inner = inner.parent
	}
	return inner == l
}

// task is a step in one layer.
type task struct {
	*step
	in *layer
	// name begins the names of its files, or is that of its base's folder.
	name string
}

// rendering is the work on one overlay.
type rendering struct {
	Rendered
	top            *layer
	tasks          []task
	layers, copies int
}

func (k *Kustomization) render(ctx context.Context) *Rendered {
	r := &rendering{top: &layer{dir: filesys.Separator + "overlay"}}
	r.list(k, r.top)
	if r.layers > maxFolders {
		r.Faults = append(r.Faults, k.failure(fmt.Sprintf("it includes bases more than %d times", maxFolders)))
	}
	for len(r.Faults) == 0 && ctx.Err() == nil {
		resources, err := r.run(r.tasks)
		if err == nil {
			err = r.take(k, resources)
		}
		if err == nil {
			break
		}
		// The culprit is the first step with which the same error comes.
		i := sort.Search(len(r.tasks), func(i int) bool {
			_, again := r.run(r.tasks[:i+1])
			return again != nil && again.Error() == err.Error()
		})
		fault := k.failure(cause(err))
		if i < len(r.tasks) {
			culprit := r.tasks[i]
			if culprit.needsTarget && r.Effect > Harmless {
				r.passOver(newGap(culprit.at, "the change", "what it concerns may be in what was passed over", culprit.lost))
				r.tasks = slices.Delete(r.tasks, i, i+1)
				continue
			}
			fault.Position = culprit.at
		}
		r.Objects, r.Faults = nil, append(r.Faults, fault)
	}
	return &r.Rendered
}

// list adds the tasks of a kustomization and of all that it includes.
func (r *rendering) list(k *Kustomization, in *layer) {
	r.layers++
	if r.layers > maxFolders {
		return
	}
	r.Faults = append(r.Faults, k.faults...)
	for _, g := range k.gaps {
		r.passOver(g)
	}
	for _, s := range k.steps {
		if r.copies+s.patch.copies() > maxCopies {
			r.passOver(newGap(s.at, "the patch", fmt.Sprintf("an overlay may have %d copy operations", maxCopies), MayChange))
			continue
		}
		t := task{s, in, fmt.Sprintf("step-%d", len(r.tasks))}
		r.tasks, r.copies = append(r.tasks, t), r.copies+s.patch.copies()
		if s.base != nil {
			r.list(s.base, &layer{dir: filepath.Join(in.dir, t.name), component: s.base.Component, parent: in})
		}
	}
}

func (r *rendering) passOver(g gap) {
	r.Effect = max(r.Effect, g.effect)
	if !slices.Contains(r.Unchecked, g.Unchecked) {
		r.Unchecked = append(r.Unchecked, g.Unchecked)
	}
}

// draft is the kustomization that is written for a layer.
type draft struct {
	types.Kustomization
	files map[string]string
	// task is the name of the one that is being written.
	task string
	err  error
}

func newDraft(kind string) *draft {
	d := &draft{files: map[string]string{}}
	d.Kind, d.BuildMetadata = kind, []string{types.OriginAnnotations}
	return d
}

// file stores a file beside the kustomization, and returns its name.
func (d *draft) file(content string) string {
	name := fmt.Sprintf("%s.%d", d.task, len(d.files))
	d.files[name] = content
	return name
}

// transformer adds one of kustomize's own, with settings that marshal to a JSON
// object.
func (d *draft) transformer(kind string, settings any) {
	data, errSettings := json.Marshal(settings)
	config := map[string]json.RawMessage{}
	errFields := json.Unmarshal(data, &config)
	config["apiVersion"], config["kind"] = json.RawMessage(`"builtin"`), fmt.Appendf(nil, "%q", kind)
	config["metadata"] = fmt.Appendf(nil, `{"name": %q}`, d.task)
	data, err := json.Marshal(config)
	d.err = errors.Join(d.err, errSettings, errFields, err)
	d.Transformers = append(d.Transformers, d.file(string(data)))
}

// write returns the files that make kustomize do the tasks.
func (r *rendering) write(tasks []task) (filesys.FileSystem, error) {
	drafts := map[string]*draft{r.top.dir: newDraft(types.KustomizationKind)}
	for _, t := range tasks {
		d := drafts[t.in.dir]
		d.task = t.name
		switch {
		case t.base == nil:
			t.write(d)
		case t.base.Component:
			d.Components, drafts[filepath.Join(t.in.dir, t.name)] = append(d.Components, t.name), newDraft(types.ComponentKind)
		default:
			d.Resources, drafts[filepath.Join(t.in.dir, t.name)] = append(d.Resources, t.name), newDraft(types.KustomizationKind)
		}
	}
	tree := filesys.MakeFsInMemory()
	var errs []error
	for dir, d := range drafts {
		data, err := json.Marshal(d.Kustomization)
		d.files[Names[0]], errs = string(data), append(errs, d.err, err)
		for name, content := range d.files {
			errs = append(errs, tree.WriteFile(filepath.Join(dir, name), []byte(content)))
		}
	}
	return tree, errors.Join(errs...)
}

// oneAtATime guards the schemas that kustomize keeps in global variables.
var oneAtATime sync.Mutex

func (r *rendering) run(tasks []task) (_ []*resource.Resource, err error) {
	tree, err := r.write(tasks)
	if err != nil {
		return nil, err
	}
	oneAtATime.Lock()
	defer oneAtATime.Unlock()
	defer recoverAs(&err)
	result, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(tree, r.top.dir)
	if err != nil {
		return nil, err
	}
	return result.Resources(), nil
}

// recoverAs turns a panic, which kustomize has for some bad input, into an error.
func recoverAs(err *error) {
	if value := recover(); value != nil {
		*err = fmt.Errorf("it crashes: %v", value)
	}
}

// checkObjects returns why kustomize cannot read the text or write it again. It
// would end the process over the latter.
func checkObjects(text string) (err error) {
	defer recoverAs(&err)
	resources, err := resource.NewFactory(nil).SliceFromBytes([]byte(text))
	for _, res := range resources {
		if _, err := res.MarshalJSON(); err != nil {
			return err
		}
	}
	return err
}

// take fills in the Objects.
func (r *rendering) take(k *Kustomization, resources []*resource.Resource) (err error) {
	defer recoverAs(&err)
	for i, res := range resources {
		origin, _ := res.GetOrigin() // a patch may have replaced the annotations
		if err := res.SetOrigin(nil); err != nil {
			return err
		}
		text, err := res.AsYAML()
		if err != nil {
			return err
		}
		parsed, faults := objects.Parse(yamldoc.New(fmt.Sprintf("%s (object %d)", k.Dir, i+1), text))
		if len(faults) > 0 {
			return errors.New(faults[0].Message)
		}
		for _, rendered := range parsed {
			o := &Object{Object: rendered, fallback: finding.Position{File: k.File.Path, Line: 1}}
			r.trace(o, origin)
			r.Objects = append(r.Objects, o)
			if o.Group() == objects.OLMGroup && len(r.Unchecked) > 0 && usesVariable(o.Node.Get("spec")) {
				r.Effect = MayChange
			}
		}
	}
	return nil
}

// usesVariable reports whether a field of spec is such as $(CHANNEL).
func usesVariable(spec yamldoc.Node) bool {
	return slices.ContainsFunc(spec.Fields(), func(f yamldoc.Field) bool {
		return strings.Contains(f.Value.Text(), "$(") || f.Name == "targetNamespaces" && strings.Contains(string(f.Value.JSON()), "$(")
	})
}

// trace finds the source of o, and the steps that were applied to it.
func (r *rendering) trace(o *Object, origin *resource.Origin) {
	o.names, o.namespaces = []string{o.Name}, []string{o.Namespace}
	first := slices.IndexFunc(r.tasks, func(t task) bool {
		if origin == nil || origin.Path == "" {
			return t.object != nil && t.object.Kind == o.Kind && strings.Contains(o.Name, t.object.Name)
		}
		return t.object != nil && strings.HasPrefix(filepath.Base(origin.Path), t.name+".")
	})
	if first < 0 {
		return
	}
	added := r.tasks[first]
	o.Source, o.File = added.object, added.file
	name := o.Source.Name
	o.names, o.namespaces = append(o.names, name), append(o.namespaces, o.Source.Namespace)
	for _, t := range r.tasks[first+1:] {
		if t.object != nil || t.base != nil || !t.in.reaches(added.in) {
			continue
		}
		name = t.prefix + name + t.suffix
		o.steps, o.names, o.namespaces = append(o.steps, t.step), append(o.names, name), append(o.namespaces, t.namespace)
	}
	o.names, o.namespaces = slices.Compact(o.names), slices.Compact(o.namespaces)
}

var (
	// wrapping matches what kustomize puts around a cause, for each base on the way.
	wrapping = regexp.MustCompile(`(?s)^.*(path|resources from) '[^']*step-\d+[^']*': |': must build at directory.*|; failed to find unique target.*|with config: .*?` + "`: " + `| in object \{.*`)
	// madeUp matches the names of the files in memory.
	madeUp = regexp.MustCompile(`\[path: [^\]]*\]|(/overlay/)?(step-\d+[/.]?\d*)+`)
)

// cause returns the part of kustomize's error that concerns the user, in one line.
func cause(err error) string {
	const longest = 300
	text := madeUp.ReplaceAllString(wrapping.ReplaceAllString(err.Error(), ""), "(this entry)")
	text = strings.TrimRight(strings.ReplaceAll(text, `\`, ""), `"`)
	if strings.Count(text, `"`)%2 == 1 {
		text += `"`
	}
	text = printable.Line(strings.Join(strings.Fields(text), " "))
	if runes := []rune(text); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return text
}
