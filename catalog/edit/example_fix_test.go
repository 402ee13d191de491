package edit_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/olmgraph/olmgraph/catalog/edit"
)

func ExampleFix() {
	const misspelt = `
{"schema": "olm.package", "name": "widget", "defaultChannel": "stable"}
{"schema": "olm.channel", "package": "widget", "name": "stable", "entries": [{"name": "widget.v1.0.0", "skipRange": "<v1.0.0"}]}
{"schema": "olm.bundle", "package": "widget", "name": "widget.v1.0.0", "image": "example.com/widget:v1.0.0",
 "properties": [{"type": "olm.package", "value": {"packageName": "widget", "version": "1.0.0"}}]}
`
	dir, err := os.MkdirTemp("", "catalog")
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "widget.json"), []byte(misspelt), 0o666); err != nil {
		log.Fatal(err)
	}
	result, err := edit.Fix(context.Background(), dir, edit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range result.Fixed {
		fmt.Println("fixed", f.Rule, "on line", f.Line, "of", filepath.Base(f.File))
	}
	_ = os.RemoveAll(dir)
	// Output:
	// fixed invalid-range on line 3 of widget.json
}
