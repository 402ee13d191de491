package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
	"sigs.k8s.io/yaml"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

var (
	scatterProgram = flag.String("scatter.program", "olmgraph", "the program that TestScatteredCatalogs runs")
	scatterRounds  = flag.Int("scatter.rounds", 10, "how many catalogs TestScatteredCatalogs draws for each command")
)

const scatterImage = "--image=example.com/{{.Package}}:v{{.Version}}"

// scatterCommands change the package widget in the folder c. Each has a test of
// whether opm sees that it did.
var scatterCommands = []struct {
	name, args string
	done       func(widget map[string]string) bool
}{
	{"build", "build widget --output-dir c " + scatterImage, hasBlob("widget.v1.2.0", "")},
	{"build-json", "build widget --output-dir c -o json " + scatterImage, hasBlob("widget.v1.2.0", "")},
	{"build-json-fresh", "build widget --output-dir c -o json --fresh " + scatterImage, hasBlob("widget.v1.2.0", "")},
	{"build-fresh", "build widget --output-dir c --fresh " + scatterImage, hasBlob("widget.v1.2.0", "")},
	{"template", "build TEMPLATE widget --output-dir c --offline " + scatterImage, hasBlob("widget.v1.2.0", "")},
	{"template-fresh", "build TEMPLATE widget --output-dir c --offline --fresh " + scatterImage, hasBlob("widget.v1.2.0", "")},
	{"add", "add c widget/1.2.0 " + scatterImage, hasBlob("widget.v1.2.0", "")},
	{"remove", "remove c widget.v1.1.0", hasBlob("widget", `"channels":["stable"]`)},
	{"promote", "promote c widget.v1.1.0 --channel lts", hasBlob("lts", "widget.v1.1.0")},
	{"prune", "prune c --package widget --below 1.0.1", hasBlob("widget", "olmgraph.pruned")},
	{"deprecate", "deprecate c --bundle widget.v1.1.0 --message Gone.", hasBlob("", "Gone.")},
	{"fix", "validate c --fix", hasBlob("old", `1.0.0-0"`)},
}

func hasBlob(name, text string) func(map[string]string) bool {
	return func(widget map[string]string) bool { return widget[name] != "" && strings.Contains(widget[name], text) }
}

// TestScatteredCatalogs spreads catalogs over files at random, and runs every
// command that writes one. Either nothing changes and the command fails, or opm
// accepts the result and all that the command did not concern is still there. A
// run that is killed after any of its renames is finished by the next.
func TestScatteredCatalogs(t *testing.T) {
	sources := scatterSources(t)
	for i, command := range scatterCommands {
		t.Run(command.name, func(t *testing.T) {
			t.Parallel()
			tried, written := 0, 0
			for round := range *scatterRounds {
				t.Run(fmt.Sprint(round), func(t *testing.T) {
					s := &scatter{t: t, Rand: rand.New(rand.NewPCG(uint64(i), uint64(round))), dir: t.TempDir(), command: command.name}
					s.draw(sources)
					tried++
					if s.try(strings.Replace(command.args, "TEMPLATE", s.template, 1), command.done) {
						written++
					}
				})
			}
			t.Logf("%d of %d were written", written, tried)
			if tried == *scatterRounds && written < tried/3 {
				t.Error("too many were refused for the test to mean much")
			}
		})
	}
}

// scatterSource is a folder of bundles of two packages, and what builds make of them.
type scatterSource struct {
	dir    string
	builds sync.Map
}

var scatterChannels = map[string]string{"1.0.0": "old", "1.0.1": "old", "1.1.0": "stable", "1.1.1": "stable", "1.2.0": "stable"}

func scatterSources(t *testing.T) *scatterSource {
	s := &scatterSource{dir: t.TempDir()}
	for _, pkg := range []string{"widget", "gadget"} {
		for version, channel := range scatterChannels {
			const prefix = "  operators.operatorframework.io.bundle."
			writeFile(t, filepath.Join(s.dir, pkg, version, "metadata/annotations.yaml"),
				fmt.Sprintf("annotations:\n%[1]spackage.v1: %s\n%[1]schannels.v1: %[3]s\n%[1]schannel.default.v1: stable\n", prefix, pkg, channel))
			writeFile(t, filepath.Join(s.dir, pkg, version, "manifests/csv.yaml"),
				strings.ReplaceAll(notation.Bundle(version)["manifests/csv.yaml"], "widget.", pkg+"."))
		}
	}
	return s
}

// build returns the blobs of a package without the given versions.
func (s *scatterSource) build(t *testing.T, pkg string, without ...string) declcfg.DeclarativeConfig {
	args := []string{"build", pkg, scatterImage}
	for _, version := range without {
		args = append(args, "--exclude", version)
	}
	once, _ := s.builds.LoadOrStore(fmt.Sprint(args), sync.OnceValues(func() ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), *scatterProgram, args...)
		cmd.Dir = s.dir
		return cmd.Output()
	}))
	text, err := once.(func() ([]byte, error))()
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := declcfg.LoadReader(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return *cfg
}

// scatter is one catalog in one layout.
type scatter struct {
	*rand.Rand
	t            *testing.T
	dir, command string
	// files are those of the folder c, by their path from dir.
	files    map[string]string
	template string
	// published is true if the catalog has the package widget.
	published bool

	// foreign are the blobs that no command concerns, as JSON.
	foreign []string
	// additions are the words that a user added to widget's blobs, by blob.
	additions map[string][]string
	// above gives the blob that each comment describes; fixed are the comments
	// that open and close files, by file.
	above map[string]string
	fixed map[string][]string
	// untouchable are files that must keep their bytes.
	untouchable []string
	// obstacle says why the command may refuse, if it may.
	obstacle string
}

// makesPackage reports whether the command has to write the file widget/catalog.*.
func (s *scatter) makesPackage() bool { return !s.published || strings.HasSuffix(s.command, "fresh") }

func (s *scatter) chance(percent int) bool { return s.IntN(100) < percent }

func (s *scatter) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// scatterBlob is a blob on its way into a file.
type scatterBlob struct {
	// name is "" for deprecations, and own is true of widget's blobs.
	name string
	own  bool
	json []byte
}

func (s *scatter) blob(name string, own bool, value any) scatterBlob {
	text, err := json.Marshal(value)
	s.must(err)
	if !own {
		s.foreign = append(s.foreign, sortedJSON(text))
	}
	return scatterBlob{name, own, text}
}

func sortedJSON(text []byte) string {
	var value any
	_ = json.Unmarshal(text, &value)
	sorted, _ := json.Marshal(value)
	return string(sorted)
}

// draw makes the catalog, the template and the bundles.
func (s *scatter) draw(sources *scatterSource) {
	s.files, s.additions, s.above, s.fixed = map[string]string{}, map[string][]string{}, map[string]string{}, map[string][]string{}
	s.must(os.CopyFS(filepath.Join(s.dir, "widget"), os.DirFS(filepath.Join(sources.dir, "widget"))))
	creates := strings.HasPrefix(s.command, "build") || strings.HasPrefix(s.command, "template") || s.command == "add"

	blobs := s.blobsOf(sources.build(s.t, "gadget", "1.1.1"), false)
	s.published = !creates || s.chance(75)
	if s.published {
		without := [][]string{{"1.2.0"}, {"1.2.0"}, {"1.0.0", "1.2.0"}}[s.IntN(3)]
		if s.command == "prune" {
			without = without[len(without)-1:]
		}
		blobs = append(blobs, s.blobsOf(sources.build(s.t, "widget", without...), true)...)
	}
	if s.chance(50) {
		entry := declcfg.DeprecationEntry{Reference: declcfg.PackageScopedReference{Schema: declcfg.SchemaPackage}, Message: "Use gadget."}
		if s.command != "add" || s.published {
			blobs = append(blobs, s.blob("", true, declcfg.Deprecation{Schema: declcfg.SchemaDeprecation, Package: "widget", Entries: []declcfg.DeprecationEntry{entry}}))
		}
	}
	for i, owner := range []string{``, `"package":"widget",`, `"package":"gadget",`} {
		if s.chance(50) {
			blobs = append(blobs, s.blob("", false, json.RawMessage(fmt.Sprintf(`{%s"schema":"example.com.note","text":"note %d"}`, owner, i))))
		}
	}
	s.spread(blobs)
	s.drawTemplate(sources.build(s.t, "widget"))
	s.drawObstacles()
	for name, text := range s.files {
		writeFile(s.t, filepath.Join(s.dir, name), text)
	}
}

// blobsOf returns a package's blobs, some with a user's additions.
func (s *scatter) blobsOf(cfg declcfg.DeclarativeConfig, own bool) []scatterBlob {
	added := func(name, typ, value, word string) []property.Property {
		if !s.chance(35) {
			return nil
		}
		if own {
			s.additions[name] = append(s.additions[name], word)
		}
		return []property.Property{{Type: typ, Value: json.RawMessage(value)}}
	}
	tier := func(name string) []property.Property { return added(name, "example.com/tier", `"gold"`, "gold") }
	p := cfg.Packages[0]
	p.Properties = tier(p.Name)
	blobs := []scatterBlob{s.blob(p.Name, own, p)}
	for _, c := range cfg.Channels {
		c.Properties = tier(c.Name)
		if own && s.command == "fix" && c.Name == "old" {
			c.Entries[0].SkipRange = "<v1.0.0-0"
		}
		blobs = append(blobs, s.blob(c.Name, own, c))
	}
	for _, b := range cfg.Bundles {
		b.Properties = append(b.Properties, tier(b.Name)...)
		if own {
			b.Properties = append(b.Properties, added(b.Name, property.TypePackageRequired, `{"packageName":"gadget","versionRange":">=1.0.0"}`, `"gadget"`)...)
		}
		if own && s.chance(35) {
			b.RelatedImages = append(b.RelatedImages, declcfg.RelatedImage{Name: "db", Image: "example.com/db:v1"})
			s.additions[b.Name] = append(s.additions[b.Name], "example.com/db:v1")
		}
		blobs = append(blobs, s.blob(b.Name, own, b))
	}
	return blobs
}

// spread puts the blobs into a few files, or each into one of its own.
func (s *scatter) spread(blobs []scatterBlob) {
	names := []string{
		"c/widget/catalog.yaml", "c/widget/catalog.yaml", "c/widget/catalog.json", "c/index.yaml", "c/index.json",
		"c/deprecations.yaml", "c/channels/widget.yaml", "c/gadget/catalog.yaml", "c/widget/more/part.yml",
	}
	s.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names = names[:1+s.IntN(4)]
	if s.chance(50) {
		s.Shuffle(len(blobs), func(i, j int) { blobs[i], blobs[j] = blobs[j], blobs[i] })
	}
	apart, byFile := s.chance(25), map[string][]scatterBlob{}
	for _, b := range blobs {
		name := names[s.IntN(len(names))]
		if apart && b.own && b.name != "" {
			name = "c/widget/parts/" + b.name + filepath.Ext(names[0])
		}
		byFile[name] = append(byFile[name], b)
		if s.command == "build-json" && b.name == "widget" && filepath.Ext(name) != ".json" {
			s.obstacle = "format"
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		s.files[name] = s.write(name, byFile[name])
		if !strings.HasPrefix(name, "c/widget/catalog.") && !slices.ContainsFunc(byFile[name], func(b scatterBlob) bool { return b.own }) {
			s.untouchable = append(s.untouchable, name)
		}
	}
}

// write returns the text of a file, with comments if it is YAML.
func (s *scatter) write(name string, blobs []scatterBlob) string {
	var text strings.Builder
	if filepath.Ext(name) == ".json" {
		for _, b := range blobs {
			var indented bytes.Buffer
			s.must(json.Indent(&indented, b.json, "", "  "))
			text.WriteString([]string{string(b.json), indented.String()}[s.IntN(2)] + "\n")
		}
		return text.String()
	}
	fixed := func(format string) {
		if s.chance(40) {
			s.fixed[name] = append(s.fixed[name], strings.TrimSpace(format))
			text.WriteString(format)
		}
	}
	if s.chance(50) {
		text.WriteString("---\n")
	}
	fixed("# Copyright Example.\n\n")
	for i, b := range blobs {
		comment := ""
		if b.own && b.name != "" && s.chance(40) {
			comment = fmt.Sprintf("# About %s.\n", b.name)
			s.above[comment] = b.name
		}
		if i > 0 {
			text.WriteString([]string{comment + "---\n", "---\n" + comment}[s.IntN(2)])
		} else {
			text.WriteString(comment)
		}
		body, err := yaml.JSONToYAML(b.json)
		s.must(err)
		text.Write(body)
	}
	fixed("# The end.\n")
	return text.String()
}

// drawTemplate writes a basic template of the whole package, now and then to the
// very file that a build would write.
func (s *scatter) drawTemplate(cfg declcfg.DeclarativeConfig) {
	entries := []any{cfg.Packages[0]}
	for _, c := range cfg.Channels {
		entries = append(entries, c)
	}
	for _, b := range cfg.Bundles {
		entries = append(entries, map[string]string{"schema": b.Schema, "image": b.Image})
	}
	text, err := yaml.Marshal(map[string]any{"schema": "olm.template.basic", "entries": entries})
	s.must(err)
	s.template = "template.yaml"
	if home := "c/widget/catalog.yaml"; s.files[home] == "" && s.chance(15) {
		s.template, s.files[home] = home, string(text)
		if s.makesPackage() {
			s.obstacle = "template"
		}
		s.untouchable = append(s.untouchable, home)
	}
	writeFile(s.t, filepath.Join(s.dir, "template.yaml"), string(text))
}

// drawObstacles adds ignore files, what they hide, and damaged files.
func (s *scatter) drawObstacles() {
	hide := func(ignoreFile, pattern string, hidden ...string) {
		s.files[ignoreFile] += pattern + "\n"
		for _, name := range hidden {
			s.files[name], s.untouchable = "These are my notes: [\n", append(s.untouchable, name)
		}
	}
	if s.chance(40) {
		hide("c/.indexignore", "*.md", "c/widget/README.md")
	}
	if s.chance(30) {
		hide("c/widget/parts/.indexignore", "*1.2.0*\nlts.*")
	}
	if home := "c/widget/catalog.yaml"; s.files[home] == "" && s.chance(25) {
		place := [][2]string{{"c/.indexignore", "/widget/catalog.yaml"}, {"c/widget/.indexignore", "catalog.yaml"}}[s.IntN(2)]
		hide(place[0], place[1], []string{home}[:s.IntN(2)]...)
		if s.makesPackage() {
			s.obstacle = "hidden"
		}
	}
	if s.command != "fix" && s.chance(8) {
		s.files["c/extra.yaml"], s.obstacle = "schema: olm.channel\npackage: widget\nname: [\n", "damage"
	}
}

// run returns the command's output, and whether it succeeded.
func (s *scatter) run(args string) (string, bool) {
	cmd := exec.CommandContext(s.t.Context(), *scatterProgram, strings.Fields(args)...)
	cmd.Dir = s.dir
	out, err := cmd.CombinedOutput()
	return string(out), err == nil
}

func (s *scatter) read() map[string]string {
	files := map[string]string{}
	s.must(fs.WalkDir(os.DirFS(s.dir), "c", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			var data []byte
			data, err = os.ReadFile(filepath.Join(s.dir, name))
			files[name] = string(data)
		}
		return err
	}))
	return files
}

// try runs the command, checks the outcome, and reports whether it was written.
func (s *scatter) try(args string, done func(map[string]string) bool) bool {
	out, ok := s.run(args)
	after := s.read()
	defer func() {
		if s.t.Failed() {
			s.t.Logf("olmgraph %s\n%s\n%s", args, out, cmp.Diff(s.files, after))
		}
	}()
	if !ok {
		if !maps.Equal(s.files, after) {
			s.t.Error("the command failed, but changed files")
		}
		if s.obstacle == "" {
			s.t.Error("the command refused for no reason")
		}
		return false
	}
	widget := s.load()
	if !done(widget) {
		s.t.Error("opm does not see the change")
	}
	s.checkKept(widget, after)
	s.checkKills(args, after)
	return true
}

// load has opm read the catalog, and returns widget's blobs by name. The foreign
// blobs must each be there once.
func (s *scatter) load() map[string]string {
	root := os.DirFS(filepath.Join(s.dir, "c"))
	cfg, err := declcfg.LoadFS(s.t.Context(), root)
	s.must(err)
	_, err = declcfg.ConvertToModel(*cfg)
	s.must(err)
	widget := map[string]string{}
	var foreign []string
	s.must(declcfg.WalkMetasFS(s.t.Context(), root, func(_ string, m *declcfg.Meta, err error) error {
		switch {
		case err != nil, m.Schema == "olm.template.basic":
		case strings.HasPrefix(m.Schema, "olm.") && (m.Package == "widget" || m.Name == "widget"):
			widget[m.Name] = sortedJSON(m.Blob)
		default:
			foreign = append(foreign, sortedJSON(m.Blob))
		}
		return err
	}, declcfg.WithConcurrency(1)))
	if diff := cmp.Diff(slices.Sorted(slices.Values(s.foreign)), slices.Sorted(slices.Values(foreign))); diff != "" {
		s.t.Errorf("other blobs were lost (-) or gained (+):\n%s", diff)
	}
	return widget
}

func (s *scatter) checkKept(widget, after map[string]string) {
	for _, name := range s.untouchable {
		if after[name] != s.files[name] {
			s.t.Errorf("%s was changed", name)
		}
	}
	for name, comments := range s.fixed {
		for _, comment := range comments {
			if text, exists := after[name]; exists && !strings.Contains(text, comment) {
				s.t.Errorf("%s lost %q", name, comment)
			}
		}
	}
	if strings.HasSuffix(s.command, "fresh") {
		return
	}
	all := strings.Join(slices.Collect(maps.Values(after)), "")
	for comment, name := range s.above {
		if kept := strings.Contains(all, comment); kept != (widget[name] != "") {
			s.t.Errorf("%q is kept: %t, unlike its blob", comment, kept)
		}
	}
	dropped := map[string]string{"remove": "widget.v1.1.0", "prune": "widget.v1.0.0"}[s.command]
	for name, words := range s.additions {
		for _, word := range words {
			if name != dropped && !strings.Contains(widget[name], word) {
				s.t.Errorf("%s lost %s", name, word)
			}
		}
	}
	before := strings.Join(slices.Collect(maps.Values(s.files)), "")
	if s.command != "template" && strings.Contains(before, "Use gadget.") && !strings.Contains(widget[""], "Use gadget.") {
		s.t.Error("the deprecation is lost")
	}
}

// checkKills leaves the catalog as a kill would after each rename, in whatever
// order those are made, and runs the command again.
func (s *scatter) checkKills(args string, after map[string]string) {
	content := func(files map[string]string, name string) []byte {
		if text, exists := files[name]; exists {
			return []byte(text)
		}
		return nil
	}
	both := maps.Clone(s.files)
	maps.Copy(both, after)
	var changes []disk.Change
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if c := (disk.Change{Path: filepath.Join(s.dir, name), Old: content(s.files, name), New: content(after, name)}); !c.Empty() {
			changes = append(changes, c)
		}
	}
	s.Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	for made := 0; len(changes) > 1 && made <= len(changes); made++ {
		s.must(os.RemoveAll(filepath.Join(s.dir, "c")))
		for name, text := range s.files {
			writeFile(s.t, filepath.Join(s.dir, name), text)
		}
		steps, err := disk.Stage(s.t.Context(), changes, nil)
		s.must(err)
		for _, step := range steps[:made] {
			s.must(step())
		}
		out, ok := s.run(args)
		if diff := cmp.Diff(after, s.read()); !ok || diff != "" {
			s.t.Fatalf("killed after %d of %d files and run again:\n%s\n%s", made, len(changes), out, diff)
		}
	}
}
