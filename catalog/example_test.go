package catalog_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
)

func Example() {
	const text = `schema: olm.channel
package: widget
name: stable
entries:
  - name: widget.v1.0.0
  - name: widget.v1.1.0
    replaces: widget.v1.0.0
`
	c, err := catalog.Read(context.Background(), strings.NewReader(text), "catalog.yaml")
	if err != nil {
		log.Fatal(err)
	}
	widget := c.Package("widget")
	fmt.Println(widget.Graph().Chain("stable").Heads())
	fmt.Println(widget.Channel("stable").Entries[1].ReplacesPos.Location())
	// Output:
	// [widget.v1.1.0]
	// catalog.yaml:7:15
}
