// Command bench runs olmgraph and opm side by side as whole processes, and
// prints their times, memory and ratios as Markdown. Run it with `make bench`.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 5, "runs of each command; the median is reported")
	parts := flag.String("parts", "opm,large,scale,growth,repository", "which tables to make")
	flag.Parse()
	if err := run(*runs, strings.Split(*parts, ",")); err != nil {
		log.Fatal("bench: ", err)
	}
}

// bench is one run's programs and scratch folder.
type bench struct {
	dir, olmgraph, opm string
	// corpus is empty if the published catalogs are not at hand.
	corpus string
	runs   int
}

func run(runs int, parts []string) error {
	dir, err := os.MkdirTemp("", "olmgraph-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := bench{dir: dir, olmgraph: filepath.Join(dir, "olmgraph"), opm: filepath.Join(dir, "opm"), corpus: os.Getenv("OLMGRAPH_CORPUS"), runs: runs}
	builds := [][]string{{"build", "-C", "..", "-o", b.olmgraph, "./cmd/olmgraph"}}
	if slices.Contains(parts, "opm") || slices.Contains(parts, "large") {
		builds = append(builds, []string{"build", "-tags", "containers_image_openpgp", "-o", b.opm, "github.com/operator-framework/operator-registry/cmd/opm"})
	}
	for _, args := range builds {
		if out, err := exec.Command("go", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, out)
		}
	}
	fmt.Printf("%s/%s, %d cores, %s, median of %d runs\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), runs)
	for _, table := range []struct {
		name  string
		print func() error
	}{{"opm", b.againstOpm}, {"large", b.large}, {"scale", b.scale}, {"growth", b.growth}, {"repository", b.repository}} {
		if !slices.Contains(parts, table.name) {
			continue
		}
		fmt.Println()
		if err := table.print(); err != nil {
			return err
		}
	}
	return nil
}
