package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
)

// asJSON writes a catalog as the one file that opm render makes of it. It returns the
// folder and its size.
func (b *bench) asJSON(catalog string) (dir string, size int64, err error) {
	dir = filepath.Join(b.dir, "json")
	var failure error
	size, err = writeFile(filepath.Join(dir, "catalog.json"), func(w io.Writer) {
		render := exec.Command(b.opm, "render", catalog)
		render.Stdout = w
		failure = render.Run()
	})
	return dir, size, errors.Join(failure, err)
}

var packageName = regexp.MustCompile(`(?m)^package: (.+)$`)

// copies writes the packages of the published catalogs again and again under new names,
// until they come to a size in bytes. It returns the folder and its true size.
func (b *bench) copies(wanted int64) (dir string, size int64, err error) {
	files, err := filepath.Glob(filepath.Join(b.corpus, "community/catalogs/*/*/catalog.yaml"))
	if err != nil || len(files) == 0 {
		return "", 0, errors.Join(err, errors.New("the corpus has no catalogs"))
	}
	dir = filepath.Join(b.dir, fmt.Sprint("copies-", wanted))
	for i := 0; size < wanted; i++ {
		file := files[i%len(files)]
		text, err := os.ReadFile(file)
		if err != nil {
			return "", 0, err
		}
		found := packageName.FindSubmatch(text)
		if found == nil {
			return "", 0, fmt.Errorf("%s names no package", file)
		}
		name := string(found[1])
		renamed := fmt.Sprint(name, "-", i)
		text = bytes.ReplaceAll(text, []byte(": "+name+"\n"), []byte(": "+renamed+"\n"))
		n, err := writeFile(filepath.Join(dir, renamed, "catalog.yaml"), func(w io.Writer) { _, _ = w.Write(text) }) // writeFile reports a failure
		if err != nil {
			return "", 0, err
		}
		size += n
	}
	return dir, size, nil
}

// large shows memory beside the size of the input. opm takes minutes here, so each runs once.
func (b *bench) large() error {
	if b.corpus == "" {
		fmt.Println("OLMGRAPH_CORPUS is not set, so large catalogs are left out.")
		return nil
	}
	fmt.Println("| `validate` | olmgraph | opm | Faster | Memory, to the catalog's size |\n|---|---|---|---|---|")
	for _, row := range []struct {
		wanted int64
		asJSON bool
	}{{140e6, false}, {140e6, true}, {1e9, false}} {
		dir, size, err := b.copies(row.wanted)
		if err != nil {
			return err
		}
		form := "a YAML file for each package"
		if row.asJSON {
			form = "one JSON file"
			if dir, size, err = b.asJSON(dir); err != nil {
				return err
			}
		}
		r := b.validation("", dir, 1)
		costs, err := measure(1, r.ours, r.opm)
		if err != nil {
			return err
		}
		ours, opm := costs[0], costs[1]
		fmt.Printf("| %.0f MB, %s | %s | %s | %.1f× | %.2f× |\n", float64(size)/1e6, form, ours, opm, opm.wall/ours.wall, ours.peak*(1<<20)/float64(size))
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	return nil
}
