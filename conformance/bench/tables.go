package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const imageTemplate = "example.com/{{.Package}}-bundle:v{{.Version}}"

// race is one piece of work as each of the two programs does it.
type race struct {
	name      string
	ours, opm command
}

func (b *bench) validation(name, dir string, exit int) race {
	return race{name, command{argv: []string{b.olmgraph, "validate", dir}, exit: exit}, command{argv: []string{b.opm, "validate", dir}}}
}

func (b *bench) corpusRaces() ([]race, error) {
	var packages, bundles []string
	for _, name := range []string{
		"3scale-community-operator", "authorino-operator", "kuadrant-operator", "limitador-operator", "koku-metrics-operator",
		"kube-green", "multi-nic-cni-operator", "rhoas-operator", "dynatrace-operator",
	} {
		dir := filepath.Join(b.corpus, "community/operators", name)
		manifests, err := filepath.Glob(filepath.Join(dir, "*/manifests"))
		if err != nil {
			return nil, err
		}
		packages = append(packages, dir)
		for _, m := range manifests {
			bundles = append(bundles, filepath.Dir(m))
		}
	}
	newer := filepath.Join(b.corpus, "community/catalogs/v4.20")
	rendered, _, err := b.asJSON(newer)
	if err != nil {
		return nil, err
	}
	older := filepath.Join(b.corpus, "community/catalogs/v4.16")
	forV1 := b.validation("`validate --olm v1`, 4.16 catalog", older, 1)
	forV1.ours.argv = append(forV1.ours.argv, "--olm", "v1")
	return []race{
		b.validation("`validate`, 4.16 catalog", older, 0),
		b.validation("`validate`, 4.20 catalog", newer, 1),
		b.validation("`validate`, the same as one JSON file", rendered, 1),
		forV1,
		{
			fmt.Sprintf("`build`, %d bundles", len(bundles)),
			command{argv: slices.Concat([]string{b.olmgraph, "build", "--mode", "semver", "--image", imageTemplate}, packages)},
			command{argv: slices.Concat([]string{
				b.opm, "render", "-o", "yaml", "--migrate-level", "bundle-object-to-csv-metadata", "--alpha-image-ref-template", imageTemplate,
			}, bundles)},
		},
	}, nil
}

func (b *bench) againstOpm() error {
	var races []race
	if b.corpus == "" {
		fmt.Print("OLMGRAPH_CORPUS is not set, so published catalogs and bundles are left out.\n\n")
	} else {
		var err error
		if races, err = b.corpusRaces(); err != nil {
			return err
		}
	}
	chain, err := b.chain(10_000)
	if err != nil {
		return err
	}
	fmt.Println("| Work | olmgraph | opm | Faster | Less CPU | Less memory |\n|---|---|---|---|---|---|")
	for _, r := range append(races, b.validation("`validate`, chain of 10,000", chain, 0)) {
		costs, err := measure(b.runs, r.ours, r.opm)
		if err != nil {
			return err
		}
		ours, opm := costs[0], costs[1]
		fmt.Printf("| %s | %s | %s | %.1f× | %.1f× | %.1f× |\n", r.name, ours, opm, opm.wall/ours.wall, opm.cpu/ours.cpu, opm.peak/ours.peak)
	}
	return nil
}

// scale shows how the cost grows with a tenfold chain.
func (b *bench) scale() error {
	var dirs [2]struct{ now, published string }
	for i, entries := range []int{10_000, 100_000} {
		var err error
		if dirs[i].now, err = b.chain(entries); err != nil {
			return err
		}
		if dirs[i].published, err = b.chain(entries - 1); err != nil {
			return err
		}
	}
	fmt.Println("| Command | 10,000 entries | 100,000 entries | Wall time | CPU time |\n|---|---|---|---|---|")
	for _, args := range [][]string{
		{"validate"}, {"validate", "--against"}, {"path", "--from", "1.0.0"}, {"graph"}, {"graph", "-o", "html"},
	} {
		var commands []command
		for _, dir := range dirs {
			argv := slices.Concat([]string{b.olmgraph, args[0], dir.now}, args[1:])
			if slices.Contains(args, "--against") {
				argv = append(argv, dir.published)
			}
			commands = append(commands, command{argv: argv})
		}
		costs, err := measure(b.runs, commands...)
		if err != nil {
			return err
		}
		small, large := costs[0], costs[1]
		fmt.Printf("| `%s` | %s | %s | %.1f× | %.1f× |\n", strings.Join(args, " "), small, large, large.wall/small.wall, large.cpu/small.cpu)
	}
	return nil
}

// repository builds as many bundles as the community operators repository has.
func (b *bench) repository() error {
	const packages, releases = 280, 25
	dir, out := filepath.Join(b.dir, "operators"), filepath.Join(b.dir, "out")
	size, err := writeRepository(dir, packages, releases)
	if err != nil {
		return err
	}
	fmt.Printf("| `build` of %d bundles, %.1f GB | Cost of one run |\n|---|---|\n", packages*releases, float64(size)/1e9)
	build := []string{b.olmgraph, "build", dir, "--output-dir", out}
	withImage, fresh := slices.Concat(build, []string{"--image", imageTemplate}), func() error { return os.RemoveAll(out) }
	for _, row := range []struct {
		name string
		command
	}{
		{"With `--image`", command{argv: withImage, before: fresh}},
		{"The same again, over its own output", command{argv: withImage}},
		{"With objects inline", command{argv: build, before: fresh}},
	} {
		c, err := row.run()
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s |\n", row.name, c)
	}
	return nil
}
