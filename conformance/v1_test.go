package conformance

import _ "github.com/operator-framework/operator-controller/olmv1"
