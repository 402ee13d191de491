package manifests_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/olmgraph/olmgraph/manifests"
)

func Example() {
	stream := `apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: widget}
spec:
  name: widget
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: widget.v1.0.0}
`
	m, err := manifests.Load(context.Background(), []string{"-"}, manifests.LoadOptions{Stdin: strings.NewReader(stream)})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%s", m.Strip(manifests.Options{}).Stream())
	// Output:
	// apiVersion: operators.coreos.com/v1alpha1
	// kind: Subscription
	// metadata: {name: widget}
	// spec:
	//   name: widget
	//   startingCSV: widget.v1.0.0
}
